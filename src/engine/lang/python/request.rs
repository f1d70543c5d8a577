//! How the driver is to run a step of Python, and what its reply means for that step.

use crate::engine::JobStep;
use crate::engine::lang::driver::DriverRequest;
use crate::record::{Ending, StepRun};
use crate::text::regex;

const ENDED_EARLY: &str = "its code exited with status 0 before it reached its end, so it proves nothing; \
    look for an `exit` in it, or in a script that it imports";

pub fn of(step: &JobStep) -> DriverRequest<'_> {
    let (mode, helper) = match step {
        _ if step.kernel.is_some() => ("magics", include_str!("magics.py")),
        _ if step.is_claim => ("claim", include_str!("claim.py")),
        _ if step.prompted => ("prompt", ""),
        _ if step.has_block && step.file.is_none() => ("echo", ""),
        _ => ("script", ""),
    };
    let prelude = step.prelude.as_deref().unwrap_or("");
    let options = if step.is_secret { "secret" } else { "" }.into();
    DriverRequest {
        mode,
        helper,
        options,
        source: step.code.clone(),
        prelude,
        ..DriverRequest::default()
    }
}

pub fn read_reply(run: &mut StepRun, reply: &[String], step: &JobStep) {
    if let [kind, value] = reply
        && kind == "finished"
    {
        run.echo = Some(value.clone());
    }
    if step.is_claim && run.ending == Ending::Finished && reply != ["finished"] {
        run.ending = Ending::Stopped(ENDED_EARLY.into());
    } else if step.is_claim && run.reads_input && matches!(run.ending, Ending::Raised(_)) {
        run.ending = Ending::Skipped("its code waits for typed input".into());
    }
}

/// Renumbers the lines that a syntax error's message names, to count from the step's first line. A
/// reader runs code that has no file name on its own, not as part of a longer script.
pub fn count_lines_from_the_step(ending: &mut Ending, lines_before: usize) {
    if let Ending::Raised(raised) = ending
        && raised.ancestry.iter().any(|kind| kind == "SyntaxError")
    {
        let renumbered = |found: &regex::Captures| {
            let line = found[1].parse::<usize>().ok().filter(|&line| line > lines_before);
            line.map_or(found[0].into(), |line| format!("line {}", line - lines_before))
        };
        raised.message = regex!(r"\bline ([0-9]+)").replace_all(&raised.message, renumbered).into();
    }
}
