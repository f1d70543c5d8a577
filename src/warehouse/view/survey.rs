//! Follows every table's chain of files, and goes on past whatever is broken.

use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::{
    CatalogRow, FileError, Manifest, Operation, Placement, Snapshot, Table, Warehouse,
    catalog_files,
};

#[derive(Serialize)]
pub struct Survey {
    pub catalogs: Vec<Link>,
    pub tables: Vec<TableSurvey>,
}

#[derive(Default, Serialize)]
pub struct TableSurvey {
    pub name: String,
    pub catalog: String,
    pub catalog_file: String,
    /// From the manifests; `None` when they cannot be read.
    pub rows: Option<u64>,
    pub snapshots: usize,
    pub format_version: Option<u8>,
    /// The folder that the stored paths lead to, when it is not this one.
    pub stored_in: Option<String>,
    pub columns: Vec<ColumnSurvey>,
    pub partitioned_by: Vec<String>,
    pub metadata_files: Vec<Link>,
    pub history: Vec<SnapshotSurvey>,
    pub stray_files: Vec<Link>,
    /// What is missing or damaged.
    pub problems: Vec<String>,
    #[serde(skip)]
    named: HashSet<String>,
}

#[derive(Serialize)]
pub struct ColumnSurvey {
    pub id: i32,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub required: bool,
}

#[derive(Serialize)]
pub struct SnapshotSurvey {
    pub id: i64,
    pub operation: Operation,
    pub current: bool,
    pub added_rows: Option<u64>,
    pub deleted_rows: Option<u64>,
    pub total_rows: Option<u64>,
    pub manifest_list: Link,
    /// Manifests that an earlier snapshot shows already.
    pub inherited_manifests: usize,
}

/// A file, and the files that it names.
#[derive(Serialize)]
pub struct Link {
    pub path: String,
    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
    /// The manifest lists this file in order to remove it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// The table as it is now needs the file.
    Live,
    /// Only earlier states need it.
    Old,
    /// No metadata names it.
    Stray,
    Missing,
    Damaged,
    /// Refused by the system, or in a form that is not supported.
    Unreadable,
    /// Not in this folder, so not opened.
    Outside,
}

/// Surveys the catalogs in a folder, or the one catalog file that `path` names.
pub fn survey(path: &Path) -> Result<Survey> {
    let path = dunce::canonicalize(path)
        .map_err(|error| anyhow::anyhow!("cannot open {}: {error}", path.display()))?;
    let folder = if path.is_file() { path.parent().unwrap_or(&path) } else { &path };
    let mut files = if path.is_file() { vec![path.clone()] } else { catalog_files(folder) };
    if files.is_empty() {
        // A catalog whose header is gone can only be known by its name.
        let is_damaged = |file: &PathBuf| {
            file.extension().is_some_and(|end| end == "db" || end == "sqlite")
                && super::read_catalog(file).is_err()
        };
        files = std::fs::read_dir(folder)?
            .flatten()
            .map(|entry| entry.path())
            .filter(is_damaged)
            .collect();
    }
    if files.is_empty() {
        bail!(
            "no SQLite Iceberg catalog in {}; give the folder that holds the catalog file",
            folder.display()
        );
    }
    let mut survey = Survey { catalogs: Vec::new(), tables: Vec::new() };
    for file in files {
        let name = crate::files::with_slashes(file.strip_prefix(folder)?);
        let mut link = Link::new(name.clone(), State::Live);
        match Warehouse::open_file(folder, &file, None) {
            Ok(warehouse) => survey
                .tables
                .extend(warehouse.tables().iter().map(|row| table(&warehouse, row, &name))),
            Err(error) => link.fail(&error),
        }
        survey.catalogs.push(link);
    }
    // Tables can share a folder, after a rename or across catalogs.
    let named: HashSet<String> =
        survey.tables.iter_mut().flat_map(|table| std::mem::take(&mut table.named)).collect();
    survey
        .tables
        .iter_mut()
        .for_each(|table| table.stray_files.retain(|file| !named.contains(&file.path)));
    Ok(survey)
}

/// Looks only at the end: together, a table's metadata files grow with the square of its commits.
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

impl Survey {
    /// Whether no file is missing or damaged. With no readable catalog, nothing can be said.
    pub fn verdict(&self) -> Result<bool> {
        let problems: Vec<&str> =
            self.catalogs.iter().filter_map(|catalog| catalog.problem.as_deref()).collect();
        if problems.len() == self.catalogs.len() {
            bail!("{}", problems.join("; "));
        }
        Ok(problems.is_empty() && self.tables.iter().all(|table| table.problems.is_empty()))
    }
}

impl Link {
    fn new(path: String, state: State) -> Self {
        Self { path, state, rows: None, removed: false, problem: None, files: Vec::new() }
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.problem = Some(format!("{error:#}"));
        self.state = match error.downcast_ref() {
            Some(FileError::Missing(_)) => State::Missing,
            Some(FileError::Outside(_) | FileError::Remote(_)) => State::Outside,
            Some(FileError::Unreadable(..)) => State::Unreadable,
            _ => State::Damaged,
        };
    }
}

fn table(warehouse: &Warehouse, row: &CatalogRow, catalog_file: &str) -> TableSurvey {
    let stored_in = match warehouse.placement(row) {
        Placement::Moved(folder) | Placement::Outside(folder) => Some(folder),
        Placement::Here | Placement::Remote => None,
    };
    let (name, catalog, catalog_file) = (row.name(), row.catalog.clone(), catalog_file.to_string());
    let mut found =
        TableSurvey { name, catalog, catalog_file, stored_in, ..TableSurvey::default() };
    let mut walk = Walk {
        warehouse,
        live: HashSet::from([row.metadata_location.clone()]),
        ..Walk::new(warehouse)
    };
    let (link, table) = walk.link(&row.metadata_location, || warehouse.table_of(row));
    found.metadata_files.push(link);
    if let Some(table) = table {
        walk.describe(&table, &mut found);
    }
    TableSurvey { problems: walk.problems, named: walk.named, ..found }
}

struct Walk<'a> {
    warehouse: &'a Warehouse,
    live: HashSet<String>,
    shown_manifests: HashSet<String>,
    named: HashSet<String>,
    problems: Vec<String>,
}

impl<'a> Walk<'a> {
    fn new(warehouse: &'a Warehouse) -> Self {
        Self {
            warehouse,
            live: HashSet::new(),
            shown_manifests: HashSet::new(),
            named: HashSet::new(),
            problems: Vec::new(),
        }
    }

    fn describe(&mut self, table: &Table, found: &mut TableSurvey) {
        let files = &self.warehouse.files;
        self.live.extend(table.snapshot().map(|snapshot| snapshot.manifest_list));
        found.rows = table.data_files().ok().map(|files| {
            files.iter().fold(0, |rows: u64, file| rows.saturating_add(file.record_count))
        });
        for manifest in table.manifests().unwrap_or_default() {
            let entries = files.manifest(&manifest).unwrap_or_default();
            self.live.extend(
                entries.iter().filter(|file| !file.is_deleted).map(|file| file.location.clone()),
            );
            self.live.insert(manifest.location);
        }

        found.format_version = Some(table.metadata.format_version() as u8);
        found.columns = (table.columns().into_iter())
            .map(|column| ColumnSurvey {
                id: column.id,
                name: column.name,
                kind: column.kind,
                required: column.required,
            })
            .collect();
        found.partitioned_by = (table.metadata.default_partition_spec().fields().iter())
            .map(|field| {
                let source = table.metadata.current_schema().name_by_field_id(field.source_id);
                format!("{}({})", field.transform, source.unwrap_or(&field.name))
            })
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
            .iter()
            .map(|path| Link::new(files.relative(path), State::Stray))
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
            current: table.metadata.current_snapshot_id() == Some(snapshot.id),
            added_rows: counter("added-records"),
            deleted_rows: counter("deleted-records"),
            total_rows: counter("total-records"),
            inherited_manifests: manifests.len() - manifest_list.files.len(),
            manifest_list,
        }
    }

    fn manifest(&mut self, manifest: &Manifest) -> Link {
        let files = &self.warehouse.files;
        let (mut link, entries) = self.link(&manifest.location, || files.manifest(manifest));
        for file in entries.unwrap_or_default().iter() {
            let check = |path: &Path| {
                if file.format == "PARQUET" {
                    super::ParquetFile::open(path).map(drop)
                } else {
                    Ok(())
                }
            };
            let (entry, _) = self.link(&file.location, || Ok(files.open(&file.location, check)?));
            link.files.push(Link {
                rows: Some(file.record_count),
                removed: file.is_deleted,
                ..entry
            });
        }
        link
    }

    fn link<T>(&mut self, location: &str, read: impl FnOnce() -> Result<T>) -> (Link, Option<T>) {
        let files = &self.warehouse.files;
        let path = files.path(location).ok();
        let name = path.as_ref().map_or(location.to_string(), |path| files.relative(path));
        let is_first_sight = self.named.insert(name.clone());
        let mut link =
            Link::new(name, if self.live.contains(location) { State::Live } else { State::Old });
        let content = read().map_err(|error| link.fail(&error)).ok();
        if is_first_sight {
            self.problems.extend(link.problem.clone());
        }
        (link, content)
    }
}
