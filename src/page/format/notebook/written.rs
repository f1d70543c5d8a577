//! JSON as raw text with its position in the file. Parsing a whole notebook into a tree would take thirty
//! times its size in memory.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Clone, Copy)]
pub struct Written<'a> {
    text: &'a str,
    /// The byte offset of the value in the file.
    pub start: usize,
}

impl<'a> Written<'a> {
    /// `text` is valid JSON, and starts at the byte `start` of its file.
    pub fn new(text: &'a str, start: usize) -> Self {
        Self { text, start }
    }

    pub fn text(self) -> &'a str {
        self.text
    }

    pub fn bytes(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn parse(self) -> serde_json::Result<Value> {
        serde_json::from_str(self.text)
    }

    pub fn field(self, name: &str) -> Option<Self> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(self.text).ok()?;
        Some(self.part(fields.get(name)?))
    }

    /// The items of an array, or `None` for any other value.
    pub fn items(self) -> Option<impl Iterator<Item = Self>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.text).ok()?;
        Some(items.into_iter().map(move |item| self.part(item)))
    }

    fn part(self, part: &'a RawValue) -> Self {
        let offset = part.get().as_ptr().addr() - self.text.as_ptr().addr();
        Self::new(part.get(), self.start + offset)
    }
}
