//! One self-contained HTML file, with no script in it.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;

use super::{Check, CheckKind, LessonReport, Report, Status};
use crate::expect::Side;
use crate::text::{clip, inert};

const LONGEST_TEXT: usize = 20_000;

#[derive(Template)]
#[template(path = "report.html", config = "src/report/askama.toml")]
struct ReportHtml<'a> {
    report: &'a Report,
}

pub fn render(report: &Report) -> Result<String> {
    // The template escapes markup; control characters are spelled out here, in one place.
    Ok(inert(&ReportHtml { report }.render()?))
}

/// The parts of `text`, each with whether it stood between backticks.
fn code_spans(text: &str) -> Vec<(bool, String)> {
    match text.matches('`').count() % 2 {
        0 => {
            text.split('`').enumerate().map(|(place, part)| (place % 2 == 1, part.into())).collect()
        }
        _ => vec![(false, text.into())],
    }
}

impl Report {
    /// The checks that fail the run, with those that are false or have crashed first.
    fn failures(&self) -> Vec<(&LessonReport, &Check)> {
        let checks = self
            .lessons
            .iter()
            .flat_map(|lesson| lesson.checks.iter().map(move |check| (lesson, check)));
        let mut failures: Vec<_> = checks.filter(|(_, check)| check.fails(self.strict)).collect();
        failures.sort_by_key(|(_, check)| !check.status.is_fault());
        failures
    }
}

impl LessonReport {
    /// How many of the lesson's checks got a full verdict, true or false.
    fn judged(&self) -> usize {
        let is_open = |check: &&Check| {
            matches!(check.status, Status::Partial | Status::Skipped | Status::Blocked)
        };
        self.checks.len() - self.checks.iter().filter(is_open).count()
    }

    /// How many of the lesson's checks have each status, for the segments of its bar chart.
    fn shares(&self) -> BTreeMap<Status, usize> {
        super::counts(self.checks.iter())
    }

    fn steps(&self) -> Vec<&Check> {
        self.checks.iter().filter(|check| !check.kind.is_named()).collect()
    }

    /// The facts, the claims and the tests, each under its heading.
    fn statements(&self) -> Vec<(&'static str, Vec<&Check>)> {
        let of_kind =
            |kind| self.checks.iter().filter(|check| check.kind == kind).collect::<Vec<_>>();
        [
            ("Fact", of_kind(CheckKind::Fact)),
            ("Claim", of_kind(CheckKind::Claim)),
            ("Test", of_kind(CheckKind::Test)),
        ]
        .into_iter()
        .filter(|(_, checks)| !checks.is_empty())
        .collect()
    }
}

impl Check {
    /// The page's side and the output's side: a heading, and each line with its CSS class.
    fn sides(&self) -> [(&'static str, Vec<(&'static str, String)>); 2] {
        let lines = |whole: &str, own: Side, class: &'static str| match self.diff.as_slice() {
            [] => {
                clip(whole, LONGEST_TEXT).lines().map(|line| ("same", line.to_string())).collect()
            }
            diff => {
                let shown = diff.iter().filter(|line| line.side == own || line.side == Side::Both);
                shown
                    .map(|line| (if line.side == own { class } else { "same" }, line.text.clone()))
                    .collect()
            }
        };
        [
            ("Expected", lines(&self.expected, Side::Page, "gone")),
            ("Actual", lines(&self.actual, Side::Output, "new")),
        ]
    }
}
