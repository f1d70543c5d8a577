//! Engines run a lesson and say what happened. They never judge it.

mod data;
mod environment;
mod halted;
mod job;
mod lang;
mod large_files;
mod launch;
mod native;
mod saved_state;
mod script;
mod wording;
mod workbench;

use std::time::Duration;

use anyhow::Result;

pub use data::Data;
pub use environment::{Limits, Minor, Release, Trials, require_uv};
pub use halted::Halted;
pub use job::{Job, JobStep};
pub use lang::scripts_of;
pub use launch::{Secrets, has_sandbox, require_sandbox};
pub use native::{Native, perform};
pub use saved_state::SavedState;
pub use script::{AsOf, Needs, Script, ScriptOptions};
pub use wording::Wording;
pub use workbench::Workbench;

use crate::course::Entry;
use crate::page::Step;
use crate::progress::Progress;
use crate::record::{EngineKind, StepRun};

/// Called at each of a job's pauses, with the runs of the steps so far.
pub type Pause<'a> = dyn Fn(&[StepRun], &Workbench) + 'a;

/// The callbacks that follow a job while it runs.
#[derive(Clone, Copy)]
pub struct Onlooker<'a> {
    pub pause: &'a Pause<'a>,
    pub progress: &'a Progress,
}

pub trait Engine: Sync {
    fn kind(&self) -> EngineKind;

    /// Gathers all that the engine needs to run `steps` as the lesson `entry`.
    fn job(&self, entry: &Entry, steps: &[Step]) -> Job;

    /// Does a job in the bench's working folder. Returns one run for each of its steps.
    fn run(
        &self,
        job: &Job,
        wording: Wording,
        bench: &mut Workbench,
        start: Start,
        onlooker: Onlooker,
    ) -> Result<Vec<StepRun>>;

    /// Runs `steps` with no pause. Tracebacks call their file `source`.
    fn run_steps(
        &self,
        entry: &Entry,
        source: &str,
        steps: &[Step],
        bench: &mut Workbench,
        start: Start,
    ) -> Result<Vec<StepRun>> {
        let wording = Wording::new(entry, source, steps);
        self.run(
            &self.job(entry, steps),
            wording,
            bench,
            start,
            Onlooker { pause: &|_, _| (), progress: &Progress::default() },
        )
    }

    /// Why this engine cannot judge the lesson's facts and claims, if it cannot.
    fn refusal(&self, _entry: &Entry) -> Option<&'static str> {
        None
    }

    /// Whether this engine runs lessons in a sandbox.
    fn is_confined(&self) -> bool {
        false
    }

    /// The longest that a server is waited for when a lesson's tables are read.
    fn patience(&self, _entry: &Entry) -> Duration {
        Duration::MAX
    }
}

/// How a script's process starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Forked from a warm parent, where that makes no difference.
    Quick,
    Fresh,
}
