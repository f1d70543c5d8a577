//! Python: each script is a file, and a process that runs its steps.

mod file;
mod process;
mod scripts;
mod uses;

use std::collections::BTreeMap;

use anyhow::Result;

pub use file::point_at_pages;

use super::{Interpreter, PageRun};
use crate::page::Step;
use crate::record::{Ending, StepRun};
use file::ScriptFile;
use process::{PythonProcess, Request};
use scripts::Parts;

pub struct Python {
    /// By the index of the first step.
    scripts: BTreeMap<usize, Parts>,
    /// `None` if the script that is under way could not be saved.
    current: Option<Script>,
}

struct Script {
    file: ScriptFile,
    last_step: usize,
    /// Its process, or else how each of its remaining steps ends.
    process: std::result::Result<PythonProcess, Ending>,
}

impl Python {
    pub fn new(steps: &[Step]) -> Self {
        Self { scripts: scripts::find(steps), current: None }
    }
}

impl Interpreter for Python {
    fn run(&mut self, index: usize, page: &mut PageRun, _: &mut [StepRun]) -> Result<StepRun> {
        if let Some(parts) = self.scripts.get(&index) {
            self.current = None;
            let code: Vec<&str> = parts.steps.iter().map(|&step| &*page.steps[step].code).collect();
            let code = code.join("\n");
            let folder = &page.launcher.env.folder;
            match ScriptFile::create(&page.steps[index], &code, page.source, folder, page.bench) {
                Ok(file) => self.current = Some(Script::start(file, parts, &code, page)?),
                Err(error) if error.is::<std::io::Error>() => return Err(error),
                Err(error) => return Ok(StepRun::ended(Ending::Stopped(error.to_string()))),
            }
        }
        match &mut self.current {
            Some(script) => script.run(index, page),
            None => Ok(StepRun::ended(Ending::Blocked("its script could not be saved".into()))),
        }
    }
}

impl Script {
    fn start(file: ScriptFile, parts: &Parts, code: &str, page: &PageRun) -> Result<Self> {
        let process = match parts.run_by {
            Some(run_by) => Err(Ending::Saved { run_by }),
            None => {
                let started = page.launcher.python(code, &file.import_folder, page.bench)?;
                Ok(PythonProcess::new(started, &file, &page.launcher.env))
            }
        };
        Ok(Self { file, last_step: parts.steps.last().copied().unwrap_or(0), process })
    }

    fn run(&mut self, index: usize, page: &mut PageRun) -> Result<StepRun> {
        let step = &page.steps[index];
        let is_last = index == self.last_step;
        let lines_before = self.file.append(step, is_last, page.bench)?;
        let process = match &mut self.process {
            Ok(process) => process,
            Err(ending) => return Ok(StepRun::ended(ending.clone())),
        };
        let request = Request { step, lines_before, is_last, timeout: page.timeout };
        let run = process.run(request, &self.file, page.bench);
        if run.lacked_input(step) {
            let reason = format!("its script waits for typed input at line {}", step.line);
            self.process = Err(Ending::Skipped(reason));
        } else if process.is_gone || (self.file.is_named && run.crash(step).is_some()) {
            let reason = format!("its script stopped in the step at line {}", step.line);
            self.process = Err(Ending::Blocked(reason));
        }
        if is_last || self.process.is_err() {
            self.file.finish();
        }
        Ok(run)
    }
}
