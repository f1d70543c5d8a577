//! Python: each script is a file, and a process that runs its steps.

mod file;
mod request;
mod script;
mod scripts;
mod uses;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

pub use file::{frames_in, point_at_pages, save_exercise};

use super::driver::Request;
use super::{Interpreter, PageRun, prelude};
use crate::course::Prelude;
use crate::engine::{Job, JobStep};
use crate::page::{Language, Step};
use crate::record::{Ending, StepRun};
use file::ScriptFile;
use script::Script;
use scripts::Parts;

/// A page's Python. Its clones are the same one, so that another interpreter can be its guest.
#[derive(Clone)]
pub struct Python(Rc<RefCell<Scripts>>);

struct Scripts {
    /// By the index of the first step.
    waiting: BTreeMap<usize, Parts>,
    /// `None` if the script that is under way could not be saved.
    current: Option<Script>,
    /// What each of its processes runs first.
    preludes: Vec<Prelude>,
}

/// The places of the steps of each Python script.
pub fn scripts_of(steps: &[Step]) -> Vec<Vec<usize>> {
    scripts::group(&JobStep::of_all(steps), None).into_values().map(|parts| parts.steps).collect()
}

impl Python {
    /// A script's process also serves the steps in the `guest` language that come after its first.
    pub fn new(job: &Job, guest: Option<Language>) -> Self {
        let (waiting, preludes) = (scripts::find(&job.steps, guest), prelude::in_python(job));
        Self(Rc::new(RefCell::new(Scripts { waiting, current: None, preludes })))
    }

    /// Has the process of the script that is under way at `index` serve a request.
    pub fn serve(
        &self,
        request: Request,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
    ) -> Result<StepRun> {
        let mut scripts = self.0.borrow_mut();
        // The script's first step may have been skipped for want of a value.
        if let Some((_, parts)) = scripts.waiting.extract_if(..=index, |_, _| true).last()
            && let Some(cause) = scripts.start(&parts, page)?
        {
            return Ok(StepRun::ended(Ending::Stopped(cause)));
        }
        match &mut scripts.current {
            Some(script) => script.run(request, index, step, page),
            None => Ok(StepRun::ended(Ending::Blocked("its script could not be saved".into()))),
        }
    }
}

impl Scripts {
    /// Starts the script that has these `parts`. Returns why its file cannot be saved, if it cannot.
    fn start(&mut self, parts: &Parts, page: &mut PageRun) -> Result<Option<String>> {
        self.current = None;
        let steps = || parts.steps.iter().map(|&step| &page.job.steps[step]);
        let code = Vec::from_iter(steps().map(|step| &*step.code)).join("\n");
        let name = steps().next().and_then(|step| step.file.clone());
        let folder = &page.launcher.env.folder;
        match ScriptFile::create(name, &code, page.wording.source, folder, page.bench) {
            Ok(mut file) => {
                // Its tests import an exercise from the working folder, so its own imports start there too.
                if steps().next().is_some_and(|step| step.exercise.is_some()) {
                    file.import_folder.clone_from(folder);
                }
                self.current = Some(Script::start(file, parts, code, &self.preludes, page)?)
            }
            Err(error) if error.is::<std::io::Error>() => return Err(error),
            Err(error) => return Ok(Some(error.to_string())),
        }
        Ok(None)
    }
}

impl Interpreter for Python {
    fn takes(&self, step: &JobStep) -> bool {
        step.language == Language::Python && step.kernel.is_none()
    }

    fn prepare(&mut self, first: usize, page: &mut PageRun) -> Result<()> {
        let mut scripts = self.0.borrow_mut();
        let starts_at_once = scripts.waiting.get(&first).is_some_and(|it| it.run_by.is_none());
        if scripts.preludes.is_empty() || starts_at_once || page.job.has_ipython() {
            return Ok(());
        }
        // A script has to see what the shell steps before it export, so it cannot start yet.
        // The preludes then run in a process of their own too, for the files that they make.
        scripts.start(&Parts::default(), page)?;
        scripts.current = None;
        Ok(())
    }

    fn run(
        &mut self,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
        _: &mut [StepRun],
    ) -> Result<StepRun> {
        self.serve(request::of(step), index, step, page)
    }
}
