//! What a session cannot know after a step whose typed input was not given.

use std::collections::HashSet;

use crate::engine::JobStep;
use crate::engine::wording::StepWording;
use crate::record::{Ending, StepRun};
use crate::text::regex;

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
        let changed = regex!(concat!(
            r"(?m)^[ \t]*([\w, ()*]+?)(?:[.\[].*)?(?::[^=\n]*)?[-+*/%|&]*=[^=]",
            r"|\b(?:def|class|as|del|global) +(\w+)|\b(?:for +(.+?) +in|import +(.+))\b|(\w+) *:=|(\w+)\.\w+\(",
        ));
        for found in changed.captures_iter(&step.code) {
            let names = found.iter().skip(1).flatten().flat_map(|part| words(part.as_str()));
            self.names.extend(names.filter(|name| *name != "print").map(str::to_string));
        }
    }

    /// Whether a step reads one of the names before it sets that name itself.
    fn reaches(&mut self, step: &JobStep) -> bool {
        let mut known = HashSet::new();
        for line in step.code.lines() {
            let binding = regex!(r"^(?:(\w+) *=[^=]|(?:def|class|import) +(\w+)|for +(\w+) +in\b)");
            let found = binding.captures(line).and_then(|it| it.iter().skip(1).flatten().next());
            let rest = &line[found.map_or(0, |name| name.end())..];
            if words(rest).any(|word| self.names.contains(word) && !known.contains(word)) {
                self.add(step);
                return true;
            }
            known.extend(found.map(|name| name.as_str()));
        }
        self.names.retain(|name| !known.contains(name.as_str()));
        false
    }
}

fn skipped(line: usize) -> StepRun {
    StepRun::ended(Ending::Skipped(format!("it may build on the typed input at line {line}")))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    regex!(r"[^\W\d]\w*").find_iter(code).map(|word| word.as_str())
}
