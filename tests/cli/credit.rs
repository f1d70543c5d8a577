//! A point rests on a student's own work, in their folder or any backup, and `setup` never changes a score.

use std::path::Path;

use lessoncheck::testing::{Engine, Student};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::*;

const WRITERS: [&str; 10] =
    ["m1-l5", "m1-l6", "m3", "m4-l2", "m4-l3", "m4-l4", "m4-l5", "m5", "m6", "m7"];
const TABLES: [&str; 3] = ["kiosko.fact_orders", "kiosko.dim_store", "kiosko.dim_product"];
const MISTAKES: [(&str, &str); 4] = [
    ("m1-l5", "schema-differs"),
    ("m1-l6", "loaded-twice"),
    ("m1-l6", "rows-differ"),
    ("m4-l5", "appended-not-overwritten"),
];

fn student_after(lessons: &[&str]) -> Student {
    let mut student = Student::new(&crate::lessons::course(), Engine::Native, "home-").unwrap();
    lessons.iter().for_each(|id| student.follow(id).unwrap());
    student
}

fn run(folder: &Path, arguments: &str) -> Run {
    Run::of(Site::new().command(arguments).current_dir(folder))
}

/// The ids of the lessons that score.
fn earned(folder: &Path) -> String {
    let book = run(folder, "grade . --format json").exits(0).json();
    let mut marks = items(&book["students"][0]["lessons"]);
    marks.retain(|mark| mark["score"] != 0.0);
    column(&marks, "id")
}

#[test]
fn setup_neither_takes_a_point_nor_gives_one() {
    let student = student_after(&["m1-l5", "m1-l6"]);
    let folder = &student.folder();
    run(folder, "setup m1-l5 --force").exits(0);
    assert_eq!(earned(folder), "m1-l5 m1-l6");
    run(folder, "check m1-l6").exits(1).says("earns this lesson");
    run(folder, "check").says("a backup or another folder: m1-l5, m1-l6.");
    run(folder, "setup m2-l5 --force").exits(0);
    run(folder, "check m1-l6").exits(0).says("All good").says("lessoncheck-backup-");

    let mut student = student_after(&["m1-l5"]);
    student.make_mistake("m1-l6", "loaded-twice").unwrap();
    run(&student.folder(), "setup m2-l5 --force").exits(0);
    assert_eq!(earned(&student.folder()), "m1-l5");
}

#[test]
fn check_and_grade_agree_on_a_lesson_that_setup_did_and_advice_says_what_skipping_costs() {
    let mut student = student_after(&[]);
    let folder = &student.folder();
    run(folder, "setup m4-l4").exits(0).says("only those that you have done yourself earn points");
    let said = run(folder, "check m4-l3").exits(0).says("earns no points").stdout;
    assert!(!said.contains("All good"));
    run(folder, "check m4-l6").exits(1).says("A lesson that `setup` does for you earns no points");
    // This lesson ends with the columns that m4-l3 leaves.
    student.follow("m4-l4").unwrap();
    assert_eq!(earned(folder), "m4-l4");
}

#[test]
fn the_backup_of_one_table_is_whole_so_the_way_back_works() {
    let student = student_after(&["m1-l5", "m1-l6", "m4-l3", "m4-l4", "m4-l5"]);
    let folder = &student.folder();
    let before = contents(folder);
    let said = run(folder, "setup m4-l5 --force --table kiosko.dim_store").exits(0).stdout;
    let backup = Path::new(said.lines().next().unwrap().rsplit(' ').next().unwrap());
    let away = Site::new();
    for name in ["kiosko_catalog.db", "kiosko_warehouse"] {
        std::fs::rename(folder.join(name), away.path(name)).unwrap();
        std::fs::rename(backup.join(name), folder.join(name)).unwrap();
    }
    let now = contents(folder);
    assert!(before.iter().all(|(path, bytes)| now.get(path) == Some(bytes)));
    run(folder, "check m1-l6").exits(0).says("All good");
}

#[test]
fn setup_never_changes_the_score_of_a_student_who_acts_at_random() {
    let mut most = 0;
    for seed in 0..4 {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut pick = |count: usize| random.next_u32() as usize % count;
        let (mut student, mut story, mut next) = (student_after(&[]), Vec::new(), 0);
        let folder = &student.folder();
        for _ in 0..16 {
            // A student may do a lesson that their tables are not ready for, which then stops half way.
            let (place, (id, mistake)) = (pick(WRITERS.len()), MISTAKES[pick(MISTAKES.len())]);
            match pick(10) {
                0..5 => {
                    story.push(WRITERS[next].to_string());
                    let _ = student.follow(WRITERS[next]);
                    next = (next + 1) % WRITERS.len();
                }
                5 => {
                    story.push(WRITERS[place].into());
                    let _ = student.follow(WRITERS[place]);
                }
                6 => {
                    story.push(format!("{id} with {mistake}"));
                    let _ = student.make_mistake(id, mistake);
                }
                kind => {
                    let table = if kind == 7 {
                        format!(" --table {}", TABLES[pick(3)])
                    } else {
                        String::new()
                    };
                    story.push(format!("setup {} --force{table}", WRITERS[place]));
                    let before = earned(folder);
                    run(folder, story.last().unwrap());
                    assert_eq!(earned(folder), before, "{story:#?}");
                    (next, most) = (place, most.max(before.split_whitespace().count()));
                }
            }
        }
    }
    assert!(most >= 4, "no student earned enough to show anything");
}
