//! Judges one statement of the prose by what its claim's experiment showed.

use super::exercise::{judge_test, judge_unsolved};
use crate::course::{Claim, Entry, Outcome, Probe, ProseStatement, Purpose};
use crate::expect::compare;
use crate::page::Marks;
use crate::record::{Ending, Observation, StepRun};
use crate::report::{Check, CheckKind, Status};
use crate::text::{clip, regex};

pub fn judge_statement(
    entry: &Entry,
    claim: &Claim,
    statement: &ProseStatement,
    observation: &Observation,
) -> Check {
    let check = Check {
        kind: if claim.purpose == Purpose::Prose { CheckKind::Claim } else { CheckKind::Test },
        name: Some(statement.anchor.clone()),
        line: claim.line_of(statement, &entry.page),
        expected: statement.outcome.to_string(),
        code: match &claim.probe {
            _ if claim.purpose == Purpose::Test { is_hidden: true } => None,
            Probe::Python(code) if claim.line.is_some() => Some(code.clone()),
            Probe::Python(code) => Some(called_function(code).unwrap_or(code).into()),
            Probe::Fact(_) => None,
        },
        ..Check::default()
    };
    if !claim.is_stated_on(&entry.page) {
        let way_out = match claim.line {
            Some(line) => format!(
                "put the sentence's new words in the `claim` comment above line {line}, or remove that comment"
            ),
            None => format!(
                "give the claim in the lesson's module the new words, or retire it in course.toml:\n\
                [[retired]]\nlesson = {}\ntext = {}\nreason = \"why\"",
                toml::Value::from(entry.id.as_str()),
                toml::Value::from(statement.anchor.as_str())
            ),
        };
        let check = Check { is_gone: true, ..check };
        return match observation {
            Observation::Skipped(reason) => check.with(Status::Skipped, reason),
            _ => Check { help: Some(way_out), ..check }.with(
                Status::Fail,
                "the prose no longer has these words, so what it says now is not tested",
            ),
        };
    }
    let Observation::Ran(run) = observation else { return check.observed(observation) };
    match claim.purpose {
        Purpose::Prose => judge_experiment(entry, check, &statement.outcome, run),
        Purpose::Test { .. } => judge_test(check, run),
        Purpose::Unsolved(place) => {
            let check = Check { expected: "it fails a test".into(), ..check };
            judge_unsolved(check, run, !entry.page.exercises[place].tests.is_empty())
        }
    }
}

/// The source of the function that the last line of `code` calls. A module's claims may share one
/// file of experiments, to which each claim appends a call of its own function.
fn called_function(code: &str) -> Option<&str> {
    let name = code.trim_end().lines().next_back()?.strip_suffix("()")?;
    let function = &code[code.find(&format!("\ndef {name}("))? + 1..];
    let end = regex!(r"\n[^\s)]").find(function)?.start();
    Some(function[..end].trim_end())
}

fn judge_experiment(entry: &Entry, check: Check, outcome: &Outcome, run: &StepRun) -> Check {
    let actual = match &run.ending {
        Ending::Skipped(reason) | Ending::Blocked(reason) => {
            return check.with(Status::Skipped, reason);
        }
        Ending::Stopped(cause) | Ending::Broken { cause, .. } => {
            return check.with(Status::Error, cause);
        }
        Ending::Raised(raised) => format!(
            "it raises {}",
            clip(raised.as_line(raised.short_kind()).lines().next().unwrap_or(""), 200)
        ),
        Ending::Failed { cause, .. } => cause.clone(),
        _ => match run.output.shown() {
            printed if matches!(outcome, Outcome::Prints(_)) => clip(&printed, 400),
            printed if printed.is_empty() => Outcome::Succeeds.to_string(),
            printed => format!("{} ({})", Outcome::Succeeds, clip(&printed, 400)),
        },
    };
    let mut forgiven = Default::default();
    let holds = match (outcome, &run.ending) {
        (Outcome::Succeeds, ending) => *ending == Ending::Finished,
        (Outcome::Raises(kind), Ending::Raised(raised)) => {
            raised.kind == *kind || raised.ancestry.contains(kind)
        }
        (Outcome::Raises(_), _) => false,
        (Outcome::Prints(expected), Ending::Finished) => {
            let comparison = compare(expected, &run.output, &entry.strictness(&Marks::default()));
            forgiven = comparison.forgiven.clone();
            comparison.holds()
        }
        // The experiment broke before it could answer, which refutes nothing.
        (Outcome::Prints(_), _) => {
            return Check { stderr: Some(clip(&run.stderr, 4000)), ..check }
                .with(Status::Error, format!("its experiment did not finish: {actual}"));
        }
    };
    let reason = disagreement(outcome, run, &actual).replace('\n', " / ");
    let check = Check { actual, ..check };
    if holds {
        Check { forgiven, ..check }.passed()
    } else {
        Check { help: Some("reword the statement".into()), ..check }.with(Status::Fail, reason)
    }
}

/// What the page says and what happened, in one sentence.
fn disagreement(outcome: &Outcome, run: &StepRun, actual: &str) -> String {
    match (outcome, &run.ending) {
        (Outcome::Succeeds, Ending::Raised(raised))
            if raised.kind == "AssertionError" && raised.message.starts_with('`') =>
        {
            format!("the page says so, but {}", clip(&raised.message, 360))
        }
        (Outcome::Prints(said), _) => {
            format!("the page says `{said}`, but its experiment found `{actual}`")
        }
        _ => format!("the page says that {outcome}, but {actual}"),
    }
}
