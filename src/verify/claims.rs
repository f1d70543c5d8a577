//! Judges a claim's experiment against each statement that the page makes about it.

use crate::course::{Claim, Entry, Outcome, Probe};
use crate::engine::{Ending, StepRun};
use crate::expect::{Comparison, compare};
use crate::page::Marks;
use crate::report::{Check, Kind, Status};
use crate::text::clip;

/// The claim's statements, not judged yet, each with the outcome that it states.
pub fn statements<'a>(
    entry: &'a Entry,
    claim: &'a Claim,
) -> impl Iterator<Item = (Check, &'a Outcome)> {
    claim.statements.iter().map(move |(anchor, outcome)| {
        let code = match &claim.probe {
            Probe::Python(code) => Some(code.clone()),
            Probe::Fact(_) => None,
        };
        let line = entry.page.find_phrase(anchor).or(claim.line);
        (
            Check {
                kind: Kind::Claim,
                name: Some(anchor.clone()),
                line,
                expected: outcome.to_string(),
                code,
                ..Check::default()
            },
            outcome,
        )
    })
}

pub fn judge_experiment(entry: &Entry, claim: &Claim, run: &StepRun) -> Vec<Check> {
    let judge = |(check, outcome)| judge_statement(entry, check, outcome, run);
    statements(entry, claim).map(judge).collect()
}

fn judge_statement(entry: &Entry, check: Check, outcome: &Outcome, run: &StepRun) -> Check {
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
    let holds = match (outcome, &run.ending) {
        (Outcome::Succeeds, ending) => *ending == Ending::Finished,
        (Outcome::Raises(kind), Ending::Raised(raised)) => {
            raised.kind == *kind || raised.ancestry.contains(kind)
        }
        (Outcome::Raises(_), _) => false,
        (Outcome::Prints(expected), Ending::Finished) => {
            compare(expected, &run.output, &entry.rules(&Marks::default())) == Comparison::Holds
        }
        // The experiment broke before it could answer, which refutes nothing.
        (Outcome::Prints(_), _) => {
            return Check { stderr: Some(clip(&run.stderr, 4000)), ..check }
                .with(Status::Error, format!("its experiment did not finish: {actual}"));
        }
    };
    let reason = format!("the page says: {outcome}; in fact: {actual}").replace('\n', " / ");
    let check = Check { actual, ..check };
    if holds {
        check.passed()
    } else {
        Check { help: Some("reword the statement".into()), ..check }.with(Status::Fail, reason)
    }
}
