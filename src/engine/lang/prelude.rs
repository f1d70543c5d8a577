//! Runs a course's preludes as steps whose output nobody sees.

use std::fmt;

use anyhow::Result;

use crate::course::Prelude;
use crate::engine::wording::StepWording;
use crate::engine::{Job, JobStep};
use crate::page::{Kernel, Language, Step};
use crate::record::{Crash, Ending, StepRun};

/// The error for a prelude that crashed, after which nothing of the page can be judged. It holds the
/// run to report.
#[derive(Debug)]
pub struct PreludeFailed(pub StepRun);

impl fmt::Display for PreludeFailed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a prelude failed")
    }
}

impl std::error::Error for PreludeFailed {}

pub fn written_in(job: &Job, language: Language) -> impl Iterator<Item = &Prelude> {
    job.preludes.iter().filter(move |prelude| prelude.language == language)
}

/// The preludes that each Python process of the page runs first.
pub fn in_python(job: &Job) -> Vec<Prelude> {
    let mut preludes = Vec::from_iter(written_in(job, Language::Python).cloned());
    // Seed again, so that random numbers drawn by a prelude or by a kernel's start do not change the page's.
    if let Some(seed) = job.seed
        && (!preludes.is_empty() || job.has_ipython())
    {
        let code = format!("__import__('sitecustomize').seed({seed})");
        preludes.push(Prelude {
            name: "seed".into(),
            language: Language::Python,
            code,
            is_for_ipython: false,
        });
    }
    preludes.extend(super::sql::preludes_for_python(job));
    preludes
}

/// Runs each prelude through `run`. The first crash is returned as a [`PreludeFailed`].
pub fn run_each<'a>(
    preludes: impl Iterator<Item = &'a Prelude>,
    mut run: impl FnMut(&JobStep, StepWording) -> Result<StepRun>,
) -> Result<()> {
    for Prelude { name, language, code, is_for_ipython } in preludes {
        // Preludes often start with `set -euo pipefail`, but a reader's shell has none of these options on.
        let reset = if *language == Language::Shell { "\nset +eux +o pipefail" } else { "" };
        let mut step = Step::new(*language, format!("{code}{reset}"), 1);
        step.kernel = is_for_ipython.then(Kernel::ipython);
        let job_step = JobStep::of_all(std::slice::from_ref(&step)).remove(0);
        let job_step = JobStep { prelude: Some(name.clone()), ..job_step };
        // Nobody can answer a prelude, so failing for lack of input counts as a crash.
        let done = StepRun { reads_input: false, ..run(&job_step, StepWording(&step))? };
        let Some(Crash { cause, line }) = done.crash(&step) else { continue };
        let frame = format!("File \"{name}\", line ");
        let in_traceback = done.stderr.rsplit_once(&frame).map(|(_, rest)| rest);
        let number = in_traceback.and_then(|rest| rest.split([',', '\n']).next()?.parse().ok());
        let line = number.unwrap_or(line);
        let ending = Ending::Stopped(format!("the prelude failed at {name}:{line}: {cause}"));
        let stderr = if done.raw_stderr.is_empty() { done.stderr } else { done.raw_stderr };
        return Err(PreludeFailed(StepRun { stderr, ..StepRun::ended(ending) }).into());
    }
    Ok(())
}
