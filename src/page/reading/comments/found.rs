//! What the search of one step's comments comes back with.

use super::wording::label;
use crate::page::promise::leftover::{Looks, Unjudged};
use crate::page::promise::step::{Says, Step};
use crate::syntax::python::Statement;

/// A value, before it has its place on the page. Rows count from the step's first.
pub struct Found {
    pub rows: (usize, usize),
    pub text: String,
    pub statement: Option<(usize, usize)>,
    pub label: String,
    pub is_below: bool,
    pub says: Says,
}

impl Found {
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
