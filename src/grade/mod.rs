//! `grade`: many handed-in folders, each judged as `check` would judge it.

mod archive;
mod class;
mod feedback;
mod formats;
mod gathering;
mod limits;
mod row;
mod submission;
mod uploads;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use serde::Serialize;

pub use formats::GradeFormat;

use crate::course::Lesson;
use crate::panics::locked;
use crate::progress::Progress;
use crate::run::Queue;
use crate::student::{Code, ScriptRunner, Syllabus};
use class::{Given, HandIn};
use row::{Mark, StudentRow};

/// A lesson, and the score for passing it.
pub type Weighted<'a> = (&'a Lesson, f64);

#[derive(Serialize)]
pub struct Gradebook {
    students: Vec<StudentRow>,
    /// The students' first problems, grouped by lesson and kind, with the most common first.
    common_mistakes: Vec<CommonMistake>,
    /// Where the graded pages are false, each as `page:line: cause`. This is empty without `--run`.
    pub false_pages: Vec<String>,
    #[serde(skip)]
    lessons: Vec<String>,
}

enum GradingTask {
    /// Unpack the argument that has this index, and split it into hand-ins.
    Open(usize, Given),
    /// Judge a hand-in. The pair orders the gradebook: the index of the argument, then the index of the
    /// hand-in within that argument.
    Judge((usize, usize), HandIn),
}

#[derive(Serialize)]
struct CommonMistake {
    lesson: String,
    code: Code,
    students: usize,
    example: String,
}

/// Judges each student's scripts if there is a `runner`, and otherwise their tables.
pub fn grade(
    course: &Syllabus,
    lessons: &[Weighted],
    folders: &[PathBuf],
    runner: Option<&ScriptRunner>,
    jobs: usize,
) -> Result<Gradebook> {
    let faults = |runner: &ScriptRunner| {
        lessons.iter().flat_map(|(lesson, _)| runner.faults_of_the_page(course, lesson)).collect()
    };
    let false_pages = runner.map(faults).unwrap_or_default();
    let given = Given::all(folders);
    let (done, progress) =
        (Mutex::new(BTreeMap::new()), Progress::on_stderr().counting(given.len()));
    let judge = |place: (usize, usize), hand_in: HandIn| {
        let student = StudentRow::judged(course, lessons, hand_in, runner);
        locked(&done).insert(place, student);
    };
    let queue = Queue::new(
        given.into_iter().enumerate().map(|(at, it)| GradingTask::Open(at, it)).collect(),
    );
    queue.work(jobs, |task| {
        match task {
            GradingTask::Judge(place, hand_in) => judge(place, hand_in),
            GradingTask::Open(place, given) => {
                let mut all = given
                    .open(&|folder| submission::has_work(folder, course))
                    .into_iter()
                    .enumerate();
                // The first hand-in is judged at once and not queued, so that few archives lie unpacked
                // at a time.
                let first = all.next();
                all.for_each(|(at, hand_in)| queue.push(GradingTask::Judge((place, at), hand_in)));
                first.into_iter().for_each(|(at, hand_in)| judge((place, at), hand_in));
                progress.finished_one();
            }
        }
        Ok(())
    })?;
    let mut students: Vec<StudentRow> = std::mem::take(&mut *locked(&done)).into_values().collect();
    note_shared_tables(&mut students);
    let lessons = lessons.iter().map(|(lesson, _)| lesson.id.clone()).collect();
    Ok(Gradebook { common_mistakes: common_mistakes(&students), students, false_pages, lessons })
}

fn note_shared_tables(students: &mut [StudentRow]) {
    const MOST_NAMED: usize = 10;
    let mut owners: HashMap<String, Vec<String>> = HashMap::new();
    for student in students.iter() {
        for id in &student.table_ids {
            owners.entry(id.clone()).or_default().push(student.folder.clone());
        }
    }
    for student in students {
        let all = student.table_ids.iter().flat_map(|id| owners[id].iter().take(MOST_NAMED + 1));
        let others: std::collections::BTreeSet<&String> =
            all.filter(|folder| **folder != student.folder).collect();
        student.shares_tables_with = others.into_iter().take(MOST_NAMED).cloned().collect();
    }
}

fn common_mistakes(students: &[StudentRow]) -> Vec<CommonMistake> {
    let mut all: Vec<CommonMistake> = Vec::new();
    for (lesson, found) in students.iter().filter_map(StudentRow::first_diagnosis) {
        match all.iter_mut().find(|known| known.lesson == lesson && known.code == found.code) {
            Some(known) => known.students += 1,
            None => all.push(CommonMistake {
                lesson: lesson.into(),
                code: found.code,
                students: 1,
                example: found.message.clone(),
            }),
        }
    }
    all.sort_by_key(|mistake| std::cmp::Reverse(mistake.students));
    all
}
