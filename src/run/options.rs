//! How a plan is run.

use crate::engine::ScriptOptions;
use crate::record::{EngineKind, Recorded};

const USUAL_PREFIX: &str = "lessoncheck-";

#[derive(Clone, Debug)]
pub struct Options {
    pub engines: Vec<EngineKind>,
    pub script: ScriptOptions,
    pub environments: Environments,
    pub claims: Claims,
    pub results: Results,
    pub folders: Folders,
    pub jobs: usize,
    pub tables: Tables,
    /// The prefix of each temp folder's name. A run with a different prefix reveals output that depends
    /// on the path.
    pub prefix: String,
}

/// Which Pythons the script engine uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Environments {
    OfTheCourse,
    /// Every environment under `[environments]`.
    Matrix,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claims {
    Tested,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Results {
    Fresh,
    /// Taken from the cache where nothing has changed.
    Cached,
}

/// What is done about the tables that a lesson with a snapshot changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tables {
    Unread,
    Read,
    /// Read with the evidence for what varies, to make a snapshot.
    Sampled,
}

/// What becomes of the working folders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Folders {
    Removed,
    /// Removed, once each record has its inventory.
    Inventoried,
    LeftOnDisk,
    /// The state after every lesson is saved, so that the same runner can next start anywhere.
    Reused,
}

impl Options {
    pub fn new(engines: &[EngineKind]) -> Self {
        Self {
            engines: engines.to_vec(),
            script: ScriptOptions::default(),
            environments: Environments::OfTheCourse,
            claims: Claims::Tested,
            results: Results::Fresh,
            folders: Folders::Removed,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            tables: Tables::Unread,
            prefix: USUAL_PREFIX.into(),
        }
    }

    /// The part of `prefix` after the usual prefix. A sandbox adds it to its paths, to make them longer too.
    pub fn padding(&self) -> &str {
        self.prefix.strip_prefix(USUAL_PREFIX).unwrap_or("")
    }

    /// The flags that make `verify` run a lesson in the same way again.
    pub fn flags(&self, lesson: &Recorded) -> Vec<String> {
        let mut flags = vec!["--engine".into(), lesson.engine.to_string()];
        flags.extend(self.script_flags(lesson));
        if self.claims == Claims::Skipped {
            flags.push("--no-claims".into());
        }
        flags
    }

    /// The part of [`Self::flags`] that every command which runs a page's code accepts.
    pub fn script_flags(&self, lesson: &Recorded) -> Vec<String> {
        let mut flags = Vec::new();
        if lesson.engine == EngineKind::Script {
            if let Some(python) = &self.script.python {
                flags.extend(["--python".into(), python.display().to_string()]);
            }
            for requirement in &lesson.with {
                flags.extend(["--with".into(), requirement.clone()]);
            }
            if let Some(day) = lesson.python.as_ref().and_then(|python| python.as_of) {
                flags.extend(["--as-of".into(), day.to_string()]);
            }
            if self.script.never_forks {
                flags.push("--no-fork".into());
            }
            if self.script.is_sandboxed {
                flags.push("--sandbox".into());
            }
            if let Some(timeout) = self.script.timeout {
                flags.extend(["--timeout".into(), timeout.as_secs_f64().to_string()]);
            }
        }
        flags
    }
}
