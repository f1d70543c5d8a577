//! The read-only view. It creates no file, and opens none outside its folder.

mod catalog;
mod files;
mod locations;
mod parquet_file;
mod stored;
pub mod survey;
mod table;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail};

pub use catalog::{CatalogRow, catalog_files, read_catalog};
pub use files::{DataFile, FileError, Manifest};
pub use locations::Placement;
pub use parquet_file::ParquetFile;
pub use stored::{FileKind, StoredFile};
pub use table::{Operation, Snapshot, Table};

use super::Layout;
use crate::files::Mount;
use catalog::Catalog;
use files::Files;

/// One catalog and its tables, as they are on disk.
pub struct Warehouse {
    file: PathBuf,
    name: Option<String>,
    catalog: Catalog,
    files: Rc<Files>,
    /// Tables that are seen at an earlier metadata file.
    rewound: RefCell<HashMap<String, String>>,
    hides_strays: bool,
}

impl Warehouse {
    /// Opens the catalog that `layout` names; with none, the one catalog that `folder` holds.
    pub(crate) fn open(folder: &Path, layout: Option<&Layout>) -> Result<Self> {
        Self::open_mounted(folder, &[], layout)
    }

    /// The same for what a sandbox wrote. If `folder` has no catalog, one of the `mounts` may.
    pub(crate) fn open_mounted(
        folder: &Path,
        mounts: &[Mount],
        layout: Option<&Layout>,
    ) -> Result<Self> {
        let is_named = |file: &PathBuf| layout.is_none_or(|layout| file.ends_with(&layout.file));
        let mut found = match layout {
            Some(layout) => vec![folder.join(&layout.file)],
            None => catalog_files(folder),
        };
        if !found.iter().any(|file| file.exists()) {
            let mounted = mounts.iter().flat_map(|mount| catalog_files(&mount.real));
            let mounted: Vec<PathBuf> = mounted.filter(is_named).collect();
            found = if mounted.is_empty() { found } else { mounted };
        }
        let file = match found.as_slice() {
            [only] => only.clone(),
            [] => bail!("the folder holds no SQLite catalog"),
            _ => bail!(
                "the folder holds several catalogs; name one under [warehouse] in course.toml"
            ),
        };
        if file.is_symlink() && locations::inside(&dunce::canonicalize(folder)?, &file).is_none() {
            bail!(FileError::Outside(file.file_name().unwrap_or_default().display().to_string()));
        }
        let name = layout.map(|layout| layout.catalog.clone());
        Self::load(Rc::new(Files::new(folder, mounts)?), file, name)
    }

    pub(crate) fn open_file(folder: &Path, file: &Path, name: Option<&str>) -> Result<Self> {
        Self::load(Rc::new(Files::new(folder, &[])?), file.to_path_buf(), name.map(str::to_string))
    }

    fn load(files: Rc<Files>, file: PathBuf, name: Option<String>) -> Result<Self> {
        let mut catalog = read_catalog(&file)?;
        if let Some(name) = &name {
            catalog.tables.retain(|row| row.catalog == *name);
            catalog.namespaces.retain(|(catalog, _)| catalog == name);
        }
        Ok(Self { file, name, catalog, files, rewound: RefCell::default(), hides_strays: false })
    }

    /// Reads the catalog again. Iceberg never changes a file, so those already read are not.
    pub(crate) fn reload(&self) -> Result<Self> {
        Self::load(self.files.clone(), self.file.clone(), self.name.clone())
    }

    /// Leaves files that no metadata names out of [`Table::files`].
    pub(crate) fn without_strays(self) -> Self {
        Self { hides_strays: true, ..self }
    }

    /// Shows `table` as of an earlier metadata file, or with `None` as it is now.
    pub(crate) fn rewind(&self, table: &str, metadata: Option<&str>) {
        match metadata {
            Some(location) => self.rewound.borrow_mut().insert(table.into(), location.into()),
            None => self.rewound.borrow_mut().remove(table),
        };
    }

    pub(crate) fn folder(&self) -> &Path {
        self.files.root()
    }

    pub(crate) fn placement(&self, row: &CatalogRow) -> Placement {
        self.files.placement(&row.metadata_location)
    }

    /// The namespaces, sorted.
    pub fn namespaces(&self) -> Vec<String> {
        let declared = self.catalog.namespaces.iter().map(|(_, name)| name.clone());
        let names: std::collections::BTreeSet<String> =
            declared.chain(self.tables().iter().map(|row| row.namespace.clone())).collect();
        names.into_iter().collect()
    }

    /// The catalog's row for each table, sorted by name.
    pub fn tables(&self) -> &[CatalogRow] {
        &self.catalog.tables
    }

    /// The catalog's row for `namespace.table`.
    pub fn row(&self, name: &str) -> Result<&CatalogRow> {
        self.tables()
            .iter()
            .find(|row| row.name() == name)
            .with_context(|| format!("the catalog has no table {name}"))
    }

    /// The table `namespace.table`.
    pub fn table(&self, name: &str) -> Result<Table> {
        self.table_of(self.row(name)?)
    }

    fn table_of(&self, row: &CatalogRow) -> Result<Table> {
        let location =
            self.rewound.borrow().get(&row.name()).unwrap_or(&row.metadata_location).clone();
        Table::load(self.files.clone(), row.name(), location, self.hides_strays)
    }
}
