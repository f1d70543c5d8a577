//! `Check`, the verdict on one promise, with its status and kind.

use std::fmt;

use serde::Serialize;

use crate::course::{Fact, Finding};
use crate::expect::{Comparison, DiffLine, Forgiven, Side};
use crate::page::Test;
use crate::record::Observation;

/// From best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Partial,
    #[default]
    Skipped,
    Known,
    Blocked,
    Fail,
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckKind {
    #[default]
    Block,
    Fact,
    Claim,
    /// A test of an exercise, or the proof that an unsolved exercise fails one.
    Test,
    /// Code with no block.
    Step,
    /// A `known` entry that names no check.
    Acknowledgement,
    /// The lesson against its snapshot, or one way in which the two differ.
    Snapshot,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Check {
    pub kind: CheckKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The first line of the expected text, the statement, or the code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_line: Option<usize>,
    /// In a notebook, counted from 1 over all cells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<usize>,
    pub status: Status,
    pub expected: String,
    pub actual: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Where the page and the output differ, and a rule allows it.
    pub forgiven: Forgiven,
    /// The first false line, or the line of code that raised.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault_line: Option<usize>,
    /// The page's text at that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<DiffLine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    /// The line of the step whose error keeps this check from being judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<usize>,
    /// The reason given in the acknowledgement of this check's fault, or of the crash that blocks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acknowledged: Option<String>,
    /// The page's line at which the code of the check's step starts.
    #[serde(skip)]
    pub step_line: Option<usize>,
    /// A step with no block that failed, as its page declares.
    #[serde(skip)]
    pub failed_as_declared: bool,
    /// A claim whose words the page no longer has.
    #[serde(skip)]
    pub is_gone: bool,
    /// The check fails only because its acknowledgement no longer applies.
    #[serde(skip)]
    pub is_stale: bool,
    /// The check's table is on a server that did not answer.
    #[serde(skip)]
    pub is_unanswered: bool,
}

impl Status {
    pub fn fails(self, strict: bool) -> bool {
        match self {
            Self::Pass | Self::Known => false,
            Self::Partial | Self::Skipped => strict,
            Self::Fail | Self::Error | Self::Blocked => true,
        }
    }

    /// The check is false or has crashed by itself, and is not only blocked by another.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Fail | Self::Error)
    }

    /// The status of a whole lesson. One that is only partly skipped is partial.
    pub fn of_all(checks: &[Check]) -> Self {
        let status = |check: &Check| if check.is_excused() { Self::Known } else { check.status };
        match checks.iter().map(status).max().unwrap_or(Self::Skipped) {
            Self::Skipped if checks.iter().any(|check| check.status != Self::Skipped) => {
                Self::Partial
            }
            worst => worst,
        }
    }
}

impl CheckKind {
    pub const ALL: [Self; 7] = [
        Self::Block,
        Self::Fact,
        Self::Claim,
        Self::Test,
        Self::Step,
        Self::Acknowledgement,
        Self::Snapshot,
    ];

    /// Whether a check of this kind goes by a name, and not by its place on the page.
    pub fn is_named(self) -> bool {
        matches!(self, Self::Fact | Self::Claim | Self::Test)
    }
}

impl Check {
    pub fn with(self, status: Status, reason: impl Into<String>) -> Self {
        Self { status, reason: Some(reason.into()), ..self }
    }

    /// This check with its fault acknowledged for `reason`, which makes its status `Known`.
    pub fn acknowledged(self, reason: &str) -> Self {
        let cause = self.reason.as_deref().unwrap_or("false").lines().next().unwrap_or("");
        let both = format!("{reason} ({cause})");
        Self { help: None, acknowledged: Some(reason.into()), ..self }.with(Status::Known, both)
    }

    /// Whether the check is blocked by a crash that is acknowledged.
    pub fn is_excused(&self) -> bool {
        self.status == Status::Blocked && self.acknowledged.is_some()
    }

    pub fn is_blocked_by_a_prerequisite(&self) -> bool {
        self.status == Status::Blocked && self.blocked_by.is_none()
    }

    pub fn fails(&self, strict: bool) -> bool {
        if self.is_excused() { strict } else { self.status.fails(strict) }
    }

    pub fn passed(self) -> Self {
        Self { status: Status::Pass, ..self }
    }

    /// This check with the verdict of a comparison. A check that fails lists nothing as forgiven.
    pub fn compared(self, Comparison { difference, uncompared, forgiven }: Comparison) -> Self {
        match difference {
            Some(it) => Self { diff: it.lines, ..self }.with(Status::Fail, it.cause),
            None if uncompared.is_empty() => Self { forgiven, ..self }.passed(),
            None => Self { forgiven, ..self }.with(Status::Partial, uncompared.join("; ")),
        }
    }

    /// The check of a fact, with no verdict yet.
    pub fn about(fact: &Fact) -> Self {
        Self {
            kind: CheckKind::Fact,
            name: Some(fact.name.clone()),
            table: fact.table.clone(),
            line: fact.line,
            ..Self::default()
        }
    }

    /// The check of an exercise's test, with no verdict yet.
    pub fn of_test(test: &Test) -> Self {
        Self {
            kind: CheckKind::Test,
            name: Some(test.name.clone()),
            line: Some(test.line),
            code: (!test.is_hidden).then(|| test.code.clone()),
            ..Self::default()
        }
    }

    /// This check with the verdict that `observation` gives. A fact that cannot be read is false, since
    /// the table or the file that it is about is not there.
    pub fn observed(self, observation: &Observation) -> Self {
        match observation {
            Observation::Found(Finding { holds, expected, actual, .. }) => {
                let check = Self { expected: expected.clone(), actual: actual.clone(), ..self };
                if *holds {
                    check.passed()
                } else {
                    check.with(Status::Fail, format!("expected {expected}; found {actual}"))
                }
            }
            Observation::Unreadable(cause) => self.with(Status::Fail, cause),
            Observation::Unanswered(cause) => {
                Self { is_unanswered: true, ..self }.with(Status::Error, cause)
            }
            Observation::Skipped(reason) => self.with(Status::Skipped, reason),
            Observation::Blocked(reason) => self.with(Status::Blocked, reason),
            Observation::Ran(_) => self.with(Status::Skipped, "code ran, and no table was read"),
        }
    }

    pub fn found(self, finding: &anyhow::Result<Finding>) -> Self {
        self.observed(&finding.into())
    }

    /// Whether the check gets its own item in a list of findings. A pass does not, nor does a check that
    /// another step's crash has blocked.
    pub fn is_worth_telling(&self) -> bool {
        self.status != Status::Pass && self.blocked_by.is_none()
    }

    /// The line that a reader should look at.
    pub fn focus(&self) -> Option<usize> {
        self.fault_line.or(self.line)
    }

    /// A short name for the check, such as "block at line 39" or "shop.orders: rows".
    pub fn label(&self) -> String {
        match (self.kind, &self.table, &self.name, self.line) {
            (CheckKind::Fact, Some(table), Some(name), _) => format!("{table}: {name}"),
            (CheckKind::Fact | CheckKind::Acknowledgement, None, Some(name), _) => name.clone(),
            (CheckKind::Claim, _, Some(name), _) => format!("\"{name}\""),
            (CheckKind::Test, _, Some(name), _) => format!("test \"{name}\""),
            (CheckKind::Snapshot, Some(table), ..) => format!("snapshot of {table}"),
            (kind, ..) if let Some(cell) = self.cell => format!("{kind} in cell {cell}"),
            (kind, _, _, Some(line)) => format!("{kind} at line {line}"),
            (kind, ..) => kind.to_string(),
        }
    }

    /// What is wrong, in one line.
    pub fn headline(&self) -> String {
        let reason = self.reason.as_deref().unwrap_or("").lines().next().unwrap_or("");
        let reason = crate::text::clip(reason, 400);
        if self.kind.is_named() {
            format!("{}: {reason}", self.label())
        } else if let Some(cell) = self.cell {
            format!("cell {cell}: {reason}")
        } else {
            reason
        }
    }

    /// `page:line: headline`.
    pub fn headline_at(&self, page: &str) -> String {
        format!("{page}:{}: {}", self.focus().unwrap_or(1), self.headline())
    }

    /// The differing lines with two lines around each, as `-` for the page and `+` for the output.
    pub fn short_diff(&self) -> Vec<(Side, String)> {
        const CONTEXT: usize = 2;
        let mut lines: Vec<(Side, String)> = Vec::new();
        for (index, line) in self.diff.iter().enumerate() {
            let around =
                &self.diff[index.saturating_sub(CONTEXT)..self.diff.len().min(index + CONTEXT + 1)];
            let text = match line.side {
                Side::Page => format!("- {}", line.text),
                Side::Output => format!("+ {}", line.text),
                Side::Both if around.iter().any(|near| near.side != Side::Both) => {
                    format!("  {}", line.text)
                }
                Side::Both if lines.last().is_some_and(|(_, text)| text == "⋮") => continue,
                Side::Both => "⋮".into(),
            };
            lines.push((line.side, crate::text::inert_line(&text)));
        }
        lines
    }

    /// Everything known about a failure, as plain text with no control characters.
    pub fn details(&self, rerun: &str) -> String {
        let diff = self.short_diff().into_iter().map(|(_, text)| text);
        let stderr = self.stderr.as_deref().map(super::quoted);
        let labelled = [
            ("stderr:\n", stderr.as_deref()),
            ("note: ", self.note.as_deref()),
            ("help: ", self.help.as_deref()),
            ("rerun: ", Some(rerun)),
        ];
        let rest =
            labelled.into_iter().filter_map(|(label, text)| Some(format!("{label}{}", text?)));
        crate::text::inert(
            &std::iter::once(self.headline())
                .chain(diff)
                .chain(rest)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for CheckKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}
