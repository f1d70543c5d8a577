//! Follows one table's files from its metadata down to its data, and carries on past any that is broken.

use std::collections::{BTreeMap, HashSet};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;
use iceberg::spec::DataContentType;

use super::{ColumnSurvey, FileState, Link, PartitionSurvey, SnapshotSurvey, TableSurvey};
use crate::warehouse::{
    CatalogRow, DataFile, Manifest, ParquetFile, Placement, Snapshot, Table, Warehouse,
    is_unanswered,
};

pub fn table(warehouse: &Warehouse, row: &CatalogRow, catalog_file: &str) -> TableSurvey {
    let stored_in = match warehouse.placement(row) {
        Placement::Moved(folder) | Placement::Outside(folder) => Some(folder),
        Placement::Here | Placement::Remote => None,
    };
    let (name, catalog, catalog_file) = (row.name(), row.catalog.clone(), catalog_file.to_string());
    let mut found = TableSurvey {
        name,
        catalog,
        catalog_file,
        stored_in,
        chosen_by: row.chosen_by,
        ..TableSurvey::default()
    };
    let mut walk = TableWalk {
        live: HashSet::from([row.metadata_location.clone()]),
        ..TableWalk::new(warehouse)
    };
    let (link, table) = walk.link(&row.metadata_location, || warehouse.table_of(row));
    found.metadata_files.push(link);
    if let Some(table) = table {
        walk.describe(&table, &mut found);
    }
    TableSurvey { problems: walk.problems, named: walk.named, unanswered: walk.unanswered, ..found }
}

struct TableWalk<'a> {
    warehouse: &'a Warehouse,
    live: HashSet<String>,
    shown_manifests: HashSet<String>,
    named: HashSet<String>,
    problems: Vec<String>,
    at_fault: HashSet<String>,
    unanswered: Option<String>,
}

impl<'a> TableWalk<'a> {
    fn new(warehouse: &'a Warehouse) -> Self {
        Self {
            warehouse,
            live: HashSet::new(),
            shown_manifests: HashSet::new(),
            named: HashSet::new(),
            problems: Vec::new(),
            at_fault: HashSet::new(),
            unanswered: None,
        }
    }

    fn describe(&mut self, table: &Table, found: &mut TableSurvey) {
        let files = &self.warehouse.files;
        for head in table.metadata.refs.keys().filter_map(|name| table.at_ref(name).ok()) {
            self.live.extend(head.snapshot().map(|snapshot| snapshot.manifest_list));
            for manifest in head.manifests().unwrap_or_default() {
                let entries = files.manifest(&manifest).unwrap_or_default();
                self.live.extend(
                    entries
                        .iter()
                        .filter(|file| !file.is_deleted)
                        .map(|file| file.location.clone()),
                );
                self.live.insert(manifest.location);
            }
        }
        for (name, reference) in &table.metadata.refs {
            let refs = if reference.kind == "tag" { &mut found.tags } else { &mut found.branches };
            refs.insert(name.clone(), reference.snapshot_id);
        }
        for location in table.metadata.statistics_files() {
            self.live.insert(location.clone());
            found
                .statistics_files
                .push(self.link(location, || Ok(files.open(location, |_| Ok(()))?)).0);
        }
        (found.rows, found.partitions) = (rows(table), partitions(table));
        found.format_version = Some(table.format_version());
        found.columns = (table.columns().into_iter())
            .map(|column| ColumnSurvey {
                id: column.id,
                name: column.name,
                kind: column.kind,
                required: column.required,
            })
            .collect();
        found.partitioned_by = (table.partition_fields().iter())
            .filter(|(transform, _)| *transform != "void")
            .map(|(transform, source)| format!("{transform}({source})"))
            .collect();
        for location in table.earlier_metadata() {
            found
                .metadata_files
                .push(self.link(&location, || Ok(files.open(&location, is_whole_json)?)).0);
        }
        found.history =
            table.snapshots().iter().map(|snapshot| self.snapshot(table, snapshot)).collect();
        found.snapshots = found.history.len();
        found.stray_files = table
            .paths_on_disk()
            .unwrap_or_default()
            .iter()
            .filter(|path| !is_bookkeeping(path))
            .map(|path| Link::new(files.relative(path), FileState::Stray))
            .collect();
    }

    fn snapshot(&mut self, table: &Table, snapshot: &Snapshot) -> SnapshotSurvey {
        let (mut manifest_list, manifests) =
            self.link(&snapshot.manifest_list, || table.at(snapshot.id)?.manifests());
        let manifests = manifests.unwrap_or_default();
        for manifest in &manifests {
            if !self.shown_manifests.contains(&manifest.location) {
                self.shown_manifests.insert(manifest.location.clone());
                manifest_list.files.push(self.manifest(manifest));
            }
        }
        let counter = |key: &str| snapshot.summary.get(key).and_then(|count| count.parse().ok());
        SnapshotSurvey {
            id: snapshot.id,
            operation: snapshot.operation,
            current: table.metadata.current_snapshot_id == Some(snapshot.id),
            added_rows: counter("added-records"),
            deleted_rows: counter("deleted-records"),
            total_rows: match manifests.iter().any(|manifest| manifest.lists_deletes) {
                true => table.at(snapshot.id).ok().and_then(|then| rows(&then)),
                false => counter("total-records"),
            },
            inherited_manifests: manifests.len() - manifest_list.files.len(),
            manifest_list,
        }
    }

    fn manifest(&mut self, manifest: &Manifest) -> Link {
        let files = &self.warehouse.files;
        let (mut link, entries) = self.link(&manifest.location, || files.manifest(manifest));
        if let Ok(size) = files.open(&manifest.location, |path| Ok(path.metadata()?.len()))
            && size != manifest.size
            && entries.is_some()
        {
            link.note = Some(format!(
                "it has {size} bytes where its list says {}, and reads whole",
                manifest.size
            ));
        }
        link.files = entries.unwrap_or_default().iter().map(|file| self.entry(file)).collect();
        link
    }

    fn entry(&mut self, file: &DataFile) -> Link {
        let files = &self.warehouse.files;
        let check = |path: &Path| match file.format == "PARQUET" && !file.is_encrypted {
            true => {
                let (rows, listed) = (ParquetFile::open(path)?.row_count as u64, file.record_count);
                anyhow::ensure!(
                    rows == listed,
                    "it has {rows} rows where its manifest says {listed}"
                );
                Ok(())
            }
            false => Ok(()),
        };
        // A file that this entry removes is not opened: it may be deleted once the earlier snapshots expire.
        let (link, _) = self.link(&file.location, || {
            Ok(if file.is_deleted { Ok(()) } else { files.open(&file.location, check) }?)
        });
        let deletes = match file.content {
            DataContentType::Data => None,
            DataContentType::EqualityDeletes => Some("equality"),
            DataContentType::PositionDeletes if file.format == "PUFFIN" => Some("vector"),
            DataContentType::PositionDeletes => Some("position"),
        };
        Link { rows: Some(file.record_count), removed: file.is_deleted, deletes, ..link }
    }

    fn link<T>(&mut self, location: &str, read: impl FnOnce() -> Result<T>) -> (Link, Option<T>) {
        let files = &self.warehouse.files;
        let path = files.path(location).ok();
        let name = path.as_ref().map_or(location.to_string(), |path| files.relative(path));
        self.named.insert(name.clone());
        let mut link = Link::new(
            name,
            if self.live.contains(location) { FileState::Live } else { FileState::Old },
        );
        let content = read();
        if let Err(error) = &content {
            link.fail(error);
            if is_unanswered(error) {
                self.unanswered.get_or_insert_with(|| error.to_string());
            }
        }
        if link.problem.is_some() && self.at_fault.insert(link.path.clone()) {
            self.problems.extend(link.problem.clone());
        }
        (link, content.ok())
    }
}

/// Checks that a metadata file is not truncated. Only its end is read, because together a table's
/// metadata files grow with the square of the number of its commits.
fn is_whole_json(path: &Path) -> Result<()> {
    let (mut file, mut end) = (std::fs::File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(64)))?;
    file.read_to_end(&mut end)?;
    anyhow::ensure!(
        end.trim_ascii_end().ends_with(b"}") || path.to_string_lossy().contains(".gz"),
        "it is cut short"
    );
    Ok(())
}

/// The number of rows. It comes from the manifests, unless the table has delete files and must be scanned.
fn rows(table: &Table) -> Option<u64> {
    if !table.delete_files().ok()?.is_empty() {
        return table.row_count().ok()?.try_into().ok();
    }
    Some(
        table
            .data_files()
            .ok()?
            .iter()
            .fold(0, |rows: u64, file| rows.saturating_add(file.record_count)),
    )
}

fn partitions(table: &Table) -> Vec<PartitionSurvey> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for file in table.data_files().unwrap_or_default() {
        if let Ok(name) = table.partition_of(&file) {
            *counts.entry(name).or_default() += 1;
        }
    }
    if let Some(files) = counts.remove("")
        && !(counts.is_empty() && table.partitioning().is_empty())
    {
        counts.insert("unpartitioned".into(), files);
    }
    counts.into_iter().map(|(name, data_files)| PartitionSurvey { name, data_files }).collect()
}

/// Whether `path` is a version hint or a checksum, which Hadoop keeps beside a table's files.
fn is_bookkeeping(path: &Path) -> bool {
    path.ends_with("version-hint.text") || path.extension().is_some_and(|end| end == "crc")
}
