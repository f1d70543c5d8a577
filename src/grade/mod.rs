//! `grade`: many handed-in folders, each judged as `check` would judge it.

mod formats;
mod limits;
mod submission;
mod unzip;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use serde::Serialize;

pub use formats::Format;

use crate::course::Lesson;
use crate::panics::locked;
use crate::progress::Progress;
use crate::report::Status;
use crate::run::Queue;
use crate::student::{Code, Diagnosis, Examiner, ScriptRunner, StudentFolder, Syllabus};
use submission::Submission;

/// A lesson, and what passing it scores.
pub type Weighted<'a> = (&'a Lesson, f64);

#[derive(Serialize)]
pub struct Gradebook {
    students: Vec<Student>,
    /// Each student counts once, with their first problem. The most common comes first.
    common_mistakes: Vec<Mistake>,
    #[serde(skip)]
    lessons: Vec<String>,
}

#[derive(Default, Serialize)]
struct Student {
    folder: String,
    score: f64,
    max_score: f64,
    lessons: Vec<Mark>,
    /// Why the folder could not be judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// The other folders that have a table with the UUID of one of this one's.
    shares_tables_with: Vec<String>,
    #[serde(skip)]
    table_ids: Vec<String>,
}

#[derive(Serialize)]
struct Mark {
    id: String,
    status: Status,
    score: f64,
    max_score: f64,
    diagnoses: Vec<Diagnosis>,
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
    let (done, progress) =
        (Mutex::new(BTreeMap::new()), Progress::on_stderr().counting(folders.len()));
    Queue::new(folders.iter().enumerate().collect()).work(
        jobs.min(folders.len()),
        |(place, path)| {
            let student = Student::judged(course, lessons, path, runner);
            locked(&done).insert(place, student);
            progress.finished_one();
            Ok(())
        },
    )?;
    let mut students: Vec<Student> = std::mem::take(&mut *locked(&done)).into_values().collect();
    note_shared_tables(&mut students);
    let lessons = lessons.iter().map(|(lesson, _)| lesson.id.clone()).collect();
    Ok(Gradebook { common_mistakes: common_mistakes(&students), students, lessons })
}

impl Student {
    fn judged(
        course: &Syllabus,
        lessons: &[Weighted],
        path: &Path,
        runner: Option<&ScriptRunner>,
    ) -> Self {
        let mut student = Self { folder: path.display().to_string(), ..Self::default() };
        let unjudged = |(lesson, weight): &Weighted| Mark {
            id: lesson.id.clone(),
            status: Status::Error,
            score: 0.0,
            max_score: *weight,
            diagnoses: Vec::new(),
        };
        student.lessons = lessons.iter().map(unjudged).collect();
        if let Err(error) = crate::panics::catch(|| student.judge(course, lessons, path, runner)) {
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
        path: &Path,
        runner: Option<&ScriptRunner>,
    ) -> Result<()> {
        let submission = Submission::open(path, course)?;
        let folder =
            StudentFolder { is_handed_in: true, ..StudentFolder::own(course, &submission.folder) };
        let examiner = Examiner::new(&folder)?;
        self.table_ids = examiner.table_ids();
        for ((lesson, _), mark) in lessons.iter().zip(&mut self.lessons) {
            let of_scripts = runner.and_then(|it| it.check(&folder, lesson, &[]).transpose());
            let checkup = of_scripts.unwrap_or_else(|| examiner.examine(lesson));
            match checkup {
                Ok(checkup) => (mark.status, mark.diagnoses) = (checkup.status, checkup.diagnoses),
                Err(error) => _ = self.error.get_or_insert(format!("{}: {error:#}", lesson.id)),
            }
            mark.score = if mark.status == Status::Pass { mark.max_score } else { 0.0 };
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
    /// Why it scores nothing.
    fn problem(&self) -> &str {
        match self.diagnoses.iter().find(|found| found.code != Code::LeftoverFiles) {
            Some(found) => &found.message,
            None if self.status == Status::Error => "It could not be judged.",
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
