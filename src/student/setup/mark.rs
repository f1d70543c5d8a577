//! Marks the metadata files that `setup` writes, so that `check` and `grade` can tell them from a
//! student's own.
//!
//! The mark is white space after the JSON. Readers ignore it, and writers do not copy it into the next
//! file.

use std::path::Path;

use anyhow::Result;

use crate::files::remove_file;
use crate::warehouse::{Table, gzip};

const MARK: &[u8] = b"\n \t\n";

pub fn mark_all(folder: &Path) -> Result<()> {
    for file in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let name = file.file_name().to_string_lossy();
        if file.file_type().is_file() && name.trim_end_matches(".gz").ends_with(".metadata.json") {
            std::fs::write(file.path(), marked(std::fs::read(file.path())?)?)?;
            // Hadoop refuses a file whose checksum is wrong, and reads one that has none.
            remove_file(&file.path().with_file_name(format!(".{name}.crc")))?;
        }
    }
    Ok(())
}

fn marked(bytes: Vec<u8>) -> Result<Vec<u8>> {
    let is_packed = gzip::is_packed(&bytes);
    let json = [&gzip::unpacked(bytes)?, MARK].concat();
    if is_packed { gzip::packed(&json) } else { Ok(json) }
}

pub fn is_marked(table: &Table, metadata_file: &str) -> bool {
    table.read(metadata_file).and_then(gzip::unpacked).is_ok_and(|json| json.ends_with(MARK))
}
