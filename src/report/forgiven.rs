//! What the checks of a lesson forgave, in words.

use std::collections::BTreeMap;

use super::{Check, LessonReport};
use crate::expect::{ForgivenSpan, Rule};
use crate::text::{inert_line, some_of};

impl LessonReport {
    /// One line for the rules that need no example, and one for each other rule.
    pub(super) fn forgiven(&self) -> Vec<String> {
        let mut by_rule: BTreeMap<Rule, (&ForgivenSpan, Vec<String>)> = BTreeMap::new();
        for check in &self.checks {
            for span in check.forgiven.spans() {
                let (_, lines) = by_rule.entry(span.rule).or_insert((span, Vec::new()));
                lines.extend(check.line.map(|line| line.to_string()));
                lines.dedup();
            }
        }
        let (mut plain, mut others) = (Vec::new(), Vec::new());
        for (rule, (example, lines)) in by_rule {
            let place = match lines.len() {
                0 => format!("`{rule}`"),
                1 => format!("`{rule}` at line {}", lines[0]),
                _ => format!("`{rule}` at lines {}", some_of(&lines, 6)),
            };
            if !rule.needs_an_example() {
                plain.push(place);
            } else {
                others.push(format!("forgiven by {place}: {}", sides(example, 40)));
            }
        }
        let plain = (!plain.is_empty()).then(|| format!("forgiven by {}", plain.join("; ")));
        plain.into_iter().chain(others).collect()
    }
}

impl Check {
    /// One line of text for each span that the check forgave.
    pub(super) fn forgiven_spans(&self) -> Vec<String> {
        let line = |span: &ForgivenSpan| {
            format!("forgiven by `{}`: {}", span.rule, sides(span, usize::MAX))
        };
        self.forgiven.spans().iter().map(line).collect()
    }
}

fn sides(span: &ForgivenSpan, width: usize) -> String {
    let [page, output] = [&span.page, &span.output].map(|text| match text.as_str() {
        "" => "nothing".to_string(),
        _ if let Some((end, _)) = text.char_indices().nth(width) => {
            format!("`{}…`", inert_line(&text[..end]))
        }
        _ => format!("`{}`", inert_line(text)),
    });
    format!("the page has {page} where the output has {output}")
}
