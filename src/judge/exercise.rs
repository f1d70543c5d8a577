//! Judges the tests of an exercise.

use crate::record::{Ending, StepRun};
use crate::report::{Check, Status};
use crate::text::clip;

const LONGEST_MESSAGE: usize = 1000;

/// `check` with the verdict of one run of its test.
pub fn judge_test(check: Check, run: &StepRun) -> Check {
    let message = match &run.ending {
        Ending::Finished => return check.passed(),
        Ending::Skipped(_) if run.reads_input => {
            "it waits for typed input, and a test types none".into()
        }
        Ending::Skipped(reason) => return check.with(Status::Skipped, reason),
        Ending::Blocked(reason) => return check.with(Status::Blocked, reason),
        Ending::Raised(raised) if raised.kind == "AssertionError" && !raised.message.is_empty() => {
            raised.message.clone()
        }
        Ending::Raised(raised) => raised.as_line(raised.short_kind()),
        Ending::Stopped(cause) | Ending::Failed { cause, .. } | Ending::Broken { cause, .. } => {
            cause.clone()
        }
        Ending::Saved { .. } | Ending::LeftToModule => "it did not run".into(),
    };
    let actual = clip(&message, LONGEST_MESSAGE);
    Check { actual: actual.clone(), ..check }.with(Status::Fail, actual)
}

/// Judges the claim that an unsolved exercise fails a test. `run` is the run of the first test that
/// fails, and ends as `Finished` if every test passes.
pub fn judge_unsolved(check: Check, run: &StepRun, has_tests: bool) -> Check {
    match &run.ending {
        Ending::Finished => {
            let cause = if has_tests { "it passes every test" } else { "the exercise has no test" };
            let help = "add a test that only a solution passes".into();
            Check { help: Some(help), ..check }.with(Status::Fail, cause)
        }
        Ending::Blocked(reason) => check.with(Status::Blocked, reason),
        _ => check.passed(),
    }
}
