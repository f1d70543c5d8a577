//! Judges what each step did against what the page says it does.

use super::MOST_KEPT;
use super::block::judge_block;
use super::reading::has_crashed_aside;
use crate::course::Entry;
use crate::expect::varying::{StoredValues, copyable};
use crate::page::Step;
use crate::record::{Crash, Ending, StepRun};
use crate::report::{Check, CheckKind, Status};
use crate::text::{clip, some_of};

/// A report keeps this many of the last lines of a step's stderr.
const STDERR_LINES: usize = 30;

const NEEDS_TYPING: &str =
    "it waits for typed input that cannot be given here; pipe the input in, or mark it `skip`";
const GUESSED_ANSWER: &str = "the program read a line without asking for it, so a line of the block was typed and not compared";
const DID_NOT_FAIL: &str = "the step is marked `fails`, and it did not";

/// Judges one prompt of a session. A session's `fails` mark is on every prompt, but asks only that
/// some prompt fails. So the last prompt's check fails if every prompt succeeded.
pub fn judge_in_session(
    entry: &Entry,
    index: usize,
    runs: &[StepRun],
    ids: &mut StoredValues,
) -> Check {
    let (steps, step) = (&entry.page.steps, &entry.page.steps[index]);
    let check = judge_with_ids(entry, step, &runs[index], ids);
    let is_last = steps.get(index + 1).is_none_or(|next| next.session != step.session);
    let prompts = steps[..=index].iter().zip(runs).rev();
    let mut prompts = prompts.take_while(|(other, _)| other.session == step.session);
    if step.marks.fails
        && is_last
        && matches!(check.status, Status::Pass | Status::Partial)
        && prompts.all(|(_, run)| run.has_succeeded())
    {
        return check.with(Status::Fail, DID_NOT_FAIL);
    }
    check
}

/// Judges a step that is only saved as a file, by the `run` of the step at index `run_by`, which
/// runs that file.
pub fn judge_saved(entry: &Entry, step: &Step, run_by: usize, run: &StepRun) -> Check {
    let runner = entry.page.steps.get(run_by).unwrap_or(step);
    let ending = match &run.ending {
        Ending::Skipped(_) | Ending::Blocked(_) => run.ending.clone(),
        _ if run.lacked_input(runner) => Ending::Skipped(NEEDS_TYPING.into()),
        _ if run.crash(runner).is_some() => Ending::Blocked(format!(
            "the step at line {}, which runs it, had an error",
            entry.page.line_in_file(runner.line)
        )),
        _ => Ending::Saved { run_by },
    };
    judge_step(entry, step, &StepRun::ended(ending))
}

pub fn judge_step(entry: &Entry, step: &Step, run: &StepRun) -> Check {
    judge_with_ids(entry, step, run, &mut StoredValues::default())
}

/// Maps this run's ids to the ids that the page's passing blocks show and that its code has copied.
pub fn stored_ids(entry: &Entry, runs: &[StepRun]) -> StoredValues {
    let mut ids = StoredValues::default();
    for (step, run) in entry.page.steps.iter().zip(runs).filter(|(step, _)| step.has_example_values)
    {
        judge_with_ids(entry, step, run, &mut ids);
    }
    ids
}

/// Judges one step. `ids` has the ids of the cells above, and gains this cell's if its block passes.
pub fn judge_with_ids(entry: &Entry, step: &Step, run: &StepRun, ids: &mut StoredValues) -> Check {
    // Once code has run with this run's id in place of the page's, later blocks must pair the two
    // ids the same way.
    for (page, own) in &run.copied {
        let values = copyable(page).into_iter().zip(copyable(own));
        values.for_each(|(one, other)| ids.insert(&own[other.range], &page[one.range]));
    }
    let block = step.written_block();
    let check = Check {
        kind: if block.is_some() { CheckKind::Block } else { CheckKind::Step },
        line: Some(block.map_or(step.line, |block| block.span.line)),
        last_line: Some(block.map_or(step.last_line(), |block| block.last_line())),
        expected: block.map(|block| block.text.clone()).unwrap_or_default(),
        actual: run.output.shown_start(MOST_KEPT),
        code: Some(clip(&step.code, MOST_KEPT)),
        note: run.note.clone().or_else(|| note_on_copies(run)),
        step_line: Some(step.line),
        ..Check::default()
    };
    let mut check = match (&run.ending, run.crash(step)) {
        (_, Some(Crash { cause, line })) => {
            let is_silent = matches!(run.ending, Ending::Failed { .. }) && run.stderr.is_empty();
            let help = match run.is_syntax_error(step) {
                true => Some("this is a syntax error, so it is wrong on every machine".into()),
                false => {
                    is_silent.then(|| "if that status is the point, mark the step `fails`".into())
                }
            };
            Check { fault_line: Some(line), help, ..check }.with(Status::Error, cause)
        }
        (Ending::LeftToModule, _) => check.with(Status::Skipped, "its code was not run"),
        (Ending::Skipped(reason), _) => check.with(Status::Skipped, reason),
        (Ending::Blocked(reason), _) => check.with(Status::Blocked, reason),
        _ if run.lacked_input(step) => check.with(Status::Skipped, NEEDS_TYPING),
        _ if step.marks.fails && step.session.is_none() && run.has_succeeded() => {
            check.with(Status::Fail, DID_NOT_FAIL)
        }
        _ => match &step.block {
            Some(block) => match judge_block(entry, step, block, run, ids, check.clone()) {
                compared if compared.status == Status::Fail && run.reads_input => {
                    check.with(Status::Skipped, NEEDS_TYPING)
                }
                compared => compared,
            },
            None if has_crashed_aside(step, run) => check.with(
                Status::Partial,
                "part of the step crashed, and the page does not show that traceback",
            ),
            None => {
                let failed_as_declared = step.marks.is_error_declared && !run.has_succeeded();
                Check { failed_as_declared, ..check.passed() }
            }
        },
    };
    let doubt = run.hidden_failure(step).or(run.has_guessed_answer.then_some(GUESSED_ANSWER));
    if check.status == Status::Pass
        && let Some(doubt) = doubt
    {
        check = check.with(Status::Partial, doubt);
    }
    if check.status.is_fault() && !run.stderr.trim().is_empty() {
        let lines: Vec<String> = run
            .stderr
            .trim_end()
            .lines()
            .rev()
            .take(STDERR_LINES)
            .map(|line| clip(line, 500))
            .collect();
        check.stderr = Some(lines.into_iter().rev().collect::<Vec<_>>().join("\n"));
    }
    check
}

fn note_on_copies(run: &StepRun) -> Option<String> {
    let mut changes =
        Vec::from_iter(run.copied.iter().map(|(page, own)| format!("`{own}` for `{page}`")));
    changes.dedup();
    (!changes.is_empty()).then(|| format!("it ran with this run's {}", some_of(&changes, 3)))
}
