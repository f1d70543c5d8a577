//! Compares one run of a student's example with the page, and with what the page's own code does.

use super::LessonWork;
use super::attempt::Attempt;
use super::crash::{RunFiles, has_stopped};
use super::guesses::GuessEvidence;
use super::output::{self, Promised};
use super::standard::Standard;
use super::work::{OwnFile, Work};
use crate::course::Mismatch;
use crate::judge::snapshot::is_known_crash;
use crate::judge::{is_acknowledged, judge_step};
use crate::page::{Step, bare_lines};
use crate::report::{Check, CheckKind, Status};
use crate::student::Diagnosis;
use crate::student::scripts::MatchedScript;

const PAGE_IS_FALSE: &str = "The page is wrong in places, where this code does what the page's own code does. That counts as right.";

/// One run of the student's example, with all that was read from its tables.
pub struct ExampleRun {
    pub work: Work,
    pub attempt: Attempt,
    /// The facts and the claims, each with the rows that differ.
    pub statements: Vec<(Check, Vec<Mismatch>)>,
    pub ids: String,
}

#[derive(Default)]
pub struct ExampleVerdict {
    pub checks: Vec<Check>,
    pub guess: Option<Diagnosis>,
    pub notes: Vec<String>,
}

impl LessonWork<'_> {
    pub(super) fn verdict(
        &self,
        outcome: &ExampleRun,
        standard: Option<&Standard>,
    ) -> ExampleVerdict {
        let (entry, work, runs) = (self.entry(), &outcome.work, &outcome.attempt.record.steps);
        let scripts = work.files.iter().filter_map(|file| {
            Some((
                work.steps.get(file.steps.start)?.file.as_deref()?,
                file.origins.first()?.clone(),
            ))
        });
        let places = RunFiles {
            files: self.files,
            folder: outcome.attempt.bench.seen_work(),
            scripts: scripts.collect(),
        };
        let (mut verdict, mut placed) = (ExampleVerdict::default(), Vec::new());
        for file in &work.files {
            let checks = self.judge_file(file, outcome, &places, standard, &mut verdict);
            placed.extend(checks.into_iter().map(|check| (file.steps.start, check)));
        }
        // The page's own commands may run the student's files, or look at what those left.
        for &(place, on_page) in &work.borrowed {
            let (step, run) = (&entry.page.steps[on_page], &runs[place]);
            let mut check = judge_step(entry, step, run);
            if (check.status == Status::Fail || step.block.is_none())
                && let Some(block) = standard.and_then(|it| it.blocks[on_page].clone())
            {
                check = judge_step(entry, &Step { block: Some(block), ..step.clone() }, run);
            }
            let is_the_pages = is_known_crash(entry, step)
                || standard.is_some_and(|it| it.has_crash(on_page, run));
            match check.status {
                Status::Error if is_the_pages => {}
                Status::Error => placed.push((place, places.crash(None, step, run))),
                Status::Fail if is_acknowledged(entry, &check) => {}
                Status::Fail | Status::Pass if check.kind == CheckKind::Block => {
                    placed.push((place, Check { help: None, ..check }))
                }
                _ => {}
            }
        }
        placed.sort_by_key(|(place, _)| *place);
        verdict.checks.extend(placed.into_iter().map(|(_, check)| check));
        if verdict.checks.iter().all(|check| check.status != Status::Error) {
            for (check, _) in &outcome.statements {
                match check.status.is_fault() && standard.is_some_and(|it| it.finds_false(check)) {
                    true => verdict.notes.push(PAGE_IS_FALSE.into()),
                    false => verdict.checks.push(Check { help: None, ..check.clone() }),
                }
            }
        }
        verdict
    }

    fn judge_file(
        &self,
        file: &OwnFile,
        outcome: &ExampleRun,
        places: &RunFiles,
        standard: Option<&Standard>,
        verdict: &mut ExampleVerdict,
    ) -> Vec<Check> {
        let (entry, page) = (self.entry(), &self.entry().page.steps);
        let (steps, runs) = (
            &outcome.work.steps[file.steps.clone()],
            &outcome.attempt.record.steps[file.steps.clone()],
        );
        let (mut stands_for, mut failing) = (&file.stands_for[..], None);
        if let Some(stopped) = runs.iter().position(has_stopped) {
            let run = &runs[stopped];
            let is_shown = |&place: &usize| run.crash(&page[place]).is_none() && !run.reads_input;
            let is_the_pages = |&place: &usize| standard.is_some_and(|it| it.has_crash(place, run));
            if let Some(place) = stands_for.iter().copied().find(is_shown) {
                failing = Some((place, run));
            } else if let Some(end) = stands_for.iter().position(is_the_pages) {
                stands_for = &stands_for[..end];
                verdict.notes.push(PAGE_IS_FALSE.into());
            } else {
                return vec![places.crash(file.origins.get(stopped), &steps[stopped], run)];
            }
        }
        let promise = |&place: &usize| Promised {
            place,
            step: &page[place],
            truth: standard.and_then(|standard| standard.blocks[place].as_ref()),
            failed: failing.filter(|(failing, _)| *failing == place).map(|(_, run)| run),
        };
        let has_a_block = |it: &Promised| it.truth.is_some() || it.step.written_block().is_some();
        let promised: Vec<Promised> = stands_for.iter().map(promise).filter(has_a_block).collect();
        let printed = output::compare(entry, &promised, runs);
        let page_code = Vec::from_iter(page.iter().map(|step| &*step.code)).join("\n");
        let evidence = GuessEvidence {
            name: &file.name,
            steps,
            printed: &printed,
            page_code: &page_code,
            ids: &outcome.ids,
            standard,
        };
        verdict.guess = verdict.guess.take().or_else(|| evidence.guess());
        if printed.blocks.iter().any(|seen| seen.is_corrected && seen.check.status == Status::Pass)
        {
            verdict.notes.push(PAGE_IS_FALSE.into());
        }
        if !printed.blocks.is_empty()
            && printed.others().next().is_some()
            && verdict.guess.is_none()
        {
            verdict
                .notes
                .push(format!("{} also prints lines that the page does not show.", file.name));
        }
        let mut checks = Vec::new();
        for seen in printed.blocks {
            let check = Check { name: Some(file.name.clone()), help: None, ..seen.check };
            verdict
                .notes
                .extend(check.reason.clone().filter(|it| it == output::AS_ON_A_FALSE_PAGE));
            checks.push(match check.status {
                Status::Fail if !seen.is_corrected && is_acknowledged(entry, &check) => {
                    check.with(Status::Skipped, "the page is known to be wrong here")
                }
                _ => check,
            });
        }
        if checks.is_empty() {
            let name = Some(file.name.clone());
            checks.push(Check { kind: CheckKind::Step, name, ..Check::default() }.passed());
        }
        checks
    }

    /// Lowers the checks to `Partial` if they show only that the code ran, unless the code is the same as
    /// the page's.
    pub(super) fn doubt_what_nothing_judged(
        &self,
        parts: &[&MatchedScript],
        verdict: &mut ExampleVerdict,
    ) {
        let is_the_pages =
            |part: &&MatchedScript| bare_lines(&part.code()) == bare_lines(&part.wanted.text);
        let has_only_run =
            |check: &Check| check.kind == CheckKind::Step && check.status == Status::Pass;
        if verdict.checks.iter().all(has_only_run) && !parts.iter().all(is_the_pages) {
            let reason = "The code ran and differs from the page's, and the lesson has no output, fact or test that could show it right.";
            verdict.notes.push(reason.into());
            verdict.checks =
                verdict.checks.drain(..).map(|it| it.with(Status::Partial, reason)).collect();
        }
    }
}
