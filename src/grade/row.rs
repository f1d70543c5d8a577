//! One student's row of the gradebook.

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::class::HandIn;
use super::{Weighted, submission};
use crate::report::{Check, CheckKind, Status};
use crate::student::{Checkup, Code, Diagnosis, Examiner, ScriptRunner, Syllabus};

#[derive(Default, Serialize)]
pub struct StudentRow {
    pub folder: String,
    /// The student's name at their school, if an upload's file name gives it. The same goes for `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub score: f64,
    pub max_score: f64,
    pub lessons: Vec<Mark>,
    /// Why the folder could not be judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Notes that say which of several uploads were graded.
    pub notes: Vec<String>,
    /// The other students' folders that have a table with the same UUID as one of this student's tables.
    pub shares_tables_with: Vec<String>,
    #[serde(skip)]
    pub table_ids: Vec<String>,
}

/// One student's result in one lesson.
#[derive(Default, Serialize)]
pub struct Mark {
    pub id: String,
    pub status: Status,
    pub score: f64,
    pub max_score: f64,
    pub diagnoses: Vec<Diagnosis>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Check>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl StudentRow {
    pub fn judged(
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

    /// The first diagnosis that cost points, with the id of the lesson that caused it.
    pub fn first_diagnosis(&self) -> Option<(&str, &Diagnosis)> {
        self.lessons.iter().filter(|mark| mark.status != Status::Pass).find_map(|mark| {
            let first = mark.diagnoses.iter().find(|found| found.code != Code::LeftoverFiles)?;
            // Do not blame a lesson that passes, as it may do through the work in a backup.
            let costs = |id: &&str| {
                !self.lessons.iter().any(|it| it.id == *id && it.status == Status::Pass)
            };
            Some((first.lesson.as_deref().filter(costs).unwrap_or(&mark.id), first))
        })
    }

    pub fn first_problem(&self) -> String {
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
    /// A lesson with exercises scores the share that their tests earn. Any other lesson scores all or
    /// nothing.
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

    /// Why the lesson does not get its full score.
    pub fn problem(&self) -> &str {
        match self.diagnoses.iter().find(|found| found.code != Code::LeftoverFiles) {
            Some(found) => &found.message,
            None if self.status == Status::Error => "It could not be judged.",
            None if let Some(note) = self.notes.last() => note,
            None => "The folder does not show all of this lesson.",
        }
    }
}

/// The sum, rounded so that 0.1 and 0.2 make 0.3.
fn total(scores: impl Iterator<Item = f64>) -> f64 {
    (scores.fold(0.0, |sum, score| sum + score) * 1e6).round() / 1e6
}
