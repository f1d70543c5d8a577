//! Acknowledgements: a false check may stay, for as long as it is false.

use std::collections::HashSet;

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
    for (entry, named) in known.iter().zip(covered(known, &originals)) {
        let source = format!("the `known` entry at {}", entry.place);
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

/// For each entry, the places of the checks that it is about. One that is `whole` gets only one,
/// so that it hides no second fault that reads the same.
pub fn covered(known: &[Acknowledgement], checks: &[Check]) -> Vec<Vec<usize>> {
    let named = |entry| (0..checks.len()).filter(|&index| names(entry, &checks[index])).collect();
    let mut all: Vec<Vec<usize>> = known.iter().map(named).collect();
    let mut fewest_first: Vec<_> = known.iter().zip(&mut all).collect();
    fewest_first.sort_by_key(|(_, named)| named.len());
    let mut taken = HashSet::new();
    for (entry, named) in fewest_first {
        named.retain(|index| !entry.whole || !taken.contains(index));
        // One line of prose may hold a false claim beside true ones.
        let worst = named.iter().map(|&index| checks[index].status).max();
        named.retain(|&index| Some(checks[index].status) == worst);
        if entry.whole {
            named.truncate(1);
            taken.extend(named.first().copied());
        }
    }
    all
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
        let is_judged = matches!(check.status, Status::Pass | Status::Fail);
        check.kind == CheckKind::Fact
            && (check.name.as_ref() == Some(name) || check.label() == *name)
            && (!entry.whole || !is_judged || entry.text.as_deref().unwrap_or("") == check.expected)
    };
    let holds_code = |code: &String| check.code.as_ref().is_some_and(|whole| whole.contains(code));
    if check.is_gone || !entry.code.as_ref().is_none_or(holds_code) {
        return false;
    }
    match (&entry.fact, &entry.text, entry.line) {
        (Some(fact), ..) => is_fact(fact),
        (_, Some(text), _) => holds_text(text),
        (.., Some(line)) => holds_line(line),
        _ => check.kind == CheckKind::Step,
    }
}
