//! Maps a data file's columns onto the table's schema, as in "Column Projection" in the Iceberg
//! specification.
//!
//! The `iceberg` crate's reader would pair columns by name or by position where their types agree, and
//! it does not follow a change inside a struct. So that reader is given each file's own schema, and
//! this module maps the result by field id.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::*;
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, FieldRef};
use iceberg::spec::{Literal, MappedField, PrimitiveLiteral};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;

use super::Unsupported;
use super::manifests::signed;
use super::schema::Field;

/// The field id of a file's column, and those of its members.
#[derive(Clone)]
pub struct Ids {
    pub own: Option<i32>,
    members: Vec<Ids>,
}

impl Ids {
    /// Takes the ids from the file. Where the file has none, they come from the table's name `mapping`.
    pub fn of(field: &FieldRef, name: &str, mapping: &[Arc<MappedField>]) -> Self {
        let mapped = mapping.iter().find(|mapped| mapped.names().iter().any(|known| known == name));
        let member =
            |field, name: &str| Self::of(field, name, mapped.map_or(&[], |it| it.fields()));
        let members = match field.data_type() {
            DataType::Struct(fields) => fields.iter().map(|it| member(it, it.name())).collect(),
            DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
                vec![member(item, "element")]
            }
            DataType::Map(entry, _) => match entry.data_type() {
                DataType::Struct(pair) => {
                    pair.iter().zip(["key", "value"]).map(|(it, name)| member(it, name)).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        Self { own: stored_id(field).or(mapped.and_then(|mapped| mapped.field_id())), members }
    }
}

pub fn stored_id(field: &arrow_schema::Field) -> Option<i32> {
    field.metadata().get(PARQUET_FIELD_ID_META_KEY)?.parse().ok()
}

/// The values of a file's identity partitions, by the field id of the source column. They fill in a
/// column that the file does not store.
pub struct Projection<'a>(pub HashMap<i32, Option<&'a PrimitiveLiteral>>);

impl Projection<'_> {
    /// The values of `field`, as the Arrow type `kind`. They are looked up by field id in `columns`,
    /// which are a file's columns or a struct's members, and whose field ids are `ids`.
    pub fn column(
        &self,
        field: &Field,
        kind: &DataType,
        columns: &[ArrayRef],
        ids: &[Ids],
        rows: usize,
    ) -> Result<ArrayRef> {
        match columns.iter().zip(ids).find(|(_, ids)| ids.own == Some(field.id)) {
            Some((column, ids)) => self.conform(field, kind, column, ids),
            None => self.absent(field, kind, rows),
        }
    }

    fn conform(
        &self,
        field: &Field,
        kind: &DataType,
        array: &ArrayRef,
        ids: &Ids,
    ) -> Result<ArrayRef> {
        let members = field.kind.members();
        let structure = |kinds: &arrow_schema::Fields,
                         stored: &StructArray|
         -> Result<StructArray> {
            let columns = members.iter().zip(kinds).map(|(member, kind)| {
                self.column(member, kind.data_type(), stored.columns(), &ids.members, stored.len())
            });
            Ok(StructArray::try_new(
                kinds.clone(),
                columns.collect::<Result<_>>()?,
                stored.nulls().cloned(),
            )?)
        };
        Ok(match (kind, array.data_type()) {
            (DataType::Struct(kinds), DataType::Struct(_)) => {
                Arc::new(structure(kinds, array.as_struct())?)
            }
            (DataType::List(item), DataType::List(_)) => {
                let list = array.as_list::<i32>();
                let items =
                    self.conform(&members[0], item.data_type(), list.values(), &ids.members[0])?;
                Arc::new(ListArray::try_new(
                    item.clone(),
                    list.offsets().clone(),
                    items,
                    list.nulls().cloned(),
                )?)
            }
            (DataType::Map(entry, _), DataType::Map(..)) => {
                let (map, DataType::Struct(pair)) = (array.as_map(), entry.data_type()) else {
                    bail!("a map has no entries")
                };
                let (entries, nulls) = (structure(pair, map.entries())?, map.nulls().cloned());
                Arc::new(MapArray::try_new(
                    entry.clone(),
                    map.offsets().clone(),
                    entries,
                    nulls,
                    false,
                )?)
            }
            (_, stored) => {
                let unsupported = || {
                    let (name, kind) = (&field.name, field.kind.name(false));
                    Unsupported(format!("`{name}` as {stored} in a column of {kind}"))
                };
                // PyIceberg stores `uint32` in an `int` column as it is, and `uint64` in a `long`.
                if stored.is_integer() && kind.is_integer() {
                    return strict_cast(array, kind).with_context(unsupported);
                }
                ensure!(is_promotion(stored, kind), unsupported());
                strict_cast(array, kind)?
            }
        })
    }

    fn absent(&self, field: &Field, kind: &DataType, rows: usize) -> Result<ArrayRef> {
        if let Some(value) = self.0.get(&field.id) {
            return repeated(*value, kind, rows);
        }
        let Some(default) = &field.initial_default else {
            ensure!(!field.required, "it lacks the required column `{}`", field.name);
            return repeated(None, kind, rows);
        };
        let value = match Literal::try_from_json(default.clone(), &field.to_iceberg()?.field_type) {
            Ok(Some(Literal::Primitive(value))) => value,
            // PyIceberg has written dates and times as numbers.
            _ if kind.is_temporal() && default.is_i64() => {
                PrimitiveLiteral::Long(default.as_i64().unwrap_or(0))
            }
            _ => bail!(Unsupported(format!("the default {default} of `{}`", field.name))),
        };
        repeated(Some(&value), kind, rows)
    }
}

fn is_promotion(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (Decimal128(_, scale), Decimal128(_, same)) => scale == same,
        (Float32, Float64) | (Date32 | Timestamp(..), Timestamp(..)) => true,
        (LargeBinary, Utf8) | (Utf8, LargeBinary) => true,
        _ => from == to,
    }
}

fn strict_cast(array: &ArrayRef, kind: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(array, kind, &CastOptions { safe: false, ..Default::default() })?)
}

/// A column that has `value` in every row.
pub fn repeated(
    value: Option<&PrimitiveLiteral>,
    kind: &DataType,
    rows: usize,
) -> Result<ArrayRef> {
    use PrimitiveLiteral as Is;
    let Some(value) = value else { return Ok(new_null_array(kind, rows)) };
    let decimal = |number: i128| -> Result<ArrayRef> {
        let DataType::Decimal128(precision, scale) = *kind else {
            bail!("a decimal is not a {kind}")
        };
        Ok(Arc::new(
            Decimal128Array::from_value(number, rows).with_precision_and_scale(precision, scale)?,
        ))
    };
    let bytes =
        |bytes: &[u8]| Arc::new(BinaryArray::from_iter_values(std::iter::repeat_n(bytes, rows)));
    let array: ArrayRef = match value {
        Is::Boolean(truth) => Arc::new(BooleanArray::from(vec![*truth; rows])),
        Is::Int(number) => Arc::new(Int32Array::from_value(*number, rows)),
        Is::Long(number) => Arc::new(Int64Array::from_value(*number, rows)),
        Is::Float(number) => Arc::new(Float32Array::from_value(number.0, rows)),
        Is::Double(number) => Arc::new(Float64Array::from_value(number.0, rows)),
        Is::String(text) => {
            Arc::new(StringArray::from_iter_values(std::iter::repeat_n(text, rows)))
        }
        Is::Int128(number) => decimal(*number)?,
        Is::Binary(number) if kind.is_numeric() => decimal(signed(number))?,
        Is::Binary(value) => bytes(value),
        Is::UInt128(uuid) => bytes(&uuid.to_be_bytes()),
        Is::AboveMax | Is::BelowMin => bail!("a value is out of range"),
    };
    strict_cast(&array, kind).with_context(|| format!("{value:?} is not a {kind}"))
}
