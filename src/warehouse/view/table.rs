//! One table: its schema, history and files.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::files::Files;
use super::metadata::Metadata;
use super::schema::Schema;
use super::{DataFile, FileError, Manifest, ParquetFile, Unsupported};
use crate::warehouse::Column;

/// What a snapshot did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    /// Added files.
    Append,
    /// Removed whole files.
    Delete,
    /// Removed files and added others.
    Overwrite,
    /// Rewrote files without changing the rows.
    Replace,
}

impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One state of a table's rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// Its id.
    pub id: i64,
    /// What it did.
    pub operation: Operation,
    /// Its counters, such as `total-records`, without the operation.
    pub summary: BTreeMap<String, String>,
    /// The path of its manifest list.
    pub manifest_list: String,
    /// When it was made, in milliseconds since 1970.
    pub timestamp_ms: i64,
}

/// A table, at its current snapshot unless [`Table::at`] chose another.
#[derive(Clone)]
pub struct Table {
    name: String,
    location: String,
    pub(super) metadata: Rc<Metadata>,
    pub(super) source: Rc<Files>,
    pub(super) hides_strays: bool,
    /// The ids of the snapshots that [`Table::history`] and [`Table::snapshots`] leave out.
    pub(super) hidden_snapshots: Vec<i64>,
    /// The id of the snapshot that [`Table::at`] chose.
    pinned: Option<i64>,
    /// A branch is read with the current schema, and any other snapshot with the schema that it was
    /// written with.
    is_on_a_branch: bool,
}

impl Table {
    pub(super) fn load(
        source: Rc<Files>,
        name: String,
        location: String,
        hides_strays: bool,
    ) -> Result<Self> {
        Ok(Self {
            metadata: source.metadata(&location)?,
            name,
            location,
            source,
            hides_strays,
            hidden_snapshots: Vec::new(),
            pinned: None,
            is_on_a_branch: false,
        })
    }

    /// `namespace.table`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path of the metadata file that this view follows.
    pub fn metadata_location(&self) -> &str {
        &self.location
    }

    /// The table as one snapshot saw it, with the schema of that time.
    pub fn at(&self, snapshot_id: i64) -> Result<Self> {
        self.metadata
            .snapshot(snapshot_id)
            .with_context(|| format!("{} has no snapshot {snapshot_id}", self.name))?;
        Ok(Self { pinned: Some(snapshot_id), is_on_a_branch: false, ..self.clone() })
    }

    /// The table at the head of a branch, or at a tag.
    pub fn at_ref(&self, name: &str) -> Result<Self> {
        let reference = self
            .metadata
            .refs
            .get(name)
            .with_context(|| format!("{} has no branch or tag `{name}`", self.name))?;
        Ok(Self { is_on_a_branch: reference.kind == "branch", ..self.at(reference.snapshot_id)? })
    }

    /// The names of the table's branches, sorted. They include `main` after the first write.
    pub fn branches(&self) -> Vec<String> {
        self.refs("branch")
    }

    /// The names of its tags, sorted.
    pub fn tags(&self) -> Vec<String> {
        self.refs("tag")
    }

    fn refs(&self, kind: &str) -> Vec<String> {
        let refs = self.metadata.refs.iter().filter(|(_, reference)| reference.kind == kind);
        refs.map(|(name, _)| name.clone()).collect()
    }

    /// The value of a table property, if it is set.
    pub fn property(&self, key: &str) -> Option<&str> {
        self.metadata.properties.get(key).map(String::as_str)
    }

    pub(crate) fn uuid(&self) -> Option<&str> {
        self.metadata.table_uuid.as_deref()
    }

    /// When its metadata file was written, in milliseconds since 1970.
    pub(crate) fn updated_ms(&self) -> i64 {
        self.metadata.last_updated_ms
    }

    pub(crate) fn format_version(&self) -> u8 {
        self.metadata.format_version
    }

    /// The table as the oldest snapshot in its history saw it.
    pub fn at_first_snapshot(&self) -> Result<Self> {
        self.at(self
            .history()
            .first()
            .with_context(|| format!("{} has no snapshot", self.name))?
            .id)
    }

    /// The columns, in order.
    pub fn columns(&self) -> Vec<Column> {
        self.schema().fields.iter().map(|field| field.column()).collect()
    }

    pub(super) fn schema(&self) -> &Schema {
        let then = match self.pinned {
            Some(id) if !self.is_on_a_branch => {
                self.metadata.snapshot(id).and_then(|it| it.schema_id)
            }
            _ => None,
        };
        let schema = self.metadata.schemas.iter().find(|schema| Some(schema.schema_id) == then);
        schema.unwrap_or(self.metadata.current_schema())
    }

    /// Whether `text` is a way to write the type of `column`.
    pub(crate) fn has_type(&self, column: &str, text: &str) -> bool {
        let plain = |name: &str| name.replace(' ', "").replace('[', "(").replace(']', ")");
        let mut fields = self.schema().fields.iter().filter(|field| field.name == column);
        fields.any(|field| {
            [false, true].iter().any(|&with_ids| plain(&field.kind.name(with_ids)) == plain(text))
        })
    }

    /// The snapshot that rows are read from; `None` before the first write.
    pub fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot_by_id(self.pinned.or(self.metadata.current_snapshot_id)?)
    }

    /// The snapshots that have been current, oldest first. The target of a rollback appears twice.
    pub fn history(&self) -> Vec<Snapshot> {
        let log = self.metadata.snapshot_log.iter();
        log.filter_map(|entry| self.snapshot_by_id(entry.snapshot_id)).collect()
    }

    /// Every snapshot that the metadata holds, on any branch, oldest first.
    pub fn snapshots(&self) -> Vec<Snapshot> {
        self.metadata
            .snapshots
            .iter()
            .filter_map(|one| self.snapshot_by_id(one.snapshot_id))
            .collect()
    }

    fn snapshot_by_id(&self, id: i64) -> Option<Snapshot> {
        if self.hidden_snapshots.contains(&id) {
            return None;
        }
        let snapshot = self.metadata.snapshot(id)?;
        let mut summary = snapshot.summary.clone();
        let operation = match summary.remove("operation").as_deref() {
            Some("append") => Operation::Append,
            Some("delete") => Operation::Delete,
            Some("replace") => Operation::Replace,
            // Java and PyIceberg also treat a snapshot with no operation as an overwrite.
            _ => Operation::Overwrite,
        };
        let (manifest_list, timestamp_ms) = (snapshot.manifest_list.clone(), snapshot.timestamp_ms);
        Some(Snapshot { id, operation, summary, manifest_list, timestamp_ms })
    }

    /// The entries of the snapshot's manifest list.
    pub fn manifests(&self) -> Result<Vec<Manifest>> {
        let Some(snapshot) = self.snapshot() else { return Ok(Vec::new()) };
        ensure!(
            !snapshot.manifest_list.is_empty(),
            Unsupported("a snapshot with no manifest list".into())
        );
        let manifests = self.source.manifest_list(&snapshot.manifest_list)?;
        // An Avro file that is truncated right after its header still parses, as an empty list.
        let has_files = snapshot.summary.get("total-data-files").is_some_and(|total| total != "0");
        if manifests.is_empty() && has_files {
            self.source.open::<()>(&snapshot.manifest_list, |_| {
                anyhow::bail!("it lists no manifest, and its snapshot has files")
            })?;
        }
        Ok(manifests.to_vec())
    }

    /// The data files of the snapshot. Delete files may remove some of their rows.
    pub fn data_files(&self) -> Result<Vec<DataFile>> {
        Ok(self.live_files()?.into_iter().filter(|file| !file.holds_deletes()).collect())
    }

    pub(crate) fn delete_files(&self) -> Result<Vec<DataFile>> {
        Ok(self.live_files()?.into_iter().filter(DataFile::holds_deletes).collect())
    }

    pub(super) fn live_files(&self) -> Result<Vec<DataFile>> {
        let mut files = Vec::new();
        for manifest in self.manifests()? {
            files.extend(
                self.source.manifest(&manifest)?.iter().filter(|file| !file.is_deleted).cloned(),
            );
        }
        Ok(files)
    }

    /// Opens one data file directly.
    pub fn parquet(&self, file: &DataFile) -> Result<ParquetFile> {
        if file.format != "PARQUET" || file.is_encrypted {
            let name = self.source.open(&file.location, |path| Ok(self.source.relative(path)))?;
            let what = if file.is_encrypted { "encryption" } else { &file.format };
            return Err(FileError::Unreadable(name, Unsupported(what.into()).to_string()).into());
        }
        Ok((*self.source.parquet(&file.location)?).clone())
    }

    /// The table's folder, relative to the working folder.
    pub(crate) fn folder(&self) -> Result<String> {
        Ok(self.source.relative(&self.source.path(&self.metadata.location)?))
    }

    /// The bytes of one of the table's files.
    pub fn read(&self, location: &str) -> Result<Vec<u8>> {
        Ok(self.source.open(location, |path| Ok(std::fs::read(path)?))?)
    }

    /// The table's earlier metadata files, newest first.
    pub(crate) fn earlier_metadata(&self) -> Vec<String> {
        let (mut found, mut seen) = (Vec::<String>::new(), std::collections::HashSet::new());
        let mut metadata = Some(self.metadata.clone());
        // A metadata log keeps only the last hundred files, so go on with the log of the oldest of them.
        while let Some(current) = metadata.take() {
            let log = current.metadata_log.iter().rev().map(|entry| entry.metadata_file.clone());
            let known = found.len();
            // A table may delete the files that have left its log.
            let is_kept = |file: &String| {
                known == 0 || self.source.fetch(file).is_ok_and(|path| path.exists())
            };
            found.extend(log.filter(|file| is_kept(file) && seen.insert(file.clone())));
            let may_go_on = |file: &&String| !file.contains("/00000-");
            metadata = found[known..]
                .last()
                .filter(may_go_on)
                .and_then(|oldest| self.source.metadata(oldest).ok());
        }
        if found.is_empty() && !self.location.contains("/00000-") {
            self.unlogged_metadata()
        } else {
            found
        }
    }

    /// The earlier metadata files of a table with no metadata log, as PyIceberg before 0.8 writes it.
    /// They are the files in the same folder that have the table's UUID and a lower version number.
    fn unlogged_metadata(&self) -> Vec<String> {
        let Some((folder, own)) = self.location.rsplit_once('/') else { return Vec::new() };
        let paths = self.source.list(folder).unwrap_or_default();
        let names = paths.iter().rev().filter_map(|path| path.file_name()?.to_str());
        let earlier =
            names.filter(|name| name.ends_with(".metadata.json") && name.get(..5) < own.get(..5));
        let is_own = |file: &String| {
            self.source.metadata(file).is_ok_and(|it| it.table_uuid == self.metadata.table_uuid)
        };
        earlier.map(|name| format!("{folder}/{name}")).filter(is_own).collect()
    }
}
