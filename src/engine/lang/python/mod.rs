//! Python: each script is a file, and a process that runs its steps.

mod file;
mod scripts;
mod uses;

use std::collections::BTreeMap;

use anyhow::Result;

pub use file::{ScriptFile, point_at_pages};

use super::driver::{PythonProcess, Request};
use super::unanswered::Unanswered;
use super::{Interpreter, PageRun, prelude};
use crate::course::Prelude;
use crate::engine::{Job, JobStep};
use crate::page::{Language, Step};
use crate::record::{Ending, StepRun};
use scripts::Parts;

pub struct Python {
    /// By the index of the first step.
    scripts: BTreeMap<usize, Parts>,
    /// `None` if the script that is under way could not be saved.
    current: Option<Script>,
    /// What each of its processes runs first.
    preludes: Vec<Prelude>,
    /// It runs only SQL, on a connection of its own.
    is_for_sql: bool,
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
    /// With `is_connected`, a script's process also runs the SQL steps that come after its first.
    pub fn new(job: &Job, is_connected: bool) -> Self {
        let mut preludes = preludes_in(job, Language::Python);
        if let Some((last, seed)) = preludes.last().zip(job.seed) {
            // What a prelude draws must not move the page's numbers.
            let code = format!("__import__('sitecustomize').seed({seed})");
            preludes.push(Prelude { code, ..last.clone() });
        }
        preludes.extend(preludes_in(job, Language::Sql).into_iter().filter(|_| is_connected));
        Self {
            scripts: scripts::find(&job.steps, is_connected),
            current: None,
            preludes,
            is_for_sql: false,
        }
    }

    /// One process for all of a page's SQL, which holds the connection.
    pub fn for_sql(job: &Job, is_connected: bool) -> Self {
        let steps = &job.steps;
        let is_run =
            |index: &usize| steps[*index].language == Language::Sql && steps[*index].skip.is_none();
        let parts = Parts { steps: (0..steps.len()).filter(is_run).collect(), run_by: None };
        Self {
            scripts: parts.steps.first().copied().map(|first| (first, parts)).into_iter().collect(),
            current: None,
            preludes: if is_connected { Vec::new() } else { preludes_in(job, Language::Sql) },
            is_for_sql: true,
        }
    }

    /// Starts the script that has these `parts`. Returns why its file cannot be saved, if it cannot.
    fn start(&mut self, parts: &Parts, page: &mut PageRun) -> Result<Option<String>> {
        self.current = None;
        let steps = || parts.steps.iter().map(|&step| &page.job.steps[step]);
        let code = Vec::from_iter(steps().map(|step| &*step.code)).join("\n");
        let name = steps().next().and_then(|step| step.file.clone());
        let folder = &page.launcher.env.folder;
        match ScriptFile::create(name, &code, page.wording.source, folder, page.bench) {
            Ok(file) => {
                self.current = Some(Script::start(file, parts, &code, &self.preludes, page)?)
            }
            Err(error) if error.is::<std::io::Error>() => return Err(error),
            Err(error) => return Ok(Some(error.to_string())),
        }
        Ok(None)
    }
}

fn preludes_in(job: &Job, language: Language) -> Vec<Prelude> {
    job.preludes.iter().filter(|prelude| prelude.language == language).cloned().collect()
}

impl Interpreter for Python {
    fn prepare(&mut self, first: usize, page: &mut PageRun) -> Result<()> {
        let starts_at_once = self.scripts.get(&first).is_some_and(|parts| parts.run_by.is_none());
        if self.preludes.is_empty() || starts_at_once {
            return Ok(());
        }
        // A script has to see what the shell steps before it export, so it cannot start yet.
        // The preludes then run in a process of their own too, for the files that they make.
        let parts = if self.is_for_sql { self.scripts.pop_first() } else { None };
        self.start(&parts.map(|(_, parts)| parts).unwrap_or_default(), page)?;
        self.current.take_if(|_| !self.is_for_sql);
        Ok(())
    }

    fn run(
        &mut self,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
        _: &mut [StepRun],
    ) -> Result<StepRun> {
        // The script's first step may have been skipped for want of a value.
        if let Some((_, parts)) = self.scripts.extract_if(..=index, |_, _| true).last()
            && let Some(cause) = self.start(&parts, page)?
        {
            return Ok(StepRun::ended(Ending::Stopped(cause)));
        }
        match &mut self.current {
            Some(script) => script.run(index, step, page),
            None => Ok(StepRun::ended(Ending::Blocked("its script could not be saved".into()))),
        }
    }
}

impl Script {
    fn start(
        file: ScriptFile,
        parts: &Parts,
        code: &str,
        preludes: &[Prelude],
        page: &PageRun,
    ) -> Result<Self> {
        let process = match parts.run_by {
            Some(run_by) => Err(Ending::Saved { run_by }),
            None => {
                let is_notebook = parts.steps.first().is_some_and(|&it| page.job.steps[it].is_cell);
                let code = String::from_iter(preludes.iter().map(|it| &*it.code).chain([code]));
                let started =
                    page.launcher.python(&code, is_notebook, &file.import_folder, page.bench)?;
                let mut process =
                    PythonProcess::new(started, &file, &page.launcher.env, page.bench);
                prelude::run_each(preludes.iter(), |step, wording| {
                    process.run(Request::new(step, wording, page.job), &file, page.bench)
                })?;
                Ok(process)
            }
        };
        Ok(Self {
            file,
            last_step: parts.steps.last().copied().unwrap_or(0),
            process,
            unanswered: None,
        })
    }

    fn run(&mut self, index: usize, step: &JobStep, page: &mut PageRun) -> Result<StepRun> {
        let wording = page.wording.step(index);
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
            lines_before,
            is_last,
            keeps_database,
            ..Request::new(step, wording, page.job)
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
