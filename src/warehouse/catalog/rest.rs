//! The tables of a REST catalog, as rows.

use anyhow::Result;

use super::{Catalog, CatalogRow};
use crate::warehouse::remote::{RestCatalog, Store};

/// The catalog name in the rows of a REST catalog, since the server does not report a name.
pub const NAME: &str = "rest";

/// Loads the `wanted` tables, or all tables with `None`. Their metadata is put into `store`.
pub fn read(server: &RestCatalog, wanted: Option<&[&str]>, store: &Store) -> Result<Catalog> {
    let mut catalog = Catalog { is_iceberg: true, ..Catalog::default() };
    let mut tables = Vec::new();
    for name in wanted.unwrap_or_default() {
        if let Some((namespace, table)) = name.rsplit_once('.') {
            tables.push((namespace.split('.').map(String::from).collect(), table.to_string()));
        }
    }
    if wanted.is_none() {
        for namespace in server.namespaces()? {
            tables.extend(server.tables(&namespace)?);
            catalog.namespaces.push((NAME.into(), namespace.join(".")));
        }
    }
    tables.sort();
    tables.dedup();
    for identifier in tables {
        let Some(loaded) = server.load(&identifier).transpose() else { continue };
        let (namespace, table) = (identifier.0.join("."), identifier.1);
        let location = loaded.as_ref().ok().and_then(|(_, location)| location.clone());
        let location = location.unwrap_or_else(|| format!("the metadata of {namespace}.{table}"));
        store.give(&location, loaded.map(|(metadata, _)| metadata.to_string()))?;
        catalog.tables.push(CatalogRow {
            catalog: NAME.into(),
            namespace,
            table,
            metadata_location: location,
            previous_metadata_location: None,
            chosen_by: None,
        });
    }
    Ok(catalog)
}
