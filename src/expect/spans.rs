//! Lists the differences that rules forgave, once the matcher has paired a block's lines with the output's.

use std::ops::Range;

use super::lines::{ComparedLines, clean};
use super::matcher::Expected;
use super::pattern::{Meaning, Pattern};
use super::{Forgiven, Rounding, Rule, Spacing, Strictness};

/// The forgiven spans of a block that matches line by line. `taken` has the output lines that each
/// line of the block matched.
pub fn of_lines(expected: &Expected, actual: &ComparedLines, taken: &[Range<usize>]) -> Forgiven {
    let mut forgiven = blank_ends(expected, actual);
    let (page, strictness) = (&expected.lines, expected.strictness);
    let mut in_order: Vec<usize> = Vec::new();
    if strictness.any_order {
        in_order.extend(taken.iter().cloned().flatten());
        in_order.sort_unstable();
    }
    let mut places = in_order.iter();
    for (row, (pattern, lines)) in expected.patterns.iter().zip(taken).enumerate() {
        if pattern.is_gap() && strictness.any_order {
            let rest = (0..actual.len()).filter(|line| in_order.binary_search(line).is_err());
            let rest: Vec<&str> = rest.take(100).map(|line| actual.get(line).text).collect();
            forgiven.add(Rule::Wildcard, &pattern.source, &rest.join("\n"));
        } else if pattern.is_gap() {
            forgiven.add(Rule::Wildcard, &pattern.source, actual.joined(lines.clone()));
        } else if actual.get(lines.start).unjudged.is_none() {
            if let Some(&place) = places.next().filter(|place| **place != lines.start) {
                forgiven.add(Rule::AnyOrder, &pattern.source, actual.get(place).text);
            }
            add_invisible(&mut forgiven, page.raw(row), actual.raw(lines.start));
            add_tokens(&mut forgiven, pattern, actual.get(lines.start).text, strictness);
        }
    }
    forgiven
}

/// The forgiven spans of a block that matches as one `pattern`, whose spaces or `...` stand for line breaks.
pub fn of_whole(expected: &Expected, actual: &ComparedLines, pattern: &Pattern) -> Forgiven {
    let mut forgiven = blank_ends(expected, actual);
    add_tokens(&mut forgiven, pattern, actual.joined(0..actual.len()), expected.strictness);
    forgiven
}

fn blank_ends(expected: &Expected, actual: &ComparedLines) -> Forgiven {
    let (mut forgiven, page, output) =
        (Forgiven::default(), expected.lines.blank_ends, actual.blank_ends);
    for (page, output) in [(page.0, output.0), (page.1, output.1)] {
        forgiven.add(Rule::BlankSpace, &"\n".repeat(page), &"\n".repeat(output));
    }
    forgiven
}

/// Records how two lines differ in what a reader cannot see: colour codes and trailing spaces.
fn add_invisible(forgiven: &mut Forgiven, page: &str, output: &str) {
    if page.contains('\x1b') || output.contains('\x1b') {
        return forgiven.add(Rule::Colour, page, output);
    }
    forgiven.add(Rule::BlankSpace, &page[clean(page).len()..], &output[clean(output).len()..]);
}

/// Trims the words that both lines start and end with, keeping one word of context on each side.
fn around_the_difference<'a>(page: &'a str, output: &'a str) -> [&'a str; 2] {
    let shared = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
        let lengths: Vec<usize> =
            pairs.take_while(|(one, other)| one == other).map(|(word, _)| word.len()).collect();
        let nearest_word = lengths.iter().rposition(|length| *length > 0).unwrap_or(0);
        lengths[..nearest_word].iter().map(|length| length + 1).sum()
    };
    let start = shared(&mut page.split(' ').zip(output.split(' ')));
    let [page, output] = [&page[start..], &output[start..]];
    let end = shared(&mut page.rsplit(' ').zip(output.rsplit(' ')));
    [&page[..page.len() - end], &output[..output.len() - end]]
}

fn add_tokens(forgiven: &mut Forgiven, pattern: &Pattern, line: &str, strictness: &Strictness) {
    if pattern.source == line {
        return;
    }
    if strictness.is_loose() && !forgiven.is_full(Rule::Loose) {
        let exact = Strictness { spacing: Spacing::Exact, ..strictness.clone() };
        if !Pattern::parse(&pattern.source, &exact).fits_text(line) {
            let [page, output] = around_the_difference(&pattern.source, line);
            forgiven.add(Rule::Loose, page, output);
        }
    }
    let rule_of = |meaning: &Meaning| match meaning {
        Meaning::Literal => None,
        Meaning::Any => Some(Rule::Wildcard),
        Meaning::Control(_) | Meaning::Value(_) => Some(Rule::Placeholder),
        Meaning::Number(Rounding::FloatCmp) => Some(Rule::FloatCmp),
        Meaning::Number(_) => Some(Rule::Rounded),
    };
    let mut rules = pattern.tokens.iter().filter_map(|token| rule_of(&token.meaning));
    if rules.any(|rule| !forgiven.is_full(rule)) {
        for (token, value) in pattern.values_in(line).unwrap_or_default() {
            if let Some(rule) = rule_of(&token.meaning) {
                forgiven.add(rule, &token.text, &value);
            }
        }
    }
}
