//! Holds a lesson's promises against its record. Nothing here runs code or reads a file.

mod block;
mod claims;
mod consequences;
mod known;
mod reading;
mod steps;
mod values;

#[cfg(test)]
mod rule_tests;
#[cfg(test)]
mod tests;

pub use known::{covered, is_acknowledged, names};
pub use reading::readings;
pub use steps::{judge_step, stored_ids};

use std::collections::HashMap;

use crate::course::{Aspect, Entry, Plan, Promise};
use crate::expect::varying::StoredValues;
use crate::page::{Looks, NotRun};
use crate::record::{Ending, LessonRecord, Observation, PlanRecord, Recorded, StepRun, Watched};
use crate::report::{Check, CheckKind, LessonReport, Report, Status};
use crate::text::{clip, program_name, regex, shell_word};

/// A report keeps this many characters of a step's code and of its output.
const MOST_KEPT: usize = 64 << 10;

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
        notes: plan.notes.iter().chain(&run.notes).cloned().collect(),
        drift: Vec::new(),
    };
    report.drift = report.find_drift();
    report
}

/// One check for each promise, and then one for each acknowledgement that names none.
///
/// Only the code that the native engine leaves to the module has none: [`not_run`] lists that.
pub fn checks(entry: &Entry, record: &LessonRecord) -> Vec<Check> {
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
    let causes = consequences::Causes::of(entry, record);
    let judged = |&promise: &Promise| {
        let check = judge(entry, promise, record, &watched, &mut ids);
        match causes.behind(promise, entry, record) {
            Some(cause) => consequences::blame(check, promise, cause, entry),
            None => check,
        }
    };
    let mut checks: Vec<Check> = promises.iter().map(judged).collect();
    known::apply_comments(entry, &mut checks, &Vec::from_iter(promises.iter().map(Promise::step)));
    let is_complete = record.steps.iter().all(|run| run.ending != Ending::LeftToModule);
    known::acknowledge_all(&mut checks, &entry.known, is_complete);
    checks
}

/// A lesson's verdict in one line, for an author who waits while its claims and the rest run.
pub fn preview(entry: &Entry, record: &LessonRecord) -> String {
    let mut checks = checks(entry, record);
    checks.retain(|check| !matches!(check.kind, CheckKind::Claim | CheckKind::Acknowledgement));
    let fault = checks
        .iter()
        .find(|check| check.status.fails(false))
        .map(|check| format!(": {}", check.headline_at(&entry.page.name)));
    let status = Status::of_all(&checks);
    format!("{}: blocks and facts: {status}{}", entry.id, fault.unwrap_or_default())
}

fn not_run(entry: &Entry, record: &LessonRecord) -> Vec<NotRun> {
    let mut all = entry.page.not_run.clone();
    for (step, run) in entry.page.steps.iter().zip(&record.steps) {
        if run.ending == Ending::LeftToModule {
            let reason = "the lesson's module does this step's work; --engine script runs its code";
            all.push(NotRun { line: step.line, reason: reason.into() });
        }
    }
    all.sort_by_key(|item| item.line);
    all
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
                steps::judge_in_session(entry, index, &record.steps)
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
            let note = fact
                .table
                .as_ref()
                .filter(|_| is_first)
                .and_then(|table| record.choices.get(table));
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

/// What to do about a crash that comes from a missing file or network.
fn out_of_reach(stderr: &str, record: &LessonRecord) -> Option<&'static str> {
    let is_in_the_folder = regex!(
        r"No such file or directory: '[^/]|FileNotFoundError: [\w.]|(?m:^\w+: [\w.][^:]*: No such file)|unable to open database file"
    );
    let was_refused =
        regex!("No such file|Read-only file|Connection refused|unreachable|name resolution");
    if is_in_the_folder.is_match(stderr) {
        Some(
            "a lesson finds only what earlier ones left, and its data; see `order` and `data` in course.toml",
        )
    } else if record.is_from_a_sandbox() && was_refused.is_match(stderr) {
        Some(
            "this ran in the sandbox, which hides your files and your network; [sandbox-allows] in course.toml opens them",
        )
    } else {
        None
    }
}

fn lesson_report(entry: &Entry, recorded: &Recorded, rerun: String) -> LessonReport {
    let mut checks = checks(entry, &recorded.record);
    let in_file = |line: usize| entry.page.line_in_file(line);
    let lines = std::cell::LazyCell::new(|| entry.page.lines());
    for check in &mut checks {
        if check.status == Status::Error
            && let Some(help) =
                check.stderr.as_deref().and_then(|it| out_of_reach(it, &recorded.record))
        {
            check.help = Some(help.into());
        }
        if matches!(check.status, Status::Fail | Status::Error) {
            let text = check.focus().and_then(|line| lines.get(line.checked_sub(1)?));
            check.excerpt = text.map(|text| clip(text, 400));
        }
        check.cell = check.line.and_then(|line| Some(entry.page.place(line)?.cell));
        for line in
            [&mut check.line, &mut check.last_line, &mut check.fault_line].into_iter().flatten()
        {
            *line = in_file(*line);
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
        forked: recorded.record.has_forked(),
        rerun,
        kept: recorded.kept.clone(),
        not_run: not_run(entry, &recorded.record)
            .into_iter()
            .map(|it| NotRun { line: in_file(it.line), ..it })
            .collect(),
        checks,
    }
}
