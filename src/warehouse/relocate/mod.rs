//! Changes the absolute paths that a folder's files hold, so that its tables work in another place.
//!
//! The rows of a data file are left as they are, since no reader follows a path that is stored in a row.

mod deletes;
mod manifests;
mod renaming;
mod sqlite;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{FileKind, SQLITE_MAGIC, avro, gzip};
use crate::files::{remove_file, with_slashes};
use renaming::Renaming;

/// The kinds of file, in the order in which they are rewritten. Each kind comes after the kinds whose
/// file sizes it records.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FileFormat {
    Link,
    Sqlite,
    Parquet,
    Puffin,
    Manifest,
    ManifestList,
    Metadata,
    Rows,
    Other,
}

struct Relocation {
    renaming: Renaming,
    /// The new size of each file that has been rewritten, by its path relative to the folder.
    sizes: HashMap<String, usize>,
}

/// Rewrites the files in `folder`, which were made at `from`, as if they had been made at `to`.
///
/// If a file cannot be rewritten, the error names it, and `folder` is left half done.
pub fn relocate(folder: &Path, from: &Path, to: &Path) -> Result<()> {
    avro::configure();
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        let name = with_slashes(entry.path().strip_prefix(folder)?);
        if entry.file_type().is_symlink() {
            files.push((FileFormat::Link, name, entry.into_path()));
        } else if entry.file_type().is_file() {
            files.push((FileFormat::of(entry.path(), &name)?, name, entry.into_path()));
        }
    }
    files.sort();
    let mut relocation = Relocation { renaming: Renaming::new(from, to)?, sizes: HashMap::new() };
    for (format, name, path) in files {
        // An earlier rewrite may have removed this file, if it is a database's side file or a checksum.
        if path.symlink_metadata().is_ok() {
            relocation
                .rewrite(format, &name, &path)
                .with_context(|| format!("{name} cannot be made to work in {}", to.display()))?;
        }
    }
    Ok(())
}

impl FileFormat {
    fn of(path: &Path, name: &str) -> Result<Self> {
        let mut start = Vec::new();
        fs::File::open(path)?.take(16).read_to_end(&mut start)?;
        Ok(match FileKind::of(name) {
            _ if start.starts_with(SQLITE_MAGIC) => Self::Sqlite,
            _ if start.starts_with(b"PAR1") => Self::Parquet,
            _ if start.starts_with(deletes::PUFFIN_MAGIC) => Self::Puffin,
            FileKind::Manifest if start.starts_with(avro::MAGIC) => Self::Manifest,
            FileKind::ManifestList if start.starts_with(avro::MAGIC) => Self::ManifestList,
            FileKind::Metadata => Self::Metadata,
            FileKind::Data => Self::Rows,
            _ => Self::Other,
        })
    }
}

impl Relocation {
    fn rewrite(&mut self, format: FileFormat, name: &str, path: &Path) -> Result<()> {
        let renaming = &self.renaming;
        let rewritten = match format {
            FileFormat::Link => return renaming.link(path),
            FileFormat::Sqlite => return sqlite::rewrite(path, renaming),
            FileFormat::Rows => None,
            FileFormat::Parquet => deletes::position_deletes(path, renaming)?,
            FileFormat::Puffin => deletes::deletion_vectors(&fs::read(path)?, renaming)?,
            FileFormat::Manifest => manifests::manifest(&fs::read(path)?, self)?,
            FileFormat::ManifestList => manifests::manifest_list(&fs::read(path)?, self)?,
            FileFormat::Metadata => metadata(fs::read(path)?, renaming)?,
            // Cached bytecode holds its source's path, and Python compiles it again when it is missing.
            FileFormat::Other if name.ends_with(".pyc") && name.contains("__pycache__/") => {
                return Ok(remove_file(path)?);
            }
            FileFormat::Other => other_file(&fs::read(path)?, renaming)?,
        };
        let Some(bytes) = rewritten else { return Ok(()) };
        fs::write(path, &bytes)?;
        self.sizes.insert(name.into(), bytes.len());
        // Hadoop refuses a file whose checksum is wrong, but reads a file that has no checksum.
        let own_name = path.file_name().unwrap_or_default().display();
        Ok(remove_file(&path.with_file_name(format!(".{own_name}.crc")))?)
    }

    /// The size of the file at `location`, if it has been rewritten.
    fn new_size(&self, location: &str) -> Option<i64> {
        let location = format!("/{}", location.replace('\\', "/"));
        let mut tails = location.match_indices('/').map(|(slash, _)| &location[slash + 1..]);
        tails.find_map(|tail| (*self.sizes.get(tail)?).try_into().ok())
    }
}

/// Rewrites a metadata file. Returns the new bytes, or `None` if nothing changes, as the functions for
/// the other formats do.
fn metadata(bytes: Vec<u8>, renaming: &Renaming) -> Result<Option<Vec<u8>>> {
    let is_packed = gzip::is_packed(&bytes);
    match renaming.in_json(&gzip::unpacked(bytes)?)? {
        Some(json) if is_packed => gzip::packed(&json).map(Some),
        json => Ok(json),
    }
}

/// Rewrites a file that is no part of a table, such as a settings file or a script.
fn other_file(bytes: &[u8], renaming: &Renaming) -> Result<Option<Vec<u8>>> {
    if !renaming.is_mentioned(bytes) {
        return Ok(None);
    }
    ensure!(
        !bytes.contains(&0),
        "it holds the path of the folder where the earlier lessons ran, in a format that cannot be rewritten"
    );
    if serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok() {
        renaming.in_json(bytes)
    } else {
        renaming.in_text(bytes)
    }
}
