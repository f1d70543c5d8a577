//! `--run`: a student's own scripts, on a scratch copy of the state that their lesson starts from.

mod attempt;
mod copied;
mod crash;
mod diagnose;
mod example;
mod exercise;
mod guesses;
mod output;
mod scratch;
mod spelled;
mod standard;
mod verdict;
mod work;

use std::sync::OnceLock;

use anyhow::{Result, ensure};

pub use scratch::OwnFiles;

use super::scripts::{
    CodeFile, MatchedScript, OwnCode, ScriptMatches, Wanted, WantedKind, lacking,
};
use super::{Checkup, StudentFolder, Syllabus};
use crate::course::{Entry, Lesson};
use crate::engine::{Script, ScriptOptions, has_sandbox};
use crate::progress::Progress;
use crate::report::Status;
use standard::Standard;

pub struct ScriptRunner {
    script: Script,
    /// For each lesson, what its page's own code does. `None` if that could not be run.
    standards: Vec<OnceLock<Option<Standard>>>,
}

/// One student's work on one lesson.
struct LessonWork<'a> {
    runner: &'a ScriptRunner,
    student: &'a StudentFolder<'a>,
    lesson: &'a Lesson,
    own: &'a OwnCode,
    found: &'a ScriptMatches,
    files: &'a OwnFiles,
}

impl LessonWork<'_> {
    fn entry(&self) -> &Entry {
        self.student.course.entry(self.lesson)
    }
}

impl ScriptRunner {
    /// Prepares to run scripts for `lessons`. The sandbox is used wherever it is available, even if not
    /// asked for.
    pub fn new(
        course: &Syllabus,
        lessons: &[&Lesson],
        python: ScriptOptions,
        progress: Progress,
    ) -> Result<Self> {
        let entries = || lessons.iter().flat_map(|lesson| course.route(lesson));
        for settings in entries().map(|entry| &entry.settings) {
            ensure!(
                !settings.has_outside_server(),
                "--run works on a copy of the tables, and this course keeps them on a server that it does not start; `check` without --run reads that server"
            );
        }
        let is_asked_for = python.is_sandboxed || entries().any(|entry| entry.settings.sandbox);
        let is_sandboxed = is_asked_for || has_sandbox();
        let mut script = Script::new(
            ScriptOptions { is_sandboxed, never_forks: true, may_lack_bash: true, ..python },
            progress,
        );
        script.prepare(entries())?;
        // Even a command that only looks may be what shows that the student's work is wrong.
        lessons.iter().try_for_each(|it| script.require_bash_for(course.entry(it), |_| true))?;
        Ok(Self { script, standards: course.lessons.iter().map(|_| OnceLock::new()).collect() })
    }

    /// Runs and judges the student's code for `lesson`. `chosen` are the files that `--file` names.
    /// Returns `None` if there is nothing to run, and no required file is missing.
    pub fn check(
        &self,
        student: &StudentFolder,
        lesson: &Lesson,
        chosen: &[CodeFile],
    ) -> Result<Option<Checkup>> {
        let own = OwnCode::of(student);
        let found = ScriptMatches::of(student, &own, lesson, chosen)?;
        // Code that the page gives no file name need not be saved, if the student's tables show that it
        // ran.
        let is_optional =
            |it: &Wanted| it.kind == WantedKind::Unnamed && !lesson.changes.is_empty();
        if found.parts.is_empty() && found.missing.iter().all(is_optional) {
            return Ok(None);
        }
        let files = OwnFiles::of(student, lesson, &own, &found.parts)?;
        let task =
            LessonWork { runner: self, student, lesson, own: &own, found: &found, files: &files };
        let mut checkup = Checkup::of(student.course, lesson);
        let has_exercises = !student.course.entry(lesson).page.exercises.is_empty();
        // Where a lesson has exercises, they alone score.
        if !has_exercises || !student.is_handed_in {
            task.judge_example(&mut checkup)?;
        }
        if has_exercises {
            task.judge_exercises(&mut checkup)?;
        }
        checkup.notes.splice(..0, found.notes.iter().cloned());
        if !checkup.ran.is_empty() && !checkup.diagnoses.is_empty() {
            let lacks = lacking(student, &own, lesson)?;
            let earlier = lacks.iter().filter(|lack| lack.is_exercise);
            checkup.diagnoses.splice(..0, earlier.map(|lack| task.earlier_exercise(lack)));
        }
        checkup.diagnoses = checkup.diagnoses.into_iter().map(|it| it.made_in(lesson)).collect();
        checkup.status = match checkup.diagnoses.is_empty() {
            true => Status::of_all(&checkup.checks),
            false => Status::Fail,
        };
        if checkup.status == Status::Fail
            && chosen.is_empty()
            && found.missing.iter().all(|it| it.kind == WantedKind::Unnamed)
        {
            return Ok(self
                .check_as_it_has_grown(student, lesson, &found.parts)?
                .or(Some(checkup)));
        }
        Ok(Some(checkup))
    }

    /// Returns a pass for `lesson` if a later lesson has the student extend all of these scripts, and
    /// they pass that later lesson.
    fn check_as_it_has_grown(
        &self,
        student: &StudentFolder,
        lesson: &Lesson,
        parts: &[MatchedScript],
    ) -> Result<Option<Checkup>> {
        if parts.is_empty() {
            return Ok(None);
        }
        let course = student.course;
        let has_them = |later: &&Lesson| {
            let wanted = &course.wanted()[course.place(later)];
            self.script.installation(course.entry(later)).is_some()
                && parts.iter().all(|part| wanted.iter().any(|it| part.wanted.grows_into(it)))
        };
        let mut later = course.lessons[course.place(lesson) + 1..].iter();
        // Only the first such lesson is tried, since its own check goes on to the lessons after it.
        let Some(later) = later.find(has_them) else {
            return Ok(None);
        };
        let passed = self.check(student, later, &[])?.filter(|it| it.status == Status::Pass);
        Ok(passed.map(|Checkup { status, checks, ran, .. }| Checkup {
            status,
            checks,
            ran,
            notes: vec![format!(
                "The code has grown since this lesson, and was checked as lesson {} has it.",
                later.id
            )],
            ..Checkup::of(course, lesson)
        }))
    }

    /// Where the lesson's page is false, for a teacher. No student is judged by those places.
    pub fn faults_of_the_page(&self, course: &Syllabus, lesson: &Lesson) -> Vec<String> {
        let standard = self.standard(course, lesson, true);
        standard.map(|standard| standard.faults.clone()).unwrap_or_default()
    }

    /// What the page's code does, if that has been run.
    fn known_standard(&self, course: &Syllabus, lesson: &Lesson) -> Option<&Standard> {
        self.standards[course.place(lesson)].get()?.as_ref()
    }

    /// What the page's code does. The first call for a lesson runs that code, and also the tests of its
    /// exercises if `with_tests` is set.
    fn standard(&self, course: &Syllabus, lesson: &Lesson, with_tests: bool) -> Option<&Standard> {
        let find = || Standard::of(&self.script, course, lesson, with_tests).ok();
        self.standards[course.place(lesson)].get_or_init(find).as_ref()
    }
}
