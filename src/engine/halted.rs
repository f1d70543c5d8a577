//! The error of a run that cannot go on, and whose verdicts so far still stand.

use std::fmt;

use crate::cleanup::is_interrupted;
use crate::record::StepRun;

#[derive(Debug, Default)]
pub struct Halted {
    /// Why the run stopped, in one line.
    pub cause: String,
    /// The end of the log of the service that failed, or advice on what to do.
    pub log: String,
    /// The id of the lesson that was running. `runs` has the steps of that lesson that had finished.
    pub lesson: String,
    pub runs: Vec<StepRun>,
}

impl Halted {
    pub fn by(cause: String, log: String) -> Self {
        Self { cause, log, ..Self::default() }
    }

    /// Extracts a `Halted` from `error`, and passes any other error on. After Ctrl-C, every error is
    /// taken to be a result of the interrupt.
    pub fn from_error(error: anyhow::Error) -> anyhow::Result<Self> {
        let interrupted = || Self::by("the run was interrupted".into(), String::new());
        match error.downcast::<Self>() {
            Ok(Self { lesson, runs, .. }) if is_interrupted() => {
                Ok(Self { lesson, runs, ..interrupted() })
            }
            Err(_) if is_interrupted() => Ok(interrupted()),
            other => other,
        }
    }

    /// Attaches a lesson's finished `runs` to `error` if the error halts the run. Other errors stay as
    /// they are.
    pub fn after(error: anyhow::Error, lesson: &str, runs: Vec<StepRun>) -> anyhow::Error {
        let with_runs = |halted| Self { lesson: lesson.into(), runs, ..halted }.into();
        Self::from_error(error).map_or_else(|other| other, with_runs)
    }
}

impl fmt::Display for Halted {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(format!("{}. {}", self.cause, self.log).trim_end_matches(['.', ' ']))
    }
}

impl std::error::Error for Halted {}
