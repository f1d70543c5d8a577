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

use super::driver::DriverRequest;
use super::{Interpreter, PageRun, prelude};
use crate::course::Prelude;
use crate::engine::{Job, JobStep};
use crate::page::{Language, Step};
use crate::record::{Ending, StepRun};
use file::ScriptFile;
use script::RunningScript;
use scripts::Parts;

/// The interpreter for a page's Python. Clones share their state, so that another interpreter, the
/// guest, can send requests to a script's process.
#[derive(Clone)]
pub struct PythonInterpreter(Rc<RefCell<Scripts>>);

struct Scripts {
    /// The scripts that have not started yet, by the index of their first step.
    waiting: BTreeMap<usize, Parts>,
    /// `None` if the script that is under way could not be saved.
    current: Option<RunningScript>,
    /// The preludes, which each new process runs first.
    preludes: Vec<Prelude>,
}

/// For each Python script, the indexes of its steps.
pub fn scripts_of(steps: &[Step]) -> Vec<Vec<usize>> {
    scripts::group(&JobStep::of_all(steps), None).into_values().map(|parts| parts.steps).collect()
}

impl PythonInterpreter {
    /// A script's process also serves the steps in the `guest` language that come after its first.
    pub fn new(job: &Job, guest: Option<Language>) -> Self {
        let (waiting, preludes) = (scripts::find(&job.steps, guest), prelude::in_python(job));
        Self(Rc::new(RefCell::new(Scripts { waiting, current: None, preludes })))
    }

    /// Sends a request to the process of the script that the step at `index` belongs to, and starts
    /// that script if needed.
    pub fn serve(
        &self,
        request: DriverRequest,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
    ) -> Result<StepRun> {
        let mut scripts = self.0.borrow_mut();
        // The script may start after its first step, if that step was skipped for lack of a copied value.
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
                // Tests import an exercise from the working folder, so the exercise's own imports start
                // there too.
                if steps().next().is_some_and(|step| step.exercise.is_some()) {
                    file.import_folder.clone_from(folder);
                }
                self.current = Some(RunningScript::start(file, parts, code, &self.preludes, page)?)
            }
            Err(error) if error.is::<std::io::Error>() => return Err(error),
            Err(error) => return Ok(Some(error.to_string())),
        }
        Ok(None)
    }
}

impl Interpreter for PythonInterpreter {
    fn takes(&self, step: &JobStep) -> bool {
        step.language == Language::Python && step.kernel.is_none()
    }

    fn prepare(&mut self, first: usize, page: &mut PageRun) -> Result<()> {
        let mut scripts = self.0.borrow_mut();
        let starts_at_once = scripts.waiting.get(&first).is_some_and(|it| it.run_by.is_none());
        if scripts.preludes.is_empty() || starts_at_once || page.job.has_ipython() {
            return Ok(());
        }
        // A script must see the variables that earlier shell steps export, so it cannot start yet. The
        // preludes run in a throwaway process too, since those steps may need the files that they make.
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
