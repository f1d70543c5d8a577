//! Cells and rows, free of Arrow's types.

use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use super::python;

/// One cell. It displays as Python's `str` would show it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// No value.
    Null,
    /// A boolean.
    Bool(bool),
    /// An `int` or a `long`.
    Int(i64),
    /// A `float` or a `double`.
    Float(f64),
    /// A string, or the text of any other type: a timestamp is `2026-08-03T08:14:00`.
    Text(String),
}

impl Value {
    /// The value as a number, if it is one.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            Self::Text(decimal) => decimal.parse().ok(),
            _ => None,
        }
    }

    /// Whether the values are equal, ignoring the last digits of a float, which depend on how it was
    /// computed.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => {
                a == b || (a - b).abs() <= 1e-12 * a.abs().max(b.abs())
            }
            _ => self == other,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => out.pad(text),
            other => out.pad(&python::repr(other.clone())),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(bool => Bool, i32 => Int, i64 => Int, f64 => Float, &str => Text, String => Text);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// One row. `row["city"]` is null for a column that the row lacks.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub(super) names: Arc<[String]>,
    pub(super) values: Vec<Value>,
}

impl Row {
    /// A row from its columns' names and values.
    pub fn new<'a>(cells: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let (names, values): (Vec<String>, _) =
            cells.into_iter().map(|(name, value)| (name.into(), value)).unzip();
        Self { names: names.into(), values }
    }

    /// Each column's name and value.
    pub fn cells(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.names.iter().map(String::as_str).zip(&self.values)
    }

    /// The row with one column set, or added at the end.
    pub fn with(&self, column: &str, value: impl Into<Value>) -> Self {
        let mut cells: Vec<(&str, Value)> =
            self.cells().map(|(name, value)| (name, value.clone())).collect();
        match cells.iter_mut().find(|(name, _)| *name == column) {
            Some(cell) => cell.1 = value.into(),
            None => cells.push((column, value.into())),
        }
        Self::new(cells)
    }

    /// The row with only these columns, in this order.
    pub fn select(&self, columns: &[&str]) -> Self {
        Self::new(columns.iter().map(|&name| (name, self[name].clone())))
    }
}

impl Index<&str> for Row {
    type Output = Value;

    fn index(&self, column: &str) -> &Value {
        self.cells().find(|(name, _)| *name == column).map_or(&Value::Null, |(_, value)| value)
    }
}
