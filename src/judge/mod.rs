//! Holds a lesson's promises against its record. Nothing here runs code or reads a file.

mod claims;
mod known;
mod steps;

#[cfg(test)]
mod tests;

pub use steps::{judge_step, readings};

use crate::course::{Entry, Plan, Promise};
use crate::record::{Ending, LessonRecord, Observation, PlanRecord, Recorded};
use crate::report::{Check, CheckKind, LessonReport, Report, Status};
use crate::text::{clip, program_name, shell_word};

/// The flags that make `verify` run a lesson as this record's run did.
pub type Flags<'a> = dyn Fn(&Recorded) -> Vec<String> + 'a;

pub fn report(plan: &Plan, run: &PlanRecord, strict: bool, flags: &Flags) -> Report {
    let lesson = |recorded: &Recorded| {
        let entry = &plan.entries[recorded.entry];
        let mut words = vec![program_name(), "verify".into()];
        words.extend(entry.arguments.iter().cloned().chain(flags(recorded)));
        if strict {
            words.push("--strict".into());
        }
        let rerun = words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
        lesson_report(entry, recorded, rerun)
    };
    let mut report = Report {
        strict,
        environments: run.environments.clone(),
        lessons: run.lessons.iter().map(lesson).collect(),
        drift: Vec::new(),
    };
    report.drift = report.find_drift();
    report
}

/// One check for each promise, and then one for each acknowledgement that names none.
pub fn checks(entry: &Entry, record: &LessonRecord) -> Vec<Check> {
    let promises = entry.promises().into_iter();
    let mut checks = promises.filter_map(|promise| judge(entry, promise, record)).collect();
    let is_complete = record.steps.iter().all(|run| run.ending != Ending::Passive);
    known::acknowledge_all(&mut checks, &entry.known, is_complete);
    checks
}

/// A lesson's verdict in one line, for an author who waits while its claims and the rest run.
pub fn preview(entry: &Entry, record: &LessonRecord) -> String {
    let mut checks = checks(entry, record);
    checks.retain(|check| check.kind != CheckKind::Claim);
    let fault = checks
        .iter()
        .find(|check| check.status.fails(false))
        .map(|check| format!(": {}", check.headline_at(&entry.page.name)));
    let status = Status::of_all(&checks);
    format!("{}: blocks and facts: {status}{}", entry.id, fault.unwrap_or_default())
}

fn judge(entry: &Entry, promise: Promise, record: &LessonRecord) -> Option<Check> {
    let missing = Observation::Skipped("the run has no record of it".into());
    Some(match promise {
        Promise::Step(index, step) => judge_step(entry, step, record.steps.get(index)?)?,
        Promise::Unpaired(block, reason) => Check {
            line: Some(block.span.line),
            last_line: Some(block.last_line()),
            expected: block.text.clone(),
            ..Check::default()
        }
        .with(Status::Skipped, reason),
        Promise::Fact(index, fact) => {
            Check::about(fact).observed(record.facts.get(index).unwrap_or(&missing))
        }
        Promise::Statement(index, claim, statement) => {
            let observation = record.claims.get(index).unwrap_or(&missing);
            claims::judge_statement(entry, claim, statement, observation)
        }
    })
}

fn lesson_report(entry: &Entry, recorded: &Recorded, rerun: String) -> LessonReport {
    let mut checks = checks(entry, &recorded.record);
    let lines = std::cell::LazyCell::new(|| entry.page.lines());
    for check in &mut checks {
        if matches!(check.status, Status::Fail | Status::Error) {
            let text = check.focus().and_then(|line| lines.get(line.checked_sub(1)?));
            check.excerpt = text.map(|text| clip(text, 400));
        }
    }
    LessonReport {
        id: entry.id.clone(),
        title: entry.title().into(),
        page: entry.page.name.clone(),
        engine: recorded.engine,
        environment: recorded.environment.clone(),
        status: Status::of_all(&checks),
        cached: recorded.is_cached,
        rerun,
        kept: recorded.kept.clone(),
        checks,
    }
}
