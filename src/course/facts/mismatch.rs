//! The ways in which a table's rows or columns differ from those that a fact expects.

use crate::warehouse::Value;
use crate::warehouse::python::repr;

/// One difference between a table and a fact. `key` is a row's value in the fact's key column.
#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    Missing {
        key: String,
    },
    Unexpected {
        key: String,
    },
    Repeated {
        key: String,
        times: usize,
    },
    Cell {
        key: String,
        column: String,
        expected: CellValue,
        actual: CellValue,
    },
    /// The wrong column stands at position `place`, which counts from 1.
    ColumnOrder {
        place: usize,
        expected: String,
        actual: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct CellValue {
    pub text: String,
    /// The value as Python's `repr` would write it.
    repr: String,
}

impl From<&Value> for CellValue {
    fn from(value: &Value) -> Self {
        Self { text: value.to_string(), repr: repr(value.clone()) }
    }
}

impl Mismatch {
    /// What was expected, and what was found.
    pub fn describe(&self, key_column: &str) -> (String, String) {
        match self {
            Self::Missing { key } => (format!("{key} once"), format!("{key} is missing")),
            Self::Repeated { key, times } => {
                (format!("{key} once"), format!("{key} {times} times"))
            }
            Self::Unexpected { key } => {
                let row = format!("{key_column} {}", repr(key.as_str()));
                (format!("no {row}"), format!("a row with {row}"))
            }
            Self::ColumnOrder { place, expected, actual } => {
                (format!("column {place} is {expected}"), format!("column {place} is {actual}"))
            }
            Self::Cell { key, column, expected, actual } => {
                let has = |cell: &CellValue| format!("{key} has {column} = {}", cell.repr);
                (has(expected), has(actual))
            }
        }
    }
}
