//! Acknowledgements: a false check may stay, for as long as it is false.

use std::collections::{BTreeMap, HashSet};

use super::snapshot::what_it_says;
use crate::course::{Acknowledgement, Entry};
use crate::page::Step;
use crate::report::{Check, CheckKind, Status};

/// Makes a failing check `known`, and fails a passing check because its acknowledgement is stale.
/// `source` names the acknowledgement, for the advice to remove it.
fn acknowledge(check: Check, why: &str, source: &str) -> Check {
    match check.status {
        Status::Fail => check.acknowledged(why),
        Status::Pass => stale(check, source, "it holds now"),
        _ => check,
    }
}

/// Applies the `known` entries of `course.toml`. An entry that names no check is stale, but only if
/// `checks` `is_complete`: the native engine leaves some checks out.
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

/// For each entry, the indexes of the checks that it covers. An entry marked `whole` covers only
/// one check, so that it cannot hide a second fault with the same text.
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

/// Pairs the `known` comments of each fence with its false checks, one to one and in order.
///
/// `steps` has, for each check, the step that it belongs to, if any.
pub fn apply_comments(entry: &Entry, checks: &mut Vec<Check>, steps: &[Option<&Step>]) {
    let mut comments: BTreeMap<usize, (&str, Vec<usize>)> = BTreeMap::new();
    for (place, step) in steps.iter().enumerate() {
        for known in step.iter().flat_map(|step| &step.marks.known) {
            comments.entry(known.line).or_insert((&known.reason, Vec::new())).1.push(place);
        }
    }
    const SOURCE: &str = "the `known` comment";
    let originals: Vec<Status> = checks.iter().map(|check| check.status).collect();
    let mut taken = HashSet::new();
    for (line, (reason, places)) in comments {
        let mut unclaimed =
            places.iter().copied().filter(|place| originals[*place] == Status::Fail);
        if let Some(first) = unclaimed.find(|place| taken.insert(*place)) {
            checks[first] = acknowledge(checks[first].clone(), reason, SOURCE);
            let line = checks[first].line.map_or(line, |line| entry.page.line_in_file(line));
            for other in unclaimed {
                checks[other].help = Some(format!(
                    "{SOURCE} covers only the check at line {line}; each false check needs a comment of its own"
                ));
            }
        } else if let [only] = places[..] {
            checks[only] = match originals[only] {
                Status::Fail => {
                    stale(checks[only].clone(), SOURCE, "another comment covers this check")
                }
                _ => acknowledge(checks[only].clone(), reason, SOURCE),
            };
        } else if places
            .iter()
            .all(|&place| matches!(originals[place], Status::Pass | Status::Fail))
        {
            let check =
                Check { kind: CheckKind::Acknowledgement, line: Some(line), ..Check::default() };
            checks.push(stale(check, SOURCE, "it holds now"));
        }
    }
}

/// Whether an entry of `course.toml`, a comment above its block or the snapshot may be about this check.
pub fn is_acknowledged(entry: &Entry, check: &Check) -> bool {
    let is_its_step =
        |step: &&Step| step.written_block().map(|block| block.span.line) == check.line;
    entry.page.steps.iter().filter(is_its_step).any(|step| !step.marks.known.is_empty())
        || entry.known.iter().any(|known| names(known, check))
        || entry.held_to().is_some_and(|it| it.reason_for(&what_it_says(check)).is_some())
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
        CheckKind::Claim | CheckKind::Test => {
            check.name.as_ref().is_some_and(|anchor| has(anchor, text))
        }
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
