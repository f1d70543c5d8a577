//! Skips the steps of a session that depend on an earlier step which asked for input and got none.

use std::collections::HashSet;

use crate::engine::JobStep;
use crate::engine::wording::StepWording;
use crate::record::{Ending, StepRun};
use crate::syntax::names::Names;

/// The variables that an unanswered step, or a step that was skipped because of it, would have set.
#[derive(Default)]
pub struct Unanswered {
    /// The page's line of the first unanswered step.
    line: Option<usize>,
    names: HashSet<String>,
}

impl Unanswered {
    /// The skipped run to report instead of running `step`, if the step reads one of the unknown variables.
    pub fn keeps_from_running(&mut self, step: &JobStep) -> Option<StepRun> {
        let line = self.line?;
        self.reads_unknown_name(step).then(|| skipped(line))
    }

    /// Takes note of how a step ran. Returns what to report for it.
    pub fn follow(&mut self, step: &JobStep, wording: StepWording, run: StepRun) -> StepRun {
        if wording.lacked_input(&run) {
            self.line.get_or_insert(wording.line());
            self.add(step);
        } else if let Some(line) = self.line
            && matches!(run.ending, Ending::Raised(_))
            && wording.is_crash(&run)
        {
            // The crash may come from a missing file or variable that reading the code did not reveal.
            self.add(step);
            return skipped(line);
        }
        run
    }

    /// Marks as unknown the variables that an unfinished step may set or change.
    fn add(&mut self, step: &JobStep) {
        let Names { bound, changed, .. } = Names::of(&step.code);
        // An import that was not reached shows as a crash of the step that needs it.
        let (imported, set): (Vec<_>, Vec<_>) = bound.iter().partition(|it| it.is_import);
        let changed = changed.into_iter().filter(|name| imported.iter().all(|it| it.name != *name));
        self.names.extend(set.iter().map(|it| it.name).chain(changed).map(String::from));
    }

    /// Whether `step` reads an unknown variable before setting it. If so, the step's own variables
    /// become unknown too. If not, the variables that it sets are known again.
    fn reads_unknown_name(&mut self, step: &JobStep) -> bool {
        let names = Names::of(&step.code);
        if names.given().any(|name| self.names.contains(name)) {
            self.add(step);
            return true;
        }
        self.names.retain(|name| names.bound.iter().all(|it| it.name != name));
        false
    }
}

fn skipped(line: usize) -> StepRun {
    StepRun::ended(Ending::Skipped(format!("it may build on the typed input at line {line}")))
}
