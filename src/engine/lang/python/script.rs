//! One script: its file, which grows step by step, and its process.

use anyhow::Result;

use super::file::ScriptFile;
use super::request;
use super::scripts::Parts;
use crate::course::Prelude;
use crate::engine::JobStep;
use crate::engine::lang::driver::{Driver, DriverRequest, Identity};
use crate::engine::lang::unanswered::Unanswered;
use crate::engine::lang::{PageRun, prelude};
use crate::page::Language;
use crate::record::{Ending, StepRun};

pub struct RunningScript {
    file: ScriptFile,
    /// The code of all the script's steps.
    code: String,
    preludes: Vec<Prelude>,
    last_step: usize,
    /// `None` once the process has ended. A script with no name then continues in a new process.
    driver: Option<Driver>,
    /// The ending that every remaining step gets, once no more of them are to run.
    end: Option<Ending>,
    unanswered: Unanswered,
}

impl RunningScript {
    pub fn start(
        file: ScriptFile,
        parts: &Parts,
        code: String,
        preludes: &[Prelude],
        page: &mut PageRun,
    ) -> Result<Self> {
        let mut script = Self {
            file,
            code,
            preludes: preludes.into(),
            last_step: parts.steps.last().copied().unwrap_or(0),
            driver: None,
            end: parts.run_by.map(|run_by| Ending::Saved { run_by }),
            unanswered: Unanswered::default(),
        };
        if script.end.is_none() {
            script.driver = Some(script.start_driver(page)?);
        }
        Ok(script)
    }

    fn start_driver(&self, page: &mut PageRun) -> Result<Driver> {
        let ScriptFile { name, path, import_folder, .. } = &self.file;
        let code = String::from_iter(self.preludes.iter().map(|it| &*it.code).chain([&*self.code]));
        let process = page.launcher.python(&code, import_folder, page.bench)?;
        let mut driver = Driver::new(process, Identity { name, path, import_folder }, page);
        prelude::run_each(self.preludes.iter(), |step, wording| {
            Ok(driver.run(request::of(step), step, wording, page)?.0)
        })?;
        Ok(driver)
    }

    pub fn run(
        &mut self,
        mut request: DriverRequest,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
    ) -> Result<StepRun> {
        let (wording, is_last) = (page.wording.step(index), index == self.last_step);
        request.is_last = is_last;
        if step.language == Language::Python {
            request.lines_before = self.file.append(step, wording, is_last, page.bench)?;
        }
        if let Some(ending) = &self.end {
            return Ok(StepRun::ended(ending.clone()));
        }
        let run = match self.unanswered.keeps_from_running(step) {
            Some(skipped) => skipped,
            None => self.send(request, index, step, page)?,
        };
        if is_last || self.end.is_some() {
            self.driver = None;
            self.file.finish();
        }
        Ok(run)
    }

    fn send(
        &mut self,
        request: DriverRequest,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
    ) -> Result<StepRun> {
        let (wording, lines_before) = (page.wording.step(index), request.lines_before);
        let mut driver = self.driver.take().map_or_else(|| self.start_driver(page), Ok)?;
        let (mut run, reply) = driver.run(request, step, wording, page)?;
        request::read_reply(&mut run, &reply, step);
        // A named script stops at a crash or an exit, whereas an interactive session goes on.
        let has_quit = reply.first().is_some_and(|kind| kind == "exited");
        if !self.file.is_named && !driver.is_gone {
            run = self.unanswered.follow(step, wording, run);
        } else if wording.lacked_input(&run) {
            let reason = format!("its script waits for typed input at line {}", wording.line());
            self.end = Some(Ending::Skipped(reason));
        } else if self.file.is_named && (driver.is_gone || has_quit || wording.is_crash(&run)) {
            let reason = format!("its script stopped in the step at line {}", wording.line());
            self.end = Some(Ending::Blocked(reason));
        }
        if !self.file.is_named {
            request::count_lines_from_the_step(&mut run.ending, lines_before);
        }
        self.driver = Some(driver).filter(|driver| !driver.is_gone);
        Ok(run)
    }
}
