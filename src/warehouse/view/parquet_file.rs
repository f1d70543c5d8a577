//! One Parquet file, read a batch at a time.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use arrow_array::{ArrayRef, RecordBatchReader};
use arrow_schema::{Field, SchemaRef};
use arrow_select::concat::concat_batches;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};

use super::cells::each_row;
use super::projection::stored_id;
use crate::warehouse::{Column, Row};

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
    pub(super) path: PathBuf,
}

impl ParquetFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let reader = reader(path, false)?;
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
        for batch in reader(&self.path, false)?.build()? {
            let batch = batch?;
            each_row(&self.columns, batch.columns(), batch.num_rows(), &mut |row| {
                rows.push(row.clone())
            })?;
        }
        Ok(rows)
    }

    /// All the values of the column at `place`, counted from 0.
    pub(super) fn values(&self, place: usize) -> Result<ArrayRef> {
        let reader = reader(&self.path, false)?;
        let only = ProjectionMask::roots(reader.parquet_schema(), [place]);
        let batches = reader.with_projection(only).build()?;
        let schema = batches.schema();
        let whole = concat_batches(&schema, &batches.collect::<Result<Vec<_>, _>>()?)?;
        Ok(whole.column(0).clone())
    }

    pub(super) fn arrow_schema(&self, as_written: bool) -> Result<SchemaRef> {
        Ok(reader(&self.path, as_written)?.schema().clone())
    }
}

/// Column types come from the Parquet schema. With `as_written`, they come from the Arrow schema that
/// the writer embedded in the file, if there is one.
fn reader(path: &Path, as_written: bool) -> Result<ParquetRecordBatchReaderBuilder<File>> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(!as_written);
    Ok(ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path)?, options)?)
}

fn column(field: &Field) -> Column {
    let kind = iceberg::arrow::arrow_type_to_type(field.data_type())
        .map_or_else(|_| field.data_type().to_string(), |kind| kind.to_string());
    Column {
        id: stored_id(field).unwrap_or(0),
        name: field.name().clone(),
        kind,
        required: !field.is_nullable(),
    }
}
