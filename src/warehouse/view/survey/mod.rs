//! Lists the catalogs and tables of a folder with all their files, for the `inspect` command.

mod walk;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::{CatalogSource, FileError, Operation, Warehouse, files::Files};
use crate::warehouse::catalog::path::{self, table_folder};
use crate::warehouse::catalog::sqlite::{catalog_files, read_catalog};
use crate::warehouse::remote::Remote;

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
    /// How the metadata file was chosen, for a table that is in no catalog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen_by: Option<&'static str>,
    /// The number of rows, less those that delete files remove. `None` if it cannot be determined.
    pub rows: Option<u64>,
    pub snapshots: usize,
    pub format_version: Option<u8>,
    /// The folder that the stored paths lead to, if that is not the folder being surveyed.
    pub stored_in: Option<String>,
    pub columns: Vec<ColumnSurvey>,
    pub partitioned_by: Vec<String>,
    /// The partitions that hold a data file of the current snapshot.
    pub partitions: Vec<PartitionSurvey>,
    /// The snapshot id of each branch.
    pub branches: BTreeMap<String, i64>,
    pub tags: BTreeMap<String, i64>,
    pub statistics_files: Vec<Link>,
    pub metadata_files: Vec<Link>,
    pub history: Vec<SnapshotSurvey>,
    pub stray_files: Vec<Link>,
    /// One message for each file that is missing, damaged or cannot be read.
    pub problems: Vec<String>,
    /// The paths of all files that the table's metadata names.
    #[serde(skip)]
    named: HashSet<String>,
    /// Why a server did not give one of the table's files.
    #[serde(skip)]
    unanswered: Option<String>,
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
pub struct PartitionSurvey {
    pub name: String,
    pub data_files: usize,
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
    /// The number of manifests that are not listed here, because an earlier snapshot lists them.
    pub inherited_manifests: usize,
}

/// A file, and the files that it names.
#[derive(Serialize)]
pub struct Link {
    pub path: String,
    pub state: FileState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
    /// The manifest lists this file in order to remove it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    /// `position`, `equality` or `vector`, for a delete file. Its `rows` are those that it lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletes: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    /// The head of a branch, or a tag, needs the file.
    Live,
    /// Only earlier states of the table need the file.
    Old,
    /// No metadata names the file.
    Stray,
    Missing,
    Damaged,
    /// Refused by the system, or in a form that is not supported.
    Unreadable,
    /// Not in this folder, so not opened.
    Outside,
}

/// Surveys the tables in a folder, or the one catalog or metadata file that `path` names.
pub fn survey(path: &Path) -> Result<Survey> {
    let path = dunce::canonicalize(path)
        .map_err(|error| anyhow::anyhow!("cannot open {}: {error}", path.display()))?;
    let is_metadata =
        path.is_file() && [".json", ".gz"].iter().any(|end| path.to_string_lossy().ends_with(end));
    let folder = match path.parent() {
        _ if is_metadata => table_folder(&path),
        Some(parent)
            if path.is_file()
                || (path.ends_with("metadata") && catalog_files(&path).is_empty()) =>
        {
            parent
        }
        _ => &path,
    };
    let (catalogs, mut loose) = match path.is_file() {
        true if is_metadata => (Vec::new(), vec![path::row(folder, &path, "its name")]),
        true => (vec![path.clone()], Vec::new()),
        false => (catalogs_in(folder)?, path::tables(folder)),
    };
    loose.retain(|row| catalogs.is_empty() || row.chosen_by == Some(path::BY_HINT));
    if catalogs.is_empty() && loose.is_empty() {
        bail!(
            "no SQLite Iceberg catalog in {}, and no table's folder; give the folder that holds one",
            folder.display()
        );
    }
    let mut survey = Survey { catalogs: Vec::new(), tables: Vec::new() };
    for file in catalogs {
        let name = crate::files::with_slashes(file.strip_prefix(folder)?);
        let mut link = Link::new(name.clone(), FileState::Live);
        match Warehouse::open_file(folder, &file, None) {
            Ok(warehouse) => survey
                .tables
                .extend(warehouse.tables().iter().map(|row| walk::table(&warehouse, row, &name))),
            Err(error) => link.fail(&error),
        }
        survey.catalogs.push(link);
    }
    let uncatalogued =
        Warehouse::load(Files::new(folder, &[])?.into(), CatalogSource::Folders(Vec::new()))?;
    survey.tables.extend(loose.iter().map(|row| walk::table(&uncatalogued, row, "")));
    Ok(survey.without_false_strays())
}

/// Surveys the tables of a course that keeps them on servers.
pub fn survey_remote(folder: &Path, remote: &Remote) -> Result<Survey> {
    let warehouse = Warehouse::open_mounted(folder, &[], None, Some((remote, None)))?;
    let without_password = |url: &url::Url| {
        let mut shown = url.clone();
        let _ = shown.set_password(None);
        shown.to_string()
    };
    let catalog = remote.catalog.as_ref().or(remote.others.first());
    let name = catalog.map_or(folder.display().to_string(), without_password);
    let tables = warehouse.tables().iter().map(|row| walk::table(&warehouse, row, &name)).collect();
    Ok(Survey { catalogs: vec![Link::new(name, FileState::Live)], tables }.without_false_strays())
}

fn catalogs_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = catalog_files(folder);
    if !files.is_empty() {
        return Ok(files);
    }
    // A catalog whose SQLite header is damaged can only be recognised by its file extension.
    let is_damaged = |file: &PathBuf| {
        file.extension().is_some_and(|end| end == "db" || end == "sqlite")
            && file.is_file()
            && read_catalog(file).is_err()
    };
    Ok(std::fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(is_damaged).collect())
}

impl Survey {
    /// Keeps as strays only the files that no table names. Tables can share a folder, after a rename or
    /// across catalogs, so each table's list starts with all the files in its folder.
    fn without_false_strays(mut self) -> Self {
        let named: HashSet<String> =
            self.tables.iter_mut().flat_map(|table| std::mem::take(&mut table.named)).collect();
        for table in &mut self.tables {
            table.stray_files.retain(|file| !named.contains(&file.path));
        }
        self
    }

    /// Whether no file is missing or damaged. It is an error if no catalog could be read, or if a
    /// server did not answer.
    pub fn verdict(&self) -> Result<bool> {
        if let Some(cause) = self.tables.iter().find_map(|table| table.unanswered.as_ref()) {
            bail!("{cause}");
        }
        let problems: Vec<&str> =
            self.catalogs.iter().filter_map(|catalog| catalog.problem.as_deref()).collect();
        if problems.len() == self.catalogs.len() && self.tables.is_empty() {
            bail!("{}", problems.join("; "));
        }
        Ok(problems.is_empty() && self.tables.iter().all(|table| table.problems.is_empty()))
    }
}

impl Link {
    fn new(path: String, state: FileState) -> Self {
        Self {
            path,
            state,
            rows: None,
            removed: false,
            deletes: None,
            note: None,
            problem: None,
            files: Vec::new(),
        }
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.problem = Some(format!("{error:#}"));
        self.state = match error.downcast_ref() {
            Some(FileError::Missing(_)) => FileState::Missing,
            Some(FileError::Outside(_) | FileError::Remote(_)) => FileState::Outside,
            Some(FileError::Unreadable(..) | FileError::Unanswered(..)) => FileState::Unreadable,
            _ => FileState::Damaged,
        };
    }
}
