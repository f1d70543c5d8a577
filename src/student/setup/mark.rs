//! Tells the metadata files that `setup` wrote from a student's own, so that `grade` can.
//!
//! The mark is white space after the JSON. No reader minds it, and no writer carries it on.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use crate::warehouse::Table;

const MARK: &[u8] = b"\n \t\n";

pub fn mark_all(folder: &Path) -> Result<()> {
    for file in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let name = file.file_name().to_string_lossy();
        // Hadoop would find that its checksum no longer holds.
        let has_checksum = file.path().with_file_name(format!(".{name}.crc")).exists();
        if file.file_type().is_file()
            && name.ends_with(".metadata.json")
            && !name.contains(".gz")
            && !has_checksum
        {
            std::fs::File::options().append(true).open(file.path())?.write_all(MARK)?;
        }
    }
    Ok(())
}

pub fn is_marked(table: &Table, metadata_file: &str) -> bool {
    table.read(metadata_file).is_ok_and(|bytes| bytes.ends_with(MARK))
}
