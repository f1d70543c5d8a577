//! Limits, kills, full disks and crowds. Nothing is lost, and nothing is left running.

use std::process::{Command, Stdio};

use crate::support::*;

#[test]
fn an_interrupt_or_a_kill_leaves_no_child_no_temp_folder_and_a_whole_page() {
    for name in ["INT", "TERM", "KILL"] {
        let site = Site::new();
        let text = sh("echo new", "old")
            + &sh(&format!("{}; wait", lingering_child(&site.path("pid"))), "");
        site.write("p.md", &text);
        let mut update = site.command("update p.md").stderr(Stdio::null()).spawn().unwrap();
        eventually(|| site.path("pid").exists());
        signal(name, update.id());
        assert!(!update.wait().unwrap().success());
        eventually(|| has_ended(&site.path("pid")) && site.is_temp_empty());
        assert_eq!(site.read("p.md"), text);
    }
}

#[test]
fn a_setup_that_is_killed_loses_nothing() {
    let site = Site::new();
    site.run("setup m2-l5").exits(0);
    let data = std::fs::read(find(&site.path(""), "data/")).unwrap();
    let is_staging = || {
        site.path("").read_dir().unwrap().any(|entry| {
            entry.unwrap().file_name().to_string_lossy().starts_with(".lessoncheck-setup")
        })
    };
    let mut setup = site.command("setup m7 --force").stdout(Stdio::null()).spawn().unwrap();
    while !is_staging() && setup.try_wait().unwrap().is_none() {}
    std::thread::sleep(std::time::Duration::from_millis(30));
    setup.kill().and_then(|()| setup.wait()).unwrap();
    eventually(|| !is_staging());
    assert!(contents(&site.path("")).into_values().any(|bytes| bytes.as_ref() == Some(&data)));
    site.run("setup m7 --force").exits(0);
}

/// Runs the binary with a limit on the size of a file, which fails a write as a full disk does.
fn on_a_full_disk(site: &Site, blocks: usize, arguments: &str) -> Run {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {arguments}");
    Run::of(
        Command::new("sh")
            .args(["-c", &script])
            .arg(assert_cmd::cargo::cargo_bin!())
            .current_dir(site.path(""))
            .env("TMPDIR", site.temp()),
    )
}

#[test]
fn a_full_disk_changes_nothing() {
    let site =
        Site::with(&[("p.md", &("Long prose. ".repeat(20_000) + "\n" + &sh("echo new", "old")))]);
    site.run("setup m2-l5").exits(0);
    let before = contents(&site.path(""));
    on_a_full_disk(&site, 200, "update p.md").exits(2).says("cannot write p.md");
    on_a_full_disk(&site, 0, "init").exits(2).says("cannot write");
    on_a_full_disk(&site, 4, "setup m7 --force").exits(2).says("nothing was changed");
    on_a_full_disk(&site, 4, "setup m7 --dir new/folder").exits(2);
    assert!(before == contents(&site.path("")) && site.is_temp_empty());
}

#[test]
fn a_read_only_page_is_not_replaced() {
    let site = Site::with(&[("p.md", &sh("mkdir a; touch a/f; chmod 500 a; echo new", "old"))]);
    let mut permissions = site.path("p.md").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(site.path("p.md"), permissions).unwrap();
    site.run("update p.md").exits(2).says("read-only");
    assert!(site.read("p.md").contains("old") && site.is_temp_empty());
}

#[test]
#[cfg(unix)]
fn a_loop_of_links_is_harmless() {
    let site = Site::with(&[
        ("c/1.md", &sh("ln -s . loop; ls loop/data", "f\nloop")),
        ("c/course.toml", "data = ['data']"),
        ("c/data/f", ""),
    ]);
    for link in ["c/loop", "c/data/loop"] {
        std::os::unix::fs::symlink("..", site.path(link)).unwrap();
    }
    site.run("verify c").exits(0);
    site.run("check --dir c").exits(1);
    site.run("inspect c").exits(2);
}

#[test]
fn past_the_limits_a_run_is_refused() {
    let site = Site::with(&[("big.md", &"x".repeat((10 << 20) + 1))]);
    site.run("verify big.md").exits(2).says("limit of 10 MiB");
    (0..=10_000).for_each(|number| site.write(&format!("many/{number}.md"), ""));
    site.run("verify many").exits(2).says("limit of 10,000");
}

fn eight_at_once(command: impl Fn() -> Command + Sync) -> Vec<Run> {
    std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| Run::of(&mut command()))).map(|run| run.join().unwrap())
    })
    .into()
}

#[test]
fn eight_setups_at_once_take_turns() {
    let site = Site::new();
    assert_eq!(
        eight_at_once(|| site.command("setup m2-l5")).iter().filter(|run| run.code == 0).count(),
        1
    );
    site.run("check m1-l6").exits(0);
}

#[test]
fn a_python_environment_is_built_once_after_a_killed_install_and_by_a_crowd() {
    // A stand-in for uv, which logs each install and can be held up in the middle of one.
    let site = Site::with(&[("p.md", &py("print(1)", "1")), ("hold", "")]);
    let at = site.path("").display().to_string();
    let stand_in = format!(
        "#!/bin/sh\nif [ $1 = venv ]; then exec \"$5\" -m venv --without-pip \"$6\"; fi\n\
        case \"$*\" in *' -r '*) ;; *) exit 0;; esac\n\
        echo >> {at}installs\nif [ -e {at}hold ]; then {}; wait; fi\n",
        lingering_child(&site.path("pid"))
    );
    site.write("uv.txt", stand_in);
    Run::of(
        Command::new("sh")
            .args(["-c", "mkdir bin; cp uv.txt bin/uv; chmod +x bin/uv"])
            .current_dir(&at),
    )
    .exits(0);
    let command = || {
        let mut command = site.command("verify p.md --with anything");
        command
            .env("LESSONCHECK_CACHE_DIR", site.path("cache"))
            .env("PATH", format!("{at}bin:{}", std::env::var("PATH").unwrap()));
        command
    };
    let mut first = command().stderr(Stdio::null()).spawn().unwrap();
    eventually(|| site.path("pid").exists());
    first.kill().and_then(|()| first.wait()).unwrap();
    eventually(|| has_ended(&site.path("pid")));
    std::fs::remove_file(site.path("hold")).unwrap();
    eight_at_once(command).into_iter().for_each(|run| drop(run.exits(0)));
    assert_eq!(site.read("installs"), "\n\n");
}
