//! What running a lesson showed. `run` makes a record, and `judge` and `update` only read it.

mod doubts;
mod neutral;
mod plan;
mod step;
mod table;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};

pub use doubts::doubts;
pub use neutral::Neutral;
pub use plan::{Environment, PYTHON, PlanRecord, Recorded, Versions};
pub use step::{Crash, Ending, Exception, Frame, StepRun, TIMED_OUT, Watched};
pub use table::{Aftermath, ChangedTable};

use crate::course::{Entry, Finding, Outcome};
use crate::warehouse::{is_inconclusive, is_unanswered};

/// The parent of the working folder, as code in a sandbox sees it.
pub const SANDBOX_ROOT: &str = "/lessoncheck";

/// Why claims are skipped when they were not asked for.
pub const NO_CLAIMS: &str = "--no-claims was given";

/// Which code runs a lesson's worked example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// The lesson's Rust module.
    Native,
    /// The page's own code.
    Script,
}

/// The record of one lesson on one engine. `steps`, `facts` and `claims` have one item for each of
/// the lesson's steps, facts and claims, in order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LessonRecord {
    pub steps: Vec<StepRun>,
    pub facts: Vec<Observation>,
    pub claims: Vec<Observation>,
    /// Which metadata file was read, for each table that is in no catalog.
    pub choices: BTreeMap<String, String>,
    /// The temp folder that held the working folder.
    pub root: PathBuf,
    /// Empty unless the run was asked to take an inventory.
    pub inventory: Inventory,
    /// The tables that the lesson changed. `None` unless the lesson ran and is compared with a snapshot.
    pub aftermath: Option<Aftermath>,
}

/// The result of examining one fact or claim.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Observation {
    Found(Finding),
    /// The table or the file that the fact or claim is about is missing or damaged.
    Unreadable(String),
    /// The server that holds the table is down, or refused the call.
    Unanswered(String),
    /// A claim's Python ran.
    Ran(Box<StepRun>),
    Skipped(String),
    Blocked(String),
}

/// What a lesson left in its working folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    pub files: Vec<String>,
    pub snapshot_ids: Vec<i64>,
    pub snapshot_times_ms: Vec<i64>,
}

impl LessonRecord {
    /// The first crash of a step, as `page:line: cause`. No later lesson can build on a lesson that crashed.
    ///
    /// `None` for a lesson that is known to crash, since only its snapshot can tell a new crash
    /// from the known one.
    pub fn new_crash(&self, entry: &Entry) -> Option<String> {
        // Few lessons crash, and finding the doubts parses every step.
        let doubts = std::cell::LazyCell::new(|| doubts(&entry.page, &self.steps));
        let counts = |place: usize| {
            !entry.is_known_to_crash && (*doubts).get(place).is_none_or(Option::is_none)
        };
        let mut steps = entry.page.steps.iter().zip(&self.steps).enumerate();
        let Crash { cause, line } = steps.find_map(|(place, (step, run))| {
            let crash = run.crash(step)?;
            counts(place).then_some(crash)
        })?;
        let cause = crate::text::clip(cause.lines().next().unwrap_or(""), 400);
        Some(format!("{}:{}: {cause}", entry.page.name, entry.page.line_in_file(line)))
    }

    pub fn is_from_a_sandbox(&self) -> bool {
        self.root.starts_with(SANDBOX_ROOT)
    }

    pub fn has_forked(&self) -> bool {
        let is_forked =
            |claim: &Observation| matches!(claim, Observation::Ran(run) if run.is_forked);
        self.steps.iter().any(|run| run.is_forked) || self.claims.iter().any(is_forked)
    }

    /// Whether a claim's Python ended without an answer, which may not happen on another run.
    pub fn has_broken_experiment(&self, entry: &Entry) -> bool {
        entry.claims.iter().zip(&self.claims).any(|(claim, observation)| {
            let Observation::Ran(run) = observation else { return false };
            match run.ending {
                Ending::Finished => false,
                Ending::Raised(_) | Ending::Failed { .. } => {
                    claim.statements.iter().any(|one| matches!(one.outcome, Outcome::Prints(_)))
                }
                _ => true,
            }
        })
    }

    /// The cause, if a fact, a claim or a table went unread because a server did not answer this time.
    pub fn silent_server(&self) -> Option<&str> {
        let of_tables = self.aftermath.iter().flat_map(Aftermath::problems);
        self.facts.iter().chain(&self.claims).chain(of_tables).find_map(|it| match it {
            Observation::Unanswered(cause) => Some(cause.as_str()),
            _ => None,
        })
    }

    /// Matches the run's folders in output, and the random names of temp files too.
    pub fn path_pattern(&self) -> Result<Regex> {
        let root = neutral::in_any_spelling(&self.root.to_string_lossy());
        // A path such as `/tmp/shop` is the page's own choice, so only the random names of `mktemp`
        // and `tempfile` are matched.
        if self.is_from_a_sandbox() {
            let made_up = r"/tmp/tmp\.?[A-Za-z0-9_]{8,10}";
            return Ok(Regex::new(&format!("{root}/(?:work|home)|{made_up}"))?);
        }
        Ok(Regex::new(&format!(r"{root}(?:[/\\]+(?:work|home|tmp(?:[/\\]+[-A-Za-z0-9_.]+)?))?"))?)
    }
}

impl Observation {
    /// The text that was read from the tables, or that tells why they could not be read.
    pub fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Found(Finding { actual: text, .. })
            | Self::Unreadable(text)
            | Self::Unanswered(text)
            | Self::Skipped(text) => Some(text),
            Self::Ran(_) | Self::Blocked(_) => None,
        }
    }
}

impl From<&Result<Finding>> for Observation {
    fn from(finding: &Result<Finding>) -> Self {
        match finding {
            Ok(finding) => Self::Found(finding.clone()),
            Err(error) => error.into(),
        }
    }
}

impl From<&anyhow::Error> for Observation {
    fn from(error: &anyhow::Error) -> Self {
        let cause = format!("{error:#}");
        if is_unanswered(error) {
            Self::Unanswered(cause)
        } else if is_inconclusive(error) {
            Self::Skipped(cause)
        } else {
            Self::Unreadable(cause)
        }
    }
}

impl std::fmt::Display for EngineKind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(if *self == Self::Native { "native" } else { "script" })
    }
}
