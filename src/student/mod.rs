//! A student's own folder: judged without being touched, and rebuilt on request.

mod code;
mod diagnosis;
mod evidence;
mod examine;
mod folder;
mod progress;
mod run;
mod setup;
mod syllabus;
mod symptoms;
mod text;
mod timeline;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

pub use code::Code;
pub use diagnosis::Diagnosis;
pub use examine::Examiner;
pub use run::{ScriptRunner, has_scripts, is_students_own};
pub use setup::table_files::table_files;
pub use setup::{Request, setup};
pub use syllabus::Syllabus;

use crate::course::Lesson;
use crate::engine::ScriptOptions;
use crate::progress::Progress;
use crate::report::{Check, Status};
use crate::text::{path_argument, program_name, shell_word};
use progress::Milestone;

/// The answer to `check`.
#[derive(Default, Serialize)]
pub struct Checkup {
    /// `None` when the whole course was checked.
    lesson: Option<String>,
    pub status: Status,
    checks: Vec<Check>,
    /// The first cause comes first.
    pub diagnoses: Vec<Diagnosis>,
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    progress: Vec<Milestone>,
    next: Option<Named>,
    #[serde(skip)]
    title: String,
}

#[derive(Serialize)]
struct Named {
    id: String,
    title: String,
}

/// A student's folder, and the course that it follows.
pub struct StudentFolder<'a> {
    pub path: PathBuf,
    pub course: &'a Syllabus,
    /// A teacher has it, so where it lies says nothing of the student's work.
    pub is_handed_in: bool,
}

impl<'a> StudentFolder<'a> {
    pub fn own(course: &'a Syllabus, path: &Path) -> Self {
        Self { path: path.into(), course, is_handed_in: false }
    }

    /// A command about this folder, ready to paste.
    fn command(&self, words: &str) -> String {
        let folder = Some(&self.path).filter(|path| *path != Path::new(".") && !self.is_handed_in);
        let flag = |(name, path): (&str, Option<&PathBuf>)| {
            Some(format!(" --{name} {}", shell_word(&path_argument(&path?.to_string_lossy()))))
        };
        let flags = [("dir", folder), ("course", self.course.pages.as_ref())];
        format!(
            "{} {words}{}",
            program_name(),
            String::from_iter(flags.into_iter().filter_map(flag))
        )
    }
}

impl Named {
    /// The lesson at a place of the running order.
    fn at(course: &Syllabus, place: usize) -> Option<Self> {
        let lesson = course.lessons.get(place)?;
        Some(Self { id: lesson.id.clone(), title: course.entry(lesson).title().into() })
    }
}

impl Checkup {
    fn of(course: &Syllabus, lesson: &Lesson) -> Self {
        Self {
            lesson: Some(lesson.id.clone()),
            title: course.entry(lesson).title().into(),
            ..Self::default()
        }
    }

    pub fn passes(&self) -> bool {
        !self.status.fails(false)
    }
}

/// Judges `folder` by one lesson's facts, or with no lesson by every lesson's.
///
/// With `python`, it judges what the student's scripts do instead.
pub fn check(
    course: &Syllabus,
    lesson: Option<&str>,
    folder: &Path,
    python: Option<ScriptOptions>,
) -> Result<Checkup> {
    let lesson = lesson.map(|id| course.find(id)).transpose()?;
    ensure!(folder.is_dir(), "{}: no such folder", folder.display());
    let student = StudentFolder::own(course, folder);
    let Some(lesson) = lesson else { return progress::of_the_course(&student) };
    let examine = || Examiner::new(&student)?.examine(lesson);
    let mut checkup = match python {
        Some(python) => {
            let runner = ScriptRunner::new(course, &[lesson], python, Progress::on_stderr())?;
            runner.check(&student, lesson, examine)?
        }
        None => examine()?,
    };
    if checkup.passes() {
        checkup.next = Named::at(course, course.place(lesson) + 1);
    }
    Ok(checkup)
}
