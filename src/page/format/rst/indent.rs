//! Indents, by which reStructuredText marks where things end.

use std::ops::Range;

use crate::page::markup::node::{Markup, Node};
use crate::page::promise::span::Span;
use crate::page::source::lines::IndexedLines;

const TAB_STOP: usize = 8;
/// The usual indent of a directive's body.
pub const BODY: usize = 3;

/// The column where a line's text starts. `None` for a blank line.
pub fn of(line: &str) -> Option<usize> {
    let text = line.trim_start_matches([' ', '\t']);
    let next =
        |column: usize, c| if c == b'\t' { (column / TAB_STOP + 1) * TAB_STOP } else { column + 1 };
    (!text.trim().is_empty()).then(|| line.bytes().take(line.len() - text.len()).fold(0, next))
}

/// The lines from `first` on that are indented past `column`, without blank lines at their end.
pub fn past(lines: &IndexedLines, first: usize, column: usize) -> Range<usize> {
    let inside = (first..).zip(lines.starting_at(first).map(of));
    let inside = inside.take_while(|(_, indent)| indent.is_none_or(|indent| indent > column));
    first..inside.filter(|(_, indent)| indent.is_some()).last().map_or(first, |(last, _)| last + 1)
}

pub fn least(lines: &IndexedLines, range: Range<usize>) -> Option<usize> {
    lines.within(range).filter_map(of).min()
}

/// A node of the lines in `range`, with `margin` columns removed from each. `opening` is the index of the
/// line that introduces them.
pub fn verbatim(
    kind: Markup,
    lines: &IndexedLines,
    opening: usize,
    range: Range<usize>,
    margin: usize,
) -> Node {
    let first = range.clone().find(|&index| of(lines.at(index)).is_some()).unwrap_or(range.end);
    let mut text = String::new();
    for line in lines.within(first..range.end) {
        text.extend(std::iter::repeat_n(' ', of(line).unwrap_or(0).saturating_sub(margin)));
        text.extend([line.trim_start_matches([' ', '\t']), "\n"]);
    }
    text.pop();
    let fence = Some((opening + 1, range.end.max(opening + 1)));
    let span = Span { line: first + 1, fence, margin: " ".repeat(margin), ..Span::default() };
    Node { span, ..Node::new(kind, first + 1, text) }
}
