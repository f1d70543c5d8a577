//! Rewrites the paths in delete files, which name the data files whose rows they delete.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};

use super::renaming::Renaming;
use crate::warehouse::ParquetFile;

/// The field id of the column in which a position delete names its data file.
pub const FILE_PATH_ID: i32 = iceberg::metadata_columns::RESERVED_FIELD_ID_DELETE_FILE_PATH;
pub const PUFFIN_MAGIC: &[u8] = b"PFA1";

/// Rewrites a Parquet file of position deletes. `None` for any other Parquet file, or if no path changes.
pub fn position_deletes(path: &Path, renaming: &Renaming) -> Result<Option<Vec<u8>>> {
    // A file that cannot be opened is left as it is: a lesson may have damaged it on purpose.
    let columns = ParquetFile::open(path).map(|file| file.columns).unwrap_or_default();
    let Some(place) = columns.iter().position(|column| column.id == FILE_PATH_ID) else {
        return Ok(None);
    };
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let reader = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path)?, options)?;
    let mut writer = ArrowWriter::try_new(Vec::new(), reader.schema().clone(), None)?;
    let mut is_changed = false;
    for batch in reader.build()? {
        let (schema, mut columns, _) = batch?.into_parts();
        let old = columns[place].as_string_opt::<i32>().context("its paths are not text")?;
        let rename = |path: Option<&str>| path.map(|path| renaming.in_location(path)).transpose();
        let new: StringArray = old.iter().map(rename).collect::<Result<_>>()?;
        is_changed |= new != *old;
        columns[place] = Arc::new(new);
        writer.write(&RecordBatch::try_new(schema, columns)?)?;
    }
    Ok(is_changed.then_some(writer.into_inner()?))
}

/// Rewrites a Puffin file of deletion vectors. Its paths are all in the footer, so each vector stays at
/// the offset that its manifest records.
///
/// The file ends with the footer's JSON, the JSON's length, four bytes of flags, and the magic bytes.
pub fn deletion_vectors(bytes: &[u8], renaming: &Renaming) -> Result<Option<Vec<u8>>> {
    let split = || {
        let (rest, flags_and_magic) = bytes.split_last_chunk::<8>()?;
        let (rest, length) = rest.split_last_chunk::<4>()?;
        let start = rest.len().checked_sub(u32::from_le_bytes(*length).try_into().ok()?)?;
        Some((rest.split_at(start), flags_and_magic))
    };
    let ((blobs, footer), flags_and_magic) = split().context("it is cut short")?;
    ensure!(flags_and_magic[0] & 1 == 0, "its footer is compressed");
    let Some(footer) = renaming.in_json(footer)? else { return Ok(None) };
    let length = u32::try_from(footer.len())?.to_le_bytes();
    Ok(Some([blobs, &footer, &length, flags_and_magic].concat()))
}
