//! Adds a snapshot to a draft. The `iceberg` crate can only append, so this module writes the manifests.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use arrow_array::RecordBatch;
use futures::executor::block_on;
use iceberg::spec::{
    DataFile, FormatVersion, Manifest, ManifestFile, ManifestList, ManifestListWriter,
    ManifestWriter, ManifestWriterBuilder, Operation, PartitionSpecRef, Snapshot,
    SnapshotSummaryCollector, Summary,
};
use uuid::Uuid;

use super::data::write_files;
use super::draft::MetadataDraft;
use super::order::ordered_manifest;

/// A manifest entry with this sequence number inherits its snapshot's.
const UNASSIGNED: i64 = -1;

pub struct NewSnapshot<'a> {
    pub branch: &'a str,
    pub operation: Operation,
    /// The rows to add. Each batch gets one data file for each of its partitions.
    pub added: &'a [RecordBatch],
    /// The locations of the data files to remove.
    pub removed: &'a HashSet<String>,
}

struct Producer<'a> {
    draft: &'a MetadataDraft,
    id: i64,
    commit: Uuid,
    manifests_begun: usize,
    counters: SnapshotSummaryCollector,
}

impl MetadataDraft {
    pub fn snapshot(&mut self, change: NewSnapshot) -> Result<()> {
        ensure!(
            self.metadata.format_version() == FormatVersion::V2,
            "the native writer writes only format 2"
        );
        let (high, low) = Uuid::new_v4().as_u64_pair();
        let (id, commit) = (((high ^ low) >> 1) as i64, Uuid::new_v4());
        let parent = self.metadata.snapshot_for_ref(change.branch).map(|parent| &**parent);
        let mut producer =
            Producer { draft: self, id, commit, manifests_begun: 0, counters: Default::default() };
        let mut manifests =
            Vec::from_iter(producer.add(write_files(self, commit, change.added)?)?);
        manifests.extend(producer.inherit(parent, change.removed)?);

        let (parent_id, sequence) =
            (parent.map(Snapshot::snapshot_id), self.metadata.next_sequence_number());
        let list = format!("{}/metadata/snap-{id}-0-{commit}.avro", self.metadata.location());
        let mut writer = ManifestListWriter::v2(
            block_on(self.io.new_output(&list)?.writer())?,
            id,
            parent_id,
            sequence,
        );
        writer.add_manifests(manifests.into_iter())?;
        block_on(writer.close())?;
        let counters = with_totals(producer.counters.build(), parent);
        let snapshot = Snapshot::builder()
            .with_snapshot_id(id)
            .with_parent_snapshot_id(parent_id)
            .with_sequence_number(sequence)
            .with_timestamp_ms(
                chrono::Utc::now().timestamp_millis().max(self.metadata.last_updated_ms()),
            )
            .with_manifest_list(list)
            .with_summary(Summary { operation: change.operation, additional_properties: counters })
            .with_schema_id(self.metadata.current_schema_id())
            .build();
        self.change(|builder| builder.set_branch_snapshot(snapshot, change.branch))
    }
}

impl Producer<'_> {
    fn add(&mut self, files: Vec<DataFile>) -> Result<Option<ManifestFile>> {
        if files.is_empty() {
            return Ok(None);
        }
        let (schema, spec) =
            (self.draft.metadata.current_schema(), self.draft.metadata.default_partition_spec());
        let mut manifest = self.begin_manifest(spec)?;
        for file in files {
            self.counters.add_file(&file, schema.clone(), spec.clone());
            manifest.add_file(file, UNASSIGNED)?;
        }
        self.finish_manifest(manifest).map(Some)
    }

    /// The manifests to carry over from the `parent` snapshot. A manifest that lists a `removed` file
    /// is rewritten without it. The removed files are listed as deleted in new manifests, one for each
    /// partition spec.
    fn inherit(
        &mut self,
        parent: Option<&Snapshot>,
        removed: &HashSet<String>,
    ) -> Result<Vec<ManifestFile>> {
        let Some(parent) = parent else { return Ok(Vec::new()) };
        let MetadataDraft { io, metadata, .. } = self.draft;
        let read = |location: &str| block_on(io.new_input(location)?.read());
        let list =
            ManifestList::parse_with_version(&read(parent.manifest_list())?, FormatVersion::V2)?;
        let (mut kept, mut removals) = (Vec::new(), BTreeMap::new());
        for listed in list
            .consume_entries()
            .into_iter()
            .filter(|it| it.has_added_files() || it.has_existing_files())
        {
            let entries = match removed.is_empty() {
                true => Vec::new(),
                false => Manifest::parse_avro(&read(&listed.manifest_path)?)?.into_parts().0,
            };
            let (going, staying): (Vec<_>, Vec<_>) = entries
                .iter()
                .filter(|entry| entry.is_alive())
                .partition(|entry| removed.contains(entry.file_path()));
            if going.is_empty() {
                kept.push(listed);
                continue;
            }
            let spec = metadata
                .partition_spec_by_id(listed.partition_spec_id)
                .context("a manifest's partition spec is gone")?;
            let removal = match removals.remove(&spec.spec_id()) {
                Some(begun) => begun,
                None => self.begin_manifest(spec)?,
            };
            let removal = removals.entry(spec.spec_id()).or_insert(removal);
            for entry in going {
                let sequence = entry.sequence_number().unwrap_or(listed.sequence_number);
                self.counters.remove_file(
                    entry.data_file(),
                    metadata.current_schema().clone(),
                    spec.clone(),
                );
                removal.add_delete_file(entry.data_file().clone(), sequence, Some(sequence))?;
            }
            if !staying.is_empty() {
                let mut rest = self.begin_manifest(spec)?;
                for entry in staying {
                    let sequence = entry.sequence_number().unwrap_or(listed.sequence_number);
                    let added_by = entry.snapshot_id().unwrap_or(listed.added_snapshot_id);
                    rest.add_existing_file(
                        entry.data_file().clone(),
                        added_by,
                        sequence,
                        Some(sequence),
                    )?;
                }
                kept.push(self.finish_manifest(rest)?);
            }
        }
        let removals = removals.into_values().map(|manifest| self.finish_manifest(manifest));
        removals.chain(kept.into_iter().map(Ok)).collect()
    }

    fn begin_manifest(&mut self, spec: &PartitionSpecRef) -> Result<ManifestWriter> {
        let MetadataDraft { io, metadata, .. } = self.draft;
        let path = format!(
            "{}/metadata/{}-m{}.avro",
            metadata.location(),
            self.commit,
            self.manifests_begun
        );
        self.manifests_begun += 1;
        let schema = metadata.current_schema().clone();
        Ok(ManifestWriterBuilder::new(
            io.new_output(path)?,
            Some(self.id),
            schema,
            (**spec).clone(),
        )
        .build_v2_data())
    }

    fn finish_manifest(&self, manifest: ManifestWriter) -> Result<ManifestFile> {
        let (io, mut listed) = (&self.draft.io, block_on(manifest.write_manifest_file())?);
        let bytes = ordered_manifest(&block_on(io.new_input(&listed.manifest_path)?.read())?)?;
        listed.manifest_length = bytes.len().try_into()?;
        block_on(io.new_output(&listed.manifest_path)?.write(bytes.into()))?;
        Ok(listed)
    }
}

fn with_totals(
    mut summary: HashMap<String, String>,
    parent: Option<&Snapshot>,
) -> HashMap<String, String> {
    const TOTALS: [[&str; 3]; 6] = [
        ["total-data-files", "added-data-files", "deleted-data-files"],
        ["total-delete-files", "added-delete-files", "removed-delete-files"],
        ["total-records", "added-records", "deleted-records"],
        ["total-files-size", "added-files-size", "removed-files-size"],
        ["total-position-deletes", "added-position-deletes", "removed-position-deletes"],
        ["total-equality-deletes", "added-equality-deletes", "removed-equality-deletes"],
    ];
    let before = parent.map(|parent| &parent.summary().additional_properties);
    let number =
        |text: Option<&String>| text.and_then(|text| text.parse::<u64>().ok()).unwrap_or(0);
    for [total, added, removed] in TOTALS {
        let sum = number(before.and_then(|before| before.get(total))) + number(summary.get(added));
        summary.insert(total.into(), sum.saturating_sub(number(summary.get(removed))).to_string());
    }
    summary
}
