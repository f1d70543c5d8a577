//! Writes tables the way PyIceberg does, through the official SQL catalog.

mod batch;
mod draft;
mod storage;
mod unflushed;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use iceberg::spec::{NestedField, NestedFieldRef};
use iceberg::{
    Catalog, CatalogBuilder, MetadataLocation, NamespaceIdent, TableCreation, TableIdent,
};
use iceberg_catalog_sql::{SqlBindStyle, SqlCatalog, SqlCatalogBuilder};
use tokio::runtime::Runtime;

use super::{Column, Layout, Row, Warehouse};
use draft::Draft;
use storage::Disk;
use unflushed::Unflushed;

/// Changes a warehouse. Each method is one atomic commit.
pub struct Writer {
    /// Always set; taken when the writer is dropped.
    catalog: Option<SqlCatalog>,
    runtime: Runtime,
    folder: PathBuf,
    layout: Layout,
    _unflushed: Unflushed,
    pub(crate) after_commit: Option<Box<dyn Fn() + Send>>,
}

impl Writer {
    /// Writes in `folder`, and stores paths as if that were `home`.
    pub(crate) fn open(folder: &Path, home: &Path, layout: &Layout) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let utf8 = |path: &Path| {
            path.to_str()
                .map(str::to_string)
                .with_context(|| format!("the path {} is not valid Unicode", path.display()))
        };
        super::limit_avro_lengths();
        let disk = Disk { prefix: format!("file://{}", utf8(home)?), folder: folder.to_path_buf() };
        let file = utf8(&folder.join(&layout.file))?.replace('%', "%25").replace('?', "%3F");
        let _unflushed = Unflushed::new(&folder.join(&layout.file));
        let builder = SqlCatalogBuilder::default()
            .uri(format!("sqlite:{file}?mode=rwc"))
            .warehouse_location(format!("{}/{}", disk.prefix, layout.folder))
            .sql_bind_style(SqlBindStyle::QMark)
            .prop("pool.max-connections", "1")
            .with_storage_factory(Arc::new(disk));
        let catalog = runtime
            .block_on(builder.load(&layout.catalog, HashMap::new()))
            .context("cannot open the catalog")?;
        Ok(Self {
            catalog: Some(catalog),
            runtime,
            folder: folder.into(),
            layout: layout.clone(),
            _unflushed,
            after_commit: None,
        })
    }

    fn catalog(&self) -> Result<&SqlCatalog> {
        self.catalog.as_ref().context("the catalog is closed")
    }

    /// Creates a namespace.
    pub fn create_namespace(&self, name: &str) -> Result<()> {
        let namespace = NamespaceIdent::from_strs(name.split('.'))?;
        self.runtime.block_on(self.catalog()?.create_namespace(&namespace, HashMap::new()))?;
        Ok(())
    }

    /// Creates the empty table `namespace.table`.
    pub fn create_table(&self, name: &str, columns: &[Column]) -> Result<()> {
        let table = TableIdent::from_strs(name.split('.'))?;
        let creation = TableCreation::builder()
            .name(table.name().to_string())
            .schema(batch::schema(columns)?)
            .build();
        self.runtime.block_on(self.catalog()?.create_table(table.namespace(), creation))?;
        Ok(())
    }

    /// Adds rows, in one `append` snapshot.
    pub fn append(&self, table: &str, rows: &[Row]) -> Result<()> {
        self.commit(table, async |draft| draft.append(rows).await)
    }

    /// Removes all rows, in one `delete` snapshot.
    pub fn delete_all(&self, table: &str) -> Result<()> {
        self.commit(table, async |draft| draft.keep_only(&[]).await)
    }

    /// Replaces all rows: a `delete` snapshot and an `append` snapshot in one metadata file.
    pub fn overwrite(&self, table: &str, rows: &[Row]) -> Result<()> {
        self.commit(table, async |draft| {
            draft.keep_only(&[]).await?;
            draft.append(rows).await
        })
    }

    /// Replaces the rows whose `key` is taken and adds the rest. Returns how many of each.
    pub fn upsert(&self, table: &str, key: &str, rows: &[Row]) -> Result<(usize, usize)> {
        let mut counts = (0, 0);
        self.commit(table, async |draft| {
            let old = Warehouse::open(&self.folder, Some(&self.layout))?.table(table)?.rows()?;
            let has_key = |rows: &[Row], row: &Row| rows.iter().any(|other| other[key] == row[key]);
            let is_unchanged = |row: &Row| {
                old.iter().any(|old| old.cells().all(|(name, value)| row[name] == *value))
            };
            let changed = rows.iter().filter(|row| !is_unchanged(row)).cloned();
            let (updated, inserted): (Vec<Row>, Vec<Row>) =
                changed.partition(|row| has_key(&old, row));
            if !updated.is_empty() {
                draft
                    .keep_only(
                        &old.iter()
                            .filter(|row| !has_key(&updated, row))
                            .cloned()
                            .collect::<Vec<_>>(),
                    )
                    .await?;
                draft.append(&updated).await?;
            }
            if !inserted.is_empty() {
                draft.append(&inserted).await?;
            }
            counts = (updated.len(), inserted.len());
            Ok(())
        })?;
        Ok(counts)
    }

    /// Adds an optional column of the Iceberg type `kind`.
    pub fn add_column(&self, table: &str, name: &str, kind: &str) -> Result<()> {
        self.commit(table, async |draft| {
            let field =
                Column::optional(name, kind).to_field(draft.metadata.last_column_id() + 1)?;
            draft.change_fields(|fields| {
                fields.push(field.into());
                Ok(())
            })
        })
    }

    /// Renames a column; its field id stays.
    pub fn rename_column(&self, table: &str, from: &str, to: &str) -> Result<()> {
        self.commit(table, async |draft| {
            draft.change_fields(|fields| {
                let index = position(fields, from)?;
                fields[index] =
                    NestedField { name: to.to_string(), ..(*fields[index]).clone() }.into();
                Ok(())
            })
        })
    }

    /// Drops a column.
    pub fn drop_column(&self, table: &str, name: &str) -> Result<()> {
        self.commit(table, async |draft| {
            draft.change_fields(|fields| {
                position(fields, name).map(|index| drop(fields.remove(index)))
            })
        })
    }

    /// Removes every snapshot but the current one from the metadata. No file is deleted.
    pub fn expire_old_snapshots(&self, table: &str) -> Result<()> {
        self.commit(table, async |draft| {
            let ids = draft.metadata.snapshots().map(|snapshot| snapshot.snapshot_id());
            let old: Vec<i64> =
                ids.filter(|&id| Some(id) != draft.metadata.current_snapshot_id()).collect();
            draft.change(|builder| Ok(builder.remove_snapshots(&old)))
        })
    }

    /// Writes a Parquet file that belongs to no table, in the working folder.
    pub fn write_parquet(&self, file: &str, columns: &[Column], rows: &[Row]) -> Result<()> {
        let rows = batch::batch(&batch::schema(columns)?, rows)?;
        // Field ids belong to tables, and PyIceberg would hold a file that has them to its own.
        let fields: Vec<_> = rows
            .schema()
            .fields()
            .iter()
            .map(|field| (**field).clone().with_metadata(HashMap::new()))
            .collect();
        let rows = arrow_array::RecordBatch::try_new(
            Arc::new(arrow_schema::Schema::new(fields)),
            rows.columns().to_vec(),
        )?;
        let mut writer = parquet::arrow::ArrowWriter::try_new(
            std::fs::File::create(self.folder.join(file))?,
            rows.schema(),
            None,
        )?;
        writer.write(&rows)?;
        writer.close()?;
        Ok(())
    }

    pub(super) fn commit(
        &self,
        name: &str,
        change: impl AsyncFnOnce(&mut Draft) -> Result<()>,
    ) -> Result<()> {
        let identifier = TableIdent::from_strs(name.split('.'))?;
        let (old, new) = self.runtime.block_on(async {
            let table = self.catalog()?.load_table(&identifier).await?;
            let old = table.metadata_location_result()?.to_string();
            let mut draft = Draft {
                io: table.file_io().clone(),
                metadata: table.metadata().clone(),
                unlogged: Some(old.clone()),
            };
            change(&mut draft).await?;
            let new = old.parse::<MetadataLocation>()?.with_next_version();
            draft.metadata.write_to(&draft.io, &new).await?;
            anyhow::Ok((old, new.to_string()))
        })?;
        self.swap(&identifier, &old, &new).with_context(|| format!("cannot commit to {name}"))?;
        if let Some(notify) = &self.after_commit {
            notify();
        }
        Ok(())
    }

    /// The crate's commit is private, so this is its one `UPDATE`, made only if nobody came first.
    fn swap(&self, table: &TableIdent, old: &str, new: &str) -> Result<()> {
        let connection = rusqlite::Connection::open(self.folder.join(&self.layout.file))?;
        let changed = connection.execute(
            "UPDATE iceberg_tables SET metadata_location = ?1, previous_metadata_location = ?2
             WHERE catalog_name = ?3 AND table_namespace = ?4 AND table_name = ?5 AND metadata_location = ?2",
            [new, old, &self.layout.catalog, &table.namespace().join("."), table.name()],
        )?;
        ensure!(
            changed == 1,
            "another writer committed first, and the table keeps that writer's change"
        );
        Ok(())
    }
}

impl Drop for Writer {
    /// The catalog's connection pool can only be closed inside its runtime.
    fn drop(&mut self) {
        let _runtime = self.runtime.enter();
        self.catalog.take();
    }
}

fn position(fields: &[NestedFieldRef], name: &str) -> Result<usize> {
    fields
        .iter()
        .position(|field| field.name == name)
        .with_context(|| format!("the table has no column `{name}`"))
}
