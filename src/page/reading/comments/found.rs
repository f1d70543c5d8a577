//! The results of searching one step's comments.

use super::wording::label;
use crate::page::promise::leftover::{Looks, Unjudged};
use crate::page::promise::step::{Says, Step};
use crate::syntax::python::Statement;

/// A value in a comment, before it gets its id and its page lines. Rows count from 0 in the step's code.
pub struct FoundValue {
    pub rows: (usize, usize),
    pub text: String,
    pub statement: Option<(usize, usize)>,
    pub label: String,
    pub is_below: bool,
    pub says: Says,
}

impl FoundValue {
    pub fn new(
        rows: (usize, usize),
        text: String,
        about: Option<&Statement>,
        is_below: bool,
    ) -> Self {
        let (statement, label) =
            (about.map(|one| (one.row, one.column)), about.map_or("", label).into());
        Self { rows, text, statement, label, is_below, says: Says::Value }
    }
}

pub fn unjudged(step: &Step, row: usize, text: &str, looks: Looks, reason: &str) -> Unjudged {
    let line = step.line_of(row);
    Unjudged { looks, line, last_line: line, text: text.into(), reason: reason.into() }
}
