//! The entries of `course.toml` that each name one check: `known`, `skip` and `retired`.

use std::path::PathBuf;

use serde::Deserialize;

/// A `known` or `skip` entry. It names a check or a step of one lesson, and gives the reason.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    pub lesson: String,
    pub line: Option<usize>,
    pub text: Option<String>,
    /// The entry covers exactly one check, and `text` must equal the whole block, anchor or expected
    /// value. In a `skip` entry, `code` must equal the step's whole code.
    #[serde(default)]
    pub whole: bool,
    /// Part of the step's code. It tells apart two blocks with the same text, or names a step that has
    /// no block.
    pub code: Option<String>,
    pub fact: Option<String>,
    pub reason: String,
    /// Where the entry is written, as `course.toml:line`.
    #[serde(skip)]
    pub place: String,
}

/// Names a claim of a lesson's module whose sentence was removed on purpose.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retirement {
    pub lesson: String,
    pub text: String,
    pub reason: String,
    /// Where the entry is written, as `course.toml:line`.
    #[serde(skip)]
    pub place: String,
}

/// The error for an entry whose lesson or step is gone. `acknowledge` removes such an entry.
#[derive(Debug)]
pub struct Orphan {
    pub file: PathBuf,
    /// The list that holds the entry: `known` or `skip`.
    pub key: &'static str,
    /// The entry's index in that list.
    pub place: usize,
    pub cause: String,
}

impl Acknowledgement {
    /// The error message for a malformed entry, or `None` if the entry is valid.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_of_a_fact = self.whole && self.fact.is_some();
        let by_text = (self.text.is_some() && !is_of_a_fact) || self.code.is_some();
        let ways = [self.line.is_some(), by_text, self.fact.is_some()];
        if ways.iter().filter(|&&is_given| is_given).count() != 1 {
            Some("give one of `line`, `text` or `fact`")
        } else if self.reason.trim().is_empty() {
            Some("`reason` is empty")
        } else if self.text.iter().chain(&self.code).any(|text| text.trim().is_empty()) {
            Some("`text` is empty")
        } else {
            None
        }
    }
}

impl std::fmt::Display for Orphan {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}\nCorrect the entry, or have `acknowledge` remove it.", self.cause)
    }
}

impl std::error::Error for Orphan {}
