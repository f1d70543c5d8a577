//! One column of a table's schema.

use std::fmt;

use anyhow::{Context, Result};
use iceberg::spec::{NestedField, Type};

/// A column. `kind` is an Iceberg type as the specification writes it: `int`, `string`, `timestamp`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// The field id; 0 until a table assigns one.
    pub id: i32,
    /// The column's name.
    pub name: String,
    /// The column's type.
    pub kind: String,
    /// Whether nulls are refused.
    pub required: bool,
}

impl Column {
    /// A column that refuses nulls.
    pub fn required(name: &str, kind: &str) -> Self {
        Self { id: 0, name: name.into(), kind: kind.into(), required: true }
    }

    /// A column that accepts nulls.
    pub fn optional(name: &str, kind: &str) -> Self {
        Self { required: false, ..Self::required(name, kind) }
    }

    pub(super) fn to_field(&self, id: i32) -> Result<NestedField> {
        let kind = serde_json::from_value(self.kind.clone().into());
        let kind: Type = kind.with_context(|| format!("`{}` is not an Iceberg type", self.kind))?;
        Ok(NestedField::new(id, &self.name, kind, self.required))
    }
}

/// `quantity: required int`, as PyIceberg prints it.
impl fmt::Display for Column {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}: {} {}",
            self.name,
            if self.required { "required" } else { "optional" },
            self.kind
        )
    }
}
