//! One table: its schema, history and rows.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use iceberg::spec::{self, TableMetadata};

use super::files::{DataFile, Files, Manifest};
use super::parquet_file::ParquetFile;
use crate::warehouse::{Column, Row};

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
    pub(super) metadata: Rc<TableMetadata>,
    pub(super) source: Rc<Files>,
    pub(super) hides_strays: bool,
    pinned: Option<i64>,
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
            pinned: None,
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
            .snapshot_by_id(snapshot_id)
            .with_context(|| format!("{} has no snapshot {snapshot_id}", self.name))?;
        Ok(Self { pinned: Some(snapshot_id), ..self.clone() })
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
        let then = self.pinned.and_then(|id| {
            self.metadata.schema_by_id(self.metadata.snapshot_by_id(id)?.schema_id()?)
        });
        let schema = then.unwrap_or(self.metadata.current_schema());
        schema.as_struct().fields().iter().map(|field| Column::from_field(field)).collect()
    }

    /// The snapshot that rows are read from; `None` before the first write.
    pub fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot_by_id(self.pinned.or(self.metadata.current_snapshot_id())?)
    }

    /// The snapshots that have been current, oldest first.
    pub fn history(&self) -> Vec<Snapshot> {
        self.metadata
            .history()
            .iter()
            .filter_map(|entry| self.snapshot_by_id(entry.snapshot_id))
            .collect()
    }

    /// Every snapshot that the metadata holds, on any branch, oldest first.
    pub fn snapshots(&self) -> Vec<Snapshot> {
        let mut all: Vec<_> = self.metadata.snapshots().collect();
        all.sort_by_key(|one| (one.sequence_number(), one.timestamp_ms(), one.snapshot_id()));
        all.iter().filter_map(|one| self.snapshot_by_id(one.snapshot_id())).collect()
    }

    fn snapshot_by_id(&self, id: i64) -> Option<Snapshot> {
        let snapshot = self.metadata.snapshot_by_id(id)?;
        let operation = match snapshot.summary().operation {
            spec::Operation::Append => Operation::Append,
            spec::Operation::Delete => Operation::Delete,
            spec::Operation::Overwrite => Operation::Overwrite,
            spec::Operation::Replace => Operation::Replace,
        };
        let summary = snapshot.summary().additional_properties.clone().into_iter().collect();
        Some(Snapshot {
            id,
            operation,
            summary,
            manifest_list: snapshot.manifest_list().into(),
            timestamp_ms: snapshot.timestamp_ms(),
        })
    }

    /// The entries of the snapshot's manifest list.
    pub fn manifests(&self) -> Result<Vec<Manifest>> {
        let Some(snapshot) = self.snapshot() else { return Ok(Vec::new()) };
        let manifests =
            self.source.manifest_list(&snapshot.manifest_list, self.metadata.format_version())?;
        // Avro that is cut right after its header still parses.
        let has_files = snapshot.summary.get("total-data-files").is_some_and(|total| total != "0");
        if manifests.is_empty() && has_files {
            self.source.open::<()>(&snapshot.manifest_list, |_| {
                anyhow::bail!("it lists no manifest, and its snapshot has files")
            })?;
        }
        Ok(manifests.to_vec())
    }

    /// The files that hold the snapshot's rows.
    pub fn data_files(&self) -> Result<Vec<DataFile>> {
        let mut files = Vec::new();
        for manifest in self.manifests()? {
            files.extend(
                self.source.manifest(&manifest)?.iter().filter(|file| !file.is_deleted).cloned(),
            );
        }
        ensure!(
            files.iter().all(|file| !file.holds_deletes),
            "{} has delete files, whose rows cannot be read here",
            self.name
        );
        Ok(files)
    }

    /// Opens one data file directly.
    pub fn parquet(&self, file: &DataFile) -> Result<ParquetFile> {
        ensure!(
            file.format == "PARQUET",
            "{} is {}, and only Parquet can be read here",
            file.location,
            file.format
        );
        Ok((*self.source.parquet(&file.location)?).clone())
    }

    /// The number of rows, counted in the data files and not taken from the manifests.
    pub fn row_count(&self) -> Result<usize> {
        self.data_files()?.iter().map(|file| Ok(self.parquet(file)?.row_count)).sum()
    }

    /// Visits the named columns of each row, without holding all rows in memory.
    pub fn scan(&self, names: &[&str], mut visit: impl FnMut(&Row)) -> Result<()> {
        let all = self.columns();
        let find = |name: &&str| {
            all.iter()
                .find(|column| column.name == *name)
                .cloned()
                .with_context(|| format!("{} has no column `{name}`", self.name))
        };
        let columns: Vec<Column> = names.iter().map(find).collect::<Result<_>>()?;
        for file in self.data_files()? {
            let parquet = self.parquet(&file)?;
            self.source.open(&file.location, |_| parquet.scan(&columns, &mut visit))?;
        }
        Ok(())
    }

    /// All rows, in the order PyIceberg reads them.
    pub fn rows(&self) -> Result<Vec<Row>> {
        let (columns, mut rows) = (self.columns(), Vec::new());
        self.scan(&columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>(), |row| {
            rows.push(row.clone())
        })?;
        Ok(rows)
    }

    /// The sum of a column. Nulls add nothing.
    pub fn sum(&self, column: &str) -> Result<f64> {
        let (mut sum, mut is_numeric) = (0.0, true);
        self.scan(&[column], |row| match row[column].number() {
            Some(number) => sum += number,
            None => is_numeric &= row[column] == crate::warehouse::Value::Null,
        })?;
        ensure!(is_numeric, "`{column}` of {} does not hold numbers", self.name);
        Ok(sum)
    }

    /// The sum of a column for each value of the column `by`.
    pub fn sums_by(&self, column: &str, by: &str) -> Result<BTreeMap<String, f64>> {
        let mut sums = BTreeMap::new();
        self.scan(&[column, by], |row| {
            *sums.entry(row[by].to_string()).or_default() += row[column].number().unwrap_or(0.0)
        })?;
        Ok(sums)
    }

    /// The table's folder, from the working folder.
    pub(crate) fn folder(&self) -> Result<String> {
        Ok(self.source.relative(&self.source.path(self.metadata.location())?))
    }

    /// The bytes of one of the table's files.
    pub fn read(&self, location: &str) -> Result<Vec<u8>> {
        Ok(self.source.open(location, |path| Ok(std::fs::read(path)?))?)
    }

    /// The table's earlier metadata files, newest first.
    pub(crate) fn earlier_metadata(&self) -> Vec<String> {
        let (mut found, mut seen) = (Vec::<String>::new(), std::collections::HashSet::new());
        let mut metadata = Some(self.metadata.clone());
        // A log keeps only the last hundred files; the oldest of them logs those before it.
        while let Some(current) = metadata.take() {
            let log = current.metadata_log().iter().rev().map(|entry| entry.metadata_file.clone());
            let known = found.len();
            // A table may delete the files that have left its log.
            let is_kept = |file: &String| {
                known == 0 || self.source.path(file).is_ok_and(|path| path.exists())
            };
            found.extend(log.filter(|file| is_kept(file) && seen.insert(file.clone())));
            let may_go_on = |file: &&String| !file.contains("/00000-");
            metadata = found[known..]
                .last()
                .filter(may_go_on)
                .and_then(|oldest| self.source.metadata(oldest).ok());
        }
        found
    }
}
