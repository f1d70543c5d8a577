//! Helpers for a course's own tests: the whole suite, the run of one lesson, and a simulated student.
//!
//! Only the [`Suite`] asserts or writes a snapshot.

mod diagnosis;
mod lesson_run;
mod student;
mod suite;

use std::path::PathBuf;

use anyhow::{Context, Result};

#[doc(hidden)]
pub use insta;
pub use lesson_run::LessonRun;
pub use student::Student;
pub use suite::Suite;

pub use crate::record::EngineKind as Engine;

use crate::course::{Course, Entry, Plan};
use crate::engine::{Script, ScriptOptions};
use crate::progress::Progress;

/// Each declared mistake, as its lesson's id and its diagnosis code.
pub fn mistakes(course: &Course) -> Vec<(&str, &str)> {
    course
        .lessons
        .iter()
        .flat_map(|lesson| {
            lesson.mistakes.iter().map(|mistake| (lesson.id.as_str(), mistake.code.as_str()))
        })
        .collect()
}

/// The path of a Python interpreter that has the course's requirements, overridden by `with` as by
/// `--with`. The environment is built if it does not exist yet.
pub fn python(course: &Course, with: &[&str]) -> Result<PathBuf> {
    let entry = entry(course, course.ids().first().context("the course has no lessons")?)?;
    let options = ScriptOptions {
        with: with.iter().map(|pin| pin.to_string()).collect(),
        ..ScriptOptions::default()
    };
    let mut script = Script::new(options, Progress::default());
    script.prepare([&entry].into_iter())?;
    Ok(script.installation(&entry).context("the course needs no Python")?.executable.clone())
}

fn entry(course: &Course, id: &str) -> Result<Entry> {
    Plan::new(course, &[id])?.selected().next().cloned().context("the lesson is not in the plan")
}
