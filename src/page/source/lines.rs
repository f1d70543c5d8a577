//! Indexes a text's lines compactly. A `Vec<&str>` would take 16 bytes for each line, and a line may be a
//! single byte.

use std::ops::Range;

pub struct IndexedLines<'a> {
    text: &'a str,
    /// The offset of each line in `text`, followed by the end of the last line. A page is at most 10 MiB, so
    /// 32 bits are enough.
    starts: Vec<u32>,
    /// How many lines at the top are treated as empty, because they are front matter.
    blanked: usize,
}

impl<'a> IndexedLines<'a> {
    /// A line ends at LF, CRLF or CR.
    pub fn new(text: &'a str) -> Self {
        Self::of_lengths(text, lines_with_ends(text).map(|(line, end)| line.len() + end.len()))
    }

    /// A line ends only at LF or CRLF, as in a notebook's cell.
    pub fn at_line_feeds(text: &'a str) -> Self {
        Self::of_lengths(text, text.split_inclusive('\n').map(str::len))
    }

    fn of_lengths(text: &'a str, lengths: impl Iterator<Item = usize>) -> Self {
        let (mut starts, mut end) = (vec![0], 0);
        for length in lengths {
            end += length as u32;
            starts.push(end);
        }
        Self { text, starts, blanked: 0 }
    }

    pub fn blank_the_first(&mut self, count: usize) {
        self.blanked = count;
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of the line that has this byte of the text, counted from 1.
    pub fn number_at(&self, byte: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= byte)
    }

    /// The line at `index`, counted from 0, without its line ending.
    pub fn at(&self, index: usize) -> &'a str {
        if index < self.blanked {
            return "";
        }
        let line = &self.text[self.starts[index] as usize..self.starts[index + 1] as usize];
        line.trim_end_matches(['\n', '\r'])
    }

    pub fn get(&self, index: usize) -> Option<&'a str> {
        (index < self.count()).then(|| self.at(index))
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a str> {
        self.starting_at(0)
    }

    pub fn starting_at(&self, first: usize) -> impl Iterator<Item = &'a str> {
        self.within(first..self.count())
    }

    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        range.map(|index| self.at(index))
    }

    /// These lines as one text, with `\n` between them.
    pub fn joined(&self, range: Range<usize>) -> String {
        let mut text = String::from_iter(self.within(range).flat_map(|line| [line, "\n"]));
        text.pop();
        text
    }
}

/// Each line of `text`, and the LF, CRLF or CR that ends it.
pub fn lines_with_ends(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (line, rest) = text.split_at(text.find(['\n', '\r']).unwrap_or(text.len()));
        let (end, rest) =
            rest.split_at(if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) });
        let has_more = !text.is_empty();
        text = rest;
        has_more.then_some((line, end))
    })
}
