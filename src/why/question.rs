//! A check that is false today, and how it comes out in another run.

use crate::course::{Entry, Plan};
use crate::expect::Side;
use crate::judge;
use crate::record::PlanRecord;
use crate::report::{Check, CheckKind, Status};
use crate::run::Options;
use crate::text::regex;

pub struct Question {
    /// The index of the lesson's entry in the plan.
    pub entry: usize,
    /// The index of the check among the lesson's checks.
    place: usize,
    /// The check as today's report has it.
    pub check: Check,
}

/// How a check came out in one run. A false outcome holds a text that tells its fault from other faults.
#[derive(Clone, Debug, PartialEq)]
pub enum CheckOutcome {
    Holds,
    Wrong(String),
    Crashes(String),
    /// The releases did not install, or the check was skipped or blocked.
    NotJudged,
    /// The lesson does not run, at a moment before the first release of one of its main packages. No
    /// earlier moment is worth a run.
    TooEarly,
}

/// One lesson's checks in one run.
pub struct Verdicts {
    pub entry: usize,
    /// The checks before the snapshot's acknowledgements are applied, since those would hide a crash.
    own: Vec<Check>,
    /// The same checks as the report shows them, followed by the checks of the lesson's snapshot.
    reported: Vec<Check>,
}

impl Verdicts {
    pub fn of(plan: &Plan, run: &PlanRecord, options: &Options) -> Vec<Self> {
        let reports = judge::report(plan, run, false, options).lessons;
        let verdicts = run.lessons.iter().zip(reports).map(|(lesson, report)| Self {
            entry: lesson.entry,
            own: judge::judged(&plan.entries[lesson.entry], &lesson.record).checks,
            reported: report.checks,
        });
        verdicts.collect()
    }

    /// One question for each false check, acknowledged or not. A check that a crash blocks gets none,
    /// since the crash is its cause.
    pub fn questions(&self, entry: &Entry) -> Vec<Question> {
        let is_false = |check: &Check| {
            matches!(check.status, Status::Fail | Status::Error | Status::Known)
                && !check.is_stale
                && !check.is_gone
        };
        let is_told = |change: &Check| {
            let is_its_step = |it: &Check| change.line.is_some() && it.line == change.line;
            entry.held_to().is_none()
                || self.reported[..self.own.len()].iter().any(|it| is_false(it) && is_its_step(it))
        };
        let is_asked = |(place, check): &(usize, &Check)| match self.own.get(*place) {
            Some(own) => is_false(own),
            None => is_false(check) && !is_told(check),
        };
        let asked = self.reported.iter().enumerate().filter(is_asked);
        asked
            .map(|(place, check)| Question { entry: self.entry, place, check: check.clone() })
            .collect()
    }

    pub fn blocked(&self) -> usize {
        self.own.iter().filter(|check| check.status == Status::Blocked).count()
    }
}

impl Question {
    pub fn outcome(&self, entry: &Entry, verdicts: &Verdicts) -> CheckOutcome {
        if self.check.kind == CheckKind::Snapshot {
            return self.outcome_of_a_change(verdicts);
        }
        let Some(check) = verdicts.own.get(self.place) else { return CheckOutcome::NotJudged };
        match check.status {
            _ if check.is_stale => CheckOutcome::Holds,
            Status::Pass | Status::Partial => CheckOutcome::Holds,
            Status::Skipped | Status::Blocked => CheckOutcome::NotJudged,
            Status::Error => CheckOutcome::Crashes(without_ids(&difference(check))),
            // In a block outside a notebook, an id that is typed out is a promise, so its change is the
            // fault. Everywhere else, ids are masked.
            _ if check.kind != CheckKind::Block || crate::page::is_recorded(&entry.page.name) => {
                CheckOutcome::Wrong(without_ids(&difference(check)))
            }
            Status::Fail | Status::Known => CheckOutcome::Wrong(difference(check)),
        }
    }

    /// The outcome for a change to a snapshot. The report has a failing check for each change, so the
    /// question holds in a run that has no such check.
    fn outcome_of_a_change(&self, verdicts: &Verdicts) -> CheckOutcome {
        let changes = || verdicts.reported.iter().filter(|it| it.kind == CheckKind::Snapshot);
        let is_this = |it: &&Check| {
            it.status == Status::Fail
                && (it.line, &it.table) == (self.check.line, &self.check.table)
        };
        let is_unsure =
            |it: &Check| matches!(it.status, Status::Blocked | Status::Skipped | Status::Error);
        match changes().find(is_this) {
            Some(change) => CheckOutcome::Wrong(without_ids(&difference(change))),
            None if changes().any(is_unsure) => CheckOutcome::NotJudged,
            None => CheckOutcome::Holds,
        }
    }
}

impl CheckOutcome {
    pub fn words(&self) -> Option<&str> {
        match self {
            Self::Wrong(words) | Self::Crashes(words) => Some(words),
            _ => None,
        }
    }
}

/// The first difference that `check` reports. The rest of the output may vary without being the cause.
fn difference(check: &Check) -> String {
    let reason = check.reason.as_deref().unwrap_or("").lines().next().unwrap_or("");
    let printed = check.diff.iter().find(|line| line.side == Side::Output);
    match printed {
        Some(line) if !reason.contains("` where the ") => format!("{reason}: {}", line.text),
        _ => reason.into(),
    }
}

fn without_ids(text: &str) -> String {
    let id = regex!(
        r"[0-9a-f]{8}-[-0-9a-f]{27}|0x[0-9a-f]+|[0-9]{10,}|[0-9]+:[0-9]+:[0-9.]+|\btmp\w{6,}|lessoncheck-\w+"
    );
    id.replace_all(text, "…").into()
}
