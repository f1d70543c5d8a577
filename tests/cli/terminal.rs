//! A page runs, and its output reads, as in a student's terminal.

use crate::support::*;

#[track_caller]
fn has_statuses(cases: &[(&[String], &str)]) {
    for (steps, statuses) in cases {
        let run = verify_page(steps, "");
        assert_eq!(run.statuses(), *statuses, "{}\n{}", steps.concat(), run.stdout);
    }
}

fn session(text: &str) -> String {
    step("console", text, "")
}

#[test]
fn the_cursor_moves_as_in_a_terminal() {
    has_statuses(&[
        (&[sh(r"printf 'ab\tc\n'", "ab      c")], "pass"),
        (&[sh(r"printf 'ab\tc\n'", "ab\tc")], "pass"),
        (&[sh(r"printf 'ab\tc\n'", "ab  c")], "fail"),
        (&[sh(r"printf '10%%\r100%%\n'", "100%")], "pass"),
        (&[sh(r"printf 'working\rdone\n'", "doneing")], "pass"),
        (&[sh(r"printf 'working\rdone\n'", "done")], "fail"),
        (&[sh(r"printf 'working\r\033[Kdone\n'", "done")], "pass"),
        (&[sh(r"printf 'cax\bt\n'", "cat")], "pass"),
    ]);
}

#[test]
fn ls_may_be_shown_in_columns_unless_it_is_piped() {
    let ls = |command: &str, block: &str| [sh(&format!("touch a b c d; {command}"), block)];
    has_statuses(&[
        (&ls("ls", "a  b  c  d"), "pass"),
        (&ls("ls", "a  c\nb  d"), "pass"),
        (&ls("ls", "a\nb\nc\nd"), "pass"),
        (&ls("ls", "a  b  c"), "fail"),
        (&ls("ls", "b  a  c  d"), "fail"),
        (&ls("touch B; ls", "a  B  b  c  d"), "pass"),
        (&ls("ls -1", "a  b  c  d"), "fail"),
        (&ls("ls | cat", "a  b  c  d"), "fail"),
    ]);
}

#[test]
fn the_shell_keeps_its_status_and_a_step_fails_when_bash_says_so() {
    has_statuses(&[
        (&[session("$ echo a | grep b\n$ echo $?\n1")], "pass pass"),
        (&[session("$ echo a | grep b\n$ echo $?\n0")], "pass fail"),
        (&[sh("sh -c 'exit 3'\necho $?", "3")], "pass"),
        (&[sh("sh -c 'exit 3' && echo no\necho end", "end")], "error"),
        (&[sh("( exit 3 )\necho end", "end")], "error"),
        (&[sh("sh -c 'exit 3' || echo handled", "handled")], "pass"),
        (&[sh("set -euo pipefail\necho a", "a"), sh("echo b", "b")], "pass pass"),
    ]);
}

#[test]
fn an_error_that_the_page_shows_is_a_promise() {
    let complains = "sh -c 'echo no such shop >&2; exit 2'";
    has_statuses(&[
        (&[sh(complains, "no such shop")], "pass"),
        (&[sh(complains, "no such store")], "error"),
        (&[sh(complains, "...")], "error"),
        (&[sh(&format!("{complains} 2>&1"), "no such shop")], "pass"),
        (&[sh("touch s; ./s", "-bash: ./s: Permission denied")], "pass"),
        (&[sh("printf '.\\n---\\nOK\\n' >&2", ".\n---\nOK")], "pass"),
        (&[sh("echo fine", "no such shop")], "fail"),
        (&[mark("fails"), sh("true", ""), sh("echo 1", "1")], "fail pass"),
        (&[mark("fails"), session("$ echo 1\n1\n$ echo 2\n2")], "pass fail"),
        (&[mark("fails"), session("$ false\n$ echo 2\n2")], "pass pass"),
    ]);
}

#[test]
fn python_keeps_its_future_imports_and_its_own_folder() {
    let future = py("from __future__ import annotations", "");
    let beside = "import os\nprint(os.path.dirname(__file__) == os.getcwd())";
    has_statuses(&[
        (
            &[future, py("def f(a: Later): pass\nprint(f.__annotations__)", "{'a': 'Later'}")],
            "pass pass",
        ),
        (&[py("def f(a: int): pass\nprint(f.__annotations__)", "{'a': 'int'}")], "fail"),
        (&[py(beside, "True"), sh("ls | wc -l | tr -d ' '", "0")], "pass pass"),
    ]);
}

#[test]
fn python_tracebacks_have_their_suggestions_and_groups() {
    let typo = |name: &str| {
        let block = format!("NameError: name 'totl' is not defined. Did you mean: '{name}'?");
        [py("total = 1\nprint(totl)", &block)]
    };
    let caught = |line: &str| {
        let block =
            format!("Traceback (most recent call last):\n  File \"a.py\", line 2\n{line}\nend");
        [py(
            "import traceback\ntry: {}[1]\nexcept KeyError: traceback.print_exc()\nprint('end')",
            &block,
        )]
    };
    let group = |member: &str| {
        let block = format!(
            "  + Exception Group Traceback (most recent call last):\n  |   File \"a.py\", line 1, in <module>\n  \
            | ExceptionGroup: both (1 sub-exception)\n  +-+---------------- 1 ----------------\n    \
            | {member}\n    +------------------------------------"
        );
        [py("raise ExceptionGroup('both', [KeyError(1)])", &block)]
    };
    has_statuses(&[
        (&typo("total"), "pass"),
        (&typo("sum"), "fail"),
        (&caught("KeyError: 1"), "pass"),
        (&caught("KeyError: 2"), "fail"),
        (
            &[py(
                "import threading\nthreading.Thread(target=lambda: 1 / 0).start()\nprint(1)",
                "1",
            )],
            "partial",
        ),
        (&[sh("python3 -c 'import nothing' | cat; echo 1", "1")], "partial"),
        (&group("KeyError: 1"), "pass"),
        (&group("KeyError: 2"), "fail"),
    ]);
}

#[test]
fn a_python_file_that_a_later_step_uses_runs_once() {
    let counts = py("# count.py\nopen('n', 'a').write('x')\nprint(open('n').read())", "");
    let relative = py("# shop/b.py\nfrom .a import N", "");
    let needs_argument = py("# greet.py\nimport sys\nprint(sys.argv[1])", "");
    has_statuses(&[
        (&[counts.clone(), sh("python3 -u ./count.py", "x")], "pass pass"),
        (&[counts, sh("python -m count", "x")], "pass pass"),
        (&[needs_argument, sh("python greet.py Ann", "Ann")], "pass pass"),
        (
            &[py("# shop/a.py\nN = 4", ""), relative, py("from shop.b import N\nprint(N)", "4")],
            "pass pass pass",
        ),
        (
            &[
                py("# shop/bad.py\ndef f() pass", ""),
                py("def f(): pass\nif 0:\n    import shop.bad\nprint(1)", "1"),
            ],
            "error pass",
        ),
        (&["Create `a.py`:\n".into(), py("print(1)", ""), sh("python a.py", "1")], "pass pass"),
        (&[py("# bad.py\n1 / 0", ""), sh("echo 1  # python bad.py", "1")], "error pass"),
    ]);
}

#[test]
fn a_python_set_may_print_in_any_order() {
    let set = |block: &str| [py("print({1, 2, 3}, [1, 2])", block)];
    has_statuses(&[
        (&set("{3, 1, 2} [1, 2]"), "pass"),
        (&set("{3, 1, 4} [1, 2]"), "fail"),
        (&[py("print({1, 2}, {1, 2})", "{2, 1} {1, 2}")], "pass"),
        (&set("{1, 2, 3} [2, 1]"), "fail"),
        (&[py("print({1: 2, 3: 4})", "{3: 4, 1: 2}")], "fail"),
    ]);
}

#[test]
fn typed_input_is_given_to_python_or_the_step_is_skipped() {
    let asks = |block: &str| [py("print('Hi', input('Name? '))", block), sh("echo 1", "1")];
    has_statuses(&[
        (&asks("Name? Ann\nHi Ann"), "pass pass"),
        (&asks("Name? Ann\nHi Bob"), "fail pass"),
        (&asks("Hi Ann"), "skipped pass"),
        (&[session("$ cat > f\nmilk\n^D\n$ cat f\nmilk")], "pass pass"),
    ]);
}

#[test]
#[cfg(unix)]
fn a_page_has_its_own_copy_of_what_a_link_in_its_data_leads_to() {
    let page = sh("cat data/raw/a.csv; rm data/raw/*.csv; ls data/raw/up/raw", "1\nup");
    let site = Site::with(&[
        ("c/course.toml", "data = ['data']"),
        ("c/p.md", &page),
        ("c/data/f", ""),
        ("real/a.csv", "1\n"),
    ]);
    std::os::unix::fs::symlink(site.path("real"), site.path("c/data/raw")).unwrap();
    std::os::unix::fs::symlink(site.path("c/data"), site.path("real/up")).unwrap();
    site.run("verify c").exits(0);
    assert_eq!(site.read("real/a.csv"), "1\n");
}

#[test]
fn the_suggested_command_repeats_the_run() {
    let site = Site::with(&[("-dash.md", &sh("echo 1", "2"))]);
    let rerun = site.json("verify --no-fork --no-claims ./-dash.md").lessons("rerun");
    assert!(rerun.ends_with(" --no-fork --no-claims"), "{rerun}");
    let arguments = site.json("verify .").lessons("rerun");
    site.run(arguments.split_once(' ').unwrap().1).exits(1).says("update ./-dash.md");
}

#[test]
fn python_stderr_that_the_page_leaves_out_is_no_pass_if_it_matters() {
    let logs = |block: &str| [sh("echo start >&2; echo retrying >&2; echo end >&2", block)];
    let child = "import subprocess, sys\nsubprocess.run([sys.executable, '-c', '1 / 0'])\nprint(1)";
    has_statuses(&[
        (&logs("start\nretrying\nend"), "pass"),
        (&logs("start\n...\nend"), "pass"),
        (&logs("start\n..."), "pass"),
        (&logs("start\nend"), "partial"),
        (&[sh("cat missing | wc -l | tr -d ' '", "0")], "partial"),
        (&[py(child, "1")], "partial"),
        (&[py(child, "")], "partial"),
    ]);
}

#[test]
fn each_python_exception_that_a_block_shows_is_compared() {
    let traceback =
        |last: &str| format!("Traceback (most recent call last):\n  File \"a.py\", line 1\n{last}");
    let chain = |first: &str| {
        let joint = "During handling of the above exception, another exception occurred:";
        format!("{}\n\n{joint}\n\n{}", traceback(first), traceback("ValueError: 2"))
    };
    let raises = |block: &str| [py("try: {}[1]\nexcept KeyError: raise ValueError(2)", block)];
    has_statuses(&[
        (&raises(&chain("KeyError: 1")), "pass"),
        (&raises(&traceback("ValueError: 2")), "pass"),
        (&raises(&chain("KeyError: 7")), "fail"),
        (&[py("raise ValueError(2)", &chain("KeyError: 1"))], "fail"),
        (
            &raises(
                "ValueError  Traceback (most recent call last)\nCell In[1], line 1\nall saved\nValueError: 2",
            ),
            "partial",
        ),
        (&raises(&traceback("40 rows were loaded\nValueError: 2")), "partial"),
    ]);
}
