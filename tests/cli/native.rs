//! `verify` with the native engine, and `list`.

use crate::support::*;

fn verify_m1_l6(text: &str) -> Run {
    Site::with(&[("m1-l6.md", text)]).json("verify m1-l6.md --engine native")
}

#[test]
fn the_bundled_course_passes_with_nothing_on_path_and_leaves_nothing() {
    let site = Site::new();
    let run = Run::of(site.command("verify --format json").env("PATH", "")).exits(0);
    assert_eq!(run.lessons("id"), crate::lessons::course().ids().join(" "));
    assert_eq!(run.json()["schema"], 1);
    assert!(
        run.checks().iter().all(|check| check["status"] == "pass" || check["reason"].is_string())
    );
    assert!(site.is_temp_empty());
}

#[test]
fn what_only_the_writer_knows_is_not_judged_and_fails_strict() {
    let run = Site::new().json("verify m2-l5").exits(0);
    assert!(
        run.with_status("partial")[0]["reason"].as_str().unwrap().contains("file_size_in_bytes")
    );
    assert_eq!(column(&run.with_status("skipped"), "kind"), "claim claim");
    Site::new().run("verify m2-l5 --strict").exits(1).says("--strict fails");
    Site::new().run("verify m4-l6 --strict").exits(0);
}

#[test]
fn a_changed_added_or_removed_line_fails_its_block() {
    let last = "len(table.scan().to_arrow()) = 40";
    let edits = [
        (last, "len(table.scan().to_arrow()) = 41"),
        (last, &format!("{last}\ndone")),
        (last, ""),
        ("<snapshot_id>", "None"),
    ];
    for (from, to) in edits {
        let text = edited("m1-l6", from, to);
        let failed = verify_m1_l6(&text).exits(1).with_status("fail");
        assert_eq!(
            column(&failed, "line"),
            line_of(&text, "fact_orders.parquet read: 40").to_string(),
            "{to}"
        );
    }
}

#[test]
fn a_failure_gives_the_line_the_diff_the_cause_and_a_command_that_repeats_it() {
    let text = edited("m1-l6", "to_arrow()) = 40", "to_arrow()) = 41");
    let site = Site::with(&[("pages/m1-l6.md", &text), ("pages/m1-l5.md", &page("m1-l5"))]);
    let run = site
        .run("verify pages --engine native")
        .exits(1)
        .says(&format!("--> pages/m1-l6.md:{}", line_of(&text, "= 41")));
    let run = run
        .says("- len(table.scan().to_arrow()) = 41")
        .says("the page has `41` where the output has `40`");
    let rerun =
        run.stdout.lines().find_map(|line| line.split_once("rerun: lessoncheck ")).unwrap().1;
    assert_eq!(site.json(rerun).exits(1).lessons("id"), "m1-l6");
}

#[test]
fn a_page_is_known_by_front_matter_then_settings_then_name_then_title() {
    let identify = |files: &[(&str, &str)]| Site::with(files).json("list .").exits(0).lessons("id");
    let (text, settings) = (page("m1-l5"), ("course.toml", "[lessons.m2-l6]\npage = 'M1L6.md'"));
    assert_eq!(
        identify(&[("M1L6.md", &format!("---\nlesson: m4_l5\n---\n{text}")), settings]),
        "m4-l5"
    );
    assert_eq!(identify(&[("M1L6.md", &text), settings]), "m2-l6");
    assert_eq!(identify(&[("M1L6.md", &text)]), "m1-l6");
    assert_eq!(identify(&[("saved.md", &text)]), "m1-l5");
    assert_eq!(
        Site::with(&[("m3.md", &sh("echo 1", "1"))]).json("list .").lessons("has_module"),
        "false"
    );
    assert_eq!(identify(&[("m3-l2.md", &sh("ls", ""))]), "m3-l2");
}

#[test]
fn bad_input_is_exit_2_with_its_cause() {
    let one_more = page("m1-l6") + &py("print(1)", "1");
    let site = Site::with(&[
        ("empty.md", " \n"),
        ("prose.md", "# Hi"),
        ("binary.md", "binary\0data"),
        ("m1-l6.md", &one_more),
        ("open.md", "\n```py\nx"),
    ]);
    site.write("twice/a.md", page("m1-l5"));
    site.write("twice/b.md", page("m1-l5"));
    site.write("none/notes.md", "# Notes");
    site.write("own.md", sh("echo 1", "1"));
    let cases = [
        ("missing.md", "missing.md: no such page"),
        ("empty.md", "empty.md: the page is empty"),
        ("prose.md", "prose.md: the page has no Python or shell code"),
        ("binary.md", "binary.md:1: this line is not text in UTF-8"),
        ("open.md", "open.md:2: this fence is never closed"),
        ("m1-l66", "did you mean `m1-l6`"),
        ("m1-l6.md", "the page has 3 expected blocks"),
        ("twice", "are both the page of lesson m1-l5"),
        ("none", "nothing to check"),
        ("own.md", "try --engine script"),
    ];
    for (target, cause) in cases {
        site.run(&format!("verify {target} --engine native")).exits(2).says(cause);
    }
}

#[test]
fn keep_leaves_the_warehouse() {
    let site = Site::new();
    let folder = site.json("verify M1L6 --keep").exits(0).lessons("kept");
    assert_eq!(site.json(&format!("inspect {folder}")).exits(0).json()["tables"][0]["rows"], 40);
}

#[test]
fn list_shows_order_companions_and_what_is_not_run() {
    let site = Site::with(&[(
        "p.md",
        &[sh("pip install x\nls", "a"), step("mermaid", "graph TD", "")].concat(),
    )]);
    let listing = site.run("list").exits(0).stdout;
    assert!(
        listing
            .lines()
            .any(|line| line.starts_with("m4-l4") && line.ends_with("after m4-l3; companion"))
    );
    assert!(listing.lines().any(|line| line.starts_with("m4-l5") && line.ends_with("after m4-l4")));
    site.run("list p.md --blocks")
        .says("p.md:2  shell lines 2-3, block at line 6")
        .says("p.md:2  not run: `pip install x`")
        .says("p.md:9  not run: mermaid");
}

#[test]
fn facts_on_a_page_hold_and_fail_at_their_lines() {
    let declare = |facts: &str| {
        format!(
            "{}\n<!-- lessoncheck: facts\n[\"kiosko.fact_orders\"]\n{facts}\n-->\n",
            page("m1-l6")
        )
    };
    verify_m1_l6(&declare("rows = 40\nhistory = ['append']\nsum.quantity = 102\nnulls.revenue = 0\nfiles.manifest-list = 1")).exits(0);
    let text = declare(
        "rows = 41\nhistory = []\nsum.revenue = 106.14\nnulls.revenue = 1\nfiles.data = 2\nschema = ['a: required int']\nsum.store_id = 0",
    );
    let first = line_of(&text, "rows = 41");
    let lines: Vec<String> = (first..first + 7).map(|line| line.to_string()).collect();
    assert_eq!(column(&verify_m1_l6(&text).exits(1).with_status("fail"), "line"), lines.join(" "));
    verify_m1_l6(&declare("row = 40"))
        .exits(2)
        .says(&format!("m1-l6.md:{first}: unknown key `row`; did you mean `rows`?"));
    verify_m1_l6(&declare("history = ['apend']")).exits(2).says("did you mean `append`?");
}

#[test]
fn completions_name_the_commands() {
    Site::new().run("completions bash").exits(0).says("--shard");
}
