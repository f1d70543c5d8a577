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

#[test]
fn a_passed_secret_is_starred_out_in_a_course_with_no_servers() {
    let site = Site::with(&[
        ("course.toml", "pass-env = ['SHOP_*']"),
        ("p.md", &sh("echo $SHOP_TOKEN $SHOP_PROXY $SHOP_CITY", "old")),
    ]);
    let variables = [
        ("SHOP_TOKEN", "hunter-one"),
        ("SHOP_PROXY", "http://ann:hunter-two@localhost"),
        ("SHOP_CITY", "Medellin"),
    ];
    let report = Run::of(site.command("verify .").envs(variables)).exits(1).says("Medellin");
    let update = Run::of(site.command("update .").envs(variables));
    for text in [report.stdout, update.stdout, site.read("p.md")] {
        assert!(!text.contains("hunter"), "{text}");
    }
}
