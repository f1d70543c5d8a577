//! `init` and `acknowledge`.

use crate::support::*;

fn acknowledge(site: &Site, flags: &str) -> Run {
    site.run(&format!("acknowledge c --reason later{flags}"))
}

#[test]
fn init_writes_what_the_pages_show_and_says_what_they_do_not() {
    let install = "python -m pip install -U 'shop[fast]==1.0' \\\n  duckdb jupyter\npip install -r requirements.txt ./mine";
    let code = "import json, helper\nimport polars, x\nimport obscure\nopen('orders.csv'); glob('raw/*.csv'); open('absent.csv'); open('/etc/hosts')";
    let site = Site::with(&[
        (
            "c/1.md",
            &format!(
                "Use pip install to get things.\n{}{}",
                sh(&format!("{install}\ntouch ran"), ""),
                py(code, "1")
            ),
        ),
        ("c/2.md", &(sh("pip install shop==2.0", "") + &step("sql", "FROM 'sales.parquet'", ""))),
        ("c/3.ipynb", r#"{"cells": [], "metadata": {}, "nbformat": 4}"#),
        ("c/bad.ipynb", "{"),
        ("c/requirements.txt", "rich>=13 # for tables\n--no-index\n"),
        ("c/orders.csv", ""),
        ("c/unused.csv", ""),
        ("c/raw/a.csv", ""),
        ("c/sales.parquet", ""),
    ]);
    let run = Run::of(site.command("init c").env("PATH", "")).exits(0);
    run.says("imports helper, obscure, x")
        .says("`./mine`")
        .says("both shop[fast]==1.0 and shop==2.0")
        .says("no sandbox")
        .says("bad.ipynb:1");
    let written = "format = 1\nexclude = [\"/bad.ipynb\"]\ndata = [\"orders.csv\", \"raw\", \"sales.parquet\"]\n\n\
        [python]\nrequirements = [\"-r requirements.txt\", \"shop[fast]==1.0\", \"duckdb\", \"polars\"]\n\n[sql]\nengine = \"duckdb\"\n";
    assert_eq!(site.read("c/course.toml"), written);
    site.run("init c").exits(2).says("exists already");
    assert!(site.read("c/course.toml") == written && !site.path("c/ran").exists());
}

#[test]
fn what_is_acknowledged_survives_edits_elsewhere_and_hides_no_new_fault() {
    let page = [
        sh("echo 40 rows; echo 7", "40 rows\n8"),
        sh("echo 5", "6"),
        sh("echo 6", "6"),
        "```console\n$ echo 3\n$ echo 4\n4\n```\n".into(),
    ]
    .concat();
    let site = Site::with(&[
        ("c/p.md", &page),
        ("c/course.toml", "# Mine.\r\ntimeout = 50 # slow\r\n\r\n[python]\r\n# The end.\r\n"),
    ]);
    acknowledge(&site, "").exits(0).says("changed 2 files");
    let settings = "# Mine.\r\ntimeout = 50 # slow\r\nsnapshots = \"snapshots\"\r\n\r\n[python]\r\n# The end.\r\n";
    assert_eq!(site.read("c/course.toml"), settings);
    site.run("acknowledge c --reason other").exits(0).says("nothing to change");
    for (from, to, exit) in
        [("```sh", "More.\n\n```sh", 0), ("40 rows\n", "41 rows\n", 1), ("echo 6", "echo 9", 1)]
    {
        site.write("c/p.md", page.replacen(from, to, 1));
        site.run("verify c").exits(exit);
    }
    site.write("c/p.md", sh("echo 1", "1"));
    site.run("verify c").exits(1);
    acknowledge(&site, "").exits(0);
    site.run("verify c --strict").exits(0);
}

#[test]
fn the_entries_that_it_once_wrote_move_into_the_snapshot_with_their_reasons() {
    let by_hand = "[[known]]\nlesson = 'p'\ntext = '4'\nreason = 'by hand'\n";
    let settings = format!(
        "# Ours.\n[[known]]\nlesson = 'p'\ncode = 'echo 1'\ntext = '2'\nwhole = true\nreason = 'first'\n\
        {by_hand}[[known]]\nlesson = 'p'\ntext = 'stale'\nreason = 'gone'\n\
        [[skip]]\nlesson = 'p'\ncode = 'no-such'\nwhole = true\nreason = 'second'\n"
    );
    let page = [sh("echo 1", "2"), sh("echo 3", "4"), sh("no-such", ""), sh("echo 5", "6")];
    let site = Site::with(&[("c/p.md", &page.concat()), ("c/course.toml", &settings)]);
    acknowledge(&site, "").exits(0).says("moved").says("no longer applies");
    assert_eq!(
        site.read("c/course.toml"),
        format!("snapshots = \"snapshots\"\n# Ours.\n{by_hand}")
    );
    let known = site.json("verify c").exits(0).with_status("known");
    assert_eq!(column(&known, "acknowledged"), "first by hand second later");
}

#[test]
fn a_crash_is_run_again_and_only_an_endless_step_is_skipped() {
    let site = Site::with(&[
        ("c/course.toml", "timeout = 3\n"),
        ("c/a.md", &(sh("no-such-command", "") + &sh("sleep 600", "") + &sh("echo 1", "1"))),
        ("c/b.md", &format!("---\nafter: a\n---\n{}", sh("echo 1", "2"))),
    ]);
    acknowledge(&site, " --skip-crashes").exits(0).says("skipped   c/a.md:5");
    assert_eq!(site.json("verify c").exits(0).statuses(), "known skipped pass pass known pass");
    std::fs::remove_file(site.path("c/b.md")).unwrap();
    site.write("c/a.md", sh("echo 1", "1"));
    site.run("verify c").exits(2);
    acknowledge(&site, "").exits(0);
    assert_eq!(site.read("c/course.toml"), "timeout = 3\nsnapshots = \"snapshots\"\n");
    site.run("verify c --strict").exits(0);
}

#[test]
fn a_lesson_is_not_recorded_on_top_of_a_crash_that_is_not() {
    let site = Site::with(&[
        ("c/a.md", &sh("no-such-command", "")),
        ("c/b.md", &format!("---\nafter: a\n---\n{}", sh("echo 1", "2"))),
    ]);
    site.run("acknowledge c b --reason later").exits(1).says("a had an error");
    assert!(!site.path("c/snapshots").exists());
}

#[test]
fn a_gate_that_guards_little_is_called_so() {
    let warns = |truths: usize| {
        let page = sh("echo 1", "1").repeat(truths) + &sh("no-such-command", "").repeat(3);
        acknowledge(&Site::with(&[("c/a.md", &page)]), "").exits(0).stdout.contains("guards only")
    };
    assert_eq!([1, 3].map(warns), [true, false]);
}

#[test]
fn a_false_python_claim_shows_its_values_and_can_be_acknowledged_like_a_fact() {
    let claim =
        mark("claim \"three rows\"\nrows = [1, 2]\nassert rows and len(rows) == 3, 'count them'\n");
    let site = Site::with(&[(
        "c/p.md",
        &format!("It has three rows.\n\n{claim}{}", mark("facts\n['n.t']\nrows = 1\n")),
    )]);
    let sentence = "the page says so, but `rows and len(rows) == 3` is false, where `rows` is [1, 2] and `len(rows)` is 2 (count them)";
    site.run("verify c").exits(1).says(sentence);
    acknowledge(&site, "").exits(0);
    assert_eq!(site.json("verify c").exits(0).statuses(), "known known pass");
}

#[test]
fn an_acknowledgement_covers_one_check_and_ends_with_any_change_to_its_fault() {
    let twins = sh("echo 1", "2").repeat(2);
    let page = [
        twins.clone(),
        sh("echo 5  # => 6", ""),
        sh("echo 2", "2"),
        sh("cd .\nno-such", "").repeat(2),
    ]
    .concat();
    let site = Site::with(&[("c/p.md", &page)]);
    acknowledge(&site, "").exits(0);
    for (edited, exit) in [
        (format!("More.\n\n{page}"), 0),
        (sh("echo 1", "2") + &page, 1),
        (page.replace("echo 2", "echo 3"), 1),
        (page.replacen("echo 1", "echo 4", 1), 1),
        (page.replacen("no-such", "true", 1), 1),
    ] {
        site.write("c/p.md", &edited);
        site.run("verify c").exits(exit);
    }
    site.write("c/p.md", mark("skip later") + &sh("no-such", "1"));
    acknowledge(&site, "").exits(1).says("left to compare");
}

#[test]
fn the_acknowledgement_of_a_fact_ends_when_its_value_or_its_table_changes() {
    let page = |rows: u8| mark(&format!("facts\n['kiosko.fact_orders']\nrows = {rows}\n"));
    let binary = assert_cmd::cargo::cargo_bin!().display();
    let setup = |lesson: &str| sh(&format!("{binary} setup {lesson} >/dev/null"), "");
    let site = Site::with(&[("c/p.md", &(setup("m1-l7") + &page(41)))]);
    acknowledge(&site, "").exits(0).says("found 40");
    for (text, exit) in [
        (setup("m1-l7") + &page(41), 0),
        (setup("m1-l7") + &page(42), 1),
        (setup("m1-l7") + &page(41).repeat(2), 1),
        (setup("m1-l5") + &page(41), 1),
    ] {
        site.write("c/p.md", text);
        site.run("verify c").exits(exit);
    }
}
