//! What one step printed, and how it ended.

use serde::{Deserialize, Serialize};

use crate::expect::Output;
use crate::page::Step;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepRun {
    pub output: Output,
    /// What the steps just before it printed, which had no block to show it in.
    pub unshown: String,
    /// The value of a last line that is a bare expression.
    pub echo: Option<String>,
    pub watched: Vec<Watched>,
    pub stderr: String,
    pub ending: Ending,
    /// Something worth telling that changes no verdict.
    pub note: Option<String>,
    /// A command failed where the shell does not say so, as inside a pipeline.
    pub is_suspect: bool,
    /// It failed in a way that forking could cause, so only a fresh run can be believed.
    pub is_doubtful: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// Its code was saved as a file, which the step at this place runs.
    Saved {
        run_by: usize,
    },
    /// Code with no block, whose work the lesson's module does.
    LeftToModule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exception {
    /// Its type, with the module unless that is built in.
    pub kind: String,
    /// The plain names of its type and that type's ancestors.
    pub ancestry: Vec<String>,
    pub message: String,
    /// The innermost line of the page in its traceback.
    pub line: Option<usize>,
}

/// One time that a statement ran whose comment gives a value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watched {
    /// The comment's.
    pub id: usize,
    /// What the step printed since the watched statement before it.
    pub before: String,
    pub printed: String,
    /// The `repr` and the `str` of its value, if it has one.
    pub values: Vec<String>,
    /// It ran too often for more to be recorded.
    pub is_cut_off: bool,
}

/// An ending that the page did not mean.
pub struct Crash {
    pub cause: String,
    pub line: usize,
}

impl StepRun {
    pub fn ended(ending: Ending) -> Self {
        Self { ending, ..Self::default() }
    }

    pub fn crash(&self, step: &Step) -> Option<Crash> {
        let (cause, line) = match &self.ending {
            Ending::Stopped(cause) => (cause.clone(), None),
            Ending::Broken { cause, line } => (cause.clone(), *line),
            Ending::Raised(raised) if !step.may_fail() => {
                (raised.as_line(raised.short_kind()), raised.line)
            }
            Ending::Failed { cause, line } if !step.may_fail() => (cause.clone(), *line),
            _ => return None,
        };
        Some(Crash { cause, line: line.unwrap_or(step.line) })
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
