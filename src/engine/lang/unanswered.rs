//! What a session cannot know after a step whose typed input was not given.

use std::collections::HashSet;

use crate::engine::JobStep;
use crate::engine::wording::StepWording;
use crate::record::{Ending, StepRun};
use crate::syntax::names::Names;

/// The names that such a step would have set, or a later one that was skipped for them.
#[derive(Default)]
pub struct Unanswered {
    /// Of the first such step.
    line: Option<usize>,
    names: HashSet<String>,
}

impl Unanswered {
    /// What to report in place of running `step`, if that reads one of the names.
    pub fn keeps_from_running(&mut self, step: &JobStep) -> Option<StepRun> {
        let line = self.line?;
        self.reaches(step).then(|| skipped(line))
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
            // It may miss a file or a name that the words of the code do not show.
            self.add(step);
            return skipped(line);
        }
        run
    }

    /// Takes in the names that a step which did not run to its end may set or change.
    fn add(&mut self, step: &JobStep) {
        let Names { bound, changed, .. } = Names::of(&step.code);
        // An import that was not reached shows as a crash of the step that needs it.
        let (imported, set): (Vec<_>, Vec<_>) = bound.iter().partition(|it| it.is_import);
        let changed = changed.into_iter().filter(|name| imported.iter().all(|it| it.name != *name));
        self.names.extend(set.iter().map(|it| it.name).chain(changed).map(String::from));
    }

    /// Whether a step reads one of the names before it sets that name itself.
    fn reaches(&mut self, step: &JobStep) -> bool {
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
