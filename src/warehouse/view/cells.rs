//! Arrow's columns as rows of plain values.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::DataType;

use crate::warehouse::{Column, Row, Value};

/// Visits each row of a batch. `arrays` has one array for each of `columns`, and `rows` is their length.
pub fn each_row(
    columns: &[Column],
    arrays: &[ArrayRef],
    rows: usize,
    visit: &mut dyn FnMut(&Row),
) -> Result<()> {
    let names: Arc<[String]> = columns.iter().map(|column| column.name.clone()).collect();
    let cells = columns
        .iter()
        .zip(arrays)
        .map(|(column, array)| Ok(values(array, &column.kind)?.into_iter()));
    let (mut cells, mut row) =
        (cells.collect::<Result<Vec<_>>>()?, Row { names, values: Vec::new() });
    for _ in 0..rows {
        row.values.clear();
        row.values.extend(cells.iter_mut().filter_map(Iterator::next));
        visit(&row);
    }
    Ok(())
}

/// Converts an Arrow array to plain values. `kind` is the column's Iceberg type.
pub fn values(array: &ArrayRef, kind: &str) -> Result<Vec<Value>> {
    Ok(match array.data_type() {
        DataType::Boolean => array.as_boolean().iter().map(Value::from).collect(),
        DataType::Utf8 => array.as_string::<i32>().iter().map(Value::from).collect(),
        DataType::FixedSizeBinary(16) if kind == "uuid" => (array.as_fixed_size_binary().iter())
            .map(|bytes| {
                bytes.and_then(|bytes| Some(uuid::Uuid::from_slice(bytes).ok()?.to_string())).into()
            })
            .collect(),
        kind if kind.is_integer() => cast(array, &DataType::Int64)?
            .as_primitive::<Int64Type>()
            .iter()
            .map(Value::from)
            .collect(),
        kind if kind.is_floating() => cast(array, &DataType::Float64)?
            .as_primitive::<Float64Type>()
            .iter()
            .map(Value::from)
            .collect(),
        DataType::Timestamp(unit, Some(_)) => {
            values(&cast(array, &DataType::Timestamp(*unit, None))?, kind)?
        }
        _ => {
            let text = ArrayFormatter::try_new(array, &FormatOptions::default())?;
            let cell = |index| {
                Ok(array
                    .is_valid(index)
                    .then(|| text.value(index).try_to_string())
                    .transpose()?
                    .into())
            };
            (0..array.len()).map(cell).collect::<Result<_>>()?
        }
    })
}
