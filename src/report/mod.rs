//! `Report`, which holds the checks of a run, and a module for each output format.

mod check;
mod drift;
mod forgiven;
mod github;
mod html;
pub mod inspect;
mod junit;
pub mod listing;
mod markdown;
pub mod style;
mod terminal;
mod world;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

pub use check::{Check, CheckKind, Status};
pub use world::World;

use crate::page::NotRun;
use crate::record::{EngineKind, Environment};
use crate::text::{count, regex};

/// The version of every JSON output.
const SCHEMA: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum ReportFormat {
    /// For a terminal.
    Text,
    Json,
    /// JUnit XML.
    Junit,
    /// Annotations for GitHub Actions.
    Github,
    /// For a job summary.
    Markdown,
    /// One self-contained file.
    Html,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// Whether what was not judged fails the run.
    pub strict: bool,
    pub environments: Vec<Environment>,
    pub lessons: Vec<LessonReport>,
    /// What may have kept pages from being checked as their author expects.
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<drift::Drift>,
    /// Why the run stopped early. The checks that it did not reach are `skipped`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LessonReport {
    pub id: String,
    pub title: String,
    pub page: String,
    pub engine: EngineKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    pub status: Status,
    pub cached: bool,
    /// Some of the lesson's Python ran in a fork of a process that had packages preloaded.
    pub forked: bool,
    /// The command that checks this lesson alone.
    pub rerun: String,
    /// The working folder, with `--keep`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<String>,
    #[serde(skip_serializing_if = "World::is_empty")]
    pub ran_under: World,
    pub checks: Vec<Check>,
    /// The illustrations, and the code that the native engine leaves to the module.
    pub not_run: Vec<NotRun>,
}

impl Report {
    pub fn render(&self, format: ReportFormat) -> Result<String> {
        Ok(match format {
            ReportFormat::Text => without_workflow_commands(&terminal::render(self)),
            ReportFormat::Json => json(self)?,
            ReportFormat::Junit => junit::render(self)?,
            ReportFormat::Github => github::render(self),
            ReportFormat::Markdown => without_workflow_commands(&markdown::render(self)),
            ReportFormat::Html => html::render(self)?,
        })
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.lessons.iter().flat_map(|lesson| &lesson.checks)
    }

    pub fn fails(&self) -> bool {
        self.stopped.is_some() || self.checks().any(|check| check.fails(self.strict))
    }

    /// Why a server's tables could not be read, which leaves the run with no verdict on them.
    pub fn unanswered(&self) -> Option<&str> {
        self.checks().find(|check| check.is_unanswered)?.reason.as_deref()
    }

    /// Whether any promise was compared with what happened. Code that merely ran does not count.
    pub fn compared_anything(&self) -> bool {
        self.checks().any(|check| {
            (check.failed_as_declared
                || !matches!(check.kind, CheckKind::Step | CheckKind::Acknowledgement))
                && !matches!(check.status, Status::Skipped | Status::Blocked)
        })
    }

    fn verdict(&self) -> &'static str {
        match (self.fails(), self.compared_anything()) {
            _ if self.stopped.is_some() => "STOPPED",
            (true, _) => "FAILED",
            (false, true) => "ok",
            (false, false) => "nothing compared",
        }
    }

    /// The run's totals, such as "5 lessons; blocks: 8 pass, 5 fail; facts: 30 pass".
    fn summary(&self) -> String {
        let lessons: BTreeSet<_> =
            self.lessons.iter().map(|lesson| (&lesson.id, &lesson.page)).collect();
        let tallies = CheckKind::ALL.into_iter().filter_map(|kind| {
            Some(format!("{kind}s: {}", tally(self.checks().filter(|check| check.kind == kind))?))
        });
        let mut parts: Vec<String> =
            std::iter::once(count(lessons.len(), "lesson")).chain(tallies).collect();
        let not_run: BTreeSet<_> = (self.lessons.iter())
            .flat_map(|lesson| lesson.not_run.iter().map(|item| (&lesson.page, item.line)))
            .collect();
        if !not_run.is_empty() {
            parts.push(format!("not run: {}", not_run.len()));
        }
        let is_native = |lesson: &LessonReport| lesson.engine == EngineKind::Native;
        if !self.lessons.is_empty() && self.lessons.iter().all(is_native) {
            parts.push("the pages' own code was not run: --engine script runs it".into());
        }
        parts.join("; ")
    }
}

impl LessonReport {
    /// The engine, and the environment if there are several.
    fn runner(&self) -> String {
        self.environment
            .as_ref()
            .map_or(self.engine.to_string(), |name| format!("{} {name}", self.engine))
    }

    /// The lesson's totals, such as "2 blocks (1 fail), 9 facts, 3 not run". Every status but `pass` is
    /// named.
    fn contents(&self) -> String {
        let mut parts = Vec::new();
        for kind in CheckKind::ALL {
            let checks = || self.checks.iter().filter(|check| check.kind == kind);
            let others = tally(checks().filter(|check| check.status != Status::Pass));
            if checks().next().is_some() {
                let others = others.map(|others| format!(" ({others})")).unwrap_or_default();
                parts.push(count(checks().count(), &kind.to_string()) + &others);
            }
        }
        if !self.not_run.is_empty() {
            parts.push(format!("{} not run", self.not_run.len()));
        }
        parts.join(", ")
    }

    /// `page:line`, or the page alone for a check that has no line.
    fn place(&self, check: &Check) -> String {
        check.focus().map_or(self.page.clone(), |line| format!("{}:{line}", self.page))
    }
}

impl Environment {
    /// The versions of Python and of the required packages, such as "Python 3.11.7, pyarrow 27.0.0".
    fn versions(&self) -> String {
        let packages = self.required.iter().map(|name| {
            format!(
                ", {name} {}",
                self.packages.get(name).map_or("is not installed", String::as_str)
            )
        });
        let name = self.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let day = self.as_of.map(|day| format!(" (as of {day})")).unwrap_or_default();
        format!("{name}Python {}{}{day}", self.python, packages.collect::<String>())
    }

    /// [`Self::versions`], followed by the versions of all the other installed packages.
    fn every_version(&self) -> String {
        let others = self.packages.iter().filter(|(name, _)| !self.required.contains(name));
        let others = Vec::from_iter(others.map(|(name, version)| format!("{name} {version}")));
        let start = if others.is_empty() { "" } else { "; also " };
        format!("{}{start}{}", self.versions(), others.join(", "))
    }
}

fn counts<'a>(checks: impl Iterator<Item = &'a Check>) -> BTreeMap<Status, usize> {
    let mut counts = BTreeMap::new();
    checks.for_each(|check| *counts.entry(check.status).or_default() += 1);
    counts
}

/// The number of checks with each status, such as "8 pass, 5 fail". `None` if there are no checks.
fn tally<'a>(checks: impl Iterator<Item = &'a Check>) -> Option<String> {
    let parts: Vec<String> =
        counts(checks).iter().map(|(status, number)| format!("{number} {status}")).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// Escapes what a CI runner would execute as a command: `::` at the start of a line, after any spaces,
/// and `##[name]` anywhere in a line.
pub fn without_workflow_commands(text: &str) -> String {
    let command = regex!(r"(?m)^((?:[^\S\n]|\x1b\[[0-9;]*m)*)(::)|(##)((?:vso)?\[)");
    command.replace_all(text, r"$1$3\$2$4").into_owned()
}

/// A program's output, with a bar before each line and its control characters made harmless.
fn quoted(text: &str) -> String {
    crate::text::inert(text).lines().map(|line| format!("| {line}")).collect::<Vec<_>>().join("\n")
}

/// Any command's result as JSON, under the schema's version.
pub fn json(body: &impl Serialize) -> Result<String> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        schema: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    let text = serde_json::to_string_pretty(&Versioned { schema: SCHEMA, body })?;
    // JSON allows these control characters as they are, and a terminal would obey them.
    let escaped = regex!(r"[\x7f-\x9f]").replace_all(&text, |found: &regex::Captures| {
        found[0].chars().map(|c| format!("\\u{:04x}", c as u32)).collect::<String>()
    });
    Ok(escaped.into_owned() + "\n")
}
