//! What a step printed.

use serde::{Deserialize, Serialize};

use super::lines::ComparedLines;
use crate::text::clip;

/// The output of one step, with the parts that its engine could not produce.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Output {
    text: String,
    /// The index of each line of which only the start is known, with the reason.
    unjudged: Vec<(usize, String)>,
    listing: Option<FileListing>,
}

/// Stands for a tool's output of which only the file names are known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileListing {
    pub names: Vec<String>,
    pub why: String,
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

    /// This output with another text. If some lines are not judged, `text` must keep their indexes.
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
        self.listing = Some(FileListing { names, why: why.to_string() });
    }

    pub fn has_unjudged(&self) -> bool {
        !self.unjudged.is_empty()
    }

    pub fn listing(&self) -> Option<&FileListing> {
        self.listing.as_ref()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The compared lines as one text, with what is not judged marked.
    pub fn shown(&self) -> String {
        let lines = self.lines();
        if self.has_unjudged() {
            return lines.iter().map(|line| line.shown()).collect::<Vec<_>>().join("\n");
        }
        lines.joined(0..lines.len()).into()
    }

    /// [`Self::shown`], clipped to `most` characters. Only the start of a long output is cleaned.
    pub fn shown_start(&self, most: usize) -> String {
        let (start, rest) = self.text.split_at(self.text.floor_char_boundary(8 * most));
        if rest.is_empty() {
            return clip(&self.shown(), most);
        }
        clip(&(Self::new(start).shown() + rest), most)
    }

    pub fn lines(&self) -> ComparedLines<'_> {
        ComparedLines::new(&self.text, &self.unjudged)
    }
}
