//! Says where and how a block differs from the output.

use serde::Serialize;

use super::align::{Edit, Sequences, align};
use super::atoms::{self, MergedPart};
use super::lines::{ComparedLine, ComparedLines};
use super::matcher::Expected;
use super::pattern::{Labels, Pattern};
use crate::text::{clip, count, inert};

/// A diff is for reading: it stops after this many lines, and cuts lines at this many characters.
const MOST_LINES: usize = 400;
const WIDEST_LINE: usize = 2_000;
/// How many more lines than the block has are diffed. Any further lines of the output are only counted.
const MOST_SURPLUS_LINES: usize = 100_000;

/// How a block is false.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The first false line, counted from the block's first line as 0.
    pub offset: usize,
    pub cause: String,
    pub lines: Vec<DiffLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DiffLine {
    pub side: Side,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Both,
    Page,
    Output,
}

struct PatternsAndLines<'a>(&'a [Pattern], &'a ComparedLines<'a>);

impl Sequences for PatternsAndLines<'_> {
    fn lengths(&self) -> (usize, usize) {
        (self.0.len(), self.1.len())
    }

    fn is_gap(&self, pattern: usize) -> bool {
        self.0[pattern].is_gap()
    }

    fn accepts(&self, pattern: usize, line: usize) -> Option<usize> {
        self.0[pattern].fits(&self.1.get(line)).then_some(1)
    }
}

/// The line edits that make `expected` true of `actual`.
pub fn edits(expected: &Expected, actual: &ComparedLines) -> Vec<Edit> {
    let mut edits = if expected.strictness.any_order {
        edits_in_any_order(expected, actual)
    } else {
        align(&PatternsAndLines(&expected.patterns, actual))
    };
    let mut labels = Labels::new();
    for edit in &mut edits {
        if let Edit::Keep(index, lines) = edit {
            let pattern = &expected.patterns[*index];
            if pattern.has_labels() && !pattern.matches(&actual.get(lines.start), &mut labels) {
                *edit = Edit::Replace(*index, lines.start);
            }
        }
    }
    edits
}

fn edits_in_any_order(expected: &Expected, actual: &ComparedLines) -> Vec<Edit> {
    let partners = expected.partners(actual);
    let mut is_spare = vec![true; actual.len()];
    for &line in partners.iter().flatten() {
        is_spare[line] = false;
    }
    let mut spare = (0..actual.len()).filter(|&line| is_spare[line]);
    let mut edits: Vec<Edit> = (partners.iter().enumerate())
        .map(|(index, partner)| match partner {
            Some(line) => Edit::Keep(index, *line..line + 1),
            None if expected.patterns[index].is_gap() => Edit::Keep(index, 0..0),
            None => spare.next().map_or(Edit::Drop(index), |line| Edit::Replace(index, line)),
        })
        .collect();
    if !expected.patterns.iter().any(Pattern::is_gap) {
        edits.extend(spare.map(Edit::Insert));
    }
    edits
}

pub fn explain(expected: &Expected, mut actual: ComparedLines) -> Difference {
    let unread = actual.len().saturating_sub(expected.patterns.len() + MOST_SURPLUS_LINES);
    actual.truncate(actual.len() - unread);
    let edits = edits(expected, &actual);
    let is_change = |edit: &Edit| !matches!(edit, Edit::Keep(..));
    let first = edits.iter().position(is_change).unwrap_or(0);
    let changes: Vec<&Edit> = edits.iter().filter(|edit| is_change(edit)).collect();
    let only_spacing = changes.iter().all(|edit| match edit {
        Edit::Replace(pattern, line) => differs_in_spacing(expected, *pattern, &actual.get(*line)),
        _ => false,
    });

    let mut lines = Vec::new();
    let mut push = |side: Side, text: &str| {
        let text = clip(text, WIDEST_LINE);
        let text = if only_spacing && side != Side::Both { show_spaces(&text) } else { text };
        lines.push(DiffLine { side, text });
    };
    for edit in edits.iter().skip(first.saturating_sub(MOST_LINES / 4)).take(MOST_LINES) {
        match *edit {
            Edit::Keep(pattern, _) => push(Side::Both, &expected.patterns[pattern].source),
            Edit::Drop(pattern) => push(Side::Page, &expected.patterns[pattern].source),
            Edit::Insert(line) => push(Side::Output, &actual.get(line).shown()),
            Edit::Replace(pattern, line) => {
                push(Side::Page, &expected.patterns[pattern].source);
                push(Side::Output, &with_placeholders(expected, pattern, &actual.get(line)));
            }
        }
    }
    for change in lines.split_mut(|line| line.side == Side::Both) {
        change.sort_by_key(|line| line.side == Side::Output);
    }
    let cause = match changes.as_slice() {
        _ if actual.is_empty() => "the step printed nothing".to_string(),
        [Edit::Replace(pattern, line), ..] if expected.patterns[*pattern].fits(&actual.get(*line)) => {
            "a labelled placeholder stands for two different values, or two that must differ for the same".to_string()
        }
        [_, ..] if only_spacing => "only the spacing differs (`·` is a space)".to_string(),
        [Edit::Replace(pattern, line)] => {
            let shown = with_placeholders(expected, *pattern, &actual.get(*line));
            first_difference(("the page", &expected.patterns[*pattern].source), ("the output", &shown))
        }
        _ => tally(&changes, unread),
    };
    let offset = first.min(expected.patterns.len().saturating_sub(1));
    Difference { offset: expected.skipped() + offset, cause, lines }
}

/// The actual line, with the placeholders that matched left as the page wrote them.
fn with_placeholders(expected: &Expected, pattern: usize, line: &ComparedLine) -> String {
    let pattern = &expected.patterns[pattern];
    let too_long = line.text.len().max(pattern.source.len()) > WIDEST_LINE;
    if pattern.literal().is_some() || line.unjudged.is_some() || too_long || pattern.fits(line) {
        return line.shown();
    }
    let atoms = atoms::split(line.text, None);
    let merged: String = (atoms::merge(&pattern.source, line.text, &atoms, expected.strictness)
        .iter())
    .map(|part| match part {
        MergedPart::Kept(text) => text,
        MergedPart::New(atom) => &line.text[atoms[*atom].range.clone()],
    })
    .collect();
    // A `...` that was kept could cover the value that differs, so the line is then shown as printed.
    if merged.contains("...") { line.shown() } else { merged }
}

fn differs_in_spacing(expected: &Expected, index: usize, line: &ComparedLine) -> bool {
    let pattern = &expected.patterns[index];
    let dense = |text: &str| text.split_whitespace().collect::<String>();
    !pattern.fits(line)
        && dense(&pattern.source) == dense(&with_placeholders(expected, index, line))
}

fn show_spaces(text: &str) -> String {
    (text.chars())
        .map(|c| match c {
            ' ' => "·".to_string(),
            '\t' => "→".to_string(),
            c if c.is_whitespace() => c.escape_unicode().to_string(),
            c => c.to_string(),
        })
        .collect()
}

/// Names the first values that differ, with code points where they could look alike.
///
/// Each argument is the name of a side, such as "the page", and that side's line.
pub fn first_difference((one, page): (&str, &str), (other, output): (&str, &str)) -> String {
    let (page, output) = (clip(page, WIDEST_LINE), clip(output, WIDEST_LINE));
    let words = |line| atoms::split(line, None).into_iter().map(move |atom| &line[atom.range]);
    let (left, right): (Vec<&str>, Vec<&str>) = (words(&page).collect(), words(&output).collect());
    let head = left.iter().zip(&right).take_while(|(a, b)| a == b).count();
    let (left, right) = (&left[head..], &right[head..]);
    let mut tail = left.iter().rev().zip(right.iter().rev()).take_while(|(a, b)| a == b).count();
    // Keep a name whole: report `large_string` against `string`, not `large_` against nothing.
    if tail > 0
        && [left, right]
            .iter()
            .any(|words| words[..words.len() - tail].last().is_some_and(|word| word.ends_with('_')))
    {
        tail -= 1;
    }
    let name = |words: &[&str]| {
        let text = words[..words.len() - tail].concat();
        let odd = text.chars().find(|c| !c.is_ascii()).map(|c| format!(" (U+{:04X})", c as u32));
        match text.as_str() {
            "" => "nothing".to_string(),
            _ => format!("`{}`{}", inert(&clip(&text, 60)), odd.unwrap_or_default()),
        }
    };
    format!("{one} has {} where {other} has {}", name(left), name(right))
}

fn tally(changes: &[&Edit], unread: usize) -> String {
    let lines = |is_kind: fn(&Edit) -> bool| changes.iter().filter(|edit| is_kind(edit)).count();
    let parts = [
        (lines(|edit| matches!(edit, Edit::Replace(..))), "changed"),
        (lines(|edit| matches!(edit, Edit::Drop(_))), "on the page but not printed"),
        (lines(|edit| matches!(edit, Edit::Insert(_))) + unread, "printed but not on the page"),
    ];
    let parts = parts.into_iter().filter(|(number, _)| *number > 0);
    parts
        .map(|(number, what)| format!("{} {what}", count(number, "line")))
        .collect::<Vec<_>>()
        .join(", ")
}
