//! Reads a SQLite catalog, as PyIceberg and Java's JDBC catalog write it, and changes no file.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};
use walkdir::DirEntry;

use super::{Catalog, CatalogRow, search};
use crate::cleanup::TempFolder;
use crate::warehouse::{FileError, FileKind};

pub const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
/// The offset of the header byte that is 2 in write-ahead-log mode.
const JOURNAL_MODE_BYTE: usize = 18;

pub fn read_catalog(file: &Path) -> Result<Catalog> {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_string();
    if !file.is_file() {
        return Err(FileError::Missing(name).into());
    }
    let header =
        header(file).map_err(|error| FileError::Unreadable(name.clone(), error.to_string()))?;
    // SQLite writes side files when it reads a write-ahead log or rolls back an interrupted write. In
    // those cases it is given a copy, so that the folder stays unchanged.
    let has_side_file =
        ["-wal", "-journal"].iter().any(|end| with_suffix(file, end).symlink_metadata().is_ok());
    let direct = (header.get(JOURNAL_MODE_BYTE) != Some(&2) && !has_side_file)
        .then(|| query(file, OpenFlags::SQLITE_OPEN_READ_ONLY));
    match direct {
        Some(Ok(catalog)) => Ok(catalog),
        _ => query_copy(file).map_err(|error| FileError::Damaged(name, error.to_string()).into()),
    }
}

/// The SQLite files in `folder` that hold an Iceberg catalog, or are damaged.
///
/// A catalog file counts as a copy, and is left out, if it shares a catalog name or a table name with a
/// file that lies less deep in the folder.
pub fn catalog_files(folder: &Path) -> Vec<PathBuf> {
    without_copies(&sqlite_files(folder))
}

fn without_copies(files: &[DirEntry]) -> Vec<PathBuf> {
    let mut levels: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
    for entry in files {
        let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
        levels.entry((entry.depth(), is_hidden)).or_default().push(entry.path().into());
    }
    let (mut found, mut taken) = (Vec::new(), HashSet::new());
    for level in levels.into_values() {
        let (is_nearest, taken_above) = (found.is_empty(), taken.clone());
        for file in level {
            match read_catalog(&file) {
                Ok(catalog) if catalog.is_iceberg && taken_above.is_disjoint(&names(&catalog)) => {
                    taken.extend(names(&catalog));
                    found.push(file);
                }
                Err(_) if is_nearest => found.push(file),
                _ => {}
            }
        }
    }
    found
}

/// The [`catalog_files`], together with the catalogs that it leaves out as copies.
pub fn catalogs_and_copies(folder: &Path) -> Vec<PathBuf> {
    let files = sqlite_files(folder);
    let in_use = without_copies(&files);
    let is_catalog = |file: &PathBuf| {
        in_use.contains(file) || read_catalog(file).is_ok_and(|catalog| catalog.is_iceberg)
    };
    files.into_iter().map(DirEntry::into_path).filter(is_catalog).collect()
}

fn sqlite_files(folder: &Path) -> Vec<DirEntry> {
    let is_sqlite = |entry: &DirEntry| {
        entry.file_type().is_file()
            && FileKind::of(&entry.file_name().to_string_lossy()) == FileKind::Other
            && header(entry.path()).is_ok_and(|header| header.starts_with(SQLITE_MAGIC))
    };
    search::entries(folder).filter(is_sqlite).collect()
}

/// The catalog names in a file, and the `namespace.table` name of each of its tables.
fn names(catalog: &Catalog) -> HashSet<String> {
    let of_tables = (catalog.tables.iter())
        .flat_map(|row| [row.catalog.clone(), format!("{}.{}", row.namespace, row.table)]);
    of_tables.chain(catalog.namespaces.iter().map(|(catalog, _)| catalog.clone())).collect()
}

fn header(file: &Path) -> std::io::Result<Vec<u8>> {
    let mut header = Vec::new();
    std::fs::File::open(file)?.take(32).read_to_end(&mut header)?;
    Ok(header)
}

fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut path = file.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

fn query_copy(file: &Path) -> Result<Catalog> {
    let folder = TempFolder::new(&std::env::temp_dir(), "lessoncheck-", false)?;
    for suffix in ["", "-wal", "-journal"] {
        let source = with_suffix(file, suffix);
        if source.is_file() && (suffix.is_empty() || !source.is_symlink()) {
            std::fs::write(folder.path().join(format!("copy{suffix}")), std::fs::read(source)?)?;
        }
    }
    Ok(query(&folder.path().join("copy"), OpenFlags::SQLITE_OPEN_READ_WRITE)?)
}

fn query(file: &Path, access: OpenFlags) -> rusqlite::Result<Catalog> {
    let connection = Connection::open_with_flags(file, access)?;
    let has = |table: &str| {
        connection
            .prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?")?
            .exists([table])
    };
    let mut catalog = Catalog { is_iceberg: has("iceberg_tables")?, ..Catalog::default() };
    if catalog.is_iceberg {
        let mut rows = connection
            .prepare("SELECT * FROM iceberg_tables ORDER BY table_namespace, table_name")?;
        let mut rows = rows.query([])?;
        while let Some(row) = rows.next()? {
            // Only newer catalogs have this column, and they list views in the same table.
            if row.get::<_, String>("iceberg_type").is_ok_and(|kind| kind != "TABLE") {
                continue;
            }
            catalog.tables.push(CatalogRow {
                catalog: row.get("catalog_name")?,
                namespace: row.get("table_namespace")?,
                table: row.get("table_name")?,
                metadata_location: row
                    .get::<_, Option<String>>("metadata_location")?
                    .unwrap_or_default(),
                previous_metadata_location: row.get("previous_metadata_location")?,
                chosen_by: None,
            });
        }
    }
    if has("iceberg_namespace_properties")? {
        let mut rows = connection
            .prepare("SELECT DISTINCT catalog_name, namespace FROM iceberg_namespace_properties")?;
        catalog.namespaces =
            rows.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
    }
    Ok(catalog)
}
