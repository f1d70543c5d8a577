//! What a step printed, and the differences in it that never count.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::text::regex;

/// The output of one step, with the parts that its engine could not produce.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Output {
    text: String,
    /// Lines of which only the start is known: index and reason.
    unjudged: Vec<(usize, String)>,
    listing: Option<Listing>,
}

/// Stands for a tool's output of which only the file names are known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub names: Vec<String>,
    pub why: String,
}

/// One line, ready to compare.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub text: Cow<'a, str>,
    /// Set when `text` is only the start of the line.
    pub unjudged: Option<&'a str>,
}

impl Output {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Each byte that is not UTF-8 becomes one U+FFFD, so one `<non-printable-byte>` matches it.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
        }
        Self::new(text)
    }

    /// The same output with another text, which has the same lines if some are not judged.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), unjudged: self.unjudged.clone(), listing: self.listing.clone() }
    }

    pub fn push_line(&mut self, line: &str) {
        self.text.push_str(line);
        self.text.push('\n');
    }

    pub fn push_unjudged(&mut self, known_start: &str, why: &str) {
        self.push_line(known_start);
        self.unjudged.push((self.text.matches('\n').count() - 1, why.to_string()));
    }

    pub fn set_listing(&mut self, names: Vec<String>, why: &str) {
        self.text = names.join("\n");
        self.listing = Some(Listing { names, why: why.to_string() });
    }

    pub fn has_unjudged(&self) -> bool {
        !self.unjudged.is_empty()
    }

    pub fn listing(&self) -> Option<&Listing> {
        self.listing.as_ref()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The compared lines as one text, with what is not judged marked.
    pub fn shown(&self) -> String {
        let lines: Vec<String> = self.lines().iter().map(Line::shown).collect();
        lines.join("\n")
    }

    /// The lines without colour codes, trailing spaces, or blank lines at either end.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let mut lines: Vec<Line> = split_lines(&self.text)
            .map(|text| Line { text: clean(text), unjudged: None })
            .collect();
        for (index, why) in &self.unjudged {
            if let (Some(line), Some(text)) =
                (lines.get_mut(*index), split_lines(&self.text).nth(*index))
            {
                *line = Line { text: text.into(), unjudged: Some(why) };
            }
        }
        let kept =
            without_blank_ends(&lines, |line| line.text.is_empty() && line.unjudged.is_none());
        lines.truncate(kept.end);
        lines.drain(..kept.start);
        lines
    }
}

impl Line<'_> {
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

pub fn without_blank_ends<T>(lines: &[T], is_blank: impl Fn(&T) -> bool) -> std::ops::Range<usize> {
    let end = lines.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1);
    lines[..end].iter().position(|line| !is_blank(line)).unwrap_or(0)..end
}
