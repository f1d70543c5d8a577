//! Writes the two SQL tables of a SQLite catalog, in PyIceberg's layout.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension};

use crate::warehouse::CatalogRow;

/// The SQL that is run on opening. Nothing is flushed to disk, for the reason given in `warehouse::storage`.
const START: &str = "
PRAGMA synchronous = OFF;
PRAGMA journal_mode = MEMORY;
BEGIN;
CREATE TABLE IF NOT EXISTS iceberg_tables (
    catalog_name VARCHAR(255) NOT NULL,
    table_namespace VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    metadata_location VARCHAR(1000),
    previous_metadata_location VARCHAR(1000),
    iceberg_type VARCHAR(5),
    PRIMARY KEY (catalog_name, table_namespace, table_name));
CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
    catalog_name VARCHAR(255) NOT NULL,
    namespace VARCHAR(255) NOT NULL,
    property_key VARCHAR(255) NOT NULL,
    property_value VARCHAR(1000) NOT NULL,
    PRIMARY KEY (catalog_name, namespace, property_key));
COMMIT;";
const OF_THE_TABLE: &str = "catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3";

pub struct CatalogWriter {
    connection: Connection,
    name: String,
}

impl CatalogWriter {
    pub fn open(file: &Path, name: &str) -> Result<Self> {
        let connection = Connection::open(file)?;
        connection.execute_batch(START)?;
        Ok(Self { connection, name: name.into() })
    }

    pub fn has_namespace(&self, namespace: &str) -> Result<bool> {
        let query =
            "SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND namespace = ?2
            UNION SELECT 1 FROM iceberg_tables WHERE catalog_name = ?1 AND table_namespace = ?2";
        Ok(self.connection.prepare(query)?.exists([&self.name, namespace])?)
    }

    pub fn add_namespace(&self, namespace: &str) -> Result<()> {
        ensure!(!self.has_namespace(namespace)?, "the namespace {namespace} already exists");
        let insert = "INSERT INTO iceberg_namespace_properties VALUES (?1, ?2, 'exists', 'true')";
        self.connection.execute(insert, [&self.name, namespace])?;
        Ok(())
    }

    /// The table's current metadata file, if there is such a table.
    pub fn location(&self, table: &str) -> Result<Option<String>> {
        let (namespace, name) = split(table)?;
        let query = format!("SELECT metadata_location FROM iceberg_tables WHERE {OF_THE_TABLE}");
        Ok(self
            .connection
            .query_row(&query, [&self.name, namespace, name], |row| row.get(0))
            .optional()?)
    }

    pub fn add_table(&self, table: &str, location: &str) -> Result<()> {
        let (namespace, name) = split(table)?;
        // A catalog from before PyIceberg 0.12 has no `iceberg_type`.
        let has_type = self.connection.prepare("SELECT iceberg_type FROM iceberg_tables").is_ok();
        let kind = if has_type { ", 'TABLE'" } else { "" };
        let insert = format!("INSERT INTO iceberg_tables VALUES (?1, ?2, ?3, ?4, NULL{kind})");
        self.connection.execute(&insert, [&self.name, namespace, name, location])?;
        Ok(())
    }

    /// Commits by pointing the table at the metadata file `new`. The one `UPDATE` takes effect only if
    /// the table still points at `old`, that is, if no other writer has committed first.
    pub fn swap(&self, table: &str, old: &str, new: &str) -> Result<()> {
        let (namespace, name) = split(table)?;
        let update = format!(
            "UPDATE iceberg_tables SET metadata_location = ?5, previous_metadata_location = ?4
             WHERE {OF_THE_TABLE} AND metadata_location = ?4"
        );
        let changed = self.connection.execute(&update, [&self.name, namespace, name, old, new])?;
        ensure!(
            changed == 1,
            "another writer committed first, and the table keeps that writer's change"
        );
        Ok(())
    }
}

/// Replaces the row of each table in `rows` in the catalog `name`, or deletes it where the new row is
/// `None`. The table's namespace is deleted too, unless it is among `namespaces` or still holds a
/// table.
pub fn replace_tables(
    file: &Path,
    name: &str,
    rows: &[(&str, Option<CatalogRow>)],
    namespaces: &[String],
) -> Result<()> {
    let catalog = CatalogWriter::open(file, name)?;
    for (table, row) in rows {
        let (namespace, own_name) = split(table)?;
        catalog.connection.execute(
            &format!("DELETE FROM iceberg_tables WHERE {OF_THE_TABLE}"),
            [name, namespace, own_name],
        )?;
        if let Some(row) = row {
            let previous = row.previous_metadata_location.as_ref();
            catalog.add_table(table, previous.unwrap_or(&row.metadata_location))?;
            previous
                .map(|previous| catalog.swap(table, previous, &row.metadata_location))
                .transpose()?;
        }
        if !namespaces.iter().any(|kept| kept == namespace) {
            let delete = "DELETE FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND namespace = ?2";
            catalog.connection.execute(delete, [name, namespace])?;
        }
    }
    Ok(())
}

pub fn split(table: &str) -> Result<(&str, &str)> {
    table.rsplit_once('.').with_context(|| format!("write the table `{table}` as namespace.table"))
}
