//! Engines run a lesson and say what happened. They never judge it.

mod native;
mod script;
mod workbench;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use native::{NO_MODULE, Native, perform};
pub use script::{Script, ScriptOptions};
pub use workbench::Workbench;

use crate::course::Entry;
use crate::expect::Output;

/// What does a lesson's worked example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// The lesson's Rust module.
    Native,
    /// The page's own code.
    Script,
}

impl std::fmt::Display for EngineKind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(if *self == Self::Native { "native" } else { "script" })
    }
}

pub trait Engine: Sync {
    fn kind(&self) -> EngineKind;

    fn runs_python(&self) -> bool {
        self.kind() == EngineKind::Script
    }

    /// Runs a lesson in the bench's working folder. Returns one run for each step of its page.
    fn run(&self, entry: &Entry, bench: &mut Workbench, start: Start) -> Result<Vec<StepRun>>;

    /// Runs a claim's Python as one step, which is at `line` of the page if it is on the page at all.
    fn probe(
        &self,
        entry: &Entry,
        code: &str,
        line: Option<usize>,
        bench: &mut Workbench,
        start: Start,
    ) -> Result<Vec<StepRun>>;

    /// Whether a run may come back [`StepRun::is_doubtful`].
    fn takes_shortcuts(&self, entry: &Entry) -> bool;

    /// Adds whatever, outside the page and its settings, could change a lesson's result.
    fn fingerprint(&self, entry: &Entry, key: &mut blake3::Hasher);
}

/// How a script's process starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Forked from a warm parent, where that makes no difference.
    Quick,
    Fresh,
}

/// What one step did.
#[derive(Clone, Debug, Default)]
pub struct StepRun {
    pub output: Output,
    /// What the steps just before it printed, which had no block to show it in.
    pub unshown: String,
    /// The value of a last line that is a bare expression.
    pub echo: Option<String>,
    pub stderr: String,
    pub ending: Ending,
    /// Something worth telling that changes no verdict.
    pub note: Option<String>,
    /// A command failed where the shell does not say so, as inside a pipeline.
    pub is_suspect: bool,
    /// It failed in a way that forking could cause, so only a fresh run can be believed.
    pub is_doubtful: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Finished,
    Raised(Exception),
    /// It exited with an error status.
    Failed {
        cause: String,
        line: Option<usize>,
    },
    /// It names a command that does not exist, or is not valid shell.
    Broken {
        cause: String,
        line: Option<usize>,
    },
    /// It hit a limit, crashed, or could not start. No page can mean that to happen.
    Stopped(String),
    Skipped(String),
    Blocked(String),
    /// There is nothing to report: another step does this one's work.
    Passive,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exception {
    /// Its type, with the module unless that is built in.
    pub kind: String,
    /// The plain names of its type and that type's ancestors.
    pub ancestry: Vec<String>,
    pub message: String,
    /// The innermost line of the page in its traceback.
    pub line: Option<usize>,
}

impl StepRun {
    fn ended(ending: Ending) -> Self {
        Self { ending, ..Self::default() }
    }
}

impl Exception {
    pub fn short_kind(&self) -> &str {
        self.kind.rsplit('.').next().unwrap_or(&self.kind)
    }

    /// `kind: message`, as the last line of a traceback has it.
    pub fn as_line(&self, kind: &str) -> String {
        if self.message.is_empty() { kind.to_string() } else { format!("{kind}: {}", self.message) }
    }
}
