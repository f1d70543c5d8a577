//! `snapshot`, and `verify` against what it wrote. These pages need only a shell.

use crate::support::*;

const FILE: &str = "c/snapshots/p.snap";

fn recorded(page: &str) -> Site {
    let site = Site::with(&[("c/p.md", page)]);
    site.run("snapshot c").exits(0);
    site
}

fn verify_as(site: &Site, page: &str) -> Run {
    site.write("c/p.md", page);
    site.json("verify c")
}

/// The one change that a run failed for.
fn change(run: Run) -> serde_json::Value {
    let mut failures = run.exits(1).with_status("fail");
    failures.retain(|check| check["kind"] == "snapshot");
    assert_eq!(failures.len(), 1, "{failures:#?}");
    failures.remove(0)
}

#[test]
fn a_page_that_shows_no_output_gets_a_gate_that_names_the_step_and_the_value() {
    let page = [sh("echo start", ""), sh("echo rows: 5\necho warned >&2", "")].join("\nThen:\n\n");
    let site = Site::with(&[("c/p.md", &page)]);
    site.run("verify c").exits(2).says("`snapshot` records");
    site.run("snapshot c --dry-run").exits(1).says("+| rows: 5");
    assert_eq!(contents(&site.path("c")).len(), 2);
    site.run("snapshot c").exits(0);
    assert_eq!(site.json("verify c --strict").exits(0).statuses(), "pass pass pass");

    let changed = page.replace("rows: 5", "rows: 500");
    site.write("c/p.md", &changed);
    let before = contents(&site.path("c"));
    let check = change(site.json("verify c"));
    assert!(before == contents(&site.path("c")));
    assert_eq!(check["line"], line_of(&changed, "rows: 500"));
    assert_eq!(check["reason"], "output: the snapshot has `rows: 5` where the run has `rows: 500`");
    let command = check["help"].as_str().unwrap().split('`').nth(1).unwrap();
    site.run(command.strip_prefix("lessoncheck ").unwrap())
        .exits(0)
        .says("-| rows: 5\n+| rows: 500");
    site.run("verify c").exits(0);
    change(verify_as(&site, &changed.replace("warned", "silent")));
}

#[test]
fn only_a_change_to_what_is_printed_fails() {
    let [one, two] = ["echo one", "echo two"].map(|code| sh(code, ""));
    let site = recorded(&[&*one, &two].concat());
    let stored = site.read(FILE);
    verify_as(&site, &format!("# Title\n\nProse.\n\n{one}\nMore prose.\n\n{two}")).exits(0);
    site.run("snapshot c").exits(0).says("nothing to change");
    assert_eq!(site.read(FILE), stored);
    for same in [
        sh("word=one; printf '%s\\n' $word", "") + &two,
        sh("cd .", "") + &one + &two,
        sh("echo one", "one") + &two,
    ] {
        verify_as(&site, &same).exits(0);
    }
    for other in [two.clone() + &one, one.clone(), one.clone() + &two + &two] {
        change(verify_as(&site, &other));
    }
}

#[test]
fn what_a_block_proves_is_left_out_and_what_its_dots_hide_is_held() {
    let page = sh("echo proved", "proved") + &sh("echo rows: 5", "rows: ...");
    let site = recorded(&page);
    assert!(!site.read(FILE).contains("proved"));
    verify_as(&site, &page.replace("proved", "other")).exits(0);
    change(verify_as(&site, &page.replace("rows: 5", "rows: 6")));
}

#[test]
fn a_check_that_is_no_longer_judged_fails() {
    let (true_one, skipped) = (sh("echo 1", "1"), mark("skip later") + &sh("cd .", ""));
    let site = recorded(&[&*true_one, &skipped, &sh("true", "")].concat());
    for page in [
        mark("skip later") + &true_one + &skipped,
        skipped.clone(),
        true_one.clone() + &sh("cd .", "") + &mark("skip later") + &sh("true", ""),
    ] {
        verify_as(&site, &page).exits(1).says("judged");
    }
}

#[test]
fn a_missing_damaged_or_orphaned_snapshot_fails() {
    let site = recorded(&sh("cd .", ""));
    let stored = site.read(FILE);
    site.write(FILE, format!("\u{feff}{}", stored.replace('\n', "\r\n")));
    site.run("verify c").exits(0);
    let cut = stored.split("== end").next().unwrap();
    for damaged in
        [&b""[..], b"\xff", cut.as_bytes(), stored.replace("lesson p", "lesson q").as_bytes()]
    {
        site.write(FILE, damaged);
        site.run("verify c").exits(1).says("damaged: c/snapshots/p.snap");
    }
    site.run("snapshot c").exits(0);
    site.write("c/q.md", sh("echo 1", "1"));
    site.run("verify c").exits(1).says("has no snapshot");
    site.run("snapshot c q").exits(0);

    let others = ["notes.txt", "copy.snap", "other.snap"].map(|name| format!("c/snapshots/{name}"));
    others.iter().zip(["", &stored, "---\n---\n1"]).for_each(|(name, text)| site.write(name, text));
    std::fs::remove_file(site.path("c/p.md")).unwrap();
    site.run("verify c").exits(1).says("no page of the course is that lesson");
    site.run("snapshot c/q.md").exits(0);
    assert!(site.path(FILE).exists());
    site.run("snapshot c").exits(0).says("removed");
    assert!(!site.path(FILE).exists() && others.iter().all(|name| site.path(name).exists()));
    site.run("verify c").exits(0);
}

#[test]
fn no_other_file_is_replaced_by_a_snapshot() {
    let foreign = "---\nsource: src/lib.rs\n---\nours\n";
    let site = Site::with(&[("c/p.md", &sh("echo 1", ""))]);
    for (text, settings) in [("my notes", ""), (foreign, "snapshots = 'snapshots'")] {
        site.write(FILE, text);
        site.write("c/course.toml", settings);
        site.run("snapshot c").exits(2).says("no lesson's snapshot");
        assert_eq!(site.read(FILE), text);
    }
    site.write("c/course.toml", "snapshots = '../out'");
    site.run("snapshot c").exits(2).says("course.toml:1");
    #[cfg(unix)]
    for (link, target) in [("c/linked", ".."), ("c/kept/p.snap", "../p.md")] {
        site.write("c/kept/other", "");
        std::os::unix::fs::symlink(target, site.path(link)).unwrap();
        site.write("c/course.toml", format!("snapshots = '{}'", link.split('/').nth(1).unwrap()));
        let before = contents(&site.path(""));
        site.run("snapshot c").exits(2);
        assert!(before == contents(&site.path("")));
    }
}

#[test]
fn snapshot_accepts_nothing_false() {
    let site = Site::with(&[("c/p.md", &sh("echo 1", "2")), ("c/q.md", &sh("no-such", ""))]);
    site.run("snapshot c").exits(1).says("c/p.md:5").says("c/q.md:2");
    assert_eq!(contents(&site.path("c")).len(), 3);
    site.run("acknowledge c --reason later").exits(0);
    site.run("snapshot c").exits(0).says("nothing to change");
    let stored = site.read(FILE);
    site.write("c/p.md", sh("echo 3", "2"));
    site.run("snapshot c").exits(1);
    assert_eq!(site.read(FILE), stored);
}

#[test]
fn an_acknowledged_block_holds_what_was_printed_in_its_place() {
    let page = sh("echo rows: 5; echo size: 1", "rows: 5\nsize: 2");
    let site = Site::with(&[("c/p.md", &page)]);
    site.run("acknowledge c --reason later").exits(0);
    assert_eq!(site.json("verify c --strict").exits(0).statuses(), "known pass");
    for (from, to, said) in [
        ("echo rows: 5", "echo rows: 500", "`rows: 500`"),
        ("size: 2", "size: 3", "the false text of the page"),
        ("size: 2", "size: 1", "has gone"),
    ] {
        let check = change(verify_as(&site, &page.replace(from, to)));
        assert!(check["reason"].as_str().unwrap().contains(said), "{check:#}");
        assert_eq!(check["help"].as_str().unwrap().contains("acknowledge"), said != "has gone");
    }
    site.write("c/p.md", &page);
    site.run("update c").exits(0).says("nothing to change");
}

#[test]
fn a_block_that_a_comment_acknowledges_is_held_too() {
    let page = mark("known later") + &sh("echo 5", "6");
    let site = recorded(&page);
    change(verify_as(&site, &page.replace("echo 5", "echo 7")));
    assert_eq!(verify_as(&site, &sh("echo 5", "6")).exits(1).statuses(), "fail pass");
}

#[test]
fn a_false_block_may_hold_by_chance_if_its_value_varies() {
    let site = Site::new();
    let counter = site.path("counter").display().to_string();
    site.write(
        "c/p.md",
        sh(&format!("echo >> {counter}; echo size: $(wc -l < {counter})"), "size: 90"),
    );
    site.run("acknowledge c --reason later").exits(0);
    site.write("counter", "\n".repeat(89));
    assert_eq!(site.json("verify c").exits(0).statuses(), "pass pass");
    assert_eq!(site.json("verify c").exits(0).statuses(), "known pass");
}

#[test]
fn a_step_that_is_masked_whole_is_reported_as_not_guarded() {
    let site = Site::with(&[("c/p.md", &(sh("echo $$", "") + &sh("echo at $$ of 2", "")))]);
    let said = site.run("snapshot c").exits(0).stdout;
    assert!(said.contains("unguarded c/p.md:2") && !said.contains("c/p.md:5"), "{said}");
    assert_eq!(site.json("verify c").exits(0).statuses(), "pass pass pass partial");
    site.run("verify c --strict").exits(1).says("not guarded");
}

#[test]
fn long_output_is_held_by_its_ends_and_a_digest() {
    let page = sh("seq 1 4000; echo at $$; seq 4001 9000", "");
    let site = recorded(&page);
    assert!(site.read(FILE).len() < 1000 && site.read(FILE).contains("| at <number>\n"));
    site.run("verify c").exits(0);
    for other in ["seq 1 4000 | sed s/^2000$/2001/", "seq 1 4001"] {
        verify_as(&site, &page.replace("seq 1 4000", other)).exits(1).says("digest");
    }
}

/// A step in which `$run` counts the runs, so that what varies does not depend on chance.
fn counting(site: &Site, code: &str) -> String {
    let counter = site.path("counter").display().to_string();
    sh(&format!("echo >> {counter}; run=$(wc -l < {counter})\n{code}"), "")
}

#[test]
fn lines_that_move_or_come_and_go_free_none_of_those_that_stay() {
    for (code, from, to) in [
        (
            "echo h; if ((run % 2)); then echo a; echo b; else echo b; echo a; fi; echo x; echo y",
            "echo x; echo y",
            "echo y; echo x",
        ),
        (
            "seq $((run % 3)); echo loaded 40; yes poll | head -n $((run % 3 + 1)); echo done",
            "40",
            "41",
        ),
    ] {
        let site = Site::new();
        let page = counting(&site, code);
        site.write("c/p.md", &page);
        site.run("snapshot c").exits(0);
        (0..3).for_each(|_| drop(site.run("verify c").exits(0)));
        verify_as(&site, &page.replace(from, to)).exits(1);
    }
}

#[test]
fn a_listing_that_nothing_sorts_may_come_in_any_order() {
    let page = sh("touch a b; find . -type f\necho 1 | sort >/dev/null", "")
        + &sh("find . -type f | sort", "");
    assert_eq!(recorded(&page).read(FILE).matches("<in any order>").count(), 1);
}

#[test]
fn today_is_masked_in_any_usual_format_and_a_constant_date_is_not() {
    let page = sh("date +%F-%H; date '+I%m%d %T'; date +x_%Y%m%d_%H%M%S; date", "")
        + &sh("date -d yesterday +%F 2>/dev/null || date -v-1d +%F; echo 2026-08-03", "");
    let stored = recorded(&page).read(FILE);
    let held: String = stored.lines().filter(|line| line.starts_with('|')).collect();
    assert_eq!(held.replace(|c: char| !c.is_ascii_digit(), ""), "20260803", "{stored}");
}

#[test]
fn a_new_crash_hides_what_changed_after_it_and_not_what_changed_before() {
    let page = ["echo before", "true", "echo after"].map(|code| sh(code, "")).concat();
    let site = recorded(&page);
    let crashing = page.replace("true", "false").replace("after", "other");
    assert_eq!(verify_as(&site, &crashing).exits(1).statuses(), "pass error pass blocked");
    assert_eq!(change(verify_as(&site, &crashing.replace("before", "cause")))["line"], 2);
}

#[test]
fn a_mask_that_the_author_wrote_is_kept() {
    let page = sh("echo disk: 7 of 9", "");
    let site = recorded(&page);
    site.write(FILE, site.read(FILE).replace("| disk: 7", "| disk: <any>"));
    site.run("snapshot c").exits(0).says("nothing to change");
    verify_as(&site, &page.replace('7', "8")).exits(0);
    change(verify_as(&site, &page.replace('9', "8")));
}

#[test]
fn it_holds_in_another_folder_with_another_secret_and_names_neither() {
    let code = "echo \"$PWD/out $HOME $SHOP_TOKEN\"; touch a; ls -l; whoami; mktemp; date +%F";
    let site =
        Site::with(&[("c/p.md", &sh(code, "")), ("c/course.toml", "pass-env = ['SHOP_TOKEN']")]);
    Run::of(site.command("snapshot c").env("SHOP_TOKEN", "first-secret")).exits(0);
    let held: Vec<String> =
        site.read(FILE).lines().filter_map(|it| Some(it.strip_prefix("| ")?.into())).collect();
    let lines = [
        "<work>/out <home> <secret>",
        "total <blocks>",
        "-rw- 0 a",
        "<varies>",
        "<path>",
        "<date>",
    ];
    assert_eq!(held, lines);

    let elsewhere = site.path(&"far/".repeat(20));
    std::fs::create_dir_all(&elsewhere).unwrap();
    std::fs::rename(site.path("c"), site.path("d")).unwrap();
    Run::of(
        site.command("verify d").env("SHOP_TOKEN", "a-much-longer-secret").env("TMPDIR", elsewhere),
    )
    .exits(0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn it_holds_in_and_out_of_the_sandbox() {
    let page =
        sh("echo $PWD $TMPDIR/x; whoami; uname -n; mkdir d; ls -la; mktemp -d; pwd | wc -c", "");
    for (made, held) in [("", " --sandbox"), (" --sandbox", "")] {
        let site = Site::with(&[("c/p.md", &page)]);
        site.run(&format!("snapshot c{made}")).exits(0);
        site.run(&format!("verify c{held}")).exits(0);
    }
}

#[test]
fn the_readme_quotes_a_real_module_and_its_snapshot() {
    let readme = include_str!("../../README.md");
    for (tag, source) in [
        ("```rust\n", include_str!("../../lessons/m1_l6_load_orders.rs")),
        ("```yaml\n", include_str!("../../snapshots/m1-l6.snap")),
    ] {
        let quoted = readme.split(tag).nth(1).unwrap().split("```").next().unwrap();
        quoted.lines().for_each(|line| assert!(source.contains(line.trim()), "{line}"));
    }
}
