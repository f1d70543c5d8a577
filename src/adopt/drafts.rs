//! The `course.toml` files that one command edits. They are saved together, or not at all.

use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::settings_file::SettingsFile;
use crate::course::{Entry, Plan};
use crate::files::Replacement;

/// The open files, keyed by the real path of each file's folder.
#[derive(Default)]
pub struct Drafts(BTreeMap<PathBuf, SettingsFile>);

impl Drafts {
    pub fn open(&mut self, path: &Path) -> Result<&mut SettingsFile> {
        Ok(match self.0.entry(dunce::canonicalize(path.with_file_name("."))?) {
            Occupied(known) => known.into_mut(),
            Vacant(new) => new.insert(SettingsFile::open(path)?),
        })
    }

    /// The `course.toml` of a lesson's course. If there is none, starts a new file in the folder that
    /// the command named, or else beside the page.
    pub fn of_lesson(&mut self, entry: &Entry, plan: &Plan) -> Result<&mut SettingsFile> {
        if entry.settings.name.is_empty() {
            let page = entry.path.as_deref().unwrap_or(Path::new(""));
            let holds_page = |path: &&PathBuf| {
                path.is_dir() && page.starts_with(path.strip_prefix(".").unwrap_or(path))
            };
            return match plan.paths.iter().find(holds_page) {
                Some(folder) => self.open(&folder.join("course.toml")),
                None => self.open(&page.with_file_name("course.toml")),
            };
        }
        let file = self.open(&entry.settings.root.join("course.toml"))?;
        // Entries are removed by index, and the indexes refer to the text that the plan read.
        ensure!(
            file.is_changed() || file.original_text == entry.settings.text,
            "{} has changed meanwhile; run this again",
            entry.settings.name
        );
        Ok(file)
    }

    /// The new text of each changed file, keyed by the real path of its folder.
    pub fn texts(&self) -> HashMap<PathBuf, String> {
        let changed = self.0.iter().filter(|(_, file)| file.is_changed());
        changed.map(|(folder, file)| (folder.clone(), file.text())).collect()
    }

    pub fn write_aside(&self) -> Result<Vec<Replacement>> {
        self.0.values().filter(|file| file.is_changed()).map(SettingsFile::write_aside).collect()
    }
}
