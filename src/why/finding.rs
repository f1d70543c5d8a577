//! What `why` says of each false check.

use chrono::NaiveDate;
use serde::Serialize;

use super::question::{CheckOutcome, Question};
use crate::course::Entry;
use crate::report::CheckKind;
use crate::report::style::{BOLD, paint};
use crate::text::{count, inert_line};

/// Why a check is false. Each variant holds its evidence, and `Unknown` holds what prevented an answer.
#[derive(Clone)]
pub enum Cause {
    Release(Culprit),
    NeverTrue(String),
    Varies(&'static str),
    Unknown(String),
}

#[derive(Clone)]
pub struct Culprit {
    pub package: String,
    pub good: String,
    pub bad: String,
    /// The release date of the newer of `good` and `bad`.
    pub released: Option<NaiveDate>,
    /// The releases between `good` and `bad`, which could not be tried.
    pub stepped_over: Vec<String>,
    /// Whether `good` is newer than `bad`, which means that the page is ahead of the course's pin.
    pub is_newer: bool,
    /// Whether the check fails in a different way today than it does with `bad`.
    pub has_changed_again: bool,
}

#[derive(Default, Serialize)]
pub struct Findings {
    pub causes: Vec<ExplainedCheck>,
    /// How many times lessons were run.
    pub runs: usize,
    /// How many checks a crash keeps from being judged today.
    pub blocked: usize,
    /// Why the search ended early, if it did. The checks that it did not reach have the cause `unknown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
}

#[derive(Serialize)]
pub struct ExplainedCheck {
    page: String,
    line: Option<usize>,
    cause: &'static str,
    package: Option<String>,
    good: Option<String>,
    bad: Option<String>,
    lesson: String,
    kind: CheckKind,
    /// The check's headline, which says what is false.
    reason: String,
    explanation: String,
}

impl Cause {
    pub const UNSTEADY: Self =
        Self::Varies("with the same versions it holds in one run and not in another");

    /// The cause that two runs on the same versions reveal, such as output that varies. `None` if they
    /// fail in the same way and do not print today's date, so that the search must go on.
    pub fn of_two_runs(first: &CheckOutcome, second: &CheckOutcome) -> Option<Self> {
        let today = chrono::Utc::now().date_naive().to_string();
        if *second == CheckOutcome::Holds {
            Some(Self::UNSTEADY)
        } else if *second == CheckOutcome::NotJudged {
            Some(Self::Unknown("a second run with today's versions could not judge it".into()))
        } else if first != second {
            Some(Self::Varies("two runs with the same versions differ where it is false"))
        } else if first.words().is_some_and(|it| it.contains(&today)) {
            Some(Self::Varies("it prints the day that it is run on"))
        } else {
            None
        }
    }
}

impl Culprit {
    fn sentence(&self) -> String {
        let Self { package, good, bad, .. } = self;
        let day = self.released.map(|day| format!(" (of {day})")).unwrap_or_default();
        let mut text = match self.is_newer {
            true => format!(
                "it holds with {package} {good}{day}, and is false when only that goes back to {bad}"
            ),
            false => format!(
                "it holds with {package} {good}, and is false when only that becomes {bad}{day}"
            ),
        };
        if !self.stepped_over.is_empty() {
            text += &format!(
                "; {} between them could not be tried",
                crate::text::some_of(&self.stepped_over, 6)
            );
        }
        text + if self.has_changed_again { "; today it is false in another way" } else { "" }
    }
}

impl ExplainedCheck {
    pub fn new(entry: &Entry, question: &Question, cause: &Cause) -> Self {
        let (name, explanation, culprit) = match cause {
            Cause::Release(culprit) => ("release", culprit.sentence(), Some(culprit)),
            Cause::NeverTrue(evidence) => ("never-true", evidence.clone(), None),
            Cause::Varies(evidence) => ("varies", evidence.to_string(), None),
            Cause::Unknown(lack) => ("unknown", lack.clone(), None),
        };
        Self {
            page: entry.page.name.clone(),
            line: question.check.line,
            cause: name,
            package: culprit.map(|it| it.package.clone()),
            good: culprit.map(|it| it.good.clone()),
            bad: culprit.map(|it| it.bad.clone()),
            lesson: entry.id.clone(),
            kind: question.check.kind,
            reason: question.check.headline(),
            explanation,
        }
    }
}

impl Findings {
    pub fn text(&self) -> String {
        let mut text = String::new();
        for ExplainedCheck { page, line, cause, reason, explanation, .. } in &self.causes {
            let place = line.map_or(page.clone(), |line| format!("{page}:{line}"));
            let cause = paint(BOLD, cause.replace('-', " "));
            text += &format!(
                "{}\n  {cause}: {}\n\n",
                inert_line(&format!("{place}: {reason}")),
                inert_line(explanation)
            );
        }
        if self.blocked > 0 {
            text += &format!(
                "note: a crash keeps {} from being judged today\n",
                count(self.blocked, "more check")
            );
        }
        let tally = |cause: &str| {
            let number = self.causes.iter().filter(|it| it.cause == cause).count();
            (number > 0).then(|| format!("{number} {}", cause.replace('-', " ")))
        };
        let tallies = Vec::from_iter(
            ["release", "never-true", "varies", "unknown"].into_iter().filter_map(tally),
        );
        text += &match self.causes.len() {
            0 => "nothing to explain: no check is false\n".into(),
            all => format!(
                "{} in {}: {}\n",
                count(all, "false check"),
                count(self.runs, "run"),
                tallies.join(", ")
            ),
        };
        crate::report::without_workflow_commands(&text)
    }
}
