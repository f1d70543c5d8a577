//! A cached verdict is never stale.

use crate::support::*;

fn course() -> Site {
    let files = [
        ("c/1.md", sh("cat data > copy", "") + &sh("echo 1", "1")),
        ("c/2.md", sh("cat copy; tool", "a\nv1")),
    ];
    let site =
        Site::with(&[("c/course.toml", "data = ['data']\npass-env = ['SHOP']"), ("c/data", "a\n")]);
    files.iter().for_each(|(name, text)| site.write(name, text));
    install_tool(&site, "v1");
    site
}

fn install_tool(site: &Site, version: &str) {
    site.write("tool.txt", format!("#!/bin/sh\necho {version}\n"));
    // Made by another process, so that no child of this one inherits it open for writing.
    Run::of(
        std::process::Command::new("sh")
            .args(["-c", "mkdir -p bin; cp tool.txt bin/tool; chmod +x bin/tool"])
            .current_dir(site.path("")),
    )
    .exits(0);
}

fn command(site: &Site, options: &str) -> std::process::Command {
    plain_command(site, &format!("--cache {options}"))
}

fn plain_command(site: &Site, options: &str) -> std::process::Command {
    let mut command = site.command(format!("verify c --format json {options}").trim());
    let path = format!("{}:{}", site.path("bin").display(), std::env::var("PATH").unwrap());
    command.env_remove("CI").env("LESSONCHECK_CACHE_DIR", site.path("cache")).env("PATH", path);
    command
}

fn cached(site: &Site) -> String {
    Run::of(&mut command(site, "")).lessons("cached")
}

#[test]
fn each_kind_of_change_reruns_what_it_affects() {
    let site = course();
    assert_eq!([cached(&site), cached(&site)], ["false false", "true true"]);
    let changes: [(&dyn Fn(), &str); 7] = [
        (&|| site.write("c/1.md", format!("More.\n\n{}", site.read("c/1.md"))), "true true"),
        (&|| site.write("c/course.toml", site.read("c/course.toml") + "\n# More."), "true true"),
        (&|| site.write("c/2.md", site.read("c/2.md") + &sh("true", "")), "true false"),
        (&|| site.write("c/1.md", site.read("c/1.md") + &sh("true", "")), "false false"),
        (&|| site.write("c/data", "b\n"), "false false"),
        (
            &|| site.write("c/course.toml", site.read("c/course.toml") + "\ntimeout = 50"),
            "false false",
        ),
        (&|| install_tool(&site, "v22"), "true false"),
    ];
    for (change, expected) in changes {
        change();
        assert_eq!([cached(&site), cached(&site)], [expected, "true true"]);
    }
    assert_eq!(Run::of(&mut command(&site, "")).exits(1).lessons("status"), "pass fail");
    assert_eq!(Run::of(command(&site, "").env("SHOP", "1")).lessons("cached"), "false false");
    assert_eq!(Run::of(&mut command(&site, "--timeout 9")).lessons("cached"), "false false");
}

#[test]
fn another_harness_has_its_own_results() {
    let site = course();
    cached(&site);
    let own = command(&site, "");
    let mut other = std::process::Command::new("sh");
    other
        .args(["-c", "cp \"$0\" other && exec ./other \"$@\""])
        .arg(own.get_program())
        .args(own.get_args())
        .current_dir(site.path(""))
        .env_remove("CI");
    other.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert_eq!(Run::of(&mut other).exits(0).lessons("cached"), "false false");
}

#[test]
fn only_a_run_that_asks_for_the_cache_uses_it() {
    let site = course();
    cached(&site);
    assert_eq!(Run::of(command(&site, "").env("CI", "true")).lessons("cached"), "true true");
    for flag in ["", "--no-cache"] {
        assert_eq!(Run::of(&mut plain_command(&site, flag)).lessons("cached"), "false false");
    }
}

#[test]
fn a_newer_run_under_any_options_replaces_a_stored_pass() {
    let site = Site::new();
    site.write("c/p.md", sh(&format!("cat {}", site.path("outside").display()), "a"));
    for (flag, is_removed) in [("", false), ("--no-cache", true), ("--timeout 99", false)] {
        site.write("outside", "a");
        Run::of(&mut plain_command(&site, "")).exits(0);
        assert_eq!([cached(&site), cached(&site)], ["false", "true"]);
        site.write("outside", "b");
        if is_removed {
            std::fs::remove_file(site.path("outside")).unwrap();
        }
        Run::of(&mut plain_command(&site, flag)).exits(1);
        Run::of(&mut command(&site, "")).exits(1);
    }
}

#[test]
fn a_placeholder_that_a_command_uses_counts() {
    let site = Site::with(&[
        ("c/course.toml", "[placeholders]\nday = '[0-9]+'"),
        ("c/p.md", &sh("echo 1 > 7.txt; cat <day>.txt", "1")),
    ]);
    Run::of(&mut command(&site, "")).exits(0);
    site.write("c/course.toml", "");
    assert_eq!(Run::of(&mut command(&site, "")).exits(1).lessons("cached"), "false");
}

#[test]
fn a_damaged_cache_is_rebuilt_and_errors_are_not_kept() {
    let site = course();
    site.write("c/data", "wrong\n");
    cached(&site);
    for (path, bytes) in contents(&site.path("cache")) {
        bytes.iter().for_each(|bytes| {
            std::fs::write(
                site.path("cache").join(&path),
                String::from_utf8_lossy(bytes).replace("wrong", "a"),
            )
            .unwrap()
        });
    }
    assert_eq!(Run::of(&mut command(&site, "")).exits(1).lessons("cached"), "true false");
    site.write("c/2.md", sh("false", "x"));
    assert_eq!([cached(&site), cached(&site)], ["true false", "true false"]);
}

#[test]
fn a_changed_python_package_or_interpreter_reruns() {
    let site = Site::with(&[("c/p.md", &py("import shop\nprint(shop.N)", "1"))]);
    for name in ["one", "two"] {
        Run::of(
            std::process::Command::new("python3")
                .args(["-m", "venv", "--without-pip", name])
                .current_dir(site.path("")),
        )
        .exits(0);
    }
    let module = |name: &str| {
        site.path(name)
            .join("lib")
            .read_dir()
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
            .join("site-packages/shop.py")
    };
    ["one", "two"].iter().for_each(|name| std::fs::write(module(name), "N = 1").unwrap());
    let run = |name: &str| Run::of(&mut command(&site, &format!("--python {name}")));
    assert_eq!(
        ["one", "one", "two"].map(|name| run(name).exits(0).lessons("cached")),
        ["false", "true", "false"]
    );
    std::fs::write(module("one"), "N = 22").unwrap();
    run("one").exits(1);

    // The stored description of an environment must not hide a folder that a `.pth` file adds.
    std::fs::remove_file(module("two")).unwrap();
    std::fs::write(module("two").with_extension("pth"), site.path("extra").to_str().unwrap())
        .unwrap();
    site.write("extra/shop.py", "N = 1");
    assert_eq!([(); 2].map(|()| run("two").exits(0).lessons("cached")), ["false", "true"]);
    site.write("extra/shop.py", "N = 22");
    run("two").exits(1);
}

#[test]
fn a_changed_helper_on_the_python_path_reruns() {
    let site = Site::with(&[
        ("c/course.toml", "pass-env = ['PYTHONPATH']"),
        ("c/p.md", &py("import shop\nprint(shop.N)", "1")),
    ]);
    for (helper, exit) in [("N = 1", 0), ("N = 22", 1)] {
        site.write("lib/shop.py", helper);
        Run::of(command(&site, "").env("PYTHONPATH", site.path("lib"))).exits(exit);
    }
}

#[test]
#[cfg(unix)]
fn a_data_files_mode_and_what_a_link_leads_to_count() {
    use std::os::unix::fs::PermissionsExt;
    let site = Site::with(&[
        ("c/course.toml", "data = ['d']"),
        ("c/p.md", &sh("echo 1", "1")),
        ("c/d/f", ""),
        ("real/a", ""),
    ]);
    std::os::unix::fs::symlink(site.path("real"), site.path("c/d/link")).unwrap();
    assert_eq!([cached(&site), cached(&site)], ["false", "true"]);
    std::fs::set_permissions(site.path("c/d/f"), std::fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!([cached(&site), cached(&site)], ["false", "true"]);
    site.write("real/a", "new");
    assert_eq!(cached(&site), "false");
}

#[test]
fn an_editable_python_package_that_a_console_script_uses_counts() {
    let site = Site::with(&[("c/p.md", &sh("shop", "1"))]);
    site.write_project("project", "1");
    let install = "python3 -m venv venv && venv/bin/pip install -q -e project && mkdir bin && ln -s ../venv/bin/shop bin";
    Run::of(std::process::Command::new("sh").args(["-c", install]).current_dir(site.path("")))
        .exits(0);
    assert_eq!([cached(&site), cached(&site)], ["false", "true"]);
    site.write_project("project", "22");
    Run::of(&mut command(&site, "")).exits(1).says("22");
}
