//! Iceberg tables: a view that only reads them, and a writer.

mod avro;
mod catalog;
mod column;
pub mod gzip;
pub mod python;
mod relocate;
pub mod remote;
mod storage;
mod value;
mod view;
mod write;

#[cfg(test)]
pub mod tests;

pub use catalog::search::is_searched;
pub use catalog::sqlite::{SQLITE_MAGIC, catalog_files, read_catalog};
pub use catalog::{CatalogRow, table_paths};
pub use column::Column;
pub use relocate::relocate;
pub use value::{Row, Value};
pub use view::{
    DataFile, Description, FileError, FileKind, Fingerprint, Manifest, Operation, ParquetFile,
    Placement, Scrub, Sieve, Snapshot, StoredFile, Table, Total, Warehouse, is_inconclusive,
    is_unanswered, rounded, survey,
};
pub use write::{Writer, replace_tables};

/// Where a course keeps its catalog and tables, inside a working folder.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Layout {
    /// The catalog's name, as it is passed to PyIceberg's `load_catalog`.
    pub catalog: String,
    /// The SQLite file.
    pub file: String,
    /// The warehouse folder.
    pub folder: String,
}
