//! Judges the student's version of a lesson's worked example.

use anyhow::Result;

use super::LessonWork;
use super::attempt::Attempt;
use super::standard::Standard;
use super::verdict::ExampleRun;
use super::work::Work;
use crate::page::bare_lines;
use crate::record::{Observation, StepRun};
use crate::report::{Check, Status};
use crate::student::Checkup;
use crate::student::scripts::{MatchedScript, Wanted, WantedKind};
use crate::student::setup::replay;
use crate::student::syllabus::code_of;

impl LessonWork<'_> {
    pub(super) fn judge_example(&self, checkup: &mut Checkup) -> Result<()> {
        let (course, page) = (self.student.course, &self.entry().page);
        let parts: Vec<&MatchedScript> =
            self.found.parts.iter().filter(|it| it.wanted.kind != WantedKind::Exercise).collect();
        // In a lesson with an exercise, an example that the student has not saved is no problem: the
        // page's own code runs in its place.
        if page.exercises.is_empty() {
            let missing = self.found.missing.iter().filter(|it| it.kind == WantedKind::Named);
            let mut missing: Vec<&Wanted> = missing.collect();
            if parts.is_empty() && missing.is_empty() {
                missing.extend(self.found.missing.first());
            }
            checkup.diagnoses.extend(missing.iter().map(|wanted| self.missing_script(wanted)));
        }
        let is_empty = |part: &&&MatchedScript| {
            part.sources.iter().all(|it| bare_lines(&it.code()).is_empty())
                && !bare_lines(&part.wanted.text).is_empty()
        };
        checkup.diagnoses.extend(parts.iter().filter(is_empty).map(|part| self.empty_script(part)));
        if parts.is_empty() || !checkup.diagnoses.is_empty() {
            return Ok(());
        }
        checkup.ran = self.files.used_by(code_of(page));

        let by_modules = replay::is_native(course, self.lesson);
        let mut outcome = self.run_example(&parts, by_modules, None)?;
        let mut verdict = self.verdict(&outcome, None);
        let known = self.runner.known_standard(course, self.lesson);
        let is_in_doubt = verdict.guess.is_some()
            || known.is_some_and(|it| !it.faults.is_empty())
            || verdict.checks.iter().any(|check| check.status != Status::Pass)
            || page.steps.iter().all(|step| step.written_block().is_none())
                && outcome.statements.is_empty();
        if is_in_doubt && let Some(standard) = self.runner.standard(course, self.lesson, false) {
            let asks = standard.runs.iter().any(|run| !run.answers.is_empty());
            if asks || standard.by_modules != by_modules {
                outcome = self.run_example(&parts, standard.by_modules, Some(standard))?;
            }
            verdict = self.verdict(&outcome, Some(standard));
        }
        self.doubt_what_nothing_judged(&parts, &mut verdict);

        // Only the first problem is diagnosed, since later problems may be its consequences.
        let mismatches = |check: &Check| {
            let same = outcome.statements.iter().find(|(it, _)| it.label() == check.label());
            same.map_or(&[][..], |(_, mismatches)| mismatches)
        };
        let first =
            verdict.checks.iter().find_map(|check| self.diagnose_check(check, mismatches(check)));
        checkup.diagnoses.extend(first.or(verdict.guess));
        checkup.checks.extend(verdict.checks);
        verdict.notes.dedup();
        checkup.notes.extend(verdict.notes);
        Ok(())
    }

    /// Runs the student's scripts once. With a `standard`, their prompts for input get the answers that
    /// the page's code got.
    fn run_example(
        &self,
        parts: &[&MatchedScript],
        by_modules: bool,
        standard: Option<&Standard>,
    ) -> Result<ExampleRun> {
        let (script, entry) = (&self.runner.script, self.entry());
        let mut work = Work::new(entry, parts)?;
        if let Some(standard) = standard {
            for file in work.files.iter().filter(|it| !it.steps.is_empty()) {
                let answers =
                    file.stands_for.iter().flat_map(|&place| standard.runs[place].answers.clone());
                work.steps[file.steps.start].answers = answers.collect();
            }
        }
        let bench = self.files.bench(script, self.student, self.lesson, by_modules)?;
        let mut attempt = Attempt::run(script, entry, &work.steps, bench)?;
        let (ids, mut statements) = (attempt.ids(), Vec::new());
        if entry.page.exercises.is_empty() {
            for (fact, observation) in attempt.facts(script, entry, self.lesson) {
                let check = Check::about(fact).observed(&observation);
                let mismatches = match observation {
                    Observation::Found(finding) => finding.mismatches,
                    _ => Vec::new(),
                };
                statements.push((check, mismatches));
            }
            if !attempt.record.steps.iter().any(StepRun::has_hit_a_limit) {
                statements
                    .extend(attempt.claims(script, entry)?.into_iter().map(|it| (it, Vec::new())));
            }
        }
        Ok(ExampleRun { work, attempt, statements, ids })
    }
}
