//! Runs one page's steps in order, each in the interpreter of its language.

mod notes;
mod python;
mod shell;

use std::time::Duration;

use anyhow::Result;

pub use python::scripts_of;

use super::launch::Launcher;
use super::{Pause, Workbench};
use crate::course::Entry;
use crate::page::{Language, Step};
use crate::record::{Ending, StepRun};

const LEFT_CHILDREN: &str = "it left a background process running, which was stopped";

/// Runs the steps of one language, and keeps what they share from one to the next.
trait Interpreter {
    /// Runs the page's step at `index`. It may add a note to one of the `earlier` runs.
    fn run(&mut self, index: usize, page: &mut PageRun, earlier: &mut [StepRun])
    -> Result<StepRun>;
}

/// What the interpreters of one page share.
pub struct PageRun<'a> {
    pub entry: &'a Entry,
    /// The name that tracebacks give the steps' source.
    pub source: &'a str,
    pub steps: &'a [Step],
    pub bench: &'a mut Workbench,
    pub launcher: Launcher<'a>,
    pub timeout: Duration,
    pub pause: Option<&'a Pause<'a>>,
}

impl PageRun<'_> {
    pub fn run(mut self) -> Result<Vec<StepRun>> {
        let steps = self.steps;
        let is_connected = self.entry.sql().is_some_and(|sql| sql.connection.is_some());
        let (mut python, mut sql) =
            (python::Python::new(steps, is_connected), python::Python::for_sql(steps));
        let mut shell = shell::Shell::new(steps);
        let mut runs: Vec<StepRun> = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            self.pause(&runs)?;
            let interpreter: &mut dyn Interpreter = match step.language {
                Language::Python => &mut python,
                Language::Shell => &mut shell,
                Language::Sql if is_connected => &mut python,
                Language::Sql => &mut sql,
            };
            let run = match &step.marks.skip {
                Some(reason) => StepRun::ended(Ending::Skipped(reason.clone())),
                None => interpreter.run(index, &mut self, &mut runs)?,
            };
            runs.push(run);
        }
        self.pause(&runs)?;
        carry_unshown_output(steps, &mut runs);
        Ok(runs)
    }

    fn pause(&self, runs: &[StepRun]) -> Result<()> {
        let Some(pause) = self.pause.filter(|_| self.entry.pauses_before(runs.len())) else {
            return Ok(());
        };
        match self.launcher.sandbox {
            Some(sandbox) => sandbox.while_stopped(|| pause(runs, self.bench))?,
            None => pause(runs, self.bench),
        }
        Ok(())
    }
}

/// Gives each step with a block what the steps just before it printed, if they have none.
fn carry_unshown_output(steps: &[Step], runs: &mut [StepRun]) {
    let mut unshown = String::new();
    for (step, run) in steps.iter().zip(runs) {
        if step.file.is_some() || step.hidden || step.is_cell {
            unshown.clear();
        }
        match step.block {
            Some(_) => run.unshown = std::mem::take(&mut unshown),
            None if !step.hidden => unshown.push_str(run.output.text()),
            None => {}
        }
    }
}
