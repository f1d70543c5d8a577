//! The script engine on Python steps.

use proptest::strategy::{Strategy, ValueTree};

use crate::support::*;

#[test]
fn a_named_script_is_fresh_continued_and_importable() {
    let steps = [
        py("# data.py\nROWS = 40", ""),
        py(
            "# main.py\nimport sys\nfrom data import ROWS\nprint(__name__, sys.argv)",
            "__main__ ['main.py']",
        ),
        sh("ls", "data.py\nmain.py"),
        py("print(ROWS + 1)", "41"),
        py("# other.py\nprint('ROWS' in globals())", "False"),
        py("import other", "False"),
    ];
    verify_page(&steps, "").exits(0);
}

#[test]
fn a_script_that_a_shell_step_runs_is_run_once() {
    let steps =
        [py("# add.py\nopen('log', 'a').write('x')", ""), sh("python3 add.py; cat log", "x")];
    verify_page(&steps, "").exits(0);
}

#[test]
fn a_script_starts_in_the_shells_folder_with_its_exports() {
    verify_page(
        &[
            sh("mkdir a; cd a; export N=7", ""),
            py("import os\nprint(os.getcwd()[-2:], os.environ['N'])", "/a 7"),
        ],
        "",
    )
    .exits(0);
}

#[test]
fn a_crash_blocks_a_named_script_and_not_a_session() {
    let named = verify_page(
        &[py("# a.py\n1 / 0", ""), py("print(1)", "1"), py("# b.py\nprint(2)", "2")],
        "",
    );
    assert_eq!(named.exits(1).statuses(), "error blocked pass");
    assert_eq!(
        verify_page(&[py("x = 1\n1 / 0", ""), py("print(x)", "1")], "").exits(1).statuses(),
        "error pass"
    );
    assert_eq!(
        verify_page(&[py("# a.py\nraise SystemExit(3)", "")], "")
            .says("exited with status 3")
            .statuses(),
        "error"
    );
    assert_eq!(
        verify_page(&[py("import os\nos._exit(0)", ""), py("print(1)", "1")], "").statuses(),
        "pass pass"
    );
    assert_eq!(
        verify_page(&[py("import os\nos.abort()", "")], "").says("killed by signal").statuses(),
        "error"
    );
}

#[test]
fn a_traceback_points_at_the_pages_lines() {
    let run = verify_page(
        &[
            py("# lib.py\ndef f():\n    return {}['k']", ""),
            py("# main.py\nimport lib", ""),
            py("\nlib.f()", ""),
        ],
        "",
    );
    let crash = &run.with_status("error")[0];
    assert_eq!((&crash["fault_line"], &crash["reason"]), (&4.into(), &"KeyError: 'k'".into()));
    let stderr = crash["stderr"].as_str().unwrap();
    assert!(
        stderr.contains("File \"p.md\", line 12, in <module>\n    lib.f()")
            && !stderr.contains("<string>"),
        "{stderr}"
    );
    assert_eq!(
        verify_page(&[py("x = 1", ""), py("\nprint 'a'", "")], "").checks()[1]["fault_line"],
        6
    );
}

#[test]
fn a_shown_traceback_is_compared_by_output_type_and_message() {
    let traceback = |before: &str, last: &str| {
        format!(
            "{before}\nTraceback (most recent call last):\n  File \"/home/me/x.py\", line 9\n    f()\n{last}"
        )
    };
    let code = "print('hi')\nimport json\nraise json.JSONDecodeError('bad', '', 0)";
    let message = "bad: line 1 column 1 (char 0)";
    let steps = [
        py(code, &traceback("hi", &format!("json.decoder.JSONDecodeError: {message}"))),
        py(
            code,
            &format!(
                "hi\n--------\nJSONDecodeError    Traceback (most recent call last)\nCell In[1], line 3\n\nJSONDecodeError: {message}"
            ),
        ),
        py(code, &traceback("ho", &format!("JSONDecodeError: {message}"))),
        py(code, &traceback("hi", &format!("ValueError: {message}"))),
        py(code, &traceback("hi", "JSONDecodeError: good")),
        py("print('hi')", &traceback("hi", "KeyError: 1")),
        mark("fails") + &py(code, ""),
    ];
    assert_eq!(verify_page(&steps, "").statuses(), "pass pass fail fail fail fail pass");
}

#[test]
fn a_bare_expression_is_echoed_when_the_block_shows_it() {
    let steps = [
        py("x = 'a'\nx * 2", "'aa'"),
        py("print(1)\nlen(x)", "1"),
        py("x", "'b'"),
        step("pycon", ">>> x\n'a'\n>>> x\n>>> if x:\n...     1\n1", ""),
    ];
    assert_eq!(verify_page(&steps, "").statuses(), "pass pass fail pass fail pass");
}

#[test]
fn input_meets_the_end_of_stdin_and_warnings_are_not_compared() {
    let steps = [
        py("import sys, warnings\nwarnings.warn('old')\nprint(repr(sys.stdin.read()))", "''"),
        py("input()", "EOFError: EOF when reading a line"),
    ];
    verify_page(&steps, "").exits(0);
}

#[test]
fn an_endless_step_is_stopped_and_the_next_one_runs() {
    let run = verify_page(&[py("while True:\n    print('x' * 9999)", ""), py("print(1)", "1")], "");
    assert_eq!(run.says("16 MiB").statuses(), "error pass");
    assert_eq!(
        verify_page(&[py("import time\ntime.sleep(600)", "")], "--timeout 1")
            .says("timed out")
            .statuses(),
        "error"
    );
    verify_page(
        &[py("import subprocess\nchild = subprocess.Popen(['sleep', '600'])\nprint(1)", "1")],
        "",
    )
    .exits(0)
    .says("background process");
}

#[test]
fn a_file_is_never_saved_outside_the_working_folder() {
    let site = Site::new();
    let outside = site.path("").display().to_string();
    for code in [format!("cd {outside}"), format!("ln -s {outside} link; cd link")] {
        site.write("p.md", sh(&code, "") + &py("# x.py\nprint(1)", "1"));
        site.run("verify p.md").exits(1).says("x.py would be saved outside");
    }
    site.write("p.md", py("# ../x.py\nprint(1)", "1"));
    site.run("verify p.md").exits(2).says("p.md:2: the file name `../x.py` leads out");
    assert!(!site.path("x.py").exists() && site.is_temp_empty());
}

#[test]
fn hidden_claims_run_on_a_scratch_copy_and_follow_their_words() {
    let claim = |head: &str, code: &str| format!("<!-- lessoncheck: claim {head}\n{code}\n-->\n");
    let first = [
        sh("echo kept > f", ""),
        "\nThe file can be removed.\nIt has two lines.\nA key is missing. So is an index.\n\n"
            .into(),
        claim("\"can be removed\"", "import os; os.remove('f')"),
        claim("\"has two lines\"", "assert len(open('f').readlines()) == 2"),
        claim("\"key is missing\" raises LookupError", "{}[1]"),
        claim("\"so is an index\" raises IndexError", "[1][0]"),
        claim("\"no longer here\"", "assert False"),
    ];
    let run = Site::with(&[("1.md", &first.concat()), ("2.md", &sh("cat f", "kept"))])
        .json("verify .")
        .exits(1);
    assert_eq!(run.statuses(), "pass pass fail pass fail fail pass");
    assert_eq!(column(&run.with_status("fail"), "line"), "6 7 22");
}

#[test]
fn no_python_or_a_failed_install_is_exit_2_with_the_way_out() {
    let site = Site::with(&[("p.md", &py("print(1)", "1"))]);
    Run::of(site.command("verify p.md").env("PATH", ""))
        .exits(2)
        .says("python3 is not on PATH")
        .says("--python PATH");
    site.run("verify p.md --python ./nothing").exits(2).says("no such program");
    site.run("verify p.md --python false").exits(2).says("not a working Python");
    site.run("verify p.md --with=--help").exits(2).says("is not a requirement");
    let mut broken = site.command("verify p.md --with ./no-such-wheel.whl");
    Run::of(broken.env("LESSONCHECK_CACHE_DIR", site.path(".cache")))
        .exits(2)
        .says("cannot install")
        .says("--python PATH");
}

#[test]
fn update_keeps_a_tracebacks_frames_and_refuses_another_exception() {
    let shown = |last: &str| {
        format!("Traceback (most recent call last):\n  File \"mine.py\", line 1\n{last}")
    };
    let site = Site::with(&[(
        "p.md",
        &(py("print(1)\n{}['b']", &shown("KeyError: 'a'")) + &py("2 + 2", "5")),
    )]);
    site.run("update p.md").exits(0);
    assert_eq!(
        site.read("p.md"),
        py("print(1)\n{}['b']", &format!("1\n{}", shown("KeyError: 'b'"))) + &py("2 + 2", "4")
    );
    site.write("p.md", py("undefined", &shown("KeyError: 'a'")));
    site.run("update p.md").exits(1).says("another exception");
}

#[test]
fn update_then_verify_passes_and_import_keeps_verdicts() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let mut text = || {
        "[a-c0-9 <>.`^é]{1,8}(\n[a-c0-9 ]{0,4}[a-c]){0,2}".new_tree(&mut runner).unwrap().current()
    };
    let steps: String = (0..60)
        .map(|_| {
            format!(
                "print({:?})\n\nWhat to expect:\n\nx{}\n\nStep 2 — Next\n\n",
                format!("x{}", text()),
                text()
            )
        })
        .collect();
    let site = Site::with(&[("p.txt", &steps)]);
    site.run("import p.txt --out md").exits(0);
    assert_eq!(site.json("verify md").exits(1).statuses(), site.json("verify p.txt").statuses());
    for page in ["p.txt", "md/p.md"] {
        site.run(&format!("update {page}")).exits(0);
        site.run(&format!("verify {page}")).exits(0);
        site.run(&format!("update {page}")).exits(0).says("nothing to change");
    }
}
