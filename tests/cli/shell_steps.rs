//! The script engine on shell steps, and the limits on every step.

use crate::support::*;

#[test]
fn steps_keep_their_folder_and_variables() {
    let steps =
        [sh("mkdir a; cd a; n=1; f() { echo f; }", ""), sh("basename $PWD; echo $n; f", "a\n1\nf")];
    assert_eq!(verify_page(&steps, "").exits(0).statuses(), "pass pass");
}

#[test]
fn a_failing_command_is_an_error_at_its_line_and_later_steps_run() {
    for code in [
        "true\nno-such-command",
        "true\nno-such-command | cat",
        "true\nls missing\ntrue",
        "true\nfi",
        "set -e\nfalse",
    ] {
        let run = verify_page(&[sh(code, ""), sh("echo next", "next")], "").exits(1);
        assert_eq!(run.statuses(), "error pass", "{code}");
        assert!(run.checks()[0]["fault_line"] == 3 || code.starts_with("set -e"), "{code}");
    }
    verify_page(&[sh("echo a | grep b\n[ -f x ] && echo x\necho end", "end")], "").exits(0);
}

#[test]
fn a_step_can_be_meant_to_fail() {
    assert_eq!(
        verify_page(&[mark("fails"), sh("echo no >&2; exit 3", "no")], "").statuses(),
        "pass"
    );
    assert_eq!(
        verify_page(&[mark("fails"), sh("echo no >&2; exit 3", "yes")], "").statuses(),
        "fail"
    );
    assert_eq!(verify_page(&[mark("fails"), sh("no-such-command", "")], "").statuses(), "error");
    assert_eq!(verify_page(&[mark("fails"), sh("echo no", "no")], "").statuses(), "fail");
}

#[test]
fn stderr_is_not_compared_and_is_shown_on_failure() {
    let code = "echo careful >&2; echo 1";
    assert!(verify_page(&[sh(code, "1")], "").exits(0).checks()[0]["stderr"].is_null());
    assert_eq!(verify_page(&[sh(code, "2")], "").exits(1).checks()[0]["stderr"], "careful");
}

#[test]
fn output_that_is_not_utf8_is_compared_and_shown() {
    verify_page(&[sh(r"printf 'a\377\001\\n'", r"a<non-printable-byte>^A\n")], "").exits(0);
    assert_eq!(
        verify_page(&[sh(r"printf 'a\377'", "ab")], "").exits(1).checks()[0]["actual"],
        "a\u{fffd}"
    );
}

#[test]
fn reading_stdin_ends_at_once_and_eats_no_code() {
    verify_page(&[sh("cat\necho one", "one"), sh("read -r line || echo two", "two")], "").exits(0);
}

#[test]
fn a_placeholder_in_a_command_is_the_one_file_that_fits() {
    let make = sh(
        "mkdir 'a b'; for n in 1 2; do echo $n > \"a b/$n-${n}f8fad5b-d9cb-469f-a165-70867728950e.txt\"; done",
        "",
    );
    verify_page(
        &[
            make.clone(),
            sh(
                "cat \"a b\"/1-<your-uuid>.txt; cd a*; cat '2-<uuid>.txt'; echo \"an <uuid>\"",
                "1\n2\nan <uuid>",
            ),
        ],
        "",
    )
    .exits(0);
    verify_page(&[make.clone(), sh("cat */<int>-<uuid>.txt", "1")], "")
        .exits(1)
        .says("must fit exactly one file, and it fits 2");
    verify_page(&[make, sh("cat 3-<uuid>.txt", "1")], "")
        .exits(1)
        .says("`3-<uuid>.txt` must fit exactly one file, and it fits 0");
}

#[test]
fn a_step_that_sleeps_or_floods_is_stopped_with_its_children() {
    for (code, options, cause) in
        [("sleep 600", " --timeout 2", "timed out after 2 s"), ("yes", "", "limit of 16 MiB")]
    {
        let site = Site::new();
        site.write(
            "p.md",
            sh(&format!("{}\n{code}", lingering_child(&site.path("pid"))), "")
                + &sh("echo next", "next"),
        );
        assert_eq!(
            site.json(&format!("verify p.md{options}")).exits(1).says(cause).statuses(),
            "error pass"
        );
        eventually(|| has_ended(&site.path("pid")));
    }
}

#[test]
fn a_background_child_is_stopped_and_reported() {
    let site = Site::new();
    site.write("p.md", sh(&lingering_child(&site.path("pid")), "") + &sh("echo next", "next"));
    site.run("verify p.md").exits(0).says("step at line 2: it left a background process running");
    eventually(|| has_ended(&site.path("pid")));
}

#[test]
fn only_allowed_variables_reach_a_step() {
    let show = "echo \"[$SECRET$PYICEBERG_HOME$CI] $SHOP_A $TZ $COLUMNS $PYTHONHASHSEED\"; ls -A ~";
    let site = Site::with(&[
        ("course.toml", "pass-env = ['SHOP_*']"),
        ("p.md", &sh(show, "[] a UTC 80 0")),
        ("home/.pyiceberg.yaml", ""),
    ]);
    let variables =
        [("SECRET", "s"), ("PYICEBERG_HOME", "p"), ("SHOP_A", "a"), ("TZ", "Asia/Tokyo")];
    Run::of(site.command("verify p.md").envs(variables).env("HOME", site.path("home"))).exits(0);
}

#[test]
fn directives_change_how_a_step_is_run_and_judged() {
    let steps = [
        "<!-- lessoncheck: setup shell\necho 'b  1' > f\n-->\n".to_string(),
        mark("loose, any-order") + &sh("cat f; echo a", "a\nb 1"),
        mark("skip it needs a network") + &sh("exit 1", "x"),
        mark("known the tool changed") + &sh("echo new", "old"),
        sh("echo anything", "..."),
        step("output", "alone", ""),
    ];
    assert_eq!(
        verify_page(&steps, "").exits(0).statuses(),
        "pass pass skipped known partial skipped"
    );
    verify_page(&steps, "--strict").exits(1);
    verify_page(&[mark("known it was false"), sh("echo a", "a")], "")
        .exits(1)
        .says("no longer applies");
    assert_eq!(verify_page(&[mark("known it is false"), sh("false", "a")], "").statuses(), "error");
}

#[test]
fn prompts_are_judged_one_by_one() {
    let run =
        verify_page(&[step("console", "$ n=1\n$ echo $n\n1\n$ echo lost\n$ echo 2\n3", "")], "")
            .exits(1);
    assert_eq!(run.statuses(), "pass pass fail fail");
}

#[test]
fn code_with_nothing_to_compare_is_no_pass() {
    verify_page(&[sh("echo 1", "")], "")
        .exits(2)
        .says("no expected block, fact or claim was compared");
    verify_page(&[mark("page skip not today"), sh("echo 1", "1")], "").exits(2);
}

#[test]
fn a_block_may_also_show_what_the_steps_before_it_printed() {
    let statuses =
        |block: &str| verify_page(&[sh("echo a", ""), sh("echo b", block)], "").statuses();
    assert_eq!(
        ["b", "a\nb", "x\nb", "a"].map(statuses),
        ["pass pass", "pass pass", "pass fail", "pass fail"]
    );
}

#[test]
fn a_command_that_starts_a_container_or_a_prompt_is_an_illustration() {
    let launchers = [
        "docker compose up",
        "docker exec -it lake spark-sql\n# or\ndocker-compose exec lake pyspark",
        "spark-sql --packages a:b:1 \\\n  --conf a=b",
        "./bin/spark-shell",
        "uv run jupyter lab --port 8899",
        "psql -h localhost -U ann",
        "duckdb shop.db",
    ];
    let mut page: Vec<String> = launchers.iter().map(|code| sh(code, "")).collect();
    page.extend([sh("docker start lake && touch on", ""), sh("ls", "on")]);
    let run = verify_page(&page, "--strict").exits(0);
    assert_eq!(items(&run.json()["lessons"][0]["not_run"]).len(), 9);

    // What is typed into a container must not run here, and what it prints is not judged.
    let typed = [
        sh("touch a\ndocker exec -it lake /bin/bash\nrm a", ""),
        sh("docker ps", "NAMES"),
        sh("ls", "a"),
    ];
    assert_eq!(verify_page(&typed, "").statuses(), "pass skipped skipped pass");
    let mixed = sh("docker compose up -d\necho ready", "Container lake Started\nready");
    assert_eq!(verify_page(&[mixed], "").statuses(), "pass skipped");
    let with_work = [sh("spark-sql -e 'SELECT 1'", ""), sh("echo 'echo 1' | bash", "2")];
    assert_eq!(verify_page(&with_work, "").statuses(), "error fail");
}

#[test]
fn a_transcript_keeps_aliases_pipe_statuses_and_tracing_from_prompt_to_prompt() {
    let session = "$ alias hi='echo hi'\n$ hi there\nhi there\n\
        $ false | (exit 3) | true\n$ echo ${PIPESTATUS[@]} $?\n1 3 0 0\n\
        $ true | false\n$ echo ${PIPESTATUS[@]} $?\n0 1 1\n\
        $ set -x\n$ echo $(echo a) && ls\n++ echo a\n+ echo a\na\n+ ls\n$ echo $_\n+ echo ls\nls\n\
        $ set +x\n+ set +x\n$ echo quiet\nquiet";
    verify_page(&[step("console", session, "")], "--strict").exits(0);
    for (right, wrong) in
        [("1 3 0 0", "0 0"), ("++ echo a", "+ echo b"), ("\nquiet", "\n+ echo quiet\nquiet")]
    {
        verify_page(&[step("console", &session.replace(right, wrong), "")], "").exits(1);
    }
}

#[test]
fn a_failure_inside_a_function_or_a_subshell_is_no_pass_unless_it_is_meant() {
    let verify = |code: &str, block: &str| {
        verify_page(&[sh("f() { false; echo ok; }", ""), sh(code, block)], "")
    };
    for code in
        ["f", "(false; echo ok)", "echo \"$(false)ok\"", "echo a | while read a; do f; done"]
    {
        let run =
            verify(&format!(":\n{code}"), "ok").says("at line 6, `false` exited with status 1");
        assert_eq!(run.statuses(), "pass partial", "{code}");
    }
    let meant = [
        "f || true",
        "g() { grep a /dev/null; false || echo ok; }; g",
        "echo \"$(cat none 2>/dev/null)ok\"",
        "if a=$(false); then :; fi; echo ok",
        "(false; true) &\nwait; echo ok",
        "for f in a b; do echo $(cat $f); done 2>/dev/null >all; echo ok",
    ];
    for code in meant {
        assert_eq!(verify(code, "ok").statuses(), "pass pass", "{code}");
    }
    assert_eq!(verify("(sh -c 'echo no >&2; exit 2'; echo ok)", "no\nok").statuses(), "pass pass");
}

#[test]
fn an_error_that_cuts_a_command_short_leaves_its_status() {
    let statuses = |session: &str| verify_page(&[step("console", session, "")], "").statuses();
    let unset =
        |status: u8| format!("$ echo ${{none:?unset}}\nbash: none: unset\n$ echo $?\n{status}");
    assert_eq!([1, 0].map(|status| statuses(&unset(status))), ["pass pass", "pass fail"]);
    assert!(statuses("$ fi\n...\n$ echo $?\n0").ends_with(" fail"));

    // A terminal would have kept `n`.
    let page = step("console", &format!("$ n=5\n{}\n$ echo \"[$n]\"\n[5]", unset(1)), "");
    let site = Site::with(&[("p.md", &page)]);
    site.run("update p.md").says("ended its session");
    assert_eq!(site.read("p.md"), page);
}

#[test]
fn the_pages_own_traps_and_functions_work_and_ours_are_never_its_output() {
    let session = "$ printf() { :; }\n$ trap 'echo bye' EXIT\n$ trap 'echo oops' ERR\n$ false; echo on\noops\non";
    verify_page(&[step("console", session, "")], "--strict").exits(0);
    verify_page(&[step("console", &session.replace("\noops", ""), "")], "").exits(1);
    let site = Site::with(&[(
        "p.md",
        &(sh("f() { :; }; declare -F", "declare -f f") + &sh("echo 1", "1")),
    )]);
    assert_eq!(site.json("verify p.md").statuses(), "skipped pass");
}
