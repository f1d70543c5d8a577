//! What decides whether a lesson runs, and what its run may show.

use crate::support::*;

#[test]
fn no_other_user_can_look_into_the_temp_folder() {
    verify_page(&[sh("ls -ld .. | cut -c1-10", "drwx------")], "").exits(0);
}

#[test]
fn python_shows_no_part_of_a_secret_however_it_is_clipped_or_escaped() {
    let long = format!("zq{}", r"zqzq\-".repeat(31));
    let steps = [
        py("import json, os, urllib.parse\nt = os.environ['SHOP_TOKEN']\nprint({1: t})", "x"),
        py("print(json.dumps(t), urllib.parse.quote(t), os.environ['SHOP_KEY'])", "x"),
        py("' ' * 8100 + t  # => 'x'", ""),
        py("raise KeyError(t)", ""),
        sh("printf '%q\\n' \"$SHOP_TOKEN\"", "x"),
    ];
    let claim = mark("claim \"is empty\"\nimport os\nassert os.environ['SHOP_TOKEN'] == ''\n");
    let site = Site::with(&[
        ("course.toml", "pass-env = ['SHOP_*']"),
        ("a.md", &format!("It is empty.\n\n{claim}")),
        ("b.md", &steps.concat()),
    ]);
    let variables = [("SHOP_TOKEN", long.as_str()), ("SHOP_KEY", &long[..12])];
    let run = Run::of(site.command("verify . --format json").envs(variables)).exits(1);
    assert_eq!(run.checks()[0]["status"], "fail");
    assert!(!run.stdout.contains("zq") && run.stdout.contains("******"), "{}", run.stdout);
}

#[test]
fn python_is_excused_for_input_only_where_it_reads() {
    for (step, status) in [
        (py("# sys.stdin.read, getpass(\nprint(1)", "2"), "fail"),
        (py("if False: getpass()\n1 / 0", "2"), "error"),
        (py("raise EOFError('EOF when reading a line')", "2"), "error"),
        (sh("echo a | python -c 'input(); input()'", "2"), "error"),
        (py("from getpass import getpass as ask\nprint(ask())", "2"), "skipped"),
        (py("import fileinput\nprint(next(fileinput.input([])))", "2"), "skipped"),
        (sh("echo 'set -e; read n; echo $n' > ask.sh; bash ask.sh", "2"), "skipped"),
        (sh("python -c 'import sys; print(int(sys.stdin.readline()))'", "2"), "skipped"),
    ] {
        // The next step has not read anything.
        let run = verify_page(&[step.clone(), sh("echo 1", "2")], "");
        assert_eq!(run.statuses(), format!("{status} fail"), "{step}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_read_is_seen_in_the_sandbox_too() {
    let steps =
        [sh("sh -c 'read n'", "2"), py("import sys\nint(sys.stdin.read())", "2"), sh("false", "")];
    assert_eq!(verify_page(&steps, "--sandbox").statuses(), "skipped skipped error");
}

#[test]
fn the_last_word_of_the_readers_last_command_is_kept() {
    let session = "$ mkdir -p a/b\n$ echo $_\na/b\n$ echo one two\none two\n$ cd a && echo $_\na\n\
        $ test -e gone\n$ echo $? $_\n1 gone\n$ test -e lost && echo no\n$ echo $_\nlost";
    verify_page(&[step("console", session, "")], "--strict").exits(0);
}

#[test]
fn a_python_claim_holds_only_if_it_reaches_its_end() {
    for (ending, status) in [("pass", "pass"), ("sys.exit(0)", "error"), ("os._exit(0)", "error")] {
        let script = sh(&format!("echo 'import os, sys; {ending}' > till.py"), "");
        let claim = mark("claim \"is open\"\nimport till\nprint(till)\n");
        let run = verify_page(&["The till is open.\n\n".into(), script, claim], "");
        assert_eq!(run.statuses(), format!("pass {status}"));
        assert_eq!(run.stdout.contains("before it reached its end"), status == "error");
    }
}

#[test]
fn a_lessons_test_fails_if_the_script_engine_skips_a_python_claim() {
    use lessoncheck::testing::{Engine, LessonRun};
    use lessoncheck::{Claim, Course, Lesson};
    for (code, fails) in [("pass", false), ("input()", true)] {
        let page = format!("It works.\n\n{}", sh("echo 1", "1"));
        let lesson = Lesson::new("a", &page).claims([Claim::python(code).succeeds("it works")]);
        let run = LessonRun::new(&Course::new("").lesson(lesson), "a", Engine::Script, None);
        assert_eq!(run.unwrap().failure().is_some(), fails, "{code}");
    }
}

#[test]
fn in_a_python_notebook_a_clearing_that_waits_needs_more_output() {
    let cell = |last: &str, stored: &str| {
        let source = format!(
            "import sys\nfrom IPython.display import clear_output\n\
            for n in range(3):\n    print(n)\n    clear_output(wait=True)\n{last}"
        );
        let outputs =
            [serde_json::json!({"output_type": "stream", "name": "stdout", "text": stored})];
        serde_json::json!({"cell_type": "code", "execution_count": 1, "source": source, "outputs": outputs})
    };
    let cells = [
        cell("", "2\n"),
        cell("print('end')", "end\n"),
        cell("", "1\n2\n"),
        cell("print('oh', file=sys.stderr)", "2\n"),
    ];
    let notebook = serde_json::json!({"nbformat": 4, "metadata": {}, "cells": cells});
    let site = Site::with(&[("n.ipynb", &format!("{notebook:#}"))]);
    assert_eq!(site.json("verify n.ipynb").statuses(), "pass pass fail fail");
}

#[test]
fn what_the_named_python_cannot_run_is_skipped_with_all_that_builds_on_it() {
    let claim = mark("claim \"is there\"\nassert False\n");
    let facts = mark("facts\n['shop.t']\nrows = 1\n");
    let needy = sh("echo 1 > f", "") + &step("sql", "SELECT 1;", "1") + "\nIt is there.\n\n";
    let site = Site::with(&[
        ("c/course.toml", "[sql]\nengine = 'duckdb'"),
        ("c/a.md", &sh("echo 1", "1")),
        ("c/b.md", &(needy + &claim + &facts)),
        ("c/c.md", &sh("cat f", "1")),
        ("c/d.md", &format!("---\nafter: a\n---\n{}", sh("echo 1", "2"))),
    ]);
    let mut bare = std::process::Command::new("python3");
    Run::of(bare.args(["-m", "venv", "--without-pip", "bare"]).current_dir(site.path(""))).exits(0);
    let run = site.json("verify c --python bare").exits(1).says("`pip install duckdb`");
    assert_eq!(run.statuses(), "pass skipped skipped skipped skipped skipped fail");
    site.run("verify c a b c --python bare").exits(0);
    site.run("verify c a b c --python bare --strict").exits(1);
}

#[test]
fn only_a_crash_for_a_required_package_that_the_named_python_lacks_is_skipped() {
    let site = Site::with(&[
        ("c/course.toml", "[python]\nrequirements = ['shop[fast]', 'till-roll']"),
        ("c/b.md", &sh("echo 1", "2")),
        ("c/c.md", &sh("echo 1", "1")),
    ]);
    let make = "python3 -m venv --without-pip bare; cd bare/lib/*/site-packages; mkdir shop-1.dist-info; \
        printf 'Requires-Dist: %s; extra == \"%s\"\\n' shop-core fast shop-gui pretty > shop-1.dist-info/METADATA";
    Run::of(std::process::Command::new("sh").args(["-c", make]).current_dir(site.path("")))
        .exits(0);
    for (code, statuses) in [
        ("import till_roll", "pass skipped skipped skipped"),
        ("raise OSError('shop_core needs to be installed')", "pass skipped skipped skipped"),
        ("import shop_gui", "pass error fail pass"),
        ("raise ValueError('till_roll is empty')", "pass error fail pass"),
    ] {
        site.write("c/a.md", sh("echo 1", "1") + &py(code, ""));
        assert_eq!(site.json("verify c --python bare").statuses(), statuses, "{code}");
    }
}
