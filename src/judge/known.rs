//! Acknowledgements: a false check may stay, for as long as it is false.

use crate::course::{Acknowledgement, Entry};
use crate::page::{Block, Step};
use crate::report::{Check, CheckKind, Status};

/// `source` names the acknowledgement, for the day it has to be removed.
pub fn acknowledge(check: Check, why: &str, source: &str) -> Check {
    match check.status {
        Status::Fail => {
            let reason = format!("{why} ({})", check.reason.as_deref().unwrap_or("false"));
            Check { help: None, ..check }.with(Status::Known, reason)
        }
        Status::Pass => stale(check, source, "it holds now"),
        _ => check,
    }
}

/// Applies those of `course.toml`. One that names no check is stale, if all checks are there.
pub fn acknowledge_all(checks: &mut Vec<Check>, known: &[Acknowledgement], is_complete: bool) {
    let originals = checks.clone();
    for entry in known {
        let source = format!("the `known` entry at {}", entry.place);
        let mut named: Vec<usize> =
            (0..originals.len()).filter(|&index| names(entry, &originals[index])).collect();
        // One line of prose may hold a false claim beside true ones.
        if let Some(worst) = named.iter().map(|&index| originals[index].status).max() {
            named.retain(|&index| originals[index].status == worst);
        }
        for &index in &named {
            checks[index] = acknowledge(originals[index].clone(), &entry.reason, &source);
        }
        if named.is_empty() && is_complete {
            let text =
                entry.text.as_ref().or(entry.code.as_ref()).and_then(|text| text.lines().next());
            let name = entry.fact.clone().or(text.map(Into::into));
            checks.push(stale(
                Check {
                    kind: CheckKind::Acknowledgement,
                    name,
                    line: entry.line,
                    ..Check::default()
                },
                &source,
                "it names no check of this page",
            ));
        }
    }
}

/// A `known` comment on a step with several promises is stale once all of them hold.
pub fn report_idle_marks(checks: &mut Vec<Check>, steps: &[Step]) {
    for step in steps.iter().filter(|step| step.marks.known.is_some() && !step.values.is_empty()) {
        let lines = step.line..=step.written_block().map_or(step.last_line(), Block::last_line);
        let mut own =
            checks.iter().filter(|check| check.line.is_some_and(|line| lines.contains(&line)));
        if own.all(|check| check.status == Status::Pass) {
            let check = Check {
                kind: CheckKind::Acknowledgement,
                line: Some(step.line),
                ..Check::default()
            };
            checks.push(stale(check, "the `known` comment", "it holds now"));
        }
    }
}

/// Whether an entry of `course.toml` names this check.
pub fn is_acknowledged(entry: &Entry, check: &Check) -> bool {
    entry.known.iter().any(|known| names(known, check))
}

fn stale(check: Check, source: &str, why: &str) -> Check {
    Check { help: Some(format!("remove {source}")), is_stale: true, ..check }
        .with(Status::Fail, format!("the acknowledgement no longer applies: {why}"))
}

pub fn names(entry: &Acknowledgement, check: &Check) -> bool {
    let holds_line = |line: usize| {
        check.line.is_some_and(|first| (first..=check.last_line.unwrap_or(first)).contains(&line))
    };
    let has = |whole: &String, text: &String| {
        if entry.whole { whole == text } else { whole.contains(text) }
    };
    let holds_text = |text: &String| match check.kind {
        CheckKind::Block => has(&check.expected, text),
        CheckKind::Claim => check.name.as_ref().is_some_and(|anchor| has(anchor, text)),
        _ => false,
    };
    let is_fact = |name: &String| {
        check.kind == CheckKind::Fact
            && (check.name.as_ref() == Some(name) || check.label() == *name)
    };
    let holds_code = |code: &String| check.code.as_ref().is_some_and(|whole| whole.contains(code));
    if check.is_gone || !entry.code.as_ref().is_none_or(holds_code) {
        return false;
    }
    entry.line.is_some_and(holds_line)
        || entry.text.as_ref().is_some_and(holds_text)
        || entry.fact.as_ref().is_some_and(is_fact)
        || (entry.code.is_some() && entry.text.is_none() && check.kind == CheckKind::Step)
}
