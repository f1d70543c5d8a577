"""Uses the binary as a student on Windows does: `python windows.py BINARY [PUBLISHED_PAGES]`.

This Python must have PyIceberg and pyarrow. `.ci/wine` runs this file under Wine.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

BINARY, *PUBLISHED = (str(Path(argument).absolute()) for argument in sys.argv[1:])
PYTHON = ["--python", sys.executable]
# With this PATH, the only bash is the launcher of WSL, on a system that has one.
NO_BASH = os.pathsep.join(
    folder
    for folder in os.environ["PATH"].split(os.pathsep)
    if folder.lower().endswith("system32")
    or not any(Path(folder, name).exists() for name in ("bash.exe", "git.exe"))
)
# It writes to a file for as long as it lives.
CHILD = "import sys, time\nwhile True: open(sys.argv[1], 'a').write('x'); time.sleep(0.05)"


def step(code, output, language="python"):
    return f"```{language}\n{code}\n```\n\nOutput:\n\n```text\n{output}\n```\n\n"


def statuses(report):
    return [check["status"] for lesson in report["lessons"] for check in lesson["checks"]]


class Case(unittest.TestCase):
    def setUp(self):
        top = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.folder, self.temp = top / "my work", top / "temp"
        self.folder.mkdir()
        self.temp.mkdir()
        own = {"TEMP": self.temp, "TMP": self.temp, "LESSONCHECK_CACHE_DIR": top / "cache"}
        self.env = os.environ | {"PATH": NO_BASH} | {name: str(it) for name, it in own.items()}

    def start(self, command, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        options = {"cwd": self.folder, "env": self.env, "encoding": "utf-8"} | pipes | options
        return subprocess.Popen(command, **options)

    def finish(self, command, exits=0, **options):
        process = self.start(command, **options)
        stdout, stderr = process.communicate()
        self.assertEqual(process.returncode, exits, f"{command}\n{stdout}\n{stderr}")
        return stdout

    def lessoncheck(self, *arguments, exits=0):
        return self.finish([BINARY, *arguments], exits)

    def verify(self, *arguments, exits=0):
        report = self.lessoncheck("verify", *arguments, *PYTHON, "--format=json", exits=exits)
        return json.loads(report)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name


class Student(Case):
    def save_scripts(self, lesson):
        """Saves the scripts that `show` prints, as Notepad would. Returns their names."""
        scripts = {}
        for code in re.findall(r"```python\n(.*?)```", self.lessoncheck("show", lesson), re.DOTALL):
            named = re.match(r"# (\w+\.py)", code)
            name = named[1] if named else list(scripts)[-1]
            scripts[name] = scripts.get(name, "") + code
        for name, code in scripts.items():
            (self.folder / name).write_text(code, encoding="utf-8-sig", newline="\r\n")
        return list(scripts)

    def test_the_bundled_course_is_true(self):
        self.assertIn("ok: 24 lessons", self.lessoncheck("verify"))

    def test_a_student_sets_up_does_a_lesson_and_is_checked(self):
        self.lessoncheck("setup", "m1-l6")
        self.assertIn("[not-loaded]", self.lessoncheck("check", "m1-l6", exits=1))
        for script in self.save_scripts("m1-l6"):
            self.finish([sys.executable, script])
        self.lessoncheck("check", "m1-l6")
        self.lessoncheck("check", "m1-l6", "--run", *PYTHON)
        self.assertRegex(self.lessoncheck("check"), r"done +m1-l6|m1-l6 +done")
        self.assertIn("kiosko.fact_orders", self.lessoncheck("inspect"))

        orders = self.folder / "raw_orders.py"
        orders.write_bytes(orders.read_bytes().replace(b'"P001", 3,', b'"P001", 4,'))
        self.lessoncheck("check", "m1-l6", "--run", *PYTHON, exits=1)
        self.assertEqual(list(self.temp.iterdir()), [])

    def test_a_lesson_of_shell_commands_does_not_pass_without_bash(self):
        self.lessoncheck("setup", "m2-l6")
        self.write("mine.sh", "echo wrong\n")
        process = self.start([BINARY, "check", "m2-l6", "--run", "--file", "mine.sh", *PYTHON])
        self.assertIn("needs bash", "".join(process.communicate()))
        self.assertNotEqual(process.returncode, 0)

    def test_grade_expands_a_pattern(self):
        for name in ("ana", "ben"):
            (self.folder / "class" / name).mkdir(parents=True)
        for pattern in ("class/*", "class\\*"):
            report = self.lessoncheck("grade", pattern, "--lesson=m1-l5", "--format=csv")
            self.assertEqual(re.findall("ana|ben", report)[-1], "ben")
            self.assertEqual(len(report.splitlines()), 3, report)


class Author(Case):
    def test_shell_steps_are_skipped_and_the_rest_is_judged(self):
        self.write("a.md", step("ls", "a", "sh") + step("print(1)", "1") + step("print(2)", "3"))
        report = self.verify("a.md", exits=1)
        self.assertEqual(statuses(report), ["skipped", "pass", "fail"])
        self.assertIn("Git for Windows", report["lessons"][0]["checks"][0]["reason"])

    def test_only_a_step_that_asks_is_skipped_for_input(self):
        self.write("a.md", step("print(2)", "3") + "```python\ninput()\n```\n")
        self.assertEqual(statuses(self.verify("a.md", exits=1)), ["fail", "skipped"])

    def test_a_suggested_command_works_in_cmd(self):
        page = self.write("a & b.md", step("print(2)", "3"))
        report = self.lessoncheck("verify", str(page), *PYTHON, exits=1)
        rerun = re.search(r"rerun: (.*)", report)[1]
        self.assertIn(f'"{page}"', rerun)
        self.env["PATH"] += os.pathsep + str(Path(BINARY).parent)
        self.assertIn("the page has `3`", self.finish(rerun, exits=1, shell=True))

    def test_backslashes_in_a_path_are_forgiven_and_never_written(self):
        code = "import os\nprint(os.path.join('a', 'b'), 1, [os.path.join('a', 'c')])"
        page = self.write("a.md", step(code, "a/b 1 ['a/c']"))
        (check,) = self.verify("a.md", "--strict")["lessons"][0]["checks"]
        self.assertEqual([span["rule"] for span in check["forgiven"]], ["path-separator"])

        self.write("a.md", step(code, "a/b 2 ['a/d']"))
        self.verify("a.md", exits=1)
        self.lessoncheck("update", "a.md", *PYTHON)
        self.assertEqual(page.read_text(), step(code, "a/b 1 ['a/c']"))

    def test_a_snapshot_has_the_folder_as_it_has_on_linux(self):
        self.write("a.md", "```python\nimport os\nprint(os.path.abspath('a/b'))\n```\n")
        self.lessoncheck("snapshot", ".", *PYTHON)
        self.assertIn("<work>/a/b\n", (self.folder / "snapshots" / "a.snap").read_text())
        self.verify(".", "--strict")

    def page_with_a_child(self, then):
        pulse = self.folder / "pulse"
        start = f"subprocess.Popen([sys.executable, '-c', {CHILD!r}, {str(pulse)!r}])"
        wait = f"while not os.path.exists({str(pulse)!r}): time.sleep(0.05)"
        self.write("a.md", step(f"import os, subprocess, sys, time\n{start}\n{wait}\n{then}", "1"))
        return pulse

    def assert_stops(self, pulse):
        for _ in range(20):
            size = pulse.stat().st_size
            time.sleep(1)
            if pulse.stat().st_size == size:
                return
        self.fail("the child still runs")

    def test_a_child_and_the_temp_folders_go_with_the_run(self):
        pulse = self.page_with_a_child("print(1)")
        self.assertIn("left a background process", json.dumps(self.verify("a.md")))
        self.assert_stops(pulse)
        self.assertEqual(list(self.temp.iterdir()), [])

    def test_a_child_goes_when_its_step_times_out(self):
        pulse = self.page_with_a_child("time.sleep(600)")
        self.assertEqual(statuses(self.verify("a.md", "--timeout=10", exits=1)), ["error"])
        self.assert_stops(pulse)
        self.assertEqual(list(self.temp.iterdir()), [])

    def test_a_child_goes_when_lessoncheck_is_killed(self):
        pulse = self.page_with_a_child("time.sleep(600)")
        with self.start([BINARY, "verify", "a.md", *PYTHON]) as process:
            while not pulse.exists() and process.poll() is None:
                time.sleep(0.05)
            process.kill()
        self.assert_stops(pulse)

    @unittest.skipUnless(PUBLISHED, "no folder of published pages was given")
    def test_the_published_pages_keep_their_verdicts(self):
        shutil.copytree(PUBLISHED[0], self.folder / "pages", copy_function=shutil.copyfile)
        found = {}
        for lesson in self.verify("pages", exits=1)["lessons"]:
            for check in lesson["checks"]:
                key = (check["kind"], check["status"])
                found.setdefault(key, []).append((lesson["id"], check.get("line")))
        self.assertEqual(found["block", "fail"], [("m1-l5", 39), ("m2-l5", 46)], found)
        self.assertEqual({lesson for lesson, _ in found["block", "skipped"]}, {"m2-l6"})
        self.assertEqual(len(found["block", "pass"]), 7)
        self.assertEqual({status for kind, status in found if kind == "fact"}, {"pass"})
        self.assertEqual({status for _, status in found}, {"pass", "fail", "skipped"}, found)


unittest.main(argv=sys.argv[:1], verbosity=2)
