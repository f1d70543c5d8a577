//! Python: each script is a file, and a process that runs its steps.

mod file;
mod process;
mod scripts;
mod watch;

use std::collections::HashMap;

use anyhow::Result;

pub use file::point_at_pages;

use super::{Interpreter, PageRun};
use crate::page::Step;
use crate::record::{Ending, StepRun};
use file::ScriptFile;
use process::{PythonProcess, Request};

pub struct Python {
    /// The steps of each script, by the index of its first.
    scripts: HashMap<usize, Vec<usize>>,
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
        Self { scripts: scripts::group(steps), current: None }
    }
}

impl Interpreter for Python {
    fn run(&mut self, index: usize, page: &mut PageRun, _: &mut [StepRun]) -> Result<StepRun> {
        if let Some(members) = self.scripts.get(&index) {
            self.current = None;
            let folder = &page.launcher.env.folder;
            match ScriptFile::create(&page.steps[index], page.source, folder, page.bench) {
                Ok(file) => self.current = Some(Script::start(file, members, page)?),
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
    fn start(file: ScriptFile, members: &[usize], page: &PageRun) -> Result<Self> {
        let (steps, first) = (page.steps, members[0]);
        let runs_it = |index: &usize| {
            steps[first].file.as_ref().is_some_and(|name| scripts::runs_file(&steps[*index], name))
        };
        let has_block = members.iter().any(|&member| steps[member].block.is_some());
        let process = match (first..steps.len()).find(runs_it) {
            Some(run_by) if !has_block => Err(Ending::Saved { run_by }),
            _ => {
                let code: Vec<&str> = members.iter().map(|&member| &*steps[member].code).collect();
                let started =
                    page.launcher.python(&code.join("\n"), &file.import_folder, page.bench)?;
                Ok(PythonProcess::new(started, &file, &page.launcher.env))
            }
        };
        Ok(Self { file, last_step: members[members.len() - 1], process })
    }

    fn run(&mut self, index: usize, page: &mut PageRun) -> Result<StepRun> {
        let step = &page.steps[index];
        let lines_before = self.file.append(step, page.bench)?;
        let process = match &mut self.process {
            Ok(process) => process,
            Err(ending) => return Ok(StepRun::ended(ending.clone())),
        };
        let is_last = index == self.last_step;
        let request = Request { step, lines_before, is_last, timeout: page.timeout };
        let run = process.run(request, &self.file, page.bench);
        if process.is_gone || (self.file.is_named && run.crash(step).is_some()) {
            let reason = format!("its script stopped in the step at line {}", step.line);
            self.process = Err(Ending::Blocked(reason));
        }
        Ok(run)
    }
}
