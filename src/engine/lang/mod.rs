//! Runs one page's steps in order, each in the interpreter of its language.

mod clipboard;
mod driver;
mod kernel;
mod notes;
mod prelude;
mod python;
mod shell;
mod sql;
mod unanswered;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use chrono::Utc;

pub use python::scripts_of;

use super::launch::Launcher;
use super::{Halted, Job, JobStep, Onlooker, Wording, Workbench};
use crate::page::Language;
use crate::record::{Ending, StepRun};
use clipboard::{Clipboard, Pasted};
use prelude::PreludeFailed;
use python::{frames_in, point_at_pages};

const LEFT_CHILDREN: &str = "it left a background process running, which was stopped";

/// Runs the steps of one language, and keeps what they share from one to the next.
///
/// Every interpreter must pass the tests in `tests/cli/python_interpreters.rs`.
trait Interpreter {
    fn takes(&self, step: &JobStep) -> bool;

    /// Runs the preludes that have to be done before the page's `first` step, whatever its language.
    fn prepare(&mut self, first: usize, page: &mut PageRun) -> Result<()>;

    /// Runs `step` as the page's step at `index`. It may add a note to one of the `earlier` runs.
    fn run(
        &mut self,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
        earlier: &mut [StepRun],
    ) -> Result<StepRun>;
}

/// The page's interpreters, in the order in which their preludes run. An interpreter starts no process
/// until it has something to run.
fn interpreters(job: &Job) -> Vec<Box<dyn Interpreter>> {
    let python =
        python::PythonInterpreter::new(job, sql::is_connected(job).then_some(Language::Sql));
    let mut all: Vec<Box<dyn Interpreter>> = vec![
        Box::new(shell::ShellInterpreter::new(&job.steps)),
        Box::new(sql::SqlInterpreter::new(job, &python)),
        Box::new(python),
    ];
    let kernels: BTreeSet<_> = job.steps.iter().filter_map(|step| step.kernel.as_ref()).collect();
    all.extend(kernels.into_iter().map(|it| Box::new(kernel::OnKernel::new(it, job)) as _));
    all
}

/// What the interpreters of one page share.
pub struct PageRun<'a> {
    pub job: &'a Job,
    pub wording: Wording<'a>,
    pub bench: &'a mut Workbench,
    pub launcher: Launcher<'a>,
    pub onlooker: Onlooker<'a>,
}

impl PageRun<'_> {
    pub fn run(mut self) -> Result<Vec<StepRun>> {
        let (steps, mut runs) = (&self.job.steps, Vec::new());
        if let Err(error) = self.run_into(&mut runs) {
            let lesson = self.wording.lesson;
            match self.bench.check_running(lesson).and_then(|()| error.downcast()) {
                Ok(PreludeFailed(run)) => runs.push(run),
                Err(error) => {
                    carry_unshown_output(steps, &mut runs);
                    return Err(Halted::after(error, lesson, runs));
                }
            }
            let not_run = |step: &JobStep| match &step.skip {
                Some(reason) => Ending::Skipped(reason.clone()),
                None => Ending::Blocked("the prelude failed".into()),
            };
            runs.extend(steps[runs.len()..].iter().map(not_run).map(StepRun::ended));
        }
        self.pause(&runs)?;
        carry_unshown_output(steps, &mut runs);
        Ok(runs)
    }

    /// Adds a run for each step, until a prelude fails or the run is halted.
    fn run_into(&mut self, runs: &mut Vec<StepRun>) -> Result<()> {
        let steps = &self.job.steps;
        let mut interpreters = interpreters(self.job);
        let mut clipboard = Clipboard::new(&self.job.placeholders);
        let first = steps.iter().position(|step| step.skip.is_none());
        for (index, step) in steps.iter().enumerate() {
            self.pause(runs)?;
            let _running = self.onlooker.progress.running(|| self.wording.title_of(index));
            if first == Some(index) {
                interpreters.iter_mut().try_for_each(|it| it.prepare(index, self))?;
            }
            let interpreter = interpreters.iter_mut().find(|it| it.takes(step));
            let interpreter = interpreter.context("no interpreter takes this step")?;
            python::save_exercise(step, self.bench)?;
            let started = Utc::now().timestamp_millis();
            let mut run = match step.skip.clone().map_or_else(|| clipboard.paste_into(step), Err) {
                Ok(Pasted(step, copied)) => {
                    StepRun { copied, ..interpreter.run(index, &step, self, runs)? }
                }
                Err(reason) => StepRun::ended(Ending::Skipped(reason)),
            };
            self.bench.check_running(self.wording.lesson)?;
            clipboard.copy_from(step, &run, self.bench);
            if run.frames.is_empty() {
                run.frames = frames_in(&run.raw_stderr, self.wording.source, self.bench);
            }
            let ran_ms = started..Utc::now().timestamp_millis() + 1;
            runs.push(StepRun { ran_ms, ran_on_windows: cfg!(windows), ..run });
        }
        Ok(())
    }

    fn pause(&self, runs: &[StepRun]) -> Result<()> {
        if !self.job.pauses.contains(&runs.len()) {
            return Ok(());
        }
        let pause = || (self.onlooker.pause)(runs, self.bench);
        match self.launcher.sandbox {
            Some(sandbox) => sandbox.while_stopped(pause)?,
            None => pause(),
        }
        Ok(())
    }
}

/// Gives each step that has a block the output of the steps just before it that have no block.
fn carry_unshown_output(steps: &[JobStep], runs: &mut [StepRun]) {
    let mut unshown = String::new();
    for (step, run) in steps.iter().zip(runs) {
        if step.file.is_some() || step.hidden || step.kernel.is_some() {
            unshown.clear();
        }
        if step.has_block {
            run.unshown = std::mem::take(&mut unshown);
        } else if !step.hidden {
            unshown.push_str(run.output.text());
        }
    }
}
