//! An edit runs only what it changed, and that changes no verdict.

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::*;

fn verify(site: &Site, flags: &str) -> Run {
    let mut command = site.command(&format!("verify c --format json {flags}"));
    Run::of(command.env_remove("CI").env("LESSONCHECK_CACHE_DIR", site.path("cache")))
}

#[test]
fn a_python_chain_starts_at_the_first_lesson_whose_code_changed() {
    let connect = "import os, pyarrow as pa\nfrom pyiceberg.catalog.sql import SqlCatalog\n\
        catalog = SqlCatalog('c', uri='sqlite:///c.db', warehouse=f'file://{os.getcwd()}/w')\nrows = pa.table({'n': [1]})\n";
    let create = py(
        &format!(
            "{connect}catalog.create_namespace('n'); catalog.create_table('n.t', rows.schema)"
        ),
        "",
    );
    let add = |rows: u8| {
        py(
            &format!(
                "{connect}t = catalog.load_table('n.t'); t.append(rows); print(t.scan().count())"
            ),
            &rows.to_string(),
        ) + &mark(&format!("facts\n['n.t']\nrows = {rows}\n"))
    };
    let site = Site::with(&[("c/a.md", &create), ("c/b.md", &add(1)), ("c/c.md", &add(2))]);
    for id in ["a", "b", "c"] {
        let page = format!("c/{id}.md");
        site.write(
            &page,
            site.read(&page)
                + &sh(&format!("printf '{id} ' >> {}", site.path("ran").display()), ""),
        );
    }
    let python = lessoncheck::testing::python(&crate::lessons::course(), &[]).unwrap();
    for (page, from, to, ran, statuses) in [
        ("c/a.md", "", "", "a b c", "pass pass pass pass"),
        ("c/a.md", "", "More.\n\n", "", "pass pass pass pass"),
        ("c/b.md", "text\n1", "text\n5", "", "fail pass pass pass"),
        ("c/b.md", "rows = 1", "rows = 5", "", "fail fail pass pass"),
        ("c/c.md", "t.append(rows)", "t.overwrite(rows)", "c", "fail fail fail fail"),
    ] {
        site.write(page, site.read(page).replacen(from, to, 1));
        site.write("ran", "");
        let run = verify(&site, &format!("--cache --python {}", python.display()));
        let promises: Vec<_> =
            run.checks().into_iter().filter(|check| check["kind"] != "step").collect();
        assert_eq!(
            [site.read("ran").trim(), &column(&promises, "status")],
            [ran, statuses],
            "{to}"
        );
    }
}

#[test]
fn python_runs_again_when_a_block_types_something_else_into_an_earlier_function() {
    let site = Site::new();
    for name in ["Ann", "Bo"] {
        let greet = py("def greet():\n    print('Hi', input('Name: '))", "");
        site.write("c/a.md", greet + &py("greet()", &format!("Name: {name}\nHi {name}")));
        assert_eq!(column(&verify(&site, "--cache").checks(), "status"), "pass pass", "{name}");
    }
}

#[test]
fn a_stored_state_keeps_hard_links_pipes_and_the_modes_and_times_of_folders() {
    let make =
        "echo 1 > a; ln a b; mkfifo p; mkdir d; touch d/f; touch -t 200102030405 d; chmod 555 d";
    let site = Site::with(&[("c/a.md", &sh(make, ""))]);
    let look = "echo 2 >> a; cat b; test -p p && find d -maxdepth 0 -perm 555 -mtime +999";
    for (edit, cached) in [("", "false false"), ("; true", "true false")] {
        site.write("c/b.md", sh(&format!("{look}{edit}"), "1\n2\nd"));
        assert_eq!(verify(&site, "--cache").exits(0).lessons("cached"), cached);
    }
    assert!(site.is_temp_empty());
}

/// A page that adds a letter to a file, shows the file, and may crash or show an error.
fn random_page(random: &mut impl Rng, number: usize, parts: &mut [u8; 5]) -> String {
    parts[random.random_range(0..5)] = random.random_range(0..4);
    let [prose, letter, block, error, parent] = parts.map(usize::from);
    let after = if number == 0 || parent == 3 {
        String::new()
    } else {
        format!("---\nafter: p{}\n---\n", parent % number)
    };
    let shown = ["<int>", "1", "2", "..."][block];
    let last = ["true", "true", "[ $(wc -c < log) != 2 ]\ncat missing", "cat missing"][error];
    let message =
        if block % 2 == 0 && error > 1 { "cat: missing: No such file or directory" } else { "" };
    [
        after,
        "Prose.\n\n".repeat(prose),
        sh(&format!("printf {letter} >> log; tr -cd 01 < log | wc -c"), shown),
        sh(last, message),
    ]
    .concat()
}

fn edit_at_random(flags: &str, rounds: usize) {
    let (site, mut random) = (Site::new(), TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let (mut pages, mut saved) = ([[0; 5]; 5], 0);
    for round in 0..rounds {
        let number = if round < 5 { round } else { random.random_range(0..5) };
        site.write(
            &format!("c/p{number}.md"),
            random_page(&mut random, number, &mut pages[number]),
        );
        let chosen = if round % 4 == 3 { format!(" p{number}") } else { String::new() };
        let stored = verify(&site, &format!("--cache{flags}{chosen}"));
        // With a cache of its own, since a plain run outdates what is stored.
        let mut fresh = site.command(&format!("verify c --format json --jobs 1{flags}{chosen}"));
        let fresh = Run::of(fresh.env("LESSONCHECK_CACHE_DIR", site.path("other")));
        assert_eq!((stored.code, stored.checks()), (fresh.code, fresh.checks()), "round {round}");
        saved += stored.lessons("cached").matches("true").count();
    }
    assert!(saved > rounds / 2, "the stored states were hardly used");
}

#[test]
fn random_edits_get_the_same_verdicts_with_stored_states_as_without() {
    edit_at_random("", 80);
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_same_holds_with_siblings_side_by_side_in_sandboxes() {
    edit_at_random(" --sandbox", 25);
}
