//! Writes tables the way PyIceberg does, in a SQLite catalog.

mod batch;
mod catalog;
mod data;
mod draft;
mod order;
mod refs;
mod rows;
mod snapshot;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures::executor::block_on;
use iceberg::MetadataLocation;
use iceberg::io::FileIO;
use iceberg::spec::{
    FormatVersion, NestedField, NestedFieldRef, SortOrder, TableMetadata, TableMetadataBuilder,
};
use serde_json::Value;

use super::storage::Disk;
pub use catalog::replace_tables;

use super::{Column, Layout, Row, Table, Warehouse, gzip};
use crate::files::Mount;
#[cfg(test)]
pub use batch::batch;
use catalog::CatalogWriter;
use draft::MetadataDraft;

/// Changes a warehouse. Each method is one atomic commit.
pub struct Writer {
    catalog: CatalogWriter,
    io: FileIO,
    folder: PathBuf,
    home: String,
    layout: Layout,
    pub(crate) after_commit: Option<Box<dyn Fn() + Send>>,
}

impl Writer {
    /// Writes in `folder`, and stores paths as if that were `home`.
    pub(crate) fn open(folder: &Path, home: &Path, layout: &Layout) -> Result<Self> {
        super::avro::configure();
        let home = home
            .to_str()
            .with_context(|| format!("the path {} is not valid Unicode", home.display()))?;
        Ok(Self {
            catalog: CatalogWriter::open(&folder.join(&layout.file), &layout.catalog)
                .context("cannot open the catalog")?,
            io: Disk::Under { prefix: format!("file://{home}"), folder: folder.into() }.io(),
            folder: folder.into(),
            home: home.into(),
            layout: layout.clone(),
            after_commit: None,
        })
    }

    /// Creates a namespace.
    pub fn create_namespace(&self, name: &str) -> Result<()> {
        self.catalog.add_namespace(name)
    }

    /// Creates the empty table `namespace.table`.
    pub fn create_table(&self, name: &str, columns: &[Column]) -> Result<()> {
        self.create_partitioned_table(name, columns, &[])
    }

    /// Creates an empty partitioned table. Each item of `partitioning` is written as `store_id`,
    /// `day(order_ts)` or `bucket[4](id)`.
    pub fn create_partitioned_table(
        &self,
        name: &str,
        columns: &[Column],
        partitioning: &[&str],
    ) -> Result<()> {
        let (namespace, _) = catalog::split(name)?;
        ensure!(self.catalog.has_namespace(namespace)?, "there is no namespace {namespace}");
        ensure!(self.catalog.location(name)?.is_none(), "the table {name} already exists");
        let schema = batch::schema(columns)?;
        let spec = data::partition_spec(&schema, partitioning)?;
        let folder =
            format!("file://{}/{}/{}", self.home, self.layout.folder, name.replace('.', "/"));
        let order = SortOrder::unsorted_order();
        let builder = TableMetadataBuilder::new(
            schema,
            spec,
            order,
            folder,
            FormatVersion::V2,
            HashMap::new(),
        );
        let metadata = builder?.build()?.metadata;
        let location = MetadataLocation::try_new_with_metadata(&metadata)?;
        self.write_metadata(&metadata, &Value::Null, &location.to_string())?;
        self.catalog.add_table(name, &location.to_string())
    }

    /// Changes how new data files are partitioned. Existing files stay as they are.
    pub fn set_partitioning(&self, table: &str, partitioning: &[&str]) -> Result<()> {
        self.commit(table, |draft| {
            let spec = data::partition_spec(draft.metadata.current_schema(), partitioning)?;
            draft.change(|builder| builder.add_default_partition_spec(spec))
        })
    }

    /// Sets a table property.
    pub fn set_property(&self, table: &str, key: &str, value: &str) -> Result<()> {
        let property = HashMap::from([(key.into(), value.into())]);
        self.commit(table, |draft| draft.change(|builder| builder.set_properties(property)))
    }

    /// Adds an optional column of the Iceberg type `kind`.
    pub fn add_column(&self, table: &str, name: &str, kind: &str) -> Result<()> {
        self.commit(table, |draft| {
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
        self.commit(table, |draft| {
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
        self.commit(table, |draft| {
            draft.change_fields(|fields| {
                position(fields, name).map(|index| drop(fields.remove(index)))
            })
        })
    }

    /// Writes a Parquet file that belongs to no table, in the working folder.
    pub fn write_parquet(&self, file: &str, columns: &[Column], rows: &[Row]) -> Result<()> {
        let rows = batch::batch(&batch::schema(columns)?, rows)?;
        // Strip the field ids, since PyIceberg would require them to match those of the table.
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

    /// The table as it is on disk now.
    fn view(&self, table: &str) -> Result<Table> {
        let mount =
            Mount { seen: self.home.clone().into(), real: dunce::canonicalize(&self.folder)? };
        Warehouse::open_mounted(&self.folder, &[mount], Some(&self.layout), None)?.table(table)
    }

    fn write_metadata(
        &self,
        metadata: &TableMetadata,
        previous: &Value,
        location: &str,
    ) -> Result<()> {
        let mut bytes = order::ordered_metadata(metadata, previous)?;
        if location.ends_with(".gz.metadata.json") {
            bytes = gzip::packed(&bytes)?;
        }
        Ok(block_on(self.io.new_output(location)?.write(bytes.into()))?)
    }

    /// Applies `change` to the table's metadata and commits the result. If the draft is left unchanged,
    /// nothing is committed.
    pub(super) fn commit(
        &self,
        table: &str,
        change: impl FnOnce(&mut MetadataDraft) -> Result<()>,
    ) -> Result<()> {
        let old = self
            .catalog
            .location(table)?
            .with_context(|| format!("the catalog has no table {table}"))?;
        let previous = gzip::unpacked(block_on(self.io.new_input(&old)?.read())?.into())?;
        let metadata = serde_json::from_slice(&previous)?;
        let mut draft =
            MetadataDraft { io: self.io.clone(), metadata, unlogged: Some(old.clone()) };
        change(&mut draft)?;
        if draft.unlogged.is_some() {
            return Ok(());
        }
        let new = old
            .parse::<MetadataLocation>()?
            .with_next_version()
            .try_with_new_metadata(&draft.metadata)?;
        self.write_metadata(
            &draft.metadata,
            &serde_json::from_slice(&previous)?,
            &new.to_string(),
        )?;
        self.catalog
            .swap(table, &old, &new.to_string())
            .with_context(|| format!("cannot commit to {table}"))?;
        if let Some(notify) = &self.after_commit {
            notify();
        }
        Ok(())
    }
}

fn position(fields: &[NestedFieldRef], name: &str) -> Result<usize> {
    fields
        .iter()
        .position(|field| field.name == name)
        .with_context(|| format!("the table has no column `{name}`"))
}
