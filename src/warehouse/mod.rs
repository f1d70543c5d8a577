//! Iceberg tables in a SQLite catalog: a view that only reads them, and a writer.

mod column;
pub mod python;
mod value;
mod view;
mod write;

#[cfg(test)]
mod tests;

pub use column::Column;
pub use value::{Row, Value};
pub use view::{
    CatalogRow, DataFile, FileKind, Manifest, Operation, ParquetFile, Placement, Snapshot,
    StoredFile, Table, Trouble, Warehouse, read_catalog, survey,
};
pub use write::Writer;

/// Where a course keeps its catalog and tables, inside a working folder.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    /// The name that `load_catalog` is given.
    pub catalog: String,
    /// The SQLite file.
    pub file: String,
    /// The warehouse folder.
    pub folder: String,
}
