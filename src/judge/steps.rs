//! Judges what each step did against what the page says it does.

use super::readings;
use crate::course::Entry;
use crate::expect::noise::{may_be_noisy, without_noise};
use crate::expect::varying::{Shape, StoredIds, as_stored, with_slashes_in_paths};
use crate::expect::{
    Comparison, Output, Spacing, Strictness, TRACEBACK, compare, table, without_frames,
};
use crate::page::Step;
use crate::record::{Crash, Ending, StepRun};
use crate::report::{Check, CheckKind, Status};
use crate::text::{clip, path_argument, program_name, shell_word, some_of};

/// A report keeps this much of a step's output, and this many of the last lines of its stderr.
const MOST_KEPT: usize = 64 << 10;
const STDERR_LINES: usize = 30;

const NEEDS_TYPING: &str =
    "it waits for typed input that cannot be given here; pipe the input in, or mark it `skip`";
const DID_NOT_FAIL: &str = "the step is marked `fails`, and it did not";

/// In a session, `fails` is on every prompt and is meant for some. The last one answers for all.
pub fn judge_in_session(entry: &Entry, index: usize, runs: &[StepRun]) -> Check {
    let (steps, step) = (&entry.page.steps, &entry.page.steps[index]);
    let check = judge_step(entry, step, &runs[index]);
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

/// A file that is only saved does as well as the step that runs it, which is at `run_by`.
pub fn judge_saved(entry: &Entry, step: &Step, run_by: usize, run: &StepRun) -> Check {
    let runner = entry.page.steps.get(run_by).unwrap_or(step);
    let ending = match &run.ending {
        Ending::Skipped(_) | Ending::Blocked(_) => run.ending.clone(),
        _ if run.lacked_input(runner) => Ending::Skipped(NEEDS_TYPING.into()),
        _ if run.crash(runner).is_some() => Ending::Blocked(format!(
            "the step at line {}, which runs it, had an error",
            runner.line
        )),
        _ => Ending::Saved { run_by },
    };
    judge_step(entry, step, &StepRun::ended(ending))
}

pub fn judge_step(entry: &Entry, step: &Step, run: &StepRun) -> Check {
    judge_with_ids(entry, step, run, &mut StoredIds::default())
}

/// What a notebook's true cells store for the ids of this run.
pub fn stored_ids(entry: &Entry, runs: &[StepRun]) -> StoredIds {
    let mut ids = StoredIds::default();
    for (step, run) in entry.page.steps.iter().zip(runs).filter(|(step, _)| step.is_cell) {
        judge_with_ids(entry, step, run, &mut ids);
    }
    ids
}

/// `ids` are those of the cells before. A cell that holds adds its own.
pub fn judge_with_ids(entry: &Entry, step: &Step, run: &StepRun, ids: &mut StoredIds) -> Check {
    let block = step.written_block();
    let check = Check {
        kind: if block.is_some() { CheckKind::Block } else { CheckKind::Step },
        line: Some(block.map_or(step.line, |block| block.span.line)),
        last_line: Some(block.map_or(step.last_line(), |block| block.last_line())),
        expected: block.map(|block| block.text.clone()).unwrap_or_default(),
        actual: clip(&run.output.shown(), MOST_KEPT),
        code: Some(clip(&step.code, MOST_KEPT)),
        note: run.note.clone(),
        ..Check::default()
    };
    let mut check = match (&run.ending, run.crash(step)) {
        (_, Some(Crash { cause, line })) => {
            let is_silent = matches!(run.ending, Ending::Failed { .. }) && run.stderr.is_empty();
            let help =
                is_silent.then(|| "if that status is the point, mark the step `fails`".into());
            Check { fault_line: Some(line), help, ..check }.with(Status::Error, cause)
        }
        (Ending::LeftToModule, _) => check.with(Status::Skipped, "its code was not run"),
        (Ending::Skipped(reason), _) => check.with(Status::Skipped, reason),
        (Ending::Blocked(reason), _) => check.with(Status::Blocked, reason),
        _ if run.lacked_input(step) => check.with(Status::Skipped, NEEDS_TYPING),
        _ if step.marks.fails && step.session.is_none() && run.has_succeeded() => {
            check.with(Status::Fail, DID_NOT_FAIL)
        }
        _ => match compare_block(entry, step, run, ids, check.clone()) {
            compared if compared.status == Status::Fail && run.reads_input => {
                check.with(Status::Skipped, NEEDS_TYPING)
            }
            compared if compared.status == Status::Pass && run.has_crashed_aside(step) => compared
                .with(
                    Status::Partial,
                    "part of the step crashed, and the page does not show that traceback",
                ),
            compared => compared,
        },
    };
    if matches!(check.status, Status::Fail | Status::Error) && !run.stderr.trim().is_empty() {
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
    match &step.marks.known {
        // The mark may be meant for a value in a comment.
        Some(_) if check.status == Status::Pass && !step.values.is_empty() => check,
        Some(reason) => super::known::acknowledge(check, reason, "the `known` comment"),
        None => check,
    }
}

fn compare_block(
    entry: &Entry,
    step: &Step,
    run: &StepRun,
    ids: &mut StoredIds,
    mut check: Check,
) -> Check {
    let Some(block) = &step.block else { return check.passed() };
    let shown = step.shown_exception().filter(|_| run.ending != Ending::Finished);
    let caught = run.shows_caught_traceback(step).then(|| without_frames(&block.text));
    let expected =
        shown.as_ref().map(|shown| &shown.compared).or(caught.as_ref()).unwrap_or(&block.text);
    let quiet = may_be_noisy(&step.code).then(|| without_noise(expected));
    let expected = quiet.as_ref().unwrap_or(expected);
    let (readings, strictness) = (readings(entry, step, run), entry.strictness(&step.marks));
    if let Some((_, more)) = &block.maybe_more {
        let longer = format!("{expected}\n\n{more}");
        if readings.iter().any(|output| compare(&longer, output, &strictness) == Comparison::Holds)
        {
            return Check { expected: longer, ..check }.passed();
        }
    }
    if let (Some(shown), Ending::Raised(raised)) = (&shown, &run.ending)
        && step.marks.any_message
        && shown.kind.rsplit('.').next() == Some(raised.short_kind())
    {
        return check.passed();
    }
    let mut comparisons: Vec<Comparison> =
        readings.iter().map(|output| compare(expected, output, &strictness)).collect();
    if block.is_markup
        && !readings.iter().any(|output| table::is_in(output.text()))
        && step.marks.query.is_none()
    {
        return check.with(Status::Skipped, "the step prints no table with borders to hold this one against; put what it prints in a fence");
    }
    let mut id_fault = None;
    if comparisons.iter().all(|it| matches!(it, Comparison::Differs(_))) && !run.varying.is_empty()
    {
        let has_folder = run.varying.iter().any(|value| value.shape == Shape::Folder);
        let expected =
            if has_folder && !cfg!(windows) { &with_slashes_in_paths(expected) } else { expected };
        let stored = as_stored(readings[0].text(), expected, &run.varying, ids);
        // Values of another width move the columns beside them.
        let strictness =
            Strictness { spacing: strictness.spacing.max(Spacing::Loose), ..strictness.clone() };
        id_fault = match (&stored.contradicted, stored.taken.first()) {
            (Some(id), _) => Some(format!(
                "`{id}` does not fit the ids of the cells above: the page has two ids where this run has one, or one where it has two"
            )),
            (_, Some(value)) if !step.is_cell => Some(format!(
                "`{}` changes on every run; write a placeholder such as `<snapshot_id>` or `<uuid>` for it",
                clip(value, 60)
            )),
            _ => None,
        };
        if step.is_cell && !stored.taken.is_empty() {
            comparisons[0] = compare(expected, &Output::new(stored.text), &strictness);
            check.note = Some(format!(
                "these change on every run, and were let through: {}",
                some_of(&stored.taken, 6)
            ));
            if comparisons[0] == Comparison::Holds {
                ids.extend(stored.ids);
            }
        }
    }
    let best = comparisons
        .iter()
        .position(|comparison| !matches!(comparison, Comparison::Differs(_)))
        .unwrap_or(0);
    let check = Check { actual: clip(&readings[best].shown(), MOST_KEPT), ..check };
    match comparisons.swap_remove(best) {
        Comparison::Holds => match &block.maybe_more {
            Some((line, _)) => check.with(Status::Partial, format!("line {line} is either a heading or output that was not printed; `import` gives the page fences")),
            None => check.passed(),
        },
        Comparison::Partial(reason) => check.with(Status::Partial, reason),
        Comparison::Differs(difference) => {
            let frames = shown
                .filter(|shown| difference.offset >= shown.lines_before)
                .map_or(0, |shown| shown.frame_lines);
            let fault_line = if block.implied {
                step.line
            } else {
                block.line_of(difference.offset + frames)
            };
            let promises_exception = run.ending == Ending::Finished && caught.is_none() && block.text.contains(TRACEBACK);
            let cause = if let Some(fault) = &id_fault {
                fault
            } else if promises_exception {
                "the page shows an exception, and none was raised"
            } else if check.actual.is_empty() && !run.raw_stderr.is_empty() {
                "the step printed nothing to stdout, and the block is not what it printed to stderr"
            } else {
                &difference.cause
            };
            let page = (entry.path.is_some() && !block.span.is_included).then(|| shell_word(&path_argument(&entry.page.name)));
            let help = page.map(|page| {
                format!(
                    "if the output is right, `{} update {page}` corrects the block",
                    program_name()
                )
            });
            Check { fault_line: Some(fault_line), help, diff: difference.lines.clone(), ..check }
                .with(Status::Fail, cause)
        }
    }
}
