//! A student's own folder: judged without being touched, and rebuilt on request.

mod diagnosis;
mod examine;
mod folder;
mod setup;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

pub use setup::setup;

use crate::course::{Course, Lesson};
use crate::report::{Check, Status};
use crate::text::{program_name, shell_word};
use crate::warehouse::Layout;
use diagnosis::Diagnosis;

/// The answer to `check`.
#[derive(Serialize)]
pub struct Checkup {
    /// `None` when the whole course was checked.
    lesson: Option<String>,
    status: Status,
    checks: Vec<Check>,
    /// The first cause comes first.
    diagnoses: Vec<Diagnosis>,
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

#[derive(Serialize)]
struct Milestone {
    #[serde(flatten)]
    lesson: Named,
    state: Stage,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Stage {
    Done,
    /// The folder suits the lesson, and cannot show whether it was done.
    Ready,
    NotYet,
    Problem,
}

/// A student's folder, and the course that it follows.
struct Desk<'a> {
    course: &'a Course,
    layout: Layout,
    folder: PathBuf,
}

impl<'a> Desk<'a> {
    fn new(course: &'a Course, folder: &Path) -> Result<Self> {
        let layout = course.settings()?.layout().cloned().context(
            "this course has no [warehouse] in its course.toml, so it has no student commands",
        )?;
        Ok(Self { course, layout, folder: folder.into() })
    }

    /// A command about this folder, ready to paste.
    fn command(&self, words: &str) -> String {
        let folder = (self.folder != Path::new("."))
            .then(|| format!(" --dir {}", shell_word(&self.folder.to_string_lossy())));
        format!("{} {words}{}", program_name(), folder.unwrap_or_default())
    }
}

impl Checkup {
    pub fn passes(&self) -> bool {
        !self.status.fails(false)
    }
}

impl Named {
    fn new(lesson: &Lesson) -> Self {
        Self { id: lesson.id.clone(), title: lesson.title().into() }
    }
}

/// Judges `folder` by one lesson's facts, or with no lesson by every lesson's.
pub fn check(course: &Course, lesson: Option<&str>, folder: &Path) -> Result<Checkup> {
    let lesson = lesson.map(|id| course.find(id)).transpose()?;
    ensure!(folder.is_dir(), "{}: no such folder", folder.display());
    let desk = Desk::new(course, folder)?;
    let examiner = examine::Examiner::new(&desk)?;
    let after = |place: Option<usize>| {
        course.lessons.get(place.map_or(0, |place| place + 1)).map(|next| Named::new(next))
    };
    if let Some(lesson) = lesson {
        let checkup = examiner.examine(lesson)?;
        let place = course.lessons.iter().position(|other| other.id == lesson.id);
        return Ok(Checkup { next: after(place).filter(|_| checkup.passes()), ..checkup });
    }

    let (mut progress, mut diagnoses) = (Vec::new(), Vec::<Diagnosis>::new());
    for lesson in &course.lessons {
        let found = examiner.examine(lesson)?;
        let holds = !found.checks.iter().any(|check| check.status.fails(false));
        let is_fault = |diagnosis: &Diagnosis| {
            diagnosis.is_about_lesson(&lesson.id) && !diagnosis.is_only_undone()
        };
        progress.push(Milestone {
            lesson: Named::new(lesson),
            state: match holds {
                true if lesson.leaves_a_trace() || examiner.shows_sign_of(lesson) => Stage::Done,
                true => Stage::Ready,
                false if found.diagnoses.iter().any(is_fault) => Stage::Problem,
                false => Stage::NotYet,
            },
        });
        for diagnosis in found.diagnoses.into_iter().filter(|diagnosis| !diagnosis.is_only_undone())
        {
            if diagnoses.iter().all(|known| !known.repeats(&diagnosis)) {
                diagnoses.push(diagnosis);
            }
        }
    }
    diagnoses.sort_by_key(Diagnosis::is_harmless);
    let problem = progress.iter().position(|milestone| milestone.state == Stage::Problem);
    let last_done = progress.iter().rposition(|milestone| milestone.state == Stage::Done);
    let next = after(problem.map_or(last_done, |place| place.checked_sub(1)));
    if let Some(resume) =
        next.as_ref().and_then(|next| course.get(&next.id)).or(course.lessons.last())
    {
        diagnoses =
            diagnoses.into_iter().map(|diagnosis| diagnosis.resuming_at(&desk, resume)).collect();
    }
    let status =
        if diagnoses.iter().all(Diagnosis::is_harmless) { Status::Pass } else { Status::Fail };
    Ok(Checkup {
        lesson: None,
        status,
        checks: Vec::new(),
        diagnoses,
        notes: Vec::new(),
        progress,
        next,
        title: String::new(),
    })
}
