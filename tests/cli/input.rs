//! Which files are pages, how they are decoded, and which files a command may write.

use crate::support::*;

#[test]
fn a_plain_verify_runs_the_code_again() {
    let site = Site::with(&[("outside", "1")]);
    site.write("c/p.md", sh(&format!("cat {}", site.path("outside").display()), "1"));
    let verify = |flags: &str| {
        let mut command = site.command(&format!("verify c{flags}"));
        Run::of(command.env_remove("CI").env("LESSONCHECK_CACHE_DIR", site.path("cache")))
    };
    verify(" --cache").exits(0);
    verify(" --cache").exits(0).says("cached");
    site.write("outside", "2");
    verify("").exits(1);
}
