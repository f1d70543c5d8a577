//! `setup`, a student's progress, and `inspect`, none of which needs Python.

use crate::support::*;

#[test]
fn setup_builds_the_start_of_every_lesson() {
    let site = Site::new();
    for lesson in items(&site.json("list").json()["lessons"]) {
        let id = lesson["id"].as_str().unwrap();
        Run::of(site.command(&format!("setup {id} --dir new/{id}")).env("PATH", "")).exits(0);
        for before in items(&lesson["after"]) {
            site.run(&format!("check {} --dir new/{id}", before.as_str().unwrap())).exits(0);
        }
    }
}

#[test]
fn setup_refuses_and_with_force_deletes_nothing() {
    let site = Site::with(&[("mine.py", "x"), ("fact_orders.parquet", "my own")]);
    site.run("setup m2-l5").exits(0);
    let before = contents(&site.path(""));
    site.run("setup m1-l6").exits(2).says("lessoncheck setup m1-l6 --force");
    assert!(before == contents(&site.path("")));

    let said = site.run("setup m1-l6 --force").exits(0).stdout;
    let backup = said.lines().next().unwrap().rsplit(' ').next().unwrap();
    let (saved, now) = (contents(backup.as_ref()), contents(&site.path("")));
    assert!(before.iter().all(|(path, bytes)| saved.get(path).or(now.get(path)) == Some(bytes)));
    assert_eq!(site.read("fact_orders.parquet"), "my own");
    site.run("check m1-l6").exits(1).says("not-loaded");
    site.run("setup m9").exits(2).says("unknown lesson");
    site.run("setup m1-l6 --dir a#b").exits(2).says("`#`");
}

#[test]
fn progress_shows_what_is_done_and_what_comes_next() {
    let site = Site::new();
    site.run("check").exits(1).says("no-catalog");
    for next in ["m1-l6", "m1-l7", "m4-l4", "m4-l5", "m7"] {
        site.run(&format!("setup {next} --force")).exits(0);
        let report = site.json("check").exits(0).json();
        assert_eq!(
            (report["next"]["id"].as_str(), report["progress"][0]["state"].as_str()),
            (Some(next), Some("skipped"))
        );
    }
}

#[test]
fn a_lesson_that_is_not_done_fails_with_the_earliest_one_to_do() {
    let site = Site::new();
    site.run("setup m4-l5").exits(0);
    site.run("check m4-l5").exits(1).says("[not-done]");
    site.run("check m4-l6").exits(1).says("Do lesson m4-l5 first");
    site.run("check m3").exits(1).says("[no-table]");
    site.run("check m1-l5").exits(0).says("You are further on");
    site.run("check m1-l6 --dir nowhere").exits(2).says("no such folder");
}

#[test]
#[cfg(unix)]
fn a_link_out_of_the_folder_is_not_followed() {
    let site = Site::new();
    site.run("setup m2-l5 --dir mine").exits(0);
    let data = find(&site.path("mine"), "data/");
    std::fs::rename(&data, site.path("outside.parquet")).unwrap();
    std::os::unix::fs::symlink(site.path("outside.parquet"), &data).unwrap();
    site.run("check m1-l6 --dir mine").exits(1).says("so it was not opened");
    site.run("inspect mine").exits(1).says("[outside]");
}

#[test]
fn inspect_needs_a_catalog_that_it_can_read() {
    let site = Site::new();
    site.run("inspect").exits(2).says("no SQLite Iceberg catalog");
    site.write("shop.db", "no database at all, and long enough to have a header");
    site.run("inspect").exits(2).says("shop.db is damaged");
}

#[test]
fn a_moved_folder_resumes_where_the_student_is() {
    let site = Site::new();
    site.run("setup m4-l5 --dir old").exits(0);
    std::fs::rename(site.path("old"), site.path("new")).unwrap();
    site.run("check --dir new")
        .exits(1)
        .says("Move the folder back")
        .says("setup m4-l5 --force --dir new");
    site.run("setup m2-l5 --force --dir new")
        .exits(0)
        .says("only there, since m2-l5 does not start with them: kiosko.dim_store");
    std::fs::rename(site.path("new"), site.path("c#")).unwrap();
    site.run("check m1-l6 --dir c#").exits(1).says("[unusable-path]");
}
