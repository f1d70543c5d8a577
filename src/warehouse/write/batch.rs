//! Converts rows to an Arrow batch, and refuses values that do not fit the schema.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::{Array, ArrayRef, BinaryArray, RecordBatch, StringArray, new_null_array};
use arrow_cast::{CastOptions, cast_with_options};
use iceberg::spec::{PrimitiveType, Schema};
use uuid::Uuid;

use crate::warehouse::{Column, Row, Value};

/// A schema with field ids counted from 1.
pub fn schema(columns: &[Column]) -> Result<Schema> {
    let fields: Vec<_> = (1..)
        .zip(columns)
        .map(|(id, column)| column.to_field(id).map(Arc::new))
        .collect::<Result<_>>()?;
    Ok(Schema::builder().with_fields(fields).build()?)
}

pub fn batch(schema: &Schema, rows: &[Row]) -> Result<RecordBatch> {
    if let Some((name, _)) =
        rows.iter().flat_map(Row::cells).find(|(name, _)| schema.field_by_name(name).is_none())
    {
        bail!("the table has no column `{name}`");
    }
    let arrow = iceberg::arrow::schema_to_arrow_schema(schema)?;
    let mut arrays: Vec<ArrayRef> = Vec::new();
    for field in arrow.fields() {
        let name = field.name().as_str();
        let cells =
            rows.iter().map(|row| (row[name] != Value::Null).then(|| row[name].to_string()));
        let text: StringArray = cells.collect();
        ensure!(
            field.is_nullable() || text.iter().all(|cell| cell.is_some()),
            "the required column `{name}` has no value"
        );
        let strict = CastOptions { safe: false, ..CastOptions::default() };
        let kind =
            schema.field_by_name(name).and_then(|field| field.field_type.as_primitive_type());
        let array = || -> Result<ArrayRef> {
            let stored: ArrayRef = match kind {
                _ if text.null_count() == text.len() => {
                    new_null_array(field.data_type(), text.len())
                }
                None => bail!("the native writer writes only nulls in a nested column"),
                Some(PrimitiveType::Uuid) => {
                    let uuids = text.iter().map(|cell| cell.map(Uuid::parse_str).transpose());
                    Arc::new(uuids.collect::<Result<BinaryArray, _>>()?)
                }
                Some(PrimitiveType::Fixed(_)) => Arc::new(BinaryArray::from(text.clone())),
                _ => Arc::new(text.clone()),
            };
            Ok(cast_with_options(&stored, field.data_type(), &strict)?)
        };
        arrays.push(array().with_context(|| format!("column `{name}`"))?);
    }
    Ok(RecordBatch::try_new(Arc::new(arrow), arrays)?)
}
