//! Python: each script is a file, and a process that runs its steps.

mod file;
mod process;
mod scripts;
mod unanswered;
mod uses;

use std::collections::BTreeMap;

use anyhow::Result;

pub use file::point_at_pages;

use super::{Interpreter, PageRun};
use crate::engine::JobStep;
use crate::page::{Language, Step};
use crate::record::{Ending, StepRun};
use file::ScriptFile;
use process::{PythonProcess, Request};
use scripts::Parts;
use unanswered::Unanswered;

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
    unanswered: Option<Unanswered>,
}

/// The places of the steps of each Python script.
pub fn scripts_of(steps: &[Step]) -> Vec<Vec<usize>> {
    scripts::group(&JobStep::of_all(steps), false).into_values().map(|parts| parts.steps).collect()
}

impl Python {
    /// With `has_sql`, a script's process also runs the SQL steps that come after its first.
    pub fn new(steps: &[JobStep], has_sql: bool) -> Self {
        Self { scripts: scripts::find(steps, has_sql), current: None }
    }

    /// One process for all of a page's SQL, which holds the connection.
    pub fn for_sql(steps: &[JobStep]) -> Self {
        let is_run =
            |index: &usize| steps[*index].language == Language::Sql && steps[*index].skip.is_none();
        let parts = Parts { steps: (0..steps.len()).filter(is_run).collect(), run_by: None };
        Self {
            scripts: parts.steps.first().copied().map(|first| (first, parts)).into_iter().collect(),
            current: None,
        }
    }
}

impl Interpreter for Python {
    fn run(&mut self, index: usize, page: &mut PageRun, _: &mut [StepRun]) -> Result<StepRun> {
        if let Some(parts) = self.scripts.get(&index) {
            self.current = None;
            let code: Vec<&str> =
                parts.steps.iter().map(|&step| &*page.job.steps[step].code).collect();
            let code = code.join("\n");
            let folder = &page.launcher.env.folder;
            match ScriptFile::create(
                &page.job.steps[index],
                &code,
                page.wording.source,
                folder,
                page.bench,
            ) {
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
                let is_notebook = page.job.steps[parts.steps[0]].is_cell;
                let started =
                    page.launcher.python(code, is_notebook, &file.import_folder, page.bench)?;
                Ok(PythonProcess::new(started, &file, &page.launcher.env, page.bench))
            }
        };
        Ok(Self {
            file,
            last_step: parts.steps.last().copied().unwrap_or(0),
            process,
            unanswered: None,
        })
    }

    fn run(&mut self, index: usize, page: &mut PageRun) -> Result<StepRun> {
        let (step, wording) = (&page.job.steps[index], page.wording.step(index));
        let is_last = index == self.last_step;
        let lines_before = match step.language {
            Language::Sql => 0,
            _ => self.file.append(step, wording, is_last, page.bench)?,
        };
        let process = match &mut self.process {
            Ok(process) => process,
            Err(ending) => return Ok(StepRun::ended(ending.clone())),
        };
        if let Some(unanswered) = &mut self.unanswered
            && unanswered.reaches(step)
        {
            let ending = unanswered.ending();
            if is_last {
                self.process = Err(ending.clone());
                self.file.finish();
            }
            return Ok(StepRun::ended(ending));
        }
        let keeps_database =
            page.job.steps.get(index + 1).is_some_and(|next| next.language == Language::Sql);
        let request = Request {
            step,
            wording,
            lines_before,
            is_last,
            timeout: page.job.timeout,
            sql: page.job.sql.as_ref(),
            keeps_database,
            shows_every_query: page.job.shows_every_query,
        };
        let mut run = process.run(request, &self.file, page.bench)?;
        if wording.lacked_input(&run) && !self.file.is_named && !process.is_gone {
            self.unanswered.get_or_insert(Unanswered::new(wording.line())).add(step);
        } else if let Some(unanswered) = &mut self.unanswered
            && matches!(run.ending, Ending::Raised(_))
            && wording.is_crash(&run)
        {
            // It may miss a file or a name that the words of the code do not show.
            unanswered.add(step);
            run = StepRun::ended(unanswered.ending());
        } else if wording.lacked_input(&run) {
            let reason = format!("its script waits for typed input at line {}", wording.line());
            self.process = Err(Ending::Skipped(reason));
        } else if process.is_gone || (self.file.is_named && wording.is_crash(&run)) {
            let reason = format!("its script stopped in the step at line {}", wording.line());
            self.process = Err(Ending::Blocked(reason));
        }
        if is_last || self.process.is_err() {
            self.file.finish();
        }
        Ok(run)
    }
}
