//! Splits a text into the lines that are compared. A step may print millions of lines, so they
//! share one string and each costs only an offset.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::text::regex;

/// How many lines are remembered as they were before cleaning, for the list of what was forgiven.
const MOST_RAW_LINES: usize = 200;

/// The lines of a text without colour codes, trailing spaces, or blank lines at either end.
#[derive(Default)]
pub struct ComparedLines<'a> {
    /// All the lines, each followed by a line feed.
    text: String,
    /// The byte offset in `text` at which each line ends.
    ends: Vec<usize>,
    /// By line index: the reason why only the start of that line is known.
    unjudged: BTreeMap<usize, &'a str>,
    /// By line index: the original text of a line that cleaning changed.
    raw: BTreeMap<usize, &'a str>,
    /// How many blank lines were left out at the start, and at the end.
    pub blank_ends: (usize, usize),
}

/// One line, ready to compare.
#[derive(Clone, Copy, Debug)]
pub struct ComparedLine<'a> {
    pub text: &'a str,
    /// The reason, if `text` is only the start of the line.
    pub unjudged: Option<&'a str>,
}

impl<'a> ComparedLines<'a> {
    /// `unjudged` has the index of each line of which only the start is known, with the reason.
    pub fn new(text: &'a str, unjudged: &'a [(usize, String)]) -> Self {
        let (mut lines, mut blanks) = (Self::default(), 0);
        for (index, raw) in split_lines(text.strip_suffix('\n').unwrap_or(text)).enumerate() {
            let why = unjudged.iter().find(|(line, _)| *line == index).map(|(_, why)| why.as_str());
            let cleaned = if why.is_some() { raw.into() } else { clean(raw) };
            if cleaned.is_empty() && why.is_none() {
                blanks += 1;
                continue;
            }
            match (lines.is_empty(), std::mem::take(&mut blanks)) {
                (true, before) => lines.blank_ends.0 = before,
                (false, between) => (0..between).for_each(|_| lines.push("")),
            }
            lines.unjudged.extend(why.map(|why| (lines.ends.len(), why)));
            if cleaned != raw && lines.raw.len() < MOST_RAW_LINES {
                lines.raw.insert(lines.len(), raw);
            }
            lines.push(&cleaned);
        }
        lines.blank_ends.1 = if text.is_empty() { 0 } else { blanks };
        lines
    }

    fn push(&mut self, line: &str) {
        self.text.push_str(line);
        self.ends.push(self.text.len());
        self.text.push('\n');
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn get(&self, index: usize) -> ComparedLine<'_> {
        ComparedLine {
            text: self.joined(index..index + 1),
            unjudged: self.unjudged.get(&index).copied(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = ComparedLine<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The given range of lines as one text.
    pub fn joined(&self, lines: Range<usize>) -> &str {
        if lines.is_empty() {
            return "";
        }
        let start = lines.start.checked_sub(1).map_or(0, |before| self.ends[before] + 1);
        &self.text[start..self.ends[lines.end - 1]]
    }

    /// A line with its colour codes and trailing spaces.
    pub fn raw(&self, index: usize) -> &str {
        self.raw.get(&index).copied().unwrap_or(self.get(index).text)
    }

    pub fn truncate(&mut self, length: usize) {
        self.ends.truncate(length);
    }

    /// A copy with the lines at the indexes in `order`, in that order.
    pub fn reordered(&self, order: &[usize]) -> Self {
        let mut lines = Self::default();
        order.iter().for_each(|&index| lines.push(self.get(index).text));
        lines
    }
}

impl ComparedLine<'_> {
    pub fn shown(&self) -> String {
        format!("{}{}", self.text, if self.unjudged.is_some() { "[not judged]" } else { "" })
    }
}

/// Splits at LF, CRLF and CR.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// A line without colour codes and trailing spaces.
pub fn clean(line: &str) -> Cow<'_, str> {
    const TRAILING: [char; 3] = [' ', '\t', '\u{a0}'];
    if !line.contains('\x1b') {
        return line.trim_end_matches(TRAILING).into();
    }
    regex!(r"\x1b\[[0-9;:]*[mK]")
        .replace_all(line, "")
        .trim_end_matches(TRAILING)
        .to_string()
        .into()
}
