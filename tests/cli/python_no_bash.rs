//! A machine with Python and no bash, as most that have Windows are.

use std::process::Command;

use crate::support::*;

/// Runs `arguments` with nothing on PATH.
fn without_bash(site: &Site, arguments: &str) -> Run {
    let asked =
        Command::new(python_name()).args(["-c", "import sys; print(sys.executable)"]).output();
    let python = String::from_utf8(asked.unwrap().stdout).unwrap();
    Run::of(site.command(arguments).args(["--python", python.trim()]).env("PATH", site.temp()))
}

fn python_name() -> &'static str {
    if cfg!(windows) { "python" } else { "python3" }
}

#[test]
fn a_command_that_only_looks_is_skipped_and_the_rest_is_judged() {
    let page = [sh("ls", "a"), py("print(1)", "1"), py("print(2)", "3")].concat();
    let site = Site::with(&[("p.md", &page)]);
    let run =
        without_bash(&site, "verify p.md --format json").exits(1).says("it needs bash; install");
    assert_eq!(run.statuses(), "skipped pass fail");
}

#[test]
fn nothing_is_called_true_or_false_that_may_depend_on_a_skipped_command() {
    let read = py("print(open('n').read())", "4");
    let first = [py("print(1)", "1"), sh("echo 4 > n", ""), read.clone(), py("print(2)", "2")];
    let site = Site::with(&[
        ("course.toml", "[lessons.b]\nafter = ['a']\n"),
        ("a.md", &first.concat()),
        ("b.md", &read),
    ]);
    let run = without_bash(&site, "verify . --format json").exits(0).says("lesson a needs bash");
    assert_eq!(run.statuses(), "pass skipped skipped partial skipped");
    without_bash(&site, "verify . --strict").exits(1);
}

#[test]
fn no_snapshot_is_written_and_none_passes() {
    let site = Site::with(&[("p.md", &[sh("echo 1", "1"), py("print(1)", "")].concat())]);
    without_bash(&site, "snapshot .").exits(2).says("needs bash; install");
    assert!(!site.path("snapshots").exists());
    site.run("snapshot .").exits(0);
    without_bash(&site, "verify .").exits(1).says("needs bash before it can be compared");
}

#[test]
fn a_student_is_checked_only_on_lessons_that_need_no_bash() {
    let script = py("# two.py\nprint(2)", "2");
    let site = Site::with(&[
        ("c/a.md", &[py("# one.py\nopen('n', 'w').write('1')", ""), sh("cat n", "1")].concat()),
        ("c/b.md", &script),
        ("mine/one.py", "open('n', 'w').write('5')"),
        ("mine/two.py", "print(1 + 1)"),
    ]);
    without_bash(&site, "check a --run --course c --dir mine").exits(2).says("lesson a needs bash");
    without_bash(&site, "check b --run --course c --dir mine").exits(0);
}

/// Git's bash does not run under Wine, so this takes its path through `shell.bash` on any system.
#[test]
fn the_bash_of_windows_passes_its_folder_and_exports_on() {
    let read = py("import os\nprint(os.path.basename(os.getcwd()), os.environ['N'])", "né 1=2");
    let page = [sh("mkdir né; cd né; export N=1=2; echo $OSTYPE", "msys"), read].concat();
    let site = Site::with(&[("course.toml", "env.OSTYPE = 'msys'"), ("a.md", &page)]);
    site.run("verify . --strict").exits(0);
}
