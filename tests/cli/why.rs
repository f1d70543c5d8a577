//! `why`, against a local index.

use serde_json::{Value, json};

use crate::package_index::Installer::{Pip, Uv};
use crate::package_index::*;
use crate::support::*;

const TILL: &str = "import till; print(till.value)";

/// A release of `name` on each day of January, with these values.
fn releases(name: &str, values: &[&str]) -> Vec<Value> {
    let numbered = (1..).zip(values);
    numbered
        .map(|(day, value)| release(name, &day.to_string(), &format!("2024-01-{day:02}"), value))
        .collect()
}

/// Each cause, with its package and its two versions.
fn causes(run: &Run) -> Vec<String> {
    let words = |it: &Value| {
        Vec::from_iter(
            ["cause", "package", "good", "bad"].iter().filter_map(|key| it[key].as_str()),
        )
        .join(" ")
    };
    items(&run.json()["causes"]).iter().map(words).collect()
}

fn why(index: &Index, site: &Site) -> Run {
    index.run(site, Uv, "why . --format json").exits(1)
}

#[test]
fn python_each_check_gets_its_own_cause_among_three_packages_that_all_moved() {
    let needing = |it: Value| with(it, "requires", json!(["c"]));
    let a = releases("a", &["1"; 6]).into_iter().map(needing);
    let b = releases("b", &["1", "1", "1", "2", "2", "2"]);
    let index = Index::of(a.chain(b).chain(releases("c", &["1", "1", "2", "2", "2", "2"])));
    let site = Site::with(&[
        ("course.toml", "python.requirements = ['-r pins.txt']"),
        ("pins.txt", "a==6\nb==6"),
    ]);
    let shows = |name: &str, value| py(&format!("import {name}; print({name}.value)"), value);
    site.write(
        "p.md",
        [shows("a", "1"), shows("b", "1"), shows("c", "1"), shows("a", "9")].concat(),
    );
    let run = why(&index, &site).says("run 2 with");
    assert_eq!(causes(&run), ["release b 3 4", "release c 2 3", "never-true"]);
    assert_eq!(column(&items(&run.json()["causes"]), "line"), "11 17 23");

    // Of today's wheels, uv asks again whether they have changed.
    let downloads = || {
        index.requests().lines().filter(|it| it.contains("/files/") && !it.contains("-6-")).count()
    };
    let before = downloads();
    index
        .run(&site, Uv, "why .")
        .exits(1)
        .says("it holds with b 3, and is false when only that becomes 4 (of 2024-01-04)");
    assert_eq!(downloads(), before);
}

#[test]
fn python_of_packages_that_move_together_the_one_that_does_it_is_named() {
    let pinning = |mut it: Value| {
        it["requires"] = json!([format!("till=={}", it["version"].as_str().unwrap())]);
        it
    };
    let shops = |values: &[&str]| Vec::from_iter(releases("shop", values).into_iter().map(pinning));
    let index = Index::of([shops(&["0", "0"]), releases("till", &["1", "2"])].concat());
    assert_eq!(
        causes(&why(&index, &course("requirements = ['shop']", TILL, "1"))),
        ["release till 1 2"]
    );

    let index = Index::of([shops(&["1", "2"]), releases("till", &["1", "2"])].concat());
    let site = course(
        "requirements = ['shop']",
        &format!("import shop, till; assert shop.value == till.value\n{TILL}"),
        "1",
    );
    assert_eq!(causes(&why(&index, &site).says("shop 1 → 2, till 1 → 2")), ["unknown"]);
}

#[test]
fn python_a_release_that_does_not_install_is_stepped_over() {
    let mut all = releases("till", &["1", "1", "1", "2", "2"]);
    all[2]["broken"] = json!(true);
    let site = course("requirements = ['till']", TILL, "1");
    let run = why(&Index::of(all.clone()), &site).says("3 between them could not be tried");
    assert_eq!(causes(&run), ["release till 2 4"]);
    let only_broken_ones = Index::of(all[2..4].to_vec());
    assert_eq!(
        causes(&why(&only_broken_ones, &course("requirements = ['till']", TILL, "1"))),
        ["unknown"]
    );
}

#[test]
fn python_output_that_varies_is_blamed_on_no_release() {
    let index = Index::of(releases("till", &["1", "1", "1", "1"]));
    let site = course("requirements = ['till']", "", "");
    let counter = site.temp().with_file_name("runs");
    let count = format!(
        "with open({counter:?}, 'a') as file: print(end='x', file=file); runs = file.tell()"
    );
    let page = [
        py(&format!("{count}\nprint(runs % 2)"), "0"),
        py("import time; print(time.time_ns())", "5"),
    ];
    site.write("p.md", page.concat());
    assert_eq!(causes(&why(&index, &site)), ["varies", "varies"]);
}

#[test]
fn python_with_no_network_no_uv_or_no_dates_nothing_is_guessed() {
    let mut index = Index::of(releases("till", &["1", "2"]));
    let site = course("requirements = ['till']", TILL, "1");
    index.run(&site, Pip, "why .").exits(2).says("`why` needs uv");
    for (form, cause) in
        [("undated", "unknown"), ("html", "release till 1 2"), ("simple", "release till 1 2")]
    {
        let mut command = index.command(&site, Uv, "why . --format json");
        assert_eq!(
            causes(&Run::of(command.env("PIP_INDEX_URL", index.url(form))).exits(1)),
            [cause]
        );
    }
    index.stop();
    let run = index.run(&site, Uv, "why . --format json").exits(2).says("could not be looked up");
    assert_eq!(causes(&run), ["unknown"]);
}

#[test]
fn python_it_looks_past_a_pin_both_ways_and_no_further_back_than_it_is_told() {
    let index = Index::of(releases("till", &["1", "2", "2", "3", "3"]));
    let site = course("requirements = ['till==3']", TILL, "1");
    site.write("q.md", py(TILL, "3"));
    assert_eq!(causes(&why(&index, &site)), ["release till 1 2", "release till 4 3"]);
    let run = index.run(&site, Uv, "why p.md --since 2024-01-03 --format json").exits(1);
    assert_eq!(causes(&run.says("back to 2024-01-02")), ["never-true"]);
    index.run(&site, Uv, "why q.md --with till").exits(0).says("no check is false");
}

#[test]
fn python_crashes_acknowledged_faults_and_changes_to_a_snapshot_are_explained() {
    let index = Index::of(releases("till", &["[1, 1, 1]", "[2, 1, 1]", "[2, 2, 1]", "[2, 2]"]));
    let site = course("requirements = ['till']", "", "");
    let shows = |place: u8, value| py(&format!("import till; print(till.value[{place}])"), value);
    site.write("p.md", [shows(0, "1"), shows(1, ""), shows(2, "1")].concat());
    index.run(&site, Uv, "acknowledge . --reason old --with till==2").exits(0);
    let run = why(&index, &site);
    assert_eq!(causes(&run), ["release till 1 2", "release till 3 4", "release till 2 3"]);
    assert_eq!(column(&items(&run.json()["causes"]), "kind"), "block block snapshot");
}

#[test]
fn python_downloads_are_dropped_once_they_pass_their_limit() {
    let (index, site) =
        (Index::of(releases("till", &["1", "2"])), course("requirements = ['till']", TILL, "1"));
    let cache = site.temp().with_file_name("cache");
    let planted = cache.join("environments/why/downloads/large");
    std::fs::create_dir_all(planted.parent().unwrap()).unwrap();
    std::fs::File::create(&planted).unwrap().set_len(5 << 30).unwrap();
    Run::of(index.command(&site, Uv, "why .").env("LESSONCHECK_CACHE_DIR", &cache))
        .exits(1)
        .says("till 1");
    assert!(!planted.exists());
    assert_eq!(cache.join("environments/why").read_dir().unwrap().count(), 1);
}

#[test]
#[ignore = "needs Python 3.10 beside a newer one, in LESSONCHECK_OLDER_PYTHON"]
fn a_release_of_python_itself_can_be_the_cause() {
    let mut index = Index::of(releases("till", &["1"]));
    let site =
        course("requirements = ['till']", "import sys; print(hasattr(sys, 'exception'))", "False");
    let mut command = index.command(&site, Uv, "why . --format json");
    let run = Run::of(with_the_older_python(&mut command, false)).exits(1);
    assert!(causes(&run)[0].starts_with("release python 3.10."), "{}", run.stdout);

    index.publish([with(release("till", "2", "2024-02-01", "2"), "python", json!(">=3.11"))]);
    let site = course("requirements = ['till']", TILL, "2");
    let mut command = index.command(&site, Uv, "why . --format json");
    assert_eq!(causes(&Run::of(with_the_older_python(&mut command, true))), ["release till 2 1"]);
}

#[test]
fn python_a_local_project_stays_as_it_is_while_its_dependency_moves() {
    let index = Index::of(releases("till", &["1", "1", "2"]));
    let site = course("requirements = ['./my shop']", TILL, "1");
    let wheel = "shop-1-py3-none-any.whl";
    let shop =
        Index::of([with(release("shop", "1", "2024-01-01", "0"), "requires", json!(["till"]))]);
    let backend = format!(
        "import urllib.request\ndef build_wheel(folder, *_, **__):\n    \
        urllib.request.urlretrieve('{}/{wheel}', folder + '/{wheel}')\n    return '{wheel}'",
        shop.url("files")
    );
    site.write("my shop/backend.py", backend);
    site.write(
        "my shop/pyproject.toml",
        "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']",
    );
    site.write("q.md", py("import shop; print(shop.value)", "5"));
    assert_eq!(causes(&why(&index, &site)), ["release till 2 3", "never-true"]);
}

#[test]
fn python_a_backport_a_pre_release_and_the_days_before_another_package_are_searched() {
    let index = Index::of([
        release("till", "1.0", "2024-01-01", "1"),
        release("till", "2.0", "2024-02-01", "2"),
        release("till", "1.1", "2024-03-01", "11"),
        release("young", "1b1", "2024-04-01", "1"),
        release("young", "1b2", "2024-05-01", "2"),
    ]);
    let site = course("requirements = ['till', 'young']", "", "");
    let shows = |name: &str, value| py(&format!("import till, young; print({name}.value)"), value);
    site.write("p.md", [shows("till", "1"), shows("till", "11"), shows("young", "1")].concat());
    assert_eq!(
        causes(&why(&index, &site)),
        ["release till 1.0 1.1", "release till 1.1 2.0", "release young 1b1 1b2"]
    );
}
