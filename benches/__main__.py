"""Measures lessoncheck against its baselines, in one run: `python3 benches [PART...]`."""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import inputs
import releases
from timing import Job, Timing, compare, run

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "target" / "bench"
BINARY = ROOT / "target" / "release" / "lessoncheck"
PYTHON = WORK / "python" / "bin" / "python"
MAIN_LESSONS = ["m1-l5", "m1-l6", "m2-l5", "m2-l6", "m4-l5"]
LOAD_AND_SCAN = f"{inputs.CONNECT}catalog.load_table('kiosko.fact_orders').scan().to_arrow()"


def row(work: str, timing: Timing, against: str) -> None:
    print(f"| {work} | {timing.seconds * 1000:,.0f} ms | {timing.mebibytes:.0f} MiB | {against} |")


def share(timing: Timing, baseline: Timing, name: str) -> str:
    return f"1/{baseline.seconds / timing.seconds:.0f} of {name}"


def growth(work: str, small: Job, large: Job, note: str = "") -> None:
    before, after = compare([small, large], rounds=3)
    against = f"{after.seconds / before.seconds:.1f}× the time, {before.mebibytes:.0f} MiB before"
    row(work, after, f"{against}{note}; {after.cores:.1f} cores busy")


def course() -> None:
    pages = Path(OPTIONS.pages or inputs.copy_pages(ROOT, WORK / "pages", MAIN_LESSONS)).absolute()
    folder = WORK / "scripts"
    scripts = inputs.course_scripts(BINARY, pages, folder)
    verify = [BINARY, "verify", pages, "--python", PYTHON]
    # Some of what the published pages say is false.
    exits = 1 if OPTIONS.pages else 0

    def clean() -> None:
        inputs.remove_warehouse(folder)

    # Each run without the cache outdates it.
    def fill_the_cache() -> None:
        run(Job([*verify, "--cache"], folder, exits))

    one_by_one = " && ".join(f"'{PYTHON}' {name}" for name in scripts)
    student, phmutest, native, whole, uncached, cached, confined = compare(
        [
            Job(["sh", "-c", one_by_one], folder, before=clean),
            Job([PYTHON, "-m", "phmutest", "course.md"], folder, before=clean),
            Job([BINARY, "verify", pages, "--engine=native"], folder, exits),
            Job([BINARY, "verify"], folder),
            Job([*verify, "--no-claims"], folder, exits),
            Job([*verify, "--cache"], folder, exits, before=fill_the_cache),
            Job([*verify, "--sandbox"], folder, exits),
        ],
        rounds=7,
    )
    row("The six scripts, one process each", student, "")
    row(
        "The same under phmutest",
        phmutest,
        f"{phmutest.seconds / student.seconds:.2f}× the scripts",
    )
    row(
        "Native: five lessons and their prerequisites",
        native,
        share(native, student, "the scripts"),
    )
    row("Native: all bundled lessons", whole, share(whole, student, "the scripts"))
    row(
        "Script engine, no cache, no claims",
        uncached,
        f"{uncached.seconds / phmutest.seconds:.2f}× phmutest",
    )
    against = f"{confined.seconds / phmutest.seconds:.2f}× phmutest"
    row("Script engine, no cache, with claims, sandboxed", confined, against)
    row("Script engine, nothing changed", cached, share(cached, student, "the scripts"))
    for lesson in ["m4-l5", "m1-l6", "m1-l5"]:
        first, report = watch(lesson)
        against = f"1/{student.seconds / first:.0f} of the scripts"
        rest = f"with claims and later lessons {report * 1000:,.0f} ms"
        print(f"| `--watch`: an edit to {lesson} | {first * 1000:.0f} ms | | {against}; {rest} |")


def edits() -> None:
    folder = inputs.chain_of_sleeps(WORK, lessons=40)
    verify = [BINARY, "verify", ".", "--python", PYTHON]

    def edit(page: str, text: str) -> Callable[[], None]:
        def add() -> None:
            with (folder / page).open("a") as file:
                file.write(text.format(time.time_ns()))

        return add

    whole, code, prose = compare(
        [
            # With a cache of its own, since it would outdate that of the other two.
            Job(["env", f"LESSONCHECK_CACHE_DIR={WORK / 'unused-cache'}", *verify], folder),
            Job([*verify, "--cache"], folder, before=edit("l40.md", "```python\nedit = {}\n```\n")),
            Job([*verify, "--cache"], folder, before=edit("l1.md", "\nAn edit, at {}.\n")),
        ],
        rounds=5,
    )
    row("A chain of 40 pages of 0.1 s", whole, "")
    row("The same after an edit to the last page's code", code, share(code, whole, "a whole run"))
    row("The same after an edit to the first page's prose", prose, share(prose, whole, "that"))


def grades() -> None:
    folder = inputs.orders(BINARY, PYTHON, WORK, rows=40)
    few, many = (
        Job([BINARY, "grade", "--lesson", "m1-l6", *inputs.copies(folder, WORK, count)], WORK)
        for count in (300, 3000)
    )
    scan = Job([PYTHON, "-c", LOAD_AND_SCAN], folder)
    pyiceberg, small, large = compare([scan, few, many], rounds=3)
    row("`grade`: 300 folders", small, f"{small.seconds / pyiceberg.seconds:.2f}× PyIceberg on one")
    row("`grade`: 3,000 folders", large, f"{large.seconds / small.seconds:.1f}× the 300")


def sandbox() -> None:
    verify = [BINARY, "verify", "--engine", "script"]
    for name, flags in [("forked", []), ("fresh", ["--no-fork"])]:
        jobs = [Job([*verify, *flags], WORK), Job([*verify, *flags, "--sandbox"], WORK)]
        outside, inside = compare(jobs, rounds=3)
        against = f"{inside.seconds / outside.seconds:.2f}× the time outside"
        row(f"All bundled lessons in the sandbox, {name}", inside, against)


def watch(lesson: str) -> tuple[float, float]:
    """The median times from saving new code to the lesson's verdict, and to the full report."""
    pages = inputs.copy_pages(ROOT, WORK / "pages", MAIN_LESSONS)
    (page,) = pages.glob(f"{lesson.replace('-', '_')}*")
    command: list[str | Path] = [BINARY, "verify", pages, "--watch"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:

        def wait_for(start: str) -> float:
            assert child.stdout is not None
            line = next(
                line for line in child.stdout if line.startswith((start, "FAILED", "error"))
            )
            assert line.startswith(start), line
            return time.perf_counter()

        wait_for("ok:")
        firsts, reports = [], []
        for number in range(7):
            time.sleep(0.2)
            start = time.perf_counter()
            edit = f"\nedit_{number} = {time.time_ns()}\nfrom "
            page.write_text(page.read_text().replace("\nfrom ", edit, 1))
            firsts.append(wait_for(f"{lesson}: blocks and facts: pass") - start)
            reports.append(wait_for("ok:") - start)
        child.terminate()
    return statistics.median(firsts), statistics.median(reports)


def student() -> None:
    folder = inputs.orders(BINARY, PYTHON, WORK, rows=40)
    check = [BINARY, "check", "m1-l6"]
    pyiceberg, ours = compare(
        [Job([PYTHON, "-c", LOAD_AND_SCAN], folder), Job(check, folder)], rounds=7
    )
    row("PyIceberg loads and scans the table", pyiceberg, "")
    row("`check m1-l6`", ours, share(ours, pyiceberg, "PyIceberg"))
    small, large = (
        Job(check, inputs.orders(BINARY, PYTHON, WORK, rows), exits=1) for rows in (10**5, 10**6)
    )
    growth("`check`: 100,000 rows, then 1,000,000", small, large)


def facts() -> None:
    folder = inputs.large_table(PYTHON, WORK)
    scan = f"""{inputs.CONNECT}import pyarrow.compute as pc
rows = catalog.load_table("a.b").scan(selected_fields=("units", "price")).to_arrow()
print(len(rows), pc.sum(rows["units"]), pc.sum(rows["price"]), rows["price"].null_count)"""
    jobs = [Job([PYTHON, "-c", scan], folder), Job([BINARY, "verify", "."], folder)]
    pyiceberg, ours = compare(jobs, rounds=5)
    row("PyIceberg scans two columns of 10 million rows", pyiceberg, "")
    row("Four facts on them", ours, f"{ours.seconds / pyiceberg.seconds:.2f}× PyIceberg")


def gates() -> None:
    plain, held = (inputs.whole_course(ROOT, WORK / name) for name in ("plain", "held"))
    run(Job([BINARY, "snapshot", "."], held))
    jobs = [Job([BINARY, "verify", "."], folder) for folder in (plain, held)]
    without, with_them = compare(jobs, rounds=9)
    against = f"{with_them.seconds / without.seconds:.2f}× the time with none"
    row("All bundled pages, held to their snapshots", with_them, against)

    table = inputs.large_table(PYTHON, WORK)
    folder = inputs.lesson_that_brings(table, WORK)
    run(Job([BINARY, "snapshot", "."], folder))
    scan = f"{inputs.CONNECT}catalog.load_table('a.b').scan().to_arrow()"
    jobs = [Job([PYTHON, "-c", scan], table), Job([BINARY, "verify", "."], folder)]
    pyiceberg, ours = compare(jobs, rounds=5)
    row("PyIceberg scans 10 million rows", pyiceberg, "")
    row("The same against a snapshot", ours, f"{ours.seconds / pyiceberg.seconds:.2f}× PyIceberg")


def notebooks() -> None:
    folder = inputs.notebooks(WORK, count=20)
    nbval = [PYTHON, "-m", "pytest", "--nbval", "--nbval-current-env", "-p", "no:cacheprovider"]
    run(Job([BINARY, "init", "."], folder))
    verify = [BINARY, "verify", ".", "--python", PYTHON]
    jobs = [Job(command, folder) for command in (nbval, verify, ["env", "CI=1", *verify])]
    theirs, at_a_desk, in_ci = compare(jobs, rounds=3)
    row("20 PyIceberg notebooks under nbval", theirs, "")
    for work, ours in (("with the settings of `init`", at_a_desk), ("in CI", in_ci)):
        row(f"The same, {work}", ours, f"{ours.seconds / theirs.seconds:.2f}× nbval")


def lessons() -> None:
    small, large = (Job([BINARY, "verify", "."], inputs.chains(WORK, count)) for count in (64, 640))
    growth("64 lessons, then 640, in chains of 8", small, large)


def snapshots() -> None:
    folders = [inputs.history(PYTHON, WORK, count) for count in (100, 1000)]
    sizes = [sum(file.stat().st_size for file in folder.rglob("*.avro")) for folder in folders]
    note = f"; {sizes[1] / sizes[0]:.1f}× the bytes of manifests and lists"
    small, large = (Job([BINARY, "inspect"], folder) for folder in folders)
    growth("`inspect`: 100 snapshots, then 1,000", small, large, note)


def sizes() -> None:
    verify = [BINARY, "verify", "."]
    formats = {
        "Markdown": inputs.long_markdown,
        "reStructuredText": inputs.long_rst,
        "plain text": inputs.long_plain,
    }
    for name, make in formats.items():
        small, large = (Job([BINARY, "list", "."], make(WORK, size)) for size in (10**6, 10**7))
        growth(f"A page of {name}: 1 MB, then 10", small, large)
    small, large = (
        Job([BINARY, "list", "."], inputs.chains(WORK, count)) for count in (1000, 10_000)
    )
    growth("`list`: 1,000 pages, then 10,000", small, large)
    small, large = (
        Job(verify, inputs.loud_step(WORK, lines), exits=1) for lines in (200_000, 2_000_000)
    )
    growth("A false block on 1.5 MB of output, then 15", small, large)

    small, large = (Job(verify, inputs.long_block(WORK, lines)) for lines in (50_000, 500_000))
    growth("A block with placeholders: 50,000 lines, then 500,000", small, large)


def why() -> None:
    folder, runs = WORK / "why", []
    counter = releases.lesson(folder)
    for first_bad in (2, 17, 33, 50, 64):
        with releases.index(ROOT, folder, first_bad) as address:
            start = ["env", f"PIP_INDEX_URL={address}", str(BINARY)]
            counter.write_text("")
            said = subprocess.run(
                [*start, "why", ".", "--format=json"], cwd=folder, capture_output=True, check=False
            )
            (cause,) = json.loads(said.stdout)["causes"]
            if cause["bad"] != str(first_bad):
                sys.exit(f"release {first_bad} broke the lesson, and `why` says {cause}")
            runs.append(counter.stat().st_size)
            jobs = [Job([*start, command, "."], folder, exits=1) for command in ("verify", "why")]
            once, search = compare(jobs, rounds=3)
    against = f"at most {max(runs)} runs; {search.seconds / once.seconds:.0f}× one `verify`"
    row(f"`why`: one release among {releases.RELEASES}", search, against)


def install() -> None:
    folder, packages = WORK / "install", ["pyiceberg[sql-sqlite]", "pyarrow", "pandas", "scipy"]
    folder.mkdir(exist_ok=True)
    (folder / "course.toml").write_text(f"python.requirements = {packages}\n")
    (folder / "one.md").write_text("```python\nprint(1)\n```\n\n```text\n1\n```\n")
    made = WORK / "installed"

    def clean() -> None:
        shutil.rmtree(made, ignore_errors=True)

    by_hand = ["sh", "-c", 'uv venv "$0" && uv pip install --python "$0" "$@"', made, *packages]
    verify = ["env", f"LESSONCHECK_CACHE_DIR={made}", BINARY, "verify", "."]
    commands = [by_hand, [*by_hand, "--compile-bytecode"], verify]
    plain, compiled, ours = compare([Job(it, folder, before=clean) for it in commands], rounds=5)
    ratios = [f"{ours.seconds / other.seconds:.2f}×" for other in (plain, compiled)]
    against = f"{ratios[0]} uv's install alone, {ratios[1]} that with bytecode"
    row("A course's first run, with PyIceberg, pandas and SciPy", ours, against)


def builds() -> None:
    for name, command in (
        ("`cargo run -- verify`", ["run", "--locked", "--", "verify"]),
        ("`cargo install`", ["install", "--locked", "--path", ".", "--root", "installed"]),
    ):
        seconds = []
        for commit in (OPTIONS.against, "HEAD"):
            with tempfile.TemporaryDirectory() as clone:
                subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
                subprocess.run(["git", "-C", clone, "checkout", "--quiet", commit], check=True)
                timing = run(Job(["cargo", *command], Path(clone)))
                seconds.append(timing.seconds * timing.cores)
        ratio = f"{seconds[1] / seconds[0]:.2f}× {OPTIONS.against}"
        row(f"{name} in a fresh clone", timing, f"{seconds[1]:.0f} s of processor time, {ratio}")


def main() -> None:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    inputs.python_environment(ROOT, PYTHON)
    os.environ.pop("CI", None)
    os.environ["LESSONCHECK_CACHE_DIR"] = str(WORK / "cache")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Time | Peak memory | Against |\n|---|---|---|---|", flush=True)
    for name in OPTIONS.parts or PARTS:
        PARTS[name]()
        sys.stdout.flush()


ALL: list[Callable[[], None]] = [course, edits, sandbox, student, grades, facts, gates]
ALL += [notebooks, lessons, snapshots, sizes, why, install, builds]
PARTS = {part.__name__: part for part in ALL}

parser = argparse.ArgumentParser(prog="benches")
parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
parser.add_argument("--pages", help="the five published pages, for `course` to use")
parser.add_argument("--against", default="8d9ecd8", help="the commit that `builds` compares with")
OPTIONS = parser.parse_args()
if not set(OPTIONS.parts) <= set(PARTS):
    parser.error(f"the parts are: {', '.join(PARTS)}")
main()
