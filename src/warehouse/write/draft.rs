//! A table's next metadata, built one snapshot at a time.
//!
//! The `iceberg` crate can only append, so this writes the manifests itself, as PyIceberg does.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use iceberg::io::FileIO;
use iceberg::spec::{
    DataFile, MAIN_BRANCH, Manifest, ManifestFile, ManifestList, ManifestListWriter,
    ManifestWriter, ManifestWriterBuilder, NestedFieldRef, Operation, Schema, Snapshot,
    SnapshotSummaryCollector, Summary, TableMetadata, TableMetadataBuilder,
};
use iceberg::writer::file_writer::{FileWriter, FileWriterBuilder, ParquetWriterBuilder};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use uuid::Uuid;

use super::batch::batch;
use crate::warehouse::Row;

pub struct Draft {
    pub io: FileIO,
    pub metadata: TableMetadata,
    /// The metadata file that this one follows, until the first change has logged it.
    pub unlogged: Option<String>,
}

impl Draft {
    /// Builds after every change: of two snapshots in one builder, only the last reaches the history.
    pub fn change(
        &mut self,
        change: impl FnOnce(TableMetadataBuilder) -> iceberg::Result<TableMetadataBuilder>,
    ) -> Result<()> {
        self.metadata =
            change(self.metadata.clone().into_builder(self.unlogged.take()))?.build()?.metadata;
        Ok(())
    }

    pub fn change_fields(
        &mut self,
        change: impl FnOnce(&mut Vec<NestedFieldRef>) -> Result<()>,
    ) -> Result<()> {
        let mut fields = self.metadata.current_schema().as_struct().fields().to_vec();
        change(&mut fields)?;
        let schema = Schema::builder().with_fields(fields).build()?;
        self.change(|builder| builder.add_current_schema(schema))
    }

    pub async fn append(&mut self, rows: &[Row]) -> Result<()> {
        self.snapshot(Operation::Append, rows).await
    }

    /// Removes every file, and keeps these `rows` in a new one.
    pub async fn keep_only(&mut self, rows: &[Row]) -> Result<()> {
        match rows {
            _ if self.metadata.current_snapshot().is_none() => Ok(()),
            [] => self.snapshot(Operation::Delete, rows).await,
            _ => self.snapshot(Operation::Overwrite, rows).await,
        }
    }

    async fn snapshot(&mut self, operation: Operation, rows: &[Row]) -> Result<()> {
        ensure!(
            self.metadata.default_partition_spec().is_unpartitioned(),
            "the native writer cannot write partitioned tables"
        );
        let (schema, spec) = (
            self.metadata.current_schema().clone(),
            self.metadata.default_partition_spec().clone(),
        );
        let (commit, id) = (Uuid::new_v4(), new_snapshot_id());
        let mut counters = SnapshotSummaryCollector::default();
        let mut manifests = Vec::new();
        if !rows.is_empty() {
            let file = self.write_data(commit, rows).await?;
            counters.add_file(&file, schema.clone(), spec.clone());
            let mut manifest = self.manifest_writer(commit, 0, id)?;
            manifest.add_file(file, UNASSIGNED)?;
            manifests.push(manifest.write_manifest_file().await?);
        }
        let inherited = self.current_manifests().await?;
        if operation == Operation::Append {
            manifests.extend(inherited);
        } else if !inherited.is_empty() {
            let mut removals = self.manifest_writer(commit, manifests.len(), id)?;
            for listed in inherited {
                let manifest =
                    Manifest::parse_avro(&self.io.new_input(&listed.manifest_path)?.read().await?)?;
                for entry in manifest.entries().iter().filter(|entry| entry.is_alive()) {
                    let sequence = entry.sequence_number().unwrap_or(listed.sequence_number);
                    counters.remove_file(entry.data_file(), schema.clone(), spec.clone());
                    removals.add_delete_file(
                        entry.data_file().clone(),
                        sequence,
                        Some(sequence),
                    )?;
                }
            }
            manifests.push(removals.write_manifest_file().await?);
        }

        let (parent, sequence) =
            (self.metadata.current_snapshot_id(), self.metadata.next_sequence_number());
        let list = format!("{}/metadata/snap-{id}-0-{commit}.avro", self.metadata.location());
        let mut writer = ManifestListWriter::v2(
            self.io.new_output(&list)?.writer().await?,
            id,
            parent,
            sequence,
        );
        writer.add_manifests(manifests.into_iter())?;
        writer.close().await?;
        let snapshot = Snapshot::builder()
            .with_snapshot_id(id)
            .with_parent_snapshot_id(parent)
            .with_sequence_number(sequence)
            .with_timestamp_ms(
                chrono::Utc::now().timestamp_millis().max(self.metadata.last_updated_ms()),
            )
            .with_manifest_list(list)
            .with_summary(Summary {
                operation,
                additional_properties: self.with_totals(counters.build()),
            })
            .with_schema_id(schema.schema_id())
            .build();
        self.change(|builder| builder.set_branch_snapshot(snapshot, MAIN_BRANCH))
    }

    async fn write_data(&self, commit: Uuid, rows: &[Row]) -> Result<DataFile> {
        let schema = self.metadata.current_schema();
        let rows = batch(schema, rows)?;
        let output = self
            .io
            .new_output(format!("{}/data/00000-0-{commit}.parquet", self.metadata.location()))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer =
            ParquetWriterBuilder::new(properties, Arc::clone(schema)).build(output).await?;
        writer.write(&rows).await?;
        let mut written = writer
            .close()
            .await?
            .pop()
            .ok_or_else(|| anyhow::anyhow!("no data file was written"))?;
        Ok(written.partition_spec_id(self.metadata.default_partition_spec_id()).build()?)
    }

    fn manifest_writer(
        &self,
        commit: Uuid,
        number: usize,
        snapshot_id: i64,
    ) -> Result<ManifestWriter> {
        let output = self
            .io
            .new_output(format!("{}/metadata/{commit}-m{number}.avro", self.metadata.location()))?;
        let (schema, spec) =
            (self.metadata.current_schema(), self.metadata.default_partition_spec());
        Ok(ManifestWriterBuilder::new(output, Some(snapshot_id), schema.clone(), (**spec).clone())
            .build_v2_data())
    }

    /// The current snapshot's manifests that still hold a live file.
    async fn current_manifests(&self) -> Result<Vec<ManifestFile>> {
        let Some(snapshot) = self.metadata.current_snapshot() else { return Ok(Vec::new()) };
        let bytes = self.io.new_input(snapshot.manifest_list())?.read().await?;
        let list = ManifestList::parse_with_version(&bytes, self.metadata.format_version())?;
        Ok(list
            .consume_entries()
            .into_iter()
            .filter(|listed| listed.has_added_files() || listed.has_existing_files())
            .collect())
    }

    fn with_totals(&self, mut summary: HashMap<String, String>) -> HashMap<String, String> {
        const TOTALS: [[&str; 3]; 6] = [
            ["total-data-files", "added-data-files", "deleted-data-files"],
            ["total-delete-files", "added-delete-files", "removed-delete-files"],
            ["total-records", "added-records", "deleted-records"],
            ["total-files-size", "added-files-size", "removed-files-size"],
            ["total-position-deletes", "added-position-deletes", "removed-position-deletes"],
            ["total-equality-deletes", "added-equality-deletes", "removed-equality-deletes"],
        ];
        let before =
            self.metadata.current_snapshot().map(|parent| &parent.summary().additional_properties);
        let number =
            |text: Option<&String>| text.and_then(|text| text.parse::<u64>().ok()).unwrap_or(0);
        for [total, added, removed] in TOTALS {
            let sum =
                number(before.and_then(|before| before.get(total))) + number(summary.get(added));
            summary
                .insert(total.into(), sum.saturating_sub(number(summary.get(removed))).to_string());
        }
        summary
    }
}

/// A manifest entry with this sequence number inherits its snapshot's.
const UNASSIGNED: i64 = -1;

fn new_snapshot_id() -> i64 {
    let (high, low) = Uuid::new_v4().as_u64_pair();
    ((high ^ low) >> 1) as i64
}
