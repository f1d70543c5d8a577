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
fn nothing_is_called_false_that_may_depend_on_a_skipped_command() {
    let read = py("print(open('n').read())", "4");
    let first = [py("print(1)", "1"), sh("echo 4 > n", ""), read.clone(), py("print(2)", "2")];
    let site = Site::with(&[
        ("course.toml", "[lessons.b]\nafter = ['a']\n"),
        ("a.md", &first.concat()),
        ("b.md", &read),
    ]);
    let run = without_bash(&site, "verify . --format json").exits(0).says("lesson a needs bash");
    assert_eq!(run.statuses(), "pass skipped skipped pass skipped");
    without_bash(&site, "verify . --strict").exits(1);
}

#[test]
fn no_snapshot_is_written_and_none_passes() {
    let site = Site::with(&[("p.md", &[sh("echo 1", "1"), py("print(1)", "")].concat())]);
    without_bash(&site, "snapshot .").exits(2).says("needs bash; install");
    assert!(!site.path("snapshots").exists());
    site.run("snapshot .").exits(0);
    without_bash(&site, "verify .").exits(1).says("needs bash");
}
