//! Values in Python's notation, so that a native step prints what the page's code prints.

use std::fmt::Display;

use super::{Column, Row, Value};

/// Python's `repr`: `None`, `True`, `1.5`, `'text'`.
pub fn repr(value: impl Into<Value>) -> String {
    match value.into() {
        Value::Null => "None".into(),
        Value::Bool(truth) => if truth { "True" } else { "False" }.into(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => float(number),
        Value::Text(text) => string(&text),
    }
}

/// `[a, b]`, from items that are already in Python's notation.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

/// `('a', 'b')`, or `('a',)`.
pub fn tuple(items: impl IntoIterator<Item = impl Into<Value>>) -> String {
    let items: Vec<String> = items.into_iter().map(repr).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// A dotted name as PyIceberg's tuple: `('shop', 'orders')`.
pub fn identifier(name: impl AsRef<str>) -> String {
    tuple(name.as_ref().split('.'))
}

/// `{'a': 1}`.
pub fn dict(row: &Row) -> String {
    let cells: Vec<String> = row
        .cells()
        .map(|(name, value)| format!("{}: {}", string(name), repr(value.clone())))
        .collect();
    format!("{{{}}}", cells.join(", "))
}

/// A table's schema as PyIceberg prints it.
pub fn schema(columns: &[Column]) -> String {
    let lines: String =
        columns.iter().map(|column| format!("  {}: {column}\n", column.id)).collect();
    format!("table {{\n{lines}}}")
}

/// A Parquet file's schema as pyarrow prints it.
pub fn arrow_schema(columns: &[Column]) -> String {
    let field = |column: &Column| {
        let kind = match column.kind.as_str() {
            "boolean" => "bool",
            "int" => "int32",
            "long" => "int64",
            "date" => "date32[day]",
            "timestamp" => "timestamp[us]",
            "timestamptz" => "timestamp[us, tz=UTC]",
            same => same,
        };
        let null = if column.required { " not null" } else { "" };
        let id = (column.id > 0)
            .then(|| format!("\n  -- field metadata --\n  PARQUET:field_id: '{}'", column.id));
        format!("{}: {kind}{null}{}", column.name, id.unwrap_or_default())
    };
    columns.iter().map(field).collect::<Vec<_>>().join("\n")
}

fn float(number: f64) -> String {
    // Rust and Python agree on the shortest digits and on when to use an exponent. Only Python gives
    // the exponent a sign and at least two digits.
    let shortest = format!("{number:?}").replace("NaN", "nan");
    match shortest
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => shortest,
    }
}

fn string(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let body: String = (text.chars())
        .map(|c| match c {
            '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
            c if c == quote => format!("\\{c}"),
            c if c.is_control() || c == '\u{a0}' => format!("\\x{:02x}", c as u32),
            c => c.to_string(),
        })
        .collect();
    format!("{quote}{body}{quote}")
}
