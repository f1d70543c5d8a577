//! A student's own folder: judged without being touched, and rebuilt on request.

mod code;
mod diagnosis;
mod examine;
mod folder;
mod setup;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

pub use setup::setup;

use crate::course::{Course, Lesson, Plan};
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
struct StudentFolder {
    path: PathBuf,
    layout: Layout,
    /// The same plan that `verify` runs for the whole course.
    plan: Plan,
}

impl StudentFolder {
    fn new(course: &Course, path: &Path) -> Result<Self> {
        let layout = course.settings()?.layout().cloned().context(
            "this course has no [warehouse] in its course.toml, so it has no student commands",
        )?;
        Ok(Self { path: path.into(), layout, plan: Plan::new(course, &[] as &[&Path])? })
    }

    /// The course's lessons, in running order.
    fn lessons(&self) -> impl Iterator<Item = &Lesson> {
        self.plan.entries.iter().filter_map(|entry| entry.module.as_deref())
    }

    fn place(&self, lesson: &Lesson) -> Option<usize> {
        self.plan.entries.iter().position(|entry| entry.id == lesson.id)
    }

    /// Every lesson that `lesson` builds on, in running order.
    fn prerequisites(&self, lesson: &Lesson) -> impl Iterator<Item = &Lesson> {
        let route = self.place(lesson).into_iter().flat_map(|place| self.plan.route_to(place));
        route.filter_map(|place| self.plan.entries[place].module.as_deref())
    }

    fn title(&self, lesson: &Lesson) -> String {
        self.place(lesson).map_or(&*lesson.id, |place| self.plan.entries[place].title()).into()
    }

    fn named(&self, lesson: &Lesson) -> Named {
        Named { id: lesson.id.clone(), title: self.title(lesson) }
    }

    /// A command about this folder, ready to paste.
    fn command(&self, words: &str) -> String {
        let folder = (self.path != Path::new("."))
            .then(|| format!(" --dir {}", shell_word(&self.path.to_string_lossy())));
        format!("{} {words}{}", program_name(), folder.unwrap_or_default())
    }
}

impl Checkup {
    pub fn passes(&self) -> bool {
        !self.status.fails(false)
    }
}

/// Judges `folder` by one lesson's facts, or with no lesson by every lesson's.
pub fn check(course: &Course, lesson: Option<&str>, folder: &Path) -> Result<Checkup> {
    let lesson = lesson.map(|id| course.find(id)).transpose()?;
    ensure!(folder.is_dir(), "{}: no such folder", folder.display());
    let student = StudentFolder::new(course, folder)?;
    let examiner = examine::Examiner::new(&student)?;
    let after = |place: Option<usize>| {
        student.lessons().nth(place.map_or(0, |place| place + 1)).map(|next| student.named(next))
    };
    if let Some(lesson) = lesson {
        let checkup = examiner.examine(lesson)?;
        let next = if checkup.passes() { after(student.place(lesson)) } else { None };
        return Ok(Checkup { next, ..checkup });
    }

    let (mut progress, mut diagnoses) = (Vec::new(), Vec::<Diagnosis>::new());
    for lesson in student.lessons() {
        let found = examiner.examine(lesson)?;
        let holds = !found.checks.iter().any(|check| check.status.fails(false));
        let is_fault = |diagnosis: &Diagnosis| {
            diagnosis.is_about_lesson(&lesson.id) && !diagnosis.is_only_undone()
        };
        progress.push(Milestone {
            lesson: student.named(lesson),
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
        diagnoses = diagnoses
            .into_iter()
            .map(|diagnosis| diagnosis.resuming_at(&student, resume))
            .collect();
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
