//! Compares a lesson's promises with its record. Nothing here runs code or reads a file.

mod block;
mod claims;
mod consequences;
mod cures;
mod exercise;
mod known;
mod reading;
mod report;
pub mod snapshot;
mod steps;
mod values;

#[cfg(test)]
mod rule_tests;
#[cfg(test)]
mod tests;

pub use claims::judge_statement;
pub use exercise::judge_test;
pub use known::{covered, is_acknowledged, names};
pub use reading::readings;
pub use report::report;
pub use steps::{judge_step, stored_ids};

use std::collections::HashMap;

use crate::course::{Aspect, Entry, Promise};
use crate::expect::varying::StoredValues;
use crate::page::Looks;
use crate::record::{Ending, LessonRecord, Observation, StepRun, Watched};
use crate::report::{Check, CheckKind, Status};
use crate::text::clip;

/// A report keeps this many characters of a step's code and of its output.
const MOST_KEPT: usize = 64 << 10;

/// A lesson's checks, before they are compared with its snapshot.
pub struct Judged<'a> {
    pub promises: Vec<Promise<'a>>,
    /// One check for each promise, followed by one for each acknowledgement that covers no check.
    pub checks: Vec<Check>,
    /// By the index of a step that crashed: the indexes of the checks that it blocks.
    blocked: HashMap<usize, Vec<usize>>,
}

impl Judged<'_> {
    pub fn blocked_by(&self, step: usize) -> impl Iterator<Item = usize> {
        self.blocked.get(&step).into_iter().flatten().copied()
    }

    /// Acknowledges the fault of the check at index `place`, and every check that its crash blocks.
    fn excuse(&mut self, place: usize, reason: &str) {
        if self.checks[place].status.is_fault() {
            self.checks[place] = self.checks[place].clone().acknowledged(reason);
        }
        if let Promise::Step(step, _) = self.promises[place] {
            for &other in self.blocked.get(&step).into_iter().flatten() {
                self.checks[other].acknowledged = Some(reason.into());
            }
        }
    }
}

/// The checks of a script run, with the faults that the snapshot acknowledges marked as such.
pub fn checks(entry: &Entry, record: &LessonRecord) -> Vec<Check> {
    let mut judged = judged(entry, record);
    snapshot::acknowledge(entry, record, &mut judged);
    judged.checks
}

/// Judges every promise of a lesson, except the steps that the native engine leaves to the lesson's module.
pub fn judged<'a>(entry: &'a Entry, record: &LessonRecord) -> Judged<'a> {
    let mut watched: HashMap<usize, Vec<&Watched>> = HashMap::new();
    for time in record.steps.iter().flat_map(|run| &run.watched) {
        watched.entry(time.id).or_default().push(time);
    }
    let is_for_module = |promise: &Promise| match promise {
        Promise::Step(index, _) => {
            record.steps.get(*index).is_some_and(|run| run.ending == Ending::LeftToModule)
        }
        _ => false,
    };
    let mut promises = entry.promises();
    promises.retain(|promise| !is_for_module(promise));
    let mut ids = StoredValues::default();
    let doubts = crate::record::doubts(&entry.page, &record.steps);
    let causes = consequences::Causes::of(entry, record, &doubts);
    let (mut checks, mut blocked) = (Vec::new(), HashMap::<_, Vec<usize>>::new());
    let undone = record.steps.iter().position(|run| run.is_left_undone);
    for (place, &promise) in promises.iter().enumerate() {
        let mut check = judge(entry, promise, record, &watched, &mut ids);
        if let Promise::Step(step, _) | Promise::Value(step, ..) = promise
            && let Some(Some(doubt)) = doubts.get(step)
        {
            check = consequences::excuse(check, doubt);
            // The output may match only because the skipped command has not changed what it reads.
            if check.status == Status::Pass && undone.is_some_and(|undone| undone < step) {
                check = check.with(Status::Partial, doubt);
            }
        } else if let Some(cause) = causes.behind(promise, entry, record) {
            check = consequences::blame(check, promise, cause, entry);
            blocked.entry(cause).or_default().extend(check.blocked_by.map(|_| place));
        }
        checks.push(check);
    }
    known::apply_comments(entry, &mut checks, &Vec::from_iter(promises.iter().map(Promise::step)));
    let is_complete = record.steps.iter().all(|run| run.ending != Ending::LeftToModule);
    known::acknowledge_all(&mut checks, &entry.known, is_complete);
    Judged { promises, checks, blocked }
}

/// A lesson's verdict in one line, shown while its claims and the other lessons are still running.
pub fn preview(entry: &Entry, record: &LessonRecord) -> String {
    let mut checks = checks(entry, record);
    checks.retain(|check| {
        !matches!(check.kind, CheckKind::Claim | CheckKind::Test | CheckKind::Acknowledgement)
    });
    let fault = checks
        .iter()
        .find(|check| check.fails(false))
        .map(|check| format!(": {}", check.headline_at(&entry.page.name)));
    let status = Status::of_all(&checks);
    format!("{}: blocks and facts: {status}{}", entry.id, fault.unwrap_or_default())
}

fn judge(
    entry: &Entry,
    promise: Promise,
    record: &LessonRecord,
    watched: &HashMap<usize, Vec<&Watched>>,
    ids: &mut StoredValues,
) -> Check {
    const MISSING: &str = "the run has no record of it";
    let (missing, unrun) =
        (Observation::Skipped(MISSING.into()), StepRun::ended(Ending::Skipped(MISSING.into())));
    let run = |index: usize| record.steps.get(index).unwrap_or(&unrun);
    match promise {
        Promise::Step(index, step) => match run(index).ending {
            Ending::Saved { run_by } => steps::judge_saved(entry, step, run_by, run(run_by)),
            _ if step.session.is_some() && index < record.steps.len() => {
                steps::judge_in_session(entry, index, &record.steps, ids)
            }
            _ => steps::judge_with_ids(entry, step, run(index), ids),
        },
        Promise::Value(index, step, value) => {
            let times = watched.get(&value.id).map_or(&[][..], Vec::as_slice);
            values::judge_value(entry, step, run(index), value, times)
        }
        Promise::Unjudged(item) => {
            let check = Check {
                line: Some(item.line),
                last_line: Some(item.last_line),
                ..Check::default()
            };
            let text = clip(&item.text, 4000);
            match item.looks {
                Looks::LikeCode => Check { kind: CheckKind::Step, code: Some(text), ..check },
                Looks::LikeOutput => Check { expected: text, ..check },
            }
            .with(Status::Skipped, &item.reason)
        }
        Promise::Fact(index, fact) => {
            let is_first =
                entry.facts.iter().position(|other| other.table == fact.table) == Some(index);
            let note = match &fact.table {
                Some(table) if is_first => record.choices.get(table),
                _ => None,
            };
            let check = Check { note: note.cloned(), ..Check::about(fact) };
            match record.facts.get(index).unwrap_or(&missing) {
                Observation::Found(_) if fact.aspect == Aspect::Blank => {
                    check.with(Status::Skipped, "its section is empty; `update` fills it in")
                }
                observation => check.observed(observation),
            }
        }
        Promise::Statement(index, claim, statement) => {
            let observation = record.claims.get(index).unwrap_or(&missing);
            claims::judge_statement(entry, claim, statement, observation)
        }
    }
}
