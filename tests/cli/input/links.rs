//! Links among the pages, and the mode of the cache.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

#[test]
fn a_linked_folder_is_checked_once_with_the_settings_of_its_course() {
    let site = Site::with(&[
        ("c/course.toml", "data = ['rows']\nexclude = ['old/']"),
        ("c/rows", "1"),
        ("c/part/a.md", &sh("cat rows", "1")),
        ("shared/b.md", &sh("cat rows", "2")),
        ("archive/c.md", &sh("false", "")),
    ]);
    for (target, link) in [
        ("../shared", "c/more"),
        ("../shared", "c/same"),
        ("part", "c/alias"),
        ("part/a.md", "c/a-too.md"),
        ("../c", "shared/back"),
        ("../archive", "c/old"),
        ("..", "c/up"),
        ("absent", "c/broken"),
    ] {
        symlink(target, site.path(link)).unwrap();
    }
    let run = site.json("verify c").exits(1).says("c/up: this link").says("c/broken: this link");
    assert_eq!(run.lessons("page"), "c/more/b.md c/part/a.md");
    assert_eq!(run.lessons("status"), "fail pass");
}

#[test]
fn under_the_sandbox_a_link_out_of_the_course_is_refused_unread() {
    let private = sh("echo classified", "classified text");
    let cases = [
        ("../out/page.md", "c/b.md"),
        ("../out", "c/more"),
        ("../out/page.md", "c/part.sh"),
        ("../../out/page.md", "c/inner/course.toml"),
    ];
    for (target, link) in cases {
        for (settings, flag) in [("", " --sandbox"), ("sandbox = true", "")] {
            let site = Site::with(&[
                ("c/course.toml", settings),
                ("c/a.md", &sh("--8<-- \"part.sh\"", "1")),
                ("c/inner/p.md", &sh("echo 1", "1")),
                ("out/page.md", &private),
            ]);
            symlink(target, site.path(link)).unwrap();
            for command in ["verify c", "update c", "acknowledge c --reason r", "check --course c"]
            {
                let run = site.run(&format!("{command}{flag}")).exits(2);
                let run = run.says(&format!("{link} leads out of the course's folder"));
                assert!(!(run.stdout + &run.stderr).contains("classified"));
            }
        }
    }
}

#[test]
fn under_the_sandbox_only_links_that_lead_out_are_refused() {
    let site =
        Site::with(&[("c/.source/a.md", &sh("echo 1", "1")), ("out.toml", "sandbox = true")]);
    symlink(".source/a.md", site.path("c/a.md")).unwrap();
    site.write("c/course.toml", "sandbox = true");
    site.run("list c").exits(0);
    std::fs::remove_file(site.path("c/course.toml")).unwrap();
    symlink("../out.toml", site.path("c/course.toml")).unwrap();
    site.run("list c").exits(2).says("c/course.toml leads out");
}

#[test]
fn the_cache_is_private_and_a_folder_with_other_uses_keeps_its_mode() {
    let site =
        Site::with(&[("c/p.md", &sh("echo 1", "1")), ("old/results/a", ""), ("mixed/a", "")]);
    for (cache, private) in [("new/cache", "new/cache"), ("old", "old"), ("mixed", "mixed/results")]
    {
        let open = std::fs::Permissions::from_mode(0o755);
        let _ = std::fs::set_permissions(site.path(cache), open);
        let mut verify = site.command("verify c --cache");
        Run::of(verify.env("LESSONCHECK_CACHE_DIR", site.path(cache))).exits(0);
        let mode = |name| site.path(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(private), 0o700, "{cache}");
        assert!(cache == private || mode(cache) == 0o755);
    }
}
