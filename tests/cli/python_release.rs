//! What release `8d9ecd8` offered keeps working. The files in `tests/release` are never edited.

#[rustfmt::skip]
#[path = "../release/example/animals.rs"]
mod animals;

use std::collections::BTreeSet;
use std::path::Path;

use lessoncheck::testing::{Engine, LessonRun};
use serde_json::Value;

use crate::support::*;

/// Recorded from that release's binary.
const OFFERED: &str = include_str!("../release/offered.json");

/// The path and the type of every value, as `/lessons/id:text`.
fn fields(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(all) => {
            return all
                .iter()
                .for_each(|(key, inner)| fields(inner, &format!("{path}/{key}"), found));
        }
        Value::Array(all) => return all.iter().for_each(|inner| fields(inner, path, found)),
        Value::Null => return,
        Value::Bool(_) => "flag",
        Value::Number(_) => "number",
        Value::String(_) => "text",
    };
    found.insert(format!("{path}:{kind}"));
}

/// A copy of `tests/release`, after the upgrade steps that `CHANGELOG.md` gives.
fn upgraded_site() -> Site {
    let site = Site::new();
    for (name, bytes) in contents(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release")) {
        bytes.iter().for_each(|bytes| site.write(&name.to_string_lossy(), bytes));
    }
    site.run("list pages").exits(2).says("saved-on-windows.md:1").says("`encoding = ");
    let settings = site.read("pages/course.toml");
    site.write("pages/course.toml", format!("encoding = \"windows-1252\"\n{settings}"));
    site
}

#[test]
fn its_flags_exit_codes_json_settings_directives_and_setup_marks_hold() {
    let site = upgraded_site();
    let offered: Value = serde_json::from_str(OFFERED).unwrap();
    let words = |text: &Value| -> BTreeSet<String> {
        text.as_str().unwrap_or("").split_whitespace().map(Into::into).collect()
    };
    for (command, flags) in offered["flags"].as_object().unwrap() {
        let help = words(&site.run(&format!("{command} --help")).exits(0).stdout.into());
        assert_eq!(&words(flags) - &help, BTreeSet::new(), "{command}");
    }
    for then in items(&offered["runs"]) {
        let now = site
            .run(then["arguments"].as_str().unwrap())
            .exits(then["exit"].as_i64().unwrap() as i32);
        let now = now.says(then["says"].as_str().unwrap_or(""));
        let mut found = BTreeSet::new();
        fields(&serde_json::from_str(&now.stdout).unwrap_or_default(), "", &mut found);
        assert_eq!(&words(&then["fields"]) - &found, BTreeSet::new(), "{}", then["arguments"]);
        if let Some(statuses) = then["statuses"].as_str() {
            let sorted = |text: &str| {
                let mut all: Vec<String> = text.split(' ').map(Into::into).collect();
                all.sort();
                all
            };
            // As the changelog says, an acknowledged crash is run again, and each lesson has a snapshot.
            let statuses = if then["arguments"] == "verify new --format json" {
                "known known pass pass"
            } else {
                statuses
            };
            assert_eq!(sorted(&now.statuses()), sorted(statuses), "{}", now.stdout);
        }
    }
}

#[test]
fn its_example_course_compiles_and_passes() {
    let course = lessoncheck::Course::new(include_str!("../release/example/course.toml"))
        .lesson(animals::lesson());
    for engine in [Engine::Native, Engine::Script] {
        assert_eq!(LessonRun::new(&course, "animals", engine, None).unwrap().failure(), None);
    }
}

#[test]
fn its_snapshots_still_match() {
    let run = LessonRun::new(&crate::lessons::course(), "m1-l6", Engine::Native, None).unwrap();
    let stored =
        [include_str!("../release/m1_l6_step_2.snap"), include_str!("../release/m1_l6_tree.snap")];
    assert_eq!(
        stored.map(|text| text.splitn(3, "---\n").last().unwrap().trim_end()),
        [&run.transcripts()[1], run.tree()]
    );
}
