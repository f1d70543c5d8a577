//! Which pages run, in which order, from which state.

use crate::support::*;

/// A page that adds its name to a log, and expects this log.
fn logging(name: &str, after: Option<&str>, log: &str) -> String {
    let front = after.map(|after| format!("---\nafter: {after}\n---\n")).unwrap_or_default();
    front + &sh(&format!("printf {name} >> log; cat log"), log)
}

#[test]
fn a_folder_runs_in_natural_order_and_passes_over_the_rest() {
    let site = Site::with(&[
        ("2-b.md", &logging("b", None, "b")),
        ("10-c.md", &logging("c", None, "bc")),
        ("one/index.md", &logging("x", None, "x")),
        ("two/index.md", &logging("y", None, "y")),
        ("README.md", "# No code"),
        (".gitignore", "built/"),
        ("built/a.md", &sh("false", "")),
        ("requirements.txt", "pyarrow==27.0.0"),
    ]);
    assert_eq!(site.json("verify .").exits(0).lessons("id"), "2-b 10-c one/index two/index");
    assert_eq!(site.json("verify . 10-c").exits(0).lessons("id"), "10-c");
}

#[test]
fn each_lesson_starts_from_its_prerequisites_which_run_once() {
    let site = Site::new();
    let count = format!("echo >> {}", site.path(".runs").display());
    site.write("a.md", logging("a", None, "a") + &sh(&count, ""));
    site.write("b.md", logging("b", Some("a"), "ab"));
    site.write("c.md", logging("c", Some("a"), "ac"));
    site.write("d.md", logging("d", Some("[b, c]"), "abcd"));
    site.write("e.md", logging("e", Some("[]"), "e"));
    site.run("verify .").exits(0);
    assert_eq!(site.read(".runs"), "\n");
    assert_eq!(site.json("verify d.md").exits(0).lessons("id"), "d");
}

#[test]
fn an_error_blocks_what_declares_it_and_a_false_block_does_not() {
    let after = |id: &str| format!("---\nafter: {id}\n---\n{}", sh("echo 1", "1"));
    let site = Site::with(&[
        ("1.md", &sh("false", "")),
        ("2.md", &sh("echo 1", "2")),
        ("3.md", &after("1")),
        ("4.md", &after("2")),
        ("5.md", &after("3")),
    ]);
    assert_eq!(site.json("verify .").exits(1).lessons("status"), "error fail blocked pass blocked");
    site.run("verify . 5").exits(1).says("1 had an error at 1.md:2");
}

#[test]
fn a_cycle_or_an_unknown_name_is_an_error() {
    let site = Site::with(&[
        ("a.md", &logging("a", Some("b"), "")),
        ("b.md", &logging("b", Some("a"), "")),
    ]);
    site.run("verify .").exits(2).says("cycle: a → b → a");
    site.write("b.md", logging("b", Some("aa"), ""));
    site.run("verify .")
        .exits(2)
        .says("b.md: wrong prerequisite: unknown lesson `aa`; did you mean `a`?");
    site.write("course.toml", "\noder = []");
    site.run("verify .").exits(2).says("course.toml:2: unknown key `oder`; did you mean `order`?");
}

#[test]
fn settings_give_order_data_placeholders_and_exclusions() {
    let settings = "order = ['z', 'a.md']\ndata = ['files']\nexclude = ['drafts/']\n[placeholders]\nsku = 'P[0-9]+'\n[lessons.a]\ndata = ['late.csv']";
    let site = Site::with(&[
        ("course.toml", settings),
        ("files/x.csv", "P001"),
        ("late.csv", ""),
        ("z.md", &sh("ls; cat files/x.csv; touch z", "files\n<sku>")),
        ("a.md", &sh("ls", "files\nlate.csv\nz")),
        ("drafts/d.md", "```sh\nunclosed"),
    ]);
    assert_eq!(site.json("verify .").exits(0).lessons("id"), "z a");
    site.run("verify a.md").exits(0);
    std::fs::remove_file(site.path("late.csv")).unwrap();
    site.run("verify .").exits(2).says("course.toml:7: the data path `late.csv` does not exist");
}

#[test]
fn acknowledgements_let_a_false_block_through_until_they_go_stale() {
    let site = Site::with(&[(
        "p.md",
        &[sh("echo new", "old"), sh("echo a", "b"), sh("curl example", "x")].concat(),
    )]);
    let entry =
        |kind: &str, key: &str| format!("[[{kind}]]\nlesson = 'p'\n{key}\nreason = 'why'\n");
    site.write(
        "course.toml",
        [
            entry("known", "text = 'old'"),
            entry("known", "line = 11"),
            entry("skip", "text = 'curl'"),
        ]
        .concat(),
    );
    assert_eq!(site.json("verify .").exits(0).statuses(), "known known skipped");
    site.write(
        "p.md",
        [sh("echo new", "new"), sh("echo b", "b"), sh("curl example", "x")].concat(),
    );
    let run = site
        .json("verify .")
        .exits(1)
        .says("it holds now")
        .says("it names no check")
        .says("remove the `known` entry at course.toml:5");
    assert_eq!(run.statuses(), "pass fail skipped fail");
    site.write("p.md", sh("echo a", "a"));
    site.run("verify .").exits(2).says("course.toml:9: this `skip` names no step");
}

#[test]
fn a_false_fact_can_be_acknowledged_by_name() {
    let text = page("m1-l5")
        + "\n<!-- lessoncheck: facts\n[\"kiosko.fact_orders\"]\nfiles.data = 1\n-->\n";
    let site = Site::with(&[
        ("m1-l5.md", &text),
        ("course.toml", "[[known]]\nlesson = 'M1L5'\nfact = 'data files'\nreason = 'why'"),
    ]);
    assert_eq!(
        column(&site.json("verify . --engine native").exits(0).with_status("known"), "name"),
        "data files"
    );
}

#[test]
fn shards_cover_each_lesson_once() {
    let site = Site::with(&[
        ("1.md", &logging("a", None, "a")),
        ("2.md", &logging("b", None, "ab")),
        ("3.md", &logging("c", None, "abc")),
    ]);
    assert_eq!(
        [1, 2]
            .map(|shard| site.json(&format!("verify . --shard {shard}/2")).exits(0).lessons("id")),
        ["1 2", "3"]
    );
    site.run("verify . --shard 9/9").exits(0).says("nothing to compare");
    site.run("verify . --shard 0/2").exits(2);
}

#[test]
fn independent_chains_run_side_by_side() {
    let site = Site::new();
    let meet = |own: &str, other: &str| {
        sh(
            &format!(
                "cd {}; touch {own}; until [ -e {other} ]; do sleep 0.05; done; echo met",
                site.path("").display()
            ),
            "met",
        )
    };
    site.write("a/p.md", meet("x", "y"));
    site.write("b/p.md", meet("y", "x"));
    site.run("verify . --jobs 2").exits(0);
}

#[test]
fn exclude_leaves_out_a_course_inside_the_folder() {
    let site = Site::with(&[
        ("c/p.md", &sh("echo 1", "1")),
        ("c/inner/course.toml", ""),
        ("c/inner/q.md", &sh("echo 1", "2")),
    ]);
    for (settings, target, exit) in
        [("", "c", 1), ("exclude = ['inner']", "c", 0), ("exclude = ['inner']", "c/inner", 1)]
    {
        site.write("c/course.toml", settings);
        site.run(&format!("verify {target}")).exits(exit);
    }
}

#[test]
fn a_missing_file_of_the_working_folder_points_at_order_and_data() {
    for (file, is_hinted) in [("orders.csv", true), ("/absent/orders.csv", false)] {
        let site = Site::with(&[("p.md", &sh(&format!("cat {file}"), "1"))]);
        let report = site.run("verify p.md").exits(1).stdout;
        assert!(report.contains("`order`") == is_hinted && !report.contains("sandbox"), "{report}");
    }
}
