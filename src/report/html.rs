//! One self-contained HTML file, with no script in it.

use anyhow::Result;
use askama::Template;

use super::{Check, CheckKind, LessonReport, Report};
use crate::expect::Side;
use crate::text::{clip, inert};

const LONGEST_TEXT: usize = 20_000;

#[derive(Template)]
#[template(path = "report.html", config = "src/report/askama.toml")]
struct Page<'a> {
    report: &'a Report,
}

pub fn render(report: &Report) -> Result<String> {
    // The template escapes markup; control characters are spelled out here, in one place.
    Ok(inert(&Page { report }.render()?))
}

impl LessonReport {
    fn steps(&self) -> Vec<&Check> {
        self.checks
            .iter()
            .filter(|check| !matches!(check.kind, CheckKind::Fact | CheckKind::Claim))
            .collect()
    }

    /// The facts and the claims, each under its heading.
    fn statements(&self) -> Vec<(&'static str, Vec<&Check>)> {
        let of_kind =
            |kind| self.checks.iter().filter(|check| check.kind == kind).collect::<Vec<_>>();
        [("Fact", of_kind(CheckKind::Fact)), ("Claim", of_kind(CheckKind::Claim))]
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
