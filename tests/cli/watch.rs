//! `--watch`.

use std::process::Child;

use crate::support::*;

struct Watching(Child);

impl Watching {
    fn start(site: &Site, arguments: &str) -> Self {
        let log = std::fs::File::create(site.path("log")).unwrap();
        Self(
            site.command(arguments)
                .env("LESSONCHECK_CACHE_DIR", site.path("cache"))
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn an_edit_reruns_only_what_it_affects_and_a_broken_page_is_survived() {
    let site = Site::new();
    site.write(
        "c/1.md",
        sh(&format!("echo >> {}; echo a > f; echo 1", site.path("runs").display()), "1"),
    );
    site.write("c/2.md", sh("cat f", "b"));
    let _watching = Watching::start(&site, "verify c --watch");
    eventually(|| site.read("log").contains("FAILED") && site.read("log").contains("watching"));
    site.write("c/2.md", "```sh\nunclosed");
    eventually(|| site.read("log").contains("never closed"));
    site.write("c/2.md", sh("cat f", "a"));
    eventually(|| site.read("log").contains("ok: 2 lessons"));
    assert_eq!(site.read("runs"), "\n");
}

#[test]
fn a_lessons_verdict_does_not_wait_for_the_lessons_after_it() {
    let site = Site::with(&[("c/1.md", &sh("echo 1", "2")), ("c/2.md", &sh("sleep 600", ""))]);
    let _watching = Watching::start(&site, "verify c --watch");
    eventually(|| {
        site.read("log").contains("1: blocks and facts: fail: c/1.md:5: the page has `2`")
    });
    assert!(!site.read("log").contains("FAILED"));
}

#[test]
fn check_answers_again_when_the_folder_changes() {
    let site = Site::with(&[("mine/notes", "")]);
    let _watching = Watching::start(&site, "check m1-l6 --dir mine --watch");
    eventually(|| site.read("log").contains("watching"));
    site.run("setup m2-l5 --dir mine").exits(0);
    eventually(|| site.read("log").contains("`setup` did this lesson"));
}

#[test]
fn a_page_with_the_name_of_a_report_is_watched() {
    let site = Site::with(&[("c/index.md", &sh("echo 1", "2")), ("c/out/.keep", "")]);
    let _watching = Watching::start(
        &site,
        "verify c --watch --report json=c/out/index.json --report markdown=index.md",
    );
    eventually(|| site.read("log").contains("FAILED") && site.read("log").contains("watching"));
    site.write("c/index.md", sh("echo 1", "1"));
    eventually(|| site.read("log").contains("ok: 1 lesson"));
}
