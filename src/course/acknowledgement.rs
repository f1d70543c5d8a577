//! The entries of `course.toml` that each name one check: `known`, `skip` and `retired`.

use std::path::PathBuf;

use serde::Deserialize;

/// Names one check of one lesson, and says why it is left as it is.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    pub lesson: String,
    pub line: Option<usize>,
    pub text: Option<String>,
    /// It is about one check alone, and `text` is all of that block, anchor or expected value. For a
    /// `skip`, `code` is all of the step's.
    #[serde(default)]
    pub whole: bool,
    /// Part of the step's code. It tells two blocks with one text apart, or names a step with none.
    pub code: Option<String>,
    pub fact: Option<String>,
    pub reason: String,
    /// `course.toml:line`.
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
    /// `course.toml:line`.
    #[serde(skip)]
    pub place: String,
}

/// The error for an entry whose lesson or step is gone. `acknowledge` removes such an entry.
#[derive(Debug)]
pub struct Orphan {
    pub file: PathBuf,
    /// `known` or `skip`, and the entry's place among those.
    pub key: &'static str,
    pub place: usize,
    pub cause: String,
}

impl Acknowledgement {
    /// What is wrong with the way that it is written.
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
