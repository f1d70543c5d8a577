//! Holds what one of a student's files printed against the blocks that it stands for.

use std::path::Path;

use super::work::OwnFile;
use crate::course::Entry;
use crate::expect::Output;
use crate::judge::{is_acknowledged, judge_step};
use crate::page::Step;
use crate::record::{Ending, StepRun};
use crate::report::{Check, CheckKind, Status};
use crate::text::regex;

/// Blocks are looked for only among so many lines.
const MOST_LINES: usize = 400;

#[derive(Default)]
pub struct Verdict {
    pub checks: Vec<Check>,
    /// It printed lines that are in no block.
    pub has_more: bool,
}

/// `steps` and `runs` are the file's own. `folder` is where it ran, as its code saw that.
pub fn judge(
    entry: &Entry,
    file: &OwnFile,
    steps: &[Step],
    runs: &[StepRun],
    folder: &Path,
) -> Verdict {
    let promised: Vec<&Step> =
        file.stands_for.iter().map(|&place| &entry.page.steps[place]).collect();
    let named =
        |check: Check| Check { name: Some(file.name.clone()), help: None, code: None, ..check };
    let ending = runs.iter().position(|run| {
        !matches!(run.ending, Ending::Finished | Ending::Saved { .. } | Ending::Skipped(_))
    });
    let failing_step = ending.and_then(|place| {
        promised
            .iter()
            .position(|step| runs[place].crash(step).is_none() && !runs[place].reads_input)
    });
    if let (Some(place), None) = (ending, failing_step) {
        let cell = file.cells.get(place).copied();
        return Verdict {
            checks: vec![crash(
                named(Check { cell, ..Check::default() }),
                &steps[place],
                &runs[place],
                folder,
            )],
            has_more: false,
        };
    }

    let texts = runs.iter().map(|run| run.output.text()).filter(|text| !text.is_empty());
    let mut readings = vec![texts.clone().collect::<String>()];
    if texts.clone().any(|text| !text.ends_with('\n')) {
        // A terminal's prompt ends the line that a command left open.
        readings
            .push(texts.flat_map(|text| [text.strip_suffix('\n').unwrap_or(text), "\n"]).collect());
    }
    let failing = ending.zip(failing_step);
    let verdicts = readings.iter().map(|printed| compare(entry, &promised, printed, runs, failing));
    let best = verdicts.min_by_key(|verdict| Status::of_all(&verdict.checks)).unwrap_or_default();
    Verdict { checks: best.checks.into_iter().map(named).collect(), ..best }
}

/// `failing` is the run that ended in an error, and the promised step that shows that error.
fn compare(
    entry: &Entry,
    promised: &[&Step],
    printed: &str,
    runs: &[StepRun],
    failing: Option<(usize, usize)>,
) -> Verdict {
    let lines: Vec<&str> = printed.lines().collect();
    let (mut checks, mut next, mut has_more) = (Vec::new(), 0, false);
    let blocks: Vec<(usize, &Step)> = promised
        .iter()
        .copied()
        .enumerate()
        .filter(|(_, step)| step.written_block().is_some())
        .collect();
    for (number, &(place, step)) in blocks.iter().enumerate() {
        let failed = failing.filter(|(_, step)| *step == place).map(|(run, _)| &runs[run]);
        let rest = StepRun {
            output: Output::default(),
            ending: failed.map_or(Ending::Finished, |run| run.ending.clone()),
            varying: runs.iter().flat_map(|run| run.varying.clone()).collect(),
            ..failed.or(runs.last()).cloned().unwrap_or_default()
        };
        let judged = |from: usize, to: usize| {
            judge_step(
                entry,
                step,
                &StepRun { output: Output::new(lines[from..to].join("\n")), ..rest.clone() },
            )
        };
        let length = step.written_block().map_or(0, |block| block.text.lines().count());
        let first = next + lines[next..].iter().take_while(|line| line.trim().is_empty()).count();
        let is_last = number + 1 == blocks.len();
        let likeliest =
            (first, if is_last { lines.len() } else { lines.len().min(first + length) });
        // A gap, a table's borders or an error may give a block another length than its output's.
        let starts = first..lines.len().min(first + MOST_LINES);
        let others = (first..=lines.len().min(first + MOST_LINES)).map(|end| (first, end));
        let others = others.chain(starts.map(|start| (start, lines.len().min(start + length))));
        let holds = |&(from, to): &(usize, usize)| judged(from, to).status == Status::Pass;
        let (from, to) = std::iter::once(likeliest).chain(others).find(holds).unwrap_or(likeliest);
        (has_more, next) = (has_more || from > first, to);
        let check = judged(from, to);
        checks.push(match check.status {
            Status::Fail if is_acknowledged(entry, &check) => {
                check.with(Status::Skipped, "the page is known to be wrong here")
            }
            _ => check,
        });
    }
    if blocks.is_empty() {
        checks.push(Check { kind: CheckKind::Step, ..Check::default() }.passed());
    }
    Verdict {
        has_more: !blocks.is_empty()
            && (has_more || lines[next..].iter().any(|line| !line.trim().is_empty())),
        checks,
    }
}

/// `check` with the error of `run`, at the innermost line of the student's own files.
pub fn crash(check: Check, step: &Step, run: &StepRun, folder: &Path) -> Check {
    let (cause, line) = match (
        &run.ending,
        StepRun { reads_input: false, ..run.clone() }.crash(&Step::new(
            step.language,
            String::new(),
            1,
        )),
    ) {
        (Ending::Blocked(cause), _) => {
            return Check { kind: CheckKind::Step, ..check }.with(Status::Blocked, cause);
        }
        (_, Some(crash)) => (crash.cause, crash.line),
        _ => ("it stopped".into(), 1),
    };
    let frames = regex!(r#"File "([^"\n<]+)", line ([0-9]+)"#)
        .captures_iter(&run.raw_stderr)
        .collect::<Vec<_>>();
    let own = frames.iter().rev().find_map(|frame| {
        let path = folder.join(&frame[1]);
        let name = crate::files::with_slashes(path.strip_prefix(folder).ok()?);
        (!name.contains("site-packages")).then(|| (name, frame[2].parse().ok()))
    });
    let (name, fault_line) = own
        .map_or((check.name.clone(), check.cell.is_none().then_some(line)), |(name, line)| {
            (Some(name), line)
        });
    let stderr =
        Some(crate::text::clip(run.raw_stderr.trim_end(), 4000)).filter(|text| !text.is_empty());
    Check { kind: CheckKind::Step, name, fault_line, stderr, ..check }.with(Status::Error, cause)
}
