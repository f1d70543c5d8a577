//! Runs steps on a Jupyter kernel. `client.py` starts the kernel and speaks its protocol, from inside
//! the same sandbox.

mod outcome;

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::driver::{Driver, DriverRequest};
use super::unanswered::Unanswered;
use super::{Interpreter, PageRun, prelude};
use crate::course::Prelude;
use crate::engine::launch::DRIVER;
use crate::engine::wording::StepWording;
use crate::engine::{Job, JobStep};
use crate::page::{Kernel, Language, Step};
use crate::record::{Ending, StepRun};
use outcome::CellOutcome;

/// The time limit for a kernel to start or stop. A kernel on a JVM needs a good part of it.
const LONGEST_START: Duration = Duration::from_secs(120);

pub struct OnKernel {
    kernel: Kernel,
    /// The kernel's `kernel.json`. IPython needs none.
    spec: Option<Value>,
    /// The preludes, which run first each time that the kernel starts.
    preludes: Vec<Prelude>,
    last_step: Option<usize>,
    /// `None` before the kernel has started, and after it has died.
    client: Option<Driver>,
    /// The ending that every remaining step gets, if the kernel is missing or did not start.
    end: Option<Ending>,
    unanswered: Unanswered,
}

impl OnKernel {
    pub fn new(kernel: &Kernel, job: &Job) -> Self {
        let is_run = |step: &JobStep| step.kernel.as_ref() == Some(kernel) && step.skip.is_none();
        let spec =
            job.python.as_ref().and_then(|python| python.kernels.get(kernel)).map(|it| json!(it));
        let missing = format!(
            "it needs the Jupyter kernel `{}`, which is not installed; install it, or name its folder in JUPYTER_PATH",
            kernel.name
        );
        Self {
            kernel: kernel.clone(),
            preludes: if kernel.is_ipython() { prelude::in_python(job) } else { Vec::new() },
            last_step: job.steps.iter().rposition(is_run),
            client: None,
            end: (!kernel.is_ipython() && spec.is_none()).then_some(Ending::Skipped(missing)),
            spec,
            unanswered: Unanswered::default(),
        }
    }

    /// Starts the kernel and runs the preludes. If the kernel does not start, the inner error is the
    /// ending of the step that needed it.
    fn start(&self, page: &mut PageRun) -> Result<Result<Driver, Ending>> {
        let steps = page.job.steps.iter().filter(|step| self.takes(step)).map(|step| &*step.code);
        let code = String::from_iter(self.preludes.iter().map(|it| &*it.code).chain(steps));
        let process = page.launcher.python_for_a_kernel(&code, page.bench)?;
        let has_pandas = process.is_forked
            && page.launcher.parent.is_some_and(|it| it.modules.contains("pandas"));
        let options = json!({
            "sources": {"driver": DRIVER, "ipython": include_str!("ipython.py"), "outputs": include_str!("outputs.py")},
            "spec": self.spec,
            "scratch": page.bench.seen_scratch(),
            "unset": page.launcher.env.of_the_terminal(),
            "has_pandas": has_pandas,
        });
        let mut client = Driver::for_a_helper(process, page);
        let request = DriverRequest {
            options: options.to_string(),
            least_patience: LONGEST_START,
            ..request(String::new())
        };
        let cause = match run_nothing(&mut client, request, page)?.ending {
            Ending::Finished => None,
            Ending::Raised(raised) => Some(raised.message),
            Ending::Stopped(cause) | Ending::Failed { cause, .. } => Some(cause),
            _ => Some("it gave no answer".into()),
        };
        if let Some(cause) = cause {
            return Ok(Err(Ending::Stopped(format!(
                "the kernel `{}` did not start: {cause}",
                self.kernel.name
            ))));
        }
        prelude::run_each(self.preludes.iter(), |step, wording| {
            execute(&mut client, step, wording, page, &mut [])
        })?;
        Ok(Ok(client))
    }
}

impl Interpreter for OnKernel {
    fn takes(&self, step: &JobStep) -> bool {
        step.kernel.as_ref() == Some(&self.kernel)
    }

    fn prepare(&mut self, first: usize, page: &mut PageRun) -> Result<()> {
        // The kernel must see the variables that earlier shell steps export, so it cannot start yet.
        // The preludes run on a throwaway kernel too, since those steps may need the files that they
        // make.
        if !self.preludes.is_empty() && !self.takes(&page.job.steps[first]) {
            drop(self.start(page)?);
        }
        Ok(())
    }

    fn run(
        &mut self,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
        earlier: &mut [StepRun],
    ) -> Result<StepRun> {
        if let Some(ending) = &self.end {
            return Ok(StepRun::ended(ending.clone()));
        }
        if let Some(skipped) = self.unanswered.keeps_from_running(step) {
            return Ok(skipped);
        }
        let mut client =
            match self.client.take().map_or_else(|| self.start(page), |it| Ok(Ok(it)))? {
                Ok(client) => client,
                Err(ending) => {
                    self.end = Some(Ending::Blocked("its kernel did not start".into()));
                    return Ok(StepRun::ended(ending));
                }
            };
        let wording = page.wording.step(index);
        let mut run = execute(&mut client, step, wording, page, earlier)?;
        if Some(index) != self.last_step {
            run.ends_session = client.is_gone;
            self.client = Some(client).filter(|client| !client.is_gone);
        } else if !client.is_gone {
            // Shut down in a separate request, so that the time does not count against the step's limit.
            let request = DriverRequest {
                is_last: true,
                least_patience: LONGEST_START,
                ..request(String::new())
            };
            run.note = run_nothing(&mut client, request, page)?.note;
        }
        Ok(self.unanswered.follow(step, wording, run))
    }
}

fn request(source: String) -> DriverRequest<'static> {
    DriverRequest {
        mode: "kernel",
        helper: include_str!("client.py"),
        source,
        ..DriverRequest::default()
    }
}

/// Sends a request that has no code, to start or stop the kernel.
fn run_nothing(client: &mut Driver, request: DriverRequest, page: &mut PageRun) -> Result<StepRun> {
    let nothing = Step::new(Language::Python, String::new(), 1);
    let job_step = JobStep::of_all(std::slice::from_ref(&nothing)).remove(0);
    Ok(client.run(request, &job_step, StepWording(&nothing), page)?.0)
}

fn execute(
    client: &mut Driver,
    step: &JobStep,
    wording: StepWording,
    page: &mut PageRun,
    earlier: &mut [StepRun],
) -> Result<StepRun> {
    // IPython drops blank lines at the top of a cell, and then counts from what is left.
    let blank = step.code.split_inclusive('\n').take_while(|line| line.trim().is_empty());
    let code = &step.code[blank.map(str::len).sum()..];
    let first_row = step.code[..step.code.len() - code.len()].matches('\n').count();
    let source =
        json!({"code": code, "first_row": first_row, "is_prelude": step.prelude.is_some()});
    let (mut run, reply) = client.run(request(source.to_string()), step, wording, page)?;
    let Some(outcome) = CellOutcome::read(&reply) else {
        client.is_gone |= !matches!(run.ending, Ending::Stopped(_));
        return Ok(CellOutcome::lacking(run));
    };
    if let Some(file) = &outcome.file {
        let source = step.prelude.as_deref().unwrap_or(page.wording.source);
        let rows = first_row..=step.code.matches('\n').count();
        let lines = rows.map(|row| wording.line_of(row)).collect();
        page.bench.scripts.insert(file.into(), (source.into(), lines));
    }
    client.is_gone |= outcome.is_kernel_gone();
    outcome.apply(&mut run, earlier, step, wording, page);
    Ok(run)
}
