//! One Parquet file, read a batch at a time.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Field};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{PARQUET_FIELD_ID_META_KEY, ProjectionMask};

use crate::warehouse::{Column, Row, Value};

/// What a Parquet file says about itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParquetFile {
    /// Its columns; the id is 0 where the file stores none.
    pub columns: Vec<Column>,
    /// Its number of rows.
    pub row_count: usize,
    /// Its size on disk.
    pub size: u64,
    path: PathBuf,
}

impl ParquetFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let reader = reader(path)?;
        Ok(Self {
            columns: reader.schema().fields().iter().map(|field| column(field)).collect(),
            row_count: reader.metadata().file_metadata().num_rows().try_into()?,
            size: path.metadata()?.len(),
            path: path.to_path_buf(),
        })
    }

    /// All its rows.
    pub fn rows(&self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.scan(&self.columns, &mut |row| rows.push(row.clone()))?;
        Ok(rows)
    }

    /// Visits each row as a table with the `wanted` columns sees it: by field id, and null where
    /// the file has no such column.
    pub(super) fn scan(&self, wanted: &[Column], visit: &mut dyn FnMut(&Row)) -> Result<()> {
        let is_same = |own: &Column, wanted: &Column| {
            if own.id > 0 { own.id == wanted.id } else { own.name == wanted.name }
        };
        let sources: Vec<Option<usize>> = wanted
            .iter()
            .map(|wanted| self.columns.iter().position(|own| is_same(own, wanted)))
            .collect();
        let reader = reader(&self.path)?;
        let mask =
            ProjectionMask::roots(reader.parquet_schema(), sources.iter().flatten().copied());
        let names: Arc<[String]> = wanted.iter().map(|column| column.name.clone()).collect();
        let mut row = Row { names, values: Vec::new() };
        for batch in reader.with_projection(mask).build()? {
            let batch = batch?;
            let mut columns = Vec::new();
            for source in &sources {
                let array =
                    source.and_then(|index| batch.column_by_name(&self.columns[index].name));
                columns.push(array.map(values).transpose()?.unwrap_or_default().into_iter());
            }
            for _ in 0..batch.num_rows() {
                row.values.clear();
                row.values
                    .extend(columns.iter_mut().map(|cells| cells.next().unwrap_or(Value::Null)));
                visit(&row);
            }
        }
        Ok(())
    }
}

fn reader(path: &Path) -> Result<ParquetRecordBatchReaderBuilder<File>> {
    // The Parquet schema is the truth; an embedded Arrow schema only says how the writer held it.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    Ok(ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path)?, options)?)
}

fn column(field: &Field) -> Column {
    let kind = iceberg::arrow::arrow_type_to_type(field.data_type())
        .map_or_else(|_| field.data_type().to_string(), |kind| kind.to_string());
    let id = field.metadata().get(PARQUET_FIELD_ID_META_KEY).and_then(|id| id.parse().ok());
    Column { id: id.unwrap_or(0), name: field.name().clone(), kind, required: !field.is_nullable() }
}

fn values(array: &ArrayRef) -> Result<Vec<Value>> {
    Ok(match array.data_type() {
        DataType::Boolean => array.as_boolean().iter().map(Value::from).collect(),
        DataType::Utf8 => array.as_string::<i32>().iter().map(Value::from).collect(),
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
            values(&cast(array, &DataType::Timestamp(*unit, None))?)?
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
