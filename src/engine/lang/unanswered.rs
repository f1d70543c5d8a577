//! What a session cannot know after a step whose typed input was not given.

use std::collections::HashSet;

use crate::engine::JobStep;
use crate::record::Ending;
use crate::text::regex;

/// The names that such a step would have set, or a later one that was skipped for them.
pub struct Unanswered {
    line: usize,
    names: HashSet<String>,
}

impl Unanswered {
    pub fn new(line: usize) -> Self {
        Self { line, names: HashSet::new() }
    }

    pub fn ending(&self) -> Ending {
        Ending::Skipped(format!("it may build on the typed input at line {}", self.line))
    }

    /// Takes in the names that a step which did not run to its end may set or change.
    pub fn add(&mut self, step: &JobStep) {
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
    pub fn reaches(&mut self, step: &JobStep) -> bool {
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

fn words(code: &str) -> impl Iterator<Item = &str> {
    regex!(r"[^\W\d]\w*").find_iter(code).map(|word| word.as_str())
}
