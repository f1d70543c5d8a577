//! `grade`: many handed-in folders, each judged as `check` would judge it.

mod archive;
mod class;
mod feedback;
mod formats;
mod gathering;
mod limits;
mod submission;
mod uploads;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use serde::Serialize;

pub use formats::Format;

use crate::course::Lesson;
use crate::panics::locked;
use crate::progress::Progress;
use crate::report::{Check, CheckKind, Status};
use crate::run::Queue;
use crate::student::{Checkup, Code, Diagnosis, Examiner, ScriptRunner, Syllabus};
use class::{Given, HandIn};

/// A lesson, and what passing it scores.
pub type Weighted<'a> = (&'a Lesson, f64);

#[derive(Serialize)]
pub struct Gradebook {
    students: Vec<Student>,
    /// Each student counts once, with their first problem. The most common comes first.
    common_mistakes: Vec<Mistake>,
    /// Where the graded pages are false, each as `page:line: cause`. Only `--run` finds those.
    pub false_pages: Vec<String>,
    #[serde(skip)]
    lessons: Vec<String>,
}

#[derive(Default, Serialize)]
struct Student {
    folder: String,
    /// These two are the school's, where a file's name gives them.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    score: f64,
    max_score: f64,
    lessons: Vec<Mark>,
    /// Why the folder could not be judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// Which of their uploads were graded.
    notes: Vec<String>,
    /// The other folders that have a table with the UUID of one of this one's.
    shares_tables_with: Vec<String>,
    #[serde(skip)]
    table_ids: Vec<String>,
}

#[derive(Default, Serialize)]
struct Mark {
    id: String,
    status: Status,
    score: f64,
    max_score: f64,
    diagnoses: Vec<Diagnosis>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tests: Vec<Check>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

enum Task {
    /// The argument at this place.
    Open(usize, Given),
    /// The hand-in at the second place, among those of the argument at the first.
    Judge((usize, usize), HandIn),
}

#[derive(Serialize)]
struct Mistake {
    lesson: String,
    code: Code,
    students: usize,
    example: String,
}

/// With a `runner`, each student's scripts are judged, and else their tables.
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
        let student = Student::judged(course, lessons, hand_in, runner);
        locked(&done).insert(place, student);
    };
    let queue =
        Queue::new(given.into_iter().enumerate().map(|(at, it)| Task::Open(at, it)).collect());
    queue.work(jobs, |task| {
        match task {
            Task::Judge(place, hand_in) => judge(place, hand_in),
            Task::Open(place, given) => {
                let mut all = given
                    .open(&|folder| submission::has_work(folder, course))
                    .into_iter()
                    .enumerate();
                // The first is judged at once, so that few archives lie unpacked at a time.
                let first = all.next();
                all.for_each(|(at, hand_in)| queue.push(Task::Judge((place, at), hand_in)));
                first.into_iter().for_each(|(at, hand_in)| judge((place, at), hand_in));
                progress.finished_one();
            }
        }
        Ok(())
    })?;
    let mut students: Vec<Student> = std::mem::take(&mut *locked(&done)).into_values().collect();
    note_shared_tables(&mut students);
    let lessons = lessons.iter().map(|(lesson, _)| lesson.id.clone()).collect();
    Ok(Gradebook { common_mistakes: common_mistakes(&students), students, false_pages, lessons })
}

impl Student {
    fn judged(
        course: &Syllabus,
        lessons: &[Weighted],
        hand_in: HandIn,
        runner: Option<&ScriptRunner>,
    ) -> Self {
        let (name, id) = hand_in.by.clone().map(|by| (by.name, by.id)).unzip();
        let (folder, notes) = (hand_in.label.clone(), hand_in.notes.clone());
        let mut student = Self { folder, name, id, notes, ..Self::default() };
        let unjudged = |(lesson, weight): &Weighted| Mark {
            id: lesson.id.clone(),
            status: Status::Error,
            max_score: *weight,
            ..Mark::default()
        };
        student.lessons = lessons.iter().map(unjudged).collect();
        if let Err(error) =
            crate::panics::catch(|| student.judge(course, lessons, &hand_in, runner))
        {
            student.error = Some(format!("{error:#}"));
        }
        student.score = total(student.lessons.iter().map(|mark| mark.score));
        student.max_score = total(student.lessons.iter().map(|mark| mark.max_score));
        student
    }

    fn judge(
        &mut self,
        course: &Syllabus,
        lessons: &[Weighted],
        hand_in: &HandIn,
        runner: Option<&ScriptRunner>,
    ) -> Result<()> {
        let top = hand_in.top.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let folder = submission::find_work(top, course)?;
        let examiner = Examiner::new(&folder)?;
        self.table_ids = examiner.table_ids();
        for ((lesson, _), mark) in lessons.iter().zip(&mut self.lessons) {
            let of_scripts = runner.and_then(|it| it.check(&folder, lesson, &[]).transpose());
            match of_scripts.unwrap_or_else(|| examiner.examine(lesson)) {
                Ok(checkup) => mark.fill_in(checkup),
                Err(error) => _ = self.error.get_or_insert(format!("{}: {error:#}", lesson.id)),
            }
        }
        Ok(())
    }

    /// The first diagnosis that cost anything, with the lesson that it goes back to.
    fn first_diagnosis(&self) -> Option<(&str, &Diagnosis)> {
        self.lessons.iter().filter(|mark| mark.status != Status::Pass).find_map(|mark| {
            let first = mark.diagnoses.iter().find(|found| found.code != Code::LeftoverFiles)?;
            Some((first.lesson.as_deref().unwrap_or(&mark.id), first))
        })
    }

    fn first_problem(&self) -> String {
        let diagnosed =
            || self.first_diagnosis().map(|(lesson, found)| format!("{lesson}: {}", found.message));
        let unseen = || {
            self.lessons
                .iter()
                .find(|mark| mark.status != Status::Pass)
                .map(|mark| format!("{}: {}", mark.id, mark.problem()))
        };
        self.error.clone().or_else(diagnosed).or_else(unseen).unwrap_or_default()
    }
}

impl Mark {
    /// A lesson with exercises scores the share that their tests earn, and any other all or nothing.
    fn fill_in(&mut self, checkup: Checkup) {
        let share = match checkup.points.filter(|points| points.max_score > 0.0) {
            Some(points) => points.score / points.max_score,
            None => f64::from(checkup.status == Status::Pass),
        };
        self.score = total([share * self.max_score].into_iter());
        self.tests = checkup.checks.into_iter().filter(|it| it.kind == CheckKind::Test).collect();
        (self.status, self.diagnoses, self.notes) =
            (checkup.status, checkup.diagnoses, checkup.notes);
    }

    /// Why it does not score in full.
    fn problem(&self) -> &str {
        match self.diagnoses.iter().find(|found| found.code != Code::LeftoverFiles) {
            Some(found) => &found.message,
            None if self.status == Status::Error => "It could not be judged.",
            None if let Some(note) = self.notes.last() => note,
            None => "The folder does not show all of this lesson.",
        }
    }
}

/// Rounded, so that 0.1 and 0.2 make 0.3.
fn total(scores: impl Iterator<Item = f64>) -> f64 {
    (scores.fold(0.0, |sum, score| sum + score) * 1e6).round() / 1e6
}

fn note_shared_tables(students: &mut [Student]) {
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

fn common_mistakes(students: &[Student]) -> Vec<Mistake> {
    let mut all: Vec<Mistake> = Vec::new();
    for (lesson, found) in students.iter().filter_map(Student::first_diagnosis) {
        match all.iter_mut().find(|known| known.lesson == lesson && known.code == found.code) {
            Some(known) => known.students += 1,
            None => all.push(Mistake {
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
