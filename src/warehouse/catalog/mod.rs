//! Catalogs, which list the tables and name the current metadata file of each.

pub mod path;
pub mod postgres;
pub mod rest;
pub mod search;
pub mod sqlite;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// One row of `iceberg_tables`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CatalogRow {
    /// The catalog's name.
    pub catalog: String,
    /// The table's namespace.
    pub namespace: String,
    /// The table's name inside its namespace.
    pub table: String,
    /// The current metadata file.
    pub metadata_location: String,
    /// The previous metadata file.
    pub previous_metadata_location: Option<String>,
    /// How the metadata file was chosen, for a table that is in no catalog.
    pub(crate) chosen_by: Option<&'static str>,
}

impl CatalogRow {
    /// `namespace.table`.
    pub fn name(&self) -> String {
        if self.namespace.is_empty() {
            self.table.clone()
        } else {
            format!("{}.{}", self.namespace, self.table)
        }
    }

    /// Whether `name` refers to this table: it is `namespace.table`, with or without the catalog's name
    /// in front. For a table that is in no catalog, any trailing parts of the dotted name match.
    pub(super) fn answers_to(&self, name: &str) -> bool {
        let own = self.name();
        match self.chosen_by {
            Some(_) => format!(".{own}").ends_with(&format!(".{name}")),
            None => own == name || format!("{}.{own}", self.catalog) == name,
        }
    }
}

#[derive(Clone, Default)]
pub struct Catalog {
    /// Whether an Iceberg catalog was found at all. A database with no `iceberg_tables` is not one.
    pub is_iceberg: bool,
    pub tables: Vec<CatalogRow>,
    /// Each namespace, as the catalog's name and the namespace's name.
    pub namespaces: Vec<(String, String)>,
}

impl Catalog {
    /// Adds the tables and namespaces of `other`. A REST catalog keeps its tables in a database, which
    /// may be read too, so a table that a REST catalog has already listed is left out.
    pub fn add(&mut self, mut other: Self) {
        let served = self.tables.iter().filter(|row| row.catalog == rest::NAME);
        let served: HashSet<&String> = served.map(|row| &row.metadata_location).collect();
        other.tables.retain(|row| !served.contains(&row.metadata_location));
        self.is_iceberg |= other.is_iceberg;
        self.tables.extend(other.tables);
        self.namespaces.extend(other.namespaces);
    }
}

/// The catalog files and the table folders in `folder`, as paths relative to `folder`.
pub fn table_paths(folder: &Path) -> Vec<PathBuf> {
    let tables = path::tables(folder).into_iter().map(|row| {
        let own = path::table_folder(Path::new(&row.metadata_location));
        if own == folder { own.join("metadata") } else { own.into() }
    });
    let paths = sqlite::catalogs_and_copies(folder).into_iter().chain(tables);
    paths.filter_map(|path| Some(path.strip_prefix(folder).ok()?.into())).collect()
}
