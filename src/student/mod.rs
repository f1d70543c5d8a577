//! A student's own folder: `check` judges it without changing it, and `setup` rebuilds it.

mod code;
mod diagnosis;
mod evidence;
mod examine;
mod folder;
mod memory;
mod no_catalog;
mod progress;
mod run;
mod scripts;
mod setup;
mod show;
mod slips;
mod syllabus;
mod symptoms;
mod text;
mod timeline;
mod venv;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

pub use code::Code;
pub use diagnosis::Diagnosis;
pub use examine::{Examiner, backups_in};
pub use run::ScriptRunner;
pub use scripts::{begun_scripts, has_scripts, is_old_copy, is_students_own};
pub use setup::table_files::table_files;
pub use setup::{Request, setup};
pub use show::show;
pub use syllabus::Syllabus;

use crate::course::Lesson;
use crate::engine::ScriptOptions;
use crate::progress::Progress;
use crate::report::{Check, Status};
use crate::text::{path_argument, program_name, shell_word};
use progress::Milestone;
use scripts::CodeFile;

/// The answer to `check`.
#[derive(Default, Serialize)]
pub struct Checkup {
    /// `None` when the whole course was checked.
    lesson: Option<String>,
    pub status: Status,
    /// The points from the tests of the lesson's exercises, if they ran.
    #[serde(flatten)]
    pub points: Option<Points>,
    pub checks: Vec<Check>,
    /// The problems that were found, with the root cause first.
    pub diagnoses: Vec<Diagnosis>,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    progress: Vec<Milestone>,
    next: Option<NamedLesson>,
    #[serde(skip)]
    title: String,
    /// The student's files that `--run` ran, with those that they import.
    #[serde(skip)]
    ran: Vec<PathBuf>,
    /// This folder does not pass, and a backup does.
    #[serde(skip)]
    is_earned_elsewhere: bool,
}

#[derive(Clone, Copy, Serialize)]
pub struct Points {
    pub score: f64,
    pub max_score: f64,
}

#[derive(Serialize)]
struct NamedLesson {
    id: String,
    title: String,
    /// The command that prints the lesson's page.
    #[serde(skip)]
    show: String,
}

/// What `check --run` is to run, and how.
pub struct Run {
    pub python: ScriptOptions,
    /// The files that `--file` names.
    pub files: Vec<PathBuf>,
}

/// A student's folder, and the course that it follows.
#[derive(Clone)]
pub struct StudentFolder<'a> {
    /// The folder that the lessons were done in.
    pub path: PathBuf,
    /// The folder that holds all of the student's files. In a hand-in, `path` may lie below it.
    pub top: PathBuf,
    /// The other folders of a hand-in that have a catalog.
    pub others: Vec<PathBuf>,
    pub course: &'a Syllabus,
    /// The folder is a copy on a teacher's computer, so its location says nothing about the student's
    /// work.
    pub is_handed_in: bool,
}

impl<'a> StudentFolder<'a> {
    pub fn own(course: &'a Syllabus, path: &Path) -> Self {
        Self {
            path: path.into(),
            top: path.into(),
            others: Vec::new(),
            course,
            is_handed_in: false,
        }
    }

    /// A command about this folder, ready to paste.
    fn command(&self, words: &str) -> String {
        let folder = Some(&self.path).filter(|path| *path != Path::new(".") && !self.is_handed_in);
        self.command_in(folder, words)
    }

    /// The command that prints a lesson's page, since a student may not have the page as a file.
    fn show_command(&self, lesson: &Lesson) -> String {
        self.command_in(None, &format!("show {}", shell_word(&lesson.id)))
    }

    /// The `check` command for the lesson, with `--run` if the tables alone cannot prove it.
    fn check_command(&self, lesson: &Lesson) -> String {
        match lesson.changes.is_empty()
            || lesson.is_companion
            || !self.course.entry(lesson).page.exercises.is_empty()
        {
            true => self.run_command(lesson),
            false => self.command(&format!("check {}", shell_word(&lesson.id))),
        }
    }

    fn run_command(&self, lesson: &Lesson) -> String {
        self.command(&format!("check {} --run", shell_word(&lesson.id)))
    }

    fn command_in(&self, folder: Option<&PathBuf>, words: &str) -> String {
        let flag = |(name, path): (&str, Option<&PathBuf>)| {
            Some(format!(" --{name} {}", shell_word(&path_argument(&path?.to_string_lossy()))))
        };
        // The teacher's path to the course means nothing to the student who reads the feedback.
        let handout = PathBuf::from("YOUR-HANDOUT");
        let course =
            self.course.pages.as_ref().map(|it| if self.is_handed_in { &handout } else { it });
        let flags = [("dir", folder), ("course", course)].into_iter().filter_map(flag);
        format!("{} {words}{}", program_name(), String::from_iter(flags))
    }

    /// Reads a file that `--file` names. The path is relative to the current folder, or else to the
    /// student's.
    fn read_chosen(&self, file: &Path) -> Result<CodeFile> {
        let path = if file.exists() { file.into() } else { self.path.join(file) };
        let (real, top) = (crate::files::real_path(&path)?, dunce::canonicalize(&self.top)?);
        let path = real.strip_prefix(top).map_or(path, |inside| self.top.join(inside));
        CodeFile::read(&path, crate::files::with_slashes(file).trim_start_matches("./"))
    }
}

impl NamedLesson {
    /// The lesson that has the index `place` in the running order.
    fn at(student: &StudentFolder, place: usize) -> Option<Self> {
        let lesson = student.course.lessons.get(place)?;
        let title = student.course.entry(lesson).title().into();
        Some(Self { id: lesson.id.clone(), title, show: student.show_command(lesson) })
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
/// With `run`, it judges what the student's scripts do instead.
pub fn check(
    course: &Syllabus,
    lesson: Option<&str>,
    folder: &Path,
    run: Option<Run>,
) -> Result<Checkup> {
    let lesson = lesson.map(|id| course.find(id)).transpose()?;
    ensure!(folder.is_dir(), "{}: no such folder", folder.display());
    let student = StudentFolder::own(course, folder);
    let Some(lesson) = lesson else { return progress::of_the_course(&student) };
    let mut checkup = match run {
        Some(run) => check_scripts(&student, lesson, run)?,
        None => Examiner::new(&student)?.examine(lesson)?,
    };
    if checkup.passes() {
        checkup.next = NamedLesson::at(&student, course.place(lesson) + 1);
    }
    Ok(checkup)
}

fn check_scripts(student: &StudentFolder, lesson: &Lesson, run: Run) -> Result<Checkup> {
    let course = student.course;
    let chosen: Vec<CodeFile> =
        run.files.iter().map(|file| student.read_chosen(file)).collect::<Result<_>>()?;
    let (python, note) = venv::or_own_python(run.python, &student.path, &course.route(lesson));
    let runner = ScriptRunner::new(course, &[lesson], python, Progress::on_stderr())?;
    let examine = || Examiner::new(student)?.examine(lesson);
    let Some(mut checkup) = runner.check(student, lesson, &chosen)? else { return examine() };
    let proved = if checkup.status == Status::Pass { &checkup.ran[..] } else { &[] };
    memory::remember(student, lesson, proved);
    if !checkup.ran.is_empty() {
        checkup.notes.extend(note);
    }
    let has_facts = lesson.student_facts().next().is_some();
    if checkup.passes() && has_facts && !examine().is_ok_and(|own| own.passes()) {
        let command = student.command(&format!("check {}", shell_word(&lesson.id)));
        checkup.notes.push(format!(
            "The scripts ran on a copy. Your own tables are not there yet: `{command}` says why."
        ));
    }
    Ok(checkup)
}
