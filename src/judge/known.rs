//! Acknowledgements: a false check may stay, for as long as it is false.

use crate::course::Acknowledgement;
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
            let name = entry.fact.clone().or(entry.text.clone());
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

fn stale(check: Check, source: &str, why: &str) -> Check {
    Check { help: Some(format!("remove {source}")), ..check }
        .with(Status::Fail, format!("the acknowledgement no longer applies: {why}"))
}

fn names(entry: &Acknowledgement, check: &Check) -> bool {
    let holds_line = |line: usize| {
        check.line.is_some_and(|first| (first..=check.last_line.unwrap_or(first)).contains(&line))
    };
    let holds_text = |text: &String| match check.kind {
        CheckKind::Block => check.expected.contains(text),
        CheckKind::Claim => check.name.as_ref().is_some_and(|anchor| anchor.contains(text)),
        _ => false,
    };
    let is_fact = |name: &String| {
        check.kind == CheckKind::Fact
            && (check.name.as_ref() == Some(name) || check.label() == *name)
    };
    if check.is_gone {
        return false;
    }
    entry.line.is_some_and(holds_line)
        || entry.text.as_ref().is_some_and(holds_text)
        || entry.fact.as_ref().is_some_and(is_fact)
}
