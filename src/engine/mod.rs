//! Engines run a lesson and say what happened. They never judge it.

mod lang;
mod launch;
mod native;
mod saved_state;
mod script;
mod shelf;
mod workbench;

use std::time::Duration;

use anyhow::Result;

pub use lang::scripts_of;
pub use launch::{Secrets, has_sandbox, require_sandbox};
pub use native::{Native, perform};
pub use saved_state::SavedState;
pub use script::{Script, ScriptOptions, is_in_ci};
pub use workbench::Workbench;

use crate::course::Entry;
use crate::record::{EngineKind, StepRun};

/// Called wherever the page has `facts here`, with the runs of the steps so far.
pub type Pause<'a> = dyn Fn(&[StepRun], &Workbench) + 'a;

pub trait Engine: Sync {
    fn kind(&self) -> EngineKind;

    /// Why it cannot do this lesson at all.
    fn refusal(&self, _entry: &Entry) -> Option<&'static str> {
        None
    }

    /// Whether its lessons run in a sandbox.
    fn is_confined(&self) -> bool {
        false
    }

    /// Starts what a bench will need for a lesson like `entry`.
    fn warm_up(&self, _entry: &Entry, _bench: &mut Workbench) -> Result<()> {
        Ok(())
    }

    /// The longest that anything of a lesson is waited for.
    fn patience(&self, _entry: &Entry) -> Duration {
        Duration::MAX
    }

    /// Runs a lesson in the bench's working folder. Returns one run for each step of its page.
    fn run(
        &self,
        entry: &Entry,
        bench: &mut Workbench,
        start: Start,
        pause: &Pause,
    ) -> Result<Vec<StepRun>>;

    /// What runs the Python of claims, if this engine can.
    fn python(&self) -> Option<&Script> {
        None
    }

    /// Whether a run may come back [`StepRun::is_forked`].
    fn may_fork(&self, _entry: &Entry) -> bool {
        false
    }

    /// Adds whatever, outside the page and its settings, could change a lesson's result.
    fn fingerprint(&self, _entry: &Entry, _key: &mut blake3::Hasher) {}
}

/// How a script's process starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Forked from a warm parent, where that makes no difference.
    Quick,
    Fresh,
}
