//! The snapshots whose page was removed, renamed or excluded, or is no longer read as a lesson.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Entry;
use super::discover::folder_of;
use crate::course::Settings;
use crate::files::real_path;
use crate::snapshot::{file_name, snapshots_in};

#[derive(Clone)]
pub struct Gone {
    pub lesson: String,
    pub file: PathBuf,
    /// The argument that asked for its course.
    pub asked_by: PathBuf,
}

/// Finds the snapshots that belong to none of `entries`, which are all of the course's lessons. Finds
/// nothing unless one of `paths` covers the whole course.
pub fn find(settings: &Settings, entries: &[Entry], paths: &[PathBuf]) -> Result<Vec<Gone>> {
    let Some(folder) = settings.snapshot_folder()? else { return Ok(Vec::new()) };
    let root = real_path(&settings.root.join("."))?;
    let covers_it = |path: &&PathBuf| {
        let top = if path.ends_with("course.toml") { folder_of(path) } else { path };
        real_path(top).is_ok_and(|top| root.starts_with(top))
    };
    let Some(asked_by) = paths.iter().find(covers_it) else { return Ok(Vec::new()) };
    let in_use: HashSet<PathBuf> =
        entries.iter().map(|it| folder.join(file_name(&it.id))).collect();
    let unused = snapshots_in(&folder, |path: &Path| in_use.contains(path)).into_iter();
    Ok(unused.map(|(lesson, file)| Gone { lesson, file, asked_by: asked_by.clone() }).collect())
}
