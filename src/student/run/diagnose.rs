//! What went wrong with a student's scripts, in words for a beginner.

use super::LessonWork;
use crate::course::Mismatch;
use crate::expect::Side;
use crate::page::bare_lines;
use crate::report::{Check, CheckKind, Status};
use crate::student::diagnosis::NO_EVIDENCE;
use crate::student::scripts::{Lack, MatchedScript, Wanted, WantedKind};
use crate::student::{Code, Diagnosis, slips};
use crate::text::{clip, path_argument, shell_word};

impl LessonWork<'_> {
    pub(super) fn missing_script(&self, wanted: &Wanted) -> Diagnosis {
        let (student, name) = (self.student, wanted.name());
        let in_place = student.path.join(name);
        let mut command = None;
        let (found, cause, fix): (String, String, String) = if in_place.is_symlink()
            || in_place.is_dir()
        {
            (
                "a link or a folder of that name".into(),
                "Links are not followed.".into(),
                format!("Put the file itself at {name}."),
            )
        } else if in_place.is_file() {
            (
                format!("the {name} that `setup` wrote"),
                "Only your own work earns this lesson.".into(),
                format!("Write {name} yourself, in place of that one."),
            )
        } else if let Some(near) = self.own.near_miss(wanted, student) {
            (
                near.clone(),
                format!("Your {near} has nearly that name."),
                format!("If it is this lesson's script, rename it to {name}."),
            )
        } else if let Some(other) =
            self.own.by_content(wanted, student).map(|it| it.name).or(self.own.namesake(wanted))
        {
            let run = command.insert(self.command_with(&other));
            (
                other.clone(),
                format!("Your {other} may be that code."),
                format!("If it is, run `{run}`."),
            )
        } else {
            let write = if wanted.kind == WantedKind::Exercise {
                "Write the exercise"
            } else {
                "Save the lesson's code"
            };
            (
                "no such file".into(),
                "It has not been written yet, or it has another name.".into(),
                format!(
                    "{write} as {name}; `{}` prints the page. For a file of another name, add `--file` and that name.",
                    student.show_command(self.lesson)
                ),
            )
        };
        let own = if in_place.is_file() { " of your own" } else { "" };
        Diagnosis::new(
            Code::NoScript,
            format!("You have no {name}{own} yet."),
            found,
            name.into(),
            &cause,
        )
        .fixed_by(fix, command)
    }

    fn command_with(&self, file: &str) -> String {
        let run = self.student.run_command(self.lesson);
        format!("{run} --file {}", shell_word(&path_argument(file)))
    }

    pub(super) fn earlier_exercise(&self, lack: &Lack) -> Diagnosis {
        let found = format!("no {} of your own", lack.file);
        let cause =
            "An exercise has no solution but yours, and what follows may only come from that.";
        let fix = format!(
            "Do lesson {} first: `{}`.",
            lack.lesson.id,
            self.student.show_command(lack.lesson)
        );
        Diagnosis::new(Code::NoScript, lack.sentence(), found, lack.file.into(), cause)
            .fixed_by(fix, None)
    }

    pub(super) fn empty_script(&self, part: &MatchedScript) -> Diagnosis {
        let source = &part.sources[0];
        let found = if bare_lines(&source.code()).is_empty() {
            "no code"
        } else {
            "only the starter's code"
        };
        let message = format!("{} has {found}.", source.name);
        let fix = match self.own.by_content(&part.wanted, self.student) {
            Some(other) => format!(
                "If your code is in {}, run `{}`.",
                other.name,
                self.command_with(&other.name)
            ),
            None => format!(
                "Write your code in it, and save it. `{}` prints the page.",
                self.student.show_command(self.lesson)
            ),
        };
        Diagnosis::new(
            Code::NotDone,
            message,
            found.into(),
            "your own code".into(),
            "It has not been written yet, or was not saved.",
        )
        .fixed_by(fix, None)
    }

    /// The diagnosis of a check that is false or has crashed, and `None` for any other. If the check is a
    /// fact's, `mismatches` are the rows that differ.
    pub(super) fn diagnose_check(
        &self,
        check: &Check,
        mismatches: &[Mismatch],
    ) -> Option<Diagnosis> {
        if !check.status.is_fault() {
            return None;
        }
        let reason = clip(check.reason.as_deref()?, 1500);
        let page = format!("the page, which `{}` prints", self.student.show_command(self.lesson));
        let first_line =
            check.code.iter().flat_map(|code| code.lines()).find(|it| !bare_lines(it).is_empty());
        let name = check
            .name
            .clone()
            .unwrap_or_else(|| format!("The page's `{}`", clip(first_line.unwrap_or("code"), 80)));
        let (found, fix) = match check.kind {
            CheckKind::Fact => (
                self.diagnose_fact(check, mismatches, reason),
                format!("Compare the code that writes with {page}."),
            ),
            CheckKind::Claim => {
                let message = format!("The page says \"{name}\", and your code does not do that.");
                let cause = "The page tests this sentence on your code.";
                let found = if check.actual.is_empty() { reason } else { check.actual.clone() };
                let found =
                    Diagnosis::new(Code::TestFailed, message, found, check.expected.clone(), cause);
                (found, format!("Compare your code with {page}."))
            }
            _ if check.status == Status::Error => {
                let place = match (check.cell, check.fault_line) {
                    (_, Some(line)) => format!("{name}:{line}"),
                    (Some(cell), None) => format!("Cell {cell} of {name}"),
                    (None, None) => name,
                };
                let (message, cause) = match reason.starts_with(crate::record::TIMED_OUT) {
                    true => (
                        format!("{place} was still running when its time was up."),
                        "It may be in a loop that never ends.",
                    ),
                    false if self.student.course.has_tables() => (
                        format!("{place} stopped with an error."),
                        "It ran on the tables that the lesson starts from, so your own tables are not the cause.",
                    ),
                    false => (
                        format!("{place} stopped with an error."),
                        "It ran in a new folder, which has your code and the course's data.",
                    ),
                };
                let own = if check.name.is_some() { &place } else { "your code" };
                let fix = format!("Compare {own} with {page}.");
                (
                    Diagnosis::new(Code::ScriptCrashed, message, reason, "no error".into(), cause),
                    fix,
                )
            }
            _ => {
                let first = |side: Side| {
                    let line = check.diff.iter().find(|line| line.side == side);
                    line.map_or("nothing there".into(), |line| clip(line.text.trim(), 200))
                };
                let (found, expected) = (first(Side::Output), first(Side::Page));
                let cause = slips::mistyped_word(&self.found.parts, &found, &expected).unwrap_or(
                    format!("They differ in this: {}.", reason.lines().next().unwrap_or("")),
                );
                let message = format!("{name} prints something other than the page shows.");
                let fix = format!("Compare the code that prints this with {page}.");
                (Diagnosis::new(Code::OutputDiffers, message, found, expected, &cause), fix)
            }
        };
        Some(found.fixed_by(fix, None))
    }

    fn diagnose_fact(&self, check: &Check, mismatches: &[Mismatch], reason: String) -> Diagnosis {
        let found = if check.actual.is_empty() { reason } else { check.actual.clone() };
        let message = format!(
            "Your scripts do not leave the tables as the lesson does ({}: {}).",
            check.label(),
            clip(&found, 200)
        );
        let cause = slips::mistyped_line(&self.found.parts, mismatches);
        Diagnosis::new(
            Code::FactDiffers,
            message,
            found,
            check.expected.clone(),
            cause.as_deref().unwrap_or(NO_EVIDENCE),
        )
    }
}
