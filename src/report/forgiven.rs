//! What the checks of a lesson forgave, in words.

use std::collections::BTreeMap;

use super::{Check, LessonReport};
use crate::expect::{Rule, Span};
use crate::text::{clip, inert_line, some_of};

impl LessonReport {
    /// One line for the rules that the page asks for, and one with an example for each other rule.
    pub(super) fn forgiven(&self) -> Vec<String> {
        let mut by_rule: BTreeMap<Rule, (&Span, Vec<String>)> = BTreeMap::new();
        for check in &self.checks {
            for span in check.forgiven.spans() {
                let (_, lines) = by_rule.entry(span.rule).or_insert((span, Vec::new()));
                lines.extend(check.line.map(|line| line.to_string()));
                lines.dedup();
            }
        }
        let (mut asked_for, mut others) = (Vec::new(), Vec::new());
        for (rule, (example, lines)) in by_rule {
            let place = match lines.len() {
                0 => format!("`{rule}`"),
                1 => format!("`{rule}` at line {}", lines[0]),
                _ => format!("`{rule}` at lines {}", some_of(&lines, 6)),
            };
            if rule.is_asked_for() {
                asked_for.push(place);
            } else {
                others.push(format!("forgiven by {place}: {}", sides(example, 40)));
            }
        }
        let asked_for =
            (!asked_for.is_empty()).then(|| format!("forgiven by {}", asked_for.join("; ")));
        asked_for.into_iter().chain(others).collect()
    }
}

impl Check {
    /// One line for each span.
    pub(super) fn forgiven_spans(&self) -> Vec<String> {
        let line =
            |span: &Span| format!("forgiven by `{}`: {}", span.rule, sides(span, usize::MAX));
        self.forgiven.spans().iter().map(line).collect()
    }
}

fn sides(span: &Span, width: usize) -> String {
    let [page, output] = [&span.page, &span.output].map(|text| match text.as_str() {
        "" => "nothing".to_string(),
        _ => format!("`{}`", inert_line(&clip(text, width))),
    });
    format!("the page has {page} where the output has {output}")
}
