//! The ways in which a table's rows differ from those that a fact expects.

use crate::warehouse::Value;
use crate::warehouse::python::repr;

/// One difference in the row that has the value `key` in the fact's key column.
#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    Missing { key: String },
    Unexpected { key: String },
    Repeated { key: String, times: usize },
    Cell { key: String, column: String, expected: Cell, actual: Cell },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub text: String,
    /// As Python would write it.
    repr: String,
}

impl From<&Value> for Cell {
    fn from(value: &Value) -> Self {
        Self { text: value.to_string(), repr: repr(value.clone()) }
    }
}

impl Mismatch {
    pub fn key(&self) -> &str {
        match self {
            Self::Missing { key }
            | Self::Unexpected { key }
            | Self::Repeated { key, .. }
            | Self::Cell { key, .. } => key,
        }
    }

    /// What was expected, and what was found.
    pub(super) fn describe(&self, key_column: &str) -> (String, String) {
        match self {
            Self::Missing { key } => (format!("{key} once"), format!("{key} is missing")),
            Self::Repeated { key, times } => {
                (format!("{key} once"), format!("{key} {times} times"))
            }
            Self::Unexpected { key } => {
                let row = format!("{key_column} {}", repr(key.as_str()));
                (format!("no {row}"), format!("a row with {row}"))
            }
            Self::Cell { key, column, expected, actual } => {
                let has = |cell: &Cell| format!("{key} has {column} = {}", cell.repr);
                (has(expected), has(actual))
            }
        }
    }
}
