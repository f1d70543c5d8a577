//! `check` with no lesson: how far the student is.

use anyhow::Result;
use serde::Serialize;

use super::{Checkup, Code, Diagnosis, Examiner, NamedLesson, StudentFolder};
use crate::report::Status;

#[derive(Serialize)]
pub struct Milestone {
    #[serde(flatten)]
    pub(super) lesson: NamedLesson,
    pub state: Stage,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Done,
    /// Nothing is wrong, but the folder cannot show whether the lesson was done.
    Ready,
    /// `setup` did the lesson for the student.
    Skipped,
    NotYet,
    Problem,
}

pub fn of_the_course(student: &StudentFolder) -> Result<Checkup> {
    let (course, examiner) = (student.course, Examiner::new(student)?);
    let (mut progress, mut diagnoses) = (Vec::new(), Vec::<Diagnosis>::new());
    let mut earned_elsewhere = Vec::new();
    for (place, lesson) in course.lessons.iter().enumerate() {
        let found = examiner.examine(lesson)?;
        let holds = !found.checks.iter().any(|check| check.status.fails(false));
        let is_fault = |diagnosis: &Diagnosis| {
            diagnosis.is_about_lesson(&lesson.id) && !diagnosis.is_only_undone()
        };
        let has = |code| found.diagnoses.iter().any(|diagnosis| diagnosis.code == code);
        let state = match holds {
            true if found.diagnoses.iter().any(Diagnosis::is_only_undone) => Stage::NotYet,
            true if has(Code::BuiltBySetup) => Stage::Skipped,
            true if has(Code::TestsNotRun) || !examiner.has_seen(lesson, &found) => Stage::Ready,
            true => Stage::Done,
            false if found.diagnoses.iter().any(is_fault) => Stage::Problem,
            false => Stage::NotYet,
        };
        progress.extend(NamedLesson::at(student, place).map(|lesson| Milestone { lesson, state }));
        earned_elsewhere.extend(found.is_earned_elsewhere.then_some(&*lesson.id));
        // The state in the list of lessons already conveys these diagnoses.
        let is_listed = |it: &Diagnosis| {
            it.is_only_undone() || [Code::BuiltBySetup, Code::TestsNotRun].contains(&it.code)
        };
        for diagnosis in found.diagnoses.into_iter().filter(|diagnosis| !is_listed(diagnosis)) {
            if diagnoses.iter().all(|known| !known.repeats(&diagnosis)) {
                diagnoses.push(diagnosis);
            }
        }
    }
    diagnoses.sort_by_key(Diagnosis::is_harmless);
    let problem = progress.iter().position(|milestone| milestone.state == Stage::Problem);
    let last_done =
        progress.iter().rposition(|it| matches!(it.state, Stage::Done | Stage::Skipped));
    let next = problem.unwrap_or(last_done.map_or(0, |place| place + 1));
    if let Some(resume) = course.lessons.get(next).or(course.lessons.last()) {
        diagnoses = diagnoses.into_iter().map(|found| found.resuming_at(student, resume)).collect();
    }
    let status =
        if diagnoses.iter().all(Diagnosis::is_harmless) { Status::Pass } else { Status::Fail };
    let mut notes = Vec::new();
    if !earned_elsewhere.is_empty() {
        let ids = earned_elsewhere.join(", ");
        notes.push(format!(
            "These keep their points by your work in a backup or another folder: {ids}."
        ));
    }
    notes.extend(
        progress
            .iter()
            .all(|it| it.state == Stage::Done)
            .then(|| "You have done every lesson.".into()),
    );
    let next = NamedLesson::at(student, next);
    Ok(Checkup { status, diagnoses, notes, progress, next, ..Checkup::default() })
}
