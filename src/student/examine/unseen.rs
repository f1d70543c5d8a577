//! What tables cannot show of a lesson: that its code was written, and that its tests pass.

use anyhow::Result;

use super::Examiner;
use crate::course::Lesson;
use crate::report::Status;
use crate::student::scripts::{OwnCode, ScriptMatches, WantedKind, wanted};
use crate::student::{Checkup, Code, Diagnosis, memory};
use crate::syntax::imports::Imports;
use crate::text::some_of;

impl Examiner<'_> {
    /// Judges a lesson with no tables to look at. It counts as begun once the student has a file of code
    /// for it.
    pub(super) fn without_tables(&self, lesson: &Lesson) -> Result<Checkup> {
        let student = &self.student;
        let found = ScriptMatches::of(student, &OwnCode::of(student), lesson, &[])?;
        let checkup = Checkup { status: Status::Partial, ..Checkup::of(student.course, lesson) };
        let is_begun = found.parts.iter().any(|part| {
            part.sources.iter().any(|it| !student.course.is_untouched(part.wanted.name(), &it.text))
        });
        let all = found.missing.iter().chain(found.parts.iter().map(|part| &part.wanted));
        let names = Vec::from_iter(all.map(|wanted| wanted.name()));
        if is_begun || names.is_empty() || memory::is_proved(student, lesson) {
            return Ok(checkup);
        }
        let names = some_of(&names, 4);
        let not_done = Diagnosis::new(
            Code::NotDone,
            "This lesson is not done yet.".into(),
            "none of your code for it".into(),
            names.clone(),
            "It has not been written yet, or it is in another folder or has another name.",
        );
        let (show, run) = (student.show_command(lesson), student.run_command(lesson));
        let fix = format!("Read the page with `{show}`, write {names}, and run `{run}`.");
        let diagnoses = vec![not_done.made_in(lesson).fixed_by(fix, None)];
        Ok(Checkup { status: Status::Fail, diagnoses, ..checkup })
    }

    /// Lowers a pass to `Partial` if the lesson's tests have not run, and raises the status to a pass if
    /// an earlier `--run` has proved the lesson.
    pub(super) fn with_what_tables_do_not_show(
        &self,
        lesson: &Lesson,
        mut checkup: Checkup,
    ) -> Checkup {
        let (student, entry) = (&self.student, self.student.course.entry(lesson));
        let (has_exercises, run) = (!entry.page.exercises.is_empty(), student.run_command(lesson));
        let is_unseen = checkup.status == Status::Partial && !self.tables_can_prove(lesson);
        let is_open =
            (is_unseen && lesson.changes.is_empty()) || (has_exercises && checkup.passes());
        if is_open && memory::is_proved(student, lesson) {
            checkup.status = Status::Pass;
            checkup.diagnoses.retain(|found| found.code != Code::BuiltBySetup);
            checkup
                .notes
                .push("Your code for it has passed with --run, and has not changed since.".into());
        } else if has_exercises && checkup.passes() {
            checkup.status = Status::Partial;
            let not_run = Diagnosis::new(
                Code::TestsNotRun,
                "The tests of its exercise were not run.".into(),
                "no result of the tests".into(),
                "tests that pass".into(),
                "An exercise is scored by its tests, and only --run runs code.",
            );
            let fix = if student.is_handed_in {
                "Grade with --run.".into()
            } else {
                format!("Run `{run}`.")
            };
            checkup.diagnoses.insert(0, not_run.made_in(lesson).fixed_by(fix, Some(run)));
        } else if is_unseen && !student.is_handed_in {
            let what = if checkup.checks.is_empty() { "Your files" } else { "Your tables" };
            checkup.notes.push(format!(
                "{what} do not show whether you have done this lesson. `{run}` runs your own code for it."
            ));
        } else if checkup.status == Status::Pass && !entry.page.claims.is_empty() {
            let claims =
                Vec::from_iter(entry.page.claims.iter().map(|it| Imports::of(&it.code, "")));
            let mut files = wanted(entry).into_iter().filter(|file| file.kind == WantedKind::Named);
            if let Some(file) = files.find(|file| claims.iter().any(|it| it.uses(file.name()))) {
                checkup.notes.push(format!(
                    "The page's tests of {} were not run; --run runs them.",
                    file.name()
                ));
            }
        }
        checkup
    }
}
