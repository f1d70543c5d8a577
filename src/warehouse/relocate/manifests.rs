//! The paths in manifests and manifest lists, and the sizes of the files that those paths name.

use anyhow::{Result, ensure};
use apache_avro::types::Value;

use super::Relocation;
use super::deletes::FILE_PATH_ID;
use crate::warehouse::avro::{self, field};

/// The value of a manifest entry's `content` field for a file of position deletes.
const POSITION_DELETES: Value = Value::Int(1);

pub fn manifest_list(bytes: &[u8], relocation: &Relocation) -> Result<Option<Vec<u8>>> {
    edited(bytes, |manifest| {
        relocation.rename_file(manifest, "manifest_path", "manifest_length").map(drop)
    })
}

pub fn manifest(bytes: &[u8], relocation: &Relocation) -> Result<Option<Vec<u8>>> {
    edited(bytes, |entry| {
        let Some(file) = field(entry, "data_file") else { return Ok(()) };
        let is_rewritten = relocation.rename_file(file, "file_path", "file_size_in_bytes")?;
        if let Some(Value::String(location)) = field(file, "referenced_data_file") {
            *location = relocation.renaming.in_location(location)?;
        }
        if field(file, "content").is_some_and(|content| *content == POSITION_DELETES) {
            if let Some(Value::String(format)) = field(file, "file_format") {
                ensure!(
                    ["PARQUET", "PUFFIN"].contains(&format.to_uppercase().as_str()),
                    "it names position deletes in {format}, which cannot be rewritten"
                );
            }
            if is_rewritten {
                relocation.correct_statistics(file)?;
            }
        }
        Ok(())
    })
}

/// `None` if `edit` changes no record.
fn edited(bytes: &[u8], edit: impl Fn(&mut Value) -> Result<()>) -> Result<Option<Vec<u8>>> {
    let mut is_changed = false;
    let edited = avro::edited(bytes, |record| {
        let before = record.clone();
        edit(record)?;
        is_changed |= *record != before;
        Ok(())
    })?;
    Ok(is_changed.then_some(edited))
}

impl Relocation {
    /// Updates the fields named `path` and `size`, with which `record` refers to a file. Returns
    /// whether that file was itself rewritten.
    fn rename_file(&self, record: &mut Value, path: &str, size: &str) -> Result<bool> {
        let Some(Value::String(location)) = field(record, path) else { return Ok(false) };
        let new_size = self.new_size(location);
        *location = self.renaming.in_location(location)?;
        if let (Some(new_size), Some(size)) = (new_size, field(record, size)) {
            *size = Value::Long(new_size);
        }
        Ok(new_size.is_some())
    }

    /// Updates the statistics of a rewritten position delete file. Readers use the lower and upper
    /// bounds of its paths to decide which data files it applies to.
    fn correct_statistics(&self, file: &mut Value) -> Result<()> {
        for name in ["lower_bounds", "upper_bounds"] {
            let Some(Value::Array(bounds)) = field(file, name) else { continue };
            for mut bound in std::mem::take(bounds) {
                if field(&mut bound, "key").is_some_and(|id| *id == Value::Int(FILE_PATH_ID))
                    && let Some(Value::Bytes(path)) = field(&mut bound, "value")
                {
                    // A truncated bound cannot be renamed, so it is dropped. Bounds are optional.
                    let Some(renamed) = self.renaming.in_text(path)? else { continue };
                    *path = renamed;
                }
                bounds.push(bound);
            }
        }
        // The offsets after the first refer to the file's bytes before it was rewritten.
        if let Some(Value::Array(offsets)) = field(file, "split_offsets") {
            offsets.truncate(1);
        }
        Ok(())
    }
}
