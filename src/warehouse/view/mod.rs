//! The read-only view of a warehouse. It creates no file there, and opens only files in its folder or
//! on the servers that it is given.

mod cell_hashes;
mod cells;
mod deletes;
mod description;
mod files;
mod fingerprint;
mod locations;
mod manifests;
mod metadata;
mod parquet_file;
mod partitions;
mod projection;
mod reruns;
mod rows;
mod scan;
mod schema;
mod stored;
pub mod survey;
mod table;
mod total;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail, ensure};

pub use cell_hashes::Scrub;
pub use cells::each_row;
pub use description::Description;
pub use files::{FileError, Unsupported, is_inconclusive, is_unanswered};
pub use fingerprint::{Fingerprint, Sieve};
pub use locations::Placement;
pub use manifests::{DataFile, Manifest};
pub use metadata::Metadata;
pub use parquet_file::ParquetFile;
pub use partitions::partition_value;
pub use stored::{FileKind, StoredFile};
pub use table::{Operation, Snapshot, Table};
pub use total::{Total, rounded};

use super::Layout;
use super::catalog::sqlite::{catalog_files, read_catalog};
use super::catalog::{Catalog, CatalogRow, path, postgres, rest};
use super::remote::{Remote, RestCatalog, Store};
use crate::files::Mount;
use files::Files;

/// The tables of a folder, as they are on disk.
#[derive(Clone)]
pub struct Warehouse {
    source: Rc<CatalogSource>,
    catalog: Rc<Catalog>,
    files: Rc<Files>,
    /// The name of a table that is seen at an earlier metadata file, and that file.
    earlier: Option<(String, String)>,
    /// See [`Self::without_strays`].
    hides_strays: bool,
    /// See [`Self::without_reruns`].
    hides_reruns: bool,
}

/// Where the list of tables comes from.
enum CatalogSource {
    /// A SQLite file, and the name of the only catalog to read from it. With `None`, all are read.
    File(PathBuf, Option<String>),
    /// All catalogs and tables that are found in these folders.
    Folders(Vec<PathBuf>),
    /// The tables that servers have listed, and also those that are found in these folders.
    Answer(Catalog, Vec<PathBuf>),
}

impl CatalogSource {
    fn read(&self) -> Result<Catalog> {
        let (mut all, folders) = match self {
            Self::Folders(folders) => (Catalog::default(), folders),
            Self::Answer(catalog, folders) => (catalog.clone(), folders),
            Self::File(file, name) => {
                let mut catalog = read_catalog(file)?;
                if let Some(name) = name {
                    catalog.tables.retain(|row| row.catalog == *name);
                    catalog.namespaces.retain(|(catalog, _)| catalog == name);
                }
                return Ok(catalog);
            }
        };
        for file in folders.iter().flat_map(|folder| catalog_files(folder)) {
            all.add(read_catalog(&file)?);
        }
        // Beside a catalog, a folder with no version hint is most likely a table that was dropped.
        let is_table = |row: &CatalogRow| !all.is_iceberg || row.chosen_by == Some(path::BY_HINT);
        all.tables.extend(
            folders
                .iter()
                .flat_map(|folder| path::tables(folder))
                .filter(is_table)
                .collect::<Vec<_>>(),
        );
        Ok(all)
    }
}

impl Warehouse {
    /// Opens the catalog that `layout` names; with none, all the tables that `folder` holds.
    pub(crate) fn open(folder: &Path, layout: Option<&Layout>) -> Result<Self> {
        Self::open_mounted(folder, &[], layout, None)
    }

    /// Like [`Self::open`], for a lesson that may also have written to the `mounts` or to servers.
    ///
    /// `remote` has the servers, and the names of the tables to ask a REST catalog for. `None` asks for all.
    pub(crate) fn open_mounted(
        folder: &Path,
        mounts: &[Mount],
        layout: Option<&Layout>,
        remote: Option<(&Remote, Option<&[&str]>)>,
    ) -> Result<Self> {
        let found = Self::search(folder, mounts, layout, remote)?;
        ensure!(
            layout.is_some() || found.catalog.is_iceberg || !found.tables().is_empty(),
            "the lesson's folders hold no SQLite catalog and no table; one in /tmp is found only with --sandbox"
        );
        Ok(found)
    }

    /// Like [`Self::open_mounted`], but finding no table at all is not an error.
    pub(crate) fn search(
        folder: &Path,
        mounts: &[Mount],
        layout: Option<&Layout>,
        remote: Option<(&Remote, Option<&[&str]>)>,
    ) -> Result<Self> {
        let mut files = Files::new(folder, mounts)?;
        let others = mounts.iter().map(|mount| mount.real.clone()).filter(|real| real != folder);
        let folders =
            Vec::from_iter([files.root().to_path_buf()].into_iter().chain(others.clone()));
        if let Some((remote, wanted)) = remote {
            let unanswered = |error| FileError::of_server("the warehouse", &error);
            let store = files.store.insert(Store::new(remote).map_err(unanswered)?);
            let others: &[_] =
                if remote.has_neighbours && layout.is_none() { &remote.others } else { &[] };
            let mut answer: Option<Catalog> = None;
            for url in remote.catalog.iter().chain(others) {
                let catalog = match url.scheme() {
                    "postgresql" => postgres::read(url, remote),
                    _ => RestCatalog::connect(url, remote)
                        .and_then(|it| rest::read(&it, wanted, store)),
                };
                answer.get_or_insert_default().add(catalog.map_err(unanswered)?);
            }
            if let Some(answer) = answer {
                let neighbours = if remote.has_neighbours { folders } else { Vec::new() };
                return Self::load(files.into(), CatalogSource::Answer(answer, neighbours));
            }
        }
        let files = Rc::new(files);
        let Some(layout) = layout else {
            return Self::load(files, CatalogSource::Folders(folders));
        };
        let mut file = folder.join(&layout.file);
        if !file.exists() {
            let mut elsewhere = others.flat_map(|other| catalog_files(&other));
            file = elsewhere.find(|file| file.ends_with(&layout.file)).unwrap_or(file);
        }
        if file.is_symlink() && locations::inside(files.root(), &file).is_none() {
            bail!(FileError::Outside(layout.file.clone()));
        }
        Self::load(files, CatalogSource::File(file, Some(layout.catalog.clone())))
    }

    pub(crate) fn open_file(folder: &Path, file: &Path, name: Option<&str>) -> Result<Self> {
        Self::load(
            Rc::new(Files::new(folder, &[])?),
            CatalogSource::File(file.into(), name.map(Into::into)),
        )
    }

    fn load(files: Rc<Files>, source: impl Into<Rc<CatalogSource>>) -> Result<Self> {
        let source = source.into();
        let catalog = source.read()?.into();
        Ok(Self { catalog, source, files, earlier: None, hides_strays: false, hides_reruns: false })
    }

    /// Reads the catalog again. The files already read stay cached, since Iceberg never changes a file.
    pub(crate) fn reload(&self) -> Result<Self> {
        Self::load(self.files.clone(), self.source.clone())
    }

    /// Leaves files that no metadata names out of [`Table::files`].
    pub(crate) fn without_strays(self) -> Self {
        Self { hides_strays: true, ..self }
    }

    /// A view that hides the snapshots of a script's earlier runs, so that running it again does not
    /// lengthen the history. See [`Table::reruns`].
    pub(crate) fn without_reruns(&self) -> Self {
        Self { hides_reruns: true, ..self.clone() }
    }

    /// A view in which `table` is read from `metadata_file`, and not from its current metadata file.
    pub(crate) fn at(&self, table: &str, metadata_file: &str) -> Self {
        Self { earlier: Some((table.into(), metadata_file.into())), ..self.clone() }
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
        let mut rows: Vec<&CatalogRow> =
            self.tables().iter().filter(|row| row.answers_to(name)).collect();
        if rows.iter().any(|row| row.chosen_by.is_none()) {
            rows.retain(|row| row.chosen_by.is_none());
        }
        // Two catalogs may have registered one table.
        rows.dedup_by_key(|row| &row.metadata_location);
        match rows[..] {
            [only] => Ok(only),
            [] if self.catalog.is_iceberg => bail!("the catalog has no table {name}"),
            [] => bail!("no table's folder has a path that ends in {name}"),
            _ => {
                let whole = |row: &&CatalogRow| {
                    format!("{}.{}", row.catalog, row.name()).trim_start_matches('.').to_string()
                };
                bail!(
                    "several tables are called {name}; say which: {}. Or name one catalog under [warehouse] in course.toml",
                    rows.iter().map(whole).collect::<Vec<_>>().join(" or ")
                )
            }
        }
    }

    /// For a table that is in no catalog, a sentence that says which metadata file was read, and why.
    pub(crate) fn choice_for(&self, name: &str) -> Option<String> {
        let row = self.row(name).ok()?;
        let file = self.files.relative(Path::new(&row.metadata_location));
        Some(format!("{name} is in no catalog; {file} was read, chosen by {}", row.chosen_by?))
    }

    /// The table `namespace.table`.
    pub fn table(&self, name: &str) -> Result<Table> {
        self.table_of(self.row(name)?)
    }

    pub(crate) fn table_of(&self, row: &CatalogRow) -> Result<Table> {
        let location = match &self.earlier {
            Some((table, file)) if *table == row.name() => file.clone(),
            _ => row.metadata_location.clone(),
        };
        let mut table = Table::load(self.files.clone(), row.name(), location, self.hides_strays)?;
        if self.hides_reruns {
            table.hidden_snapshots = table.reruns();
        }
        Ok(table)
    }
}
