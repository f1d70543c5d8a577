//! The `course.toml` files that one command edits. They are saved together, or not at all.

use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::settings_file::SettingsFile;
use crate::course::{Entry, Plan};
use crate::files::Replacement;

/// By the real path of each file's folder.
#[derive(Default)]
pub struct Drafts(BTreeMap<PathBuf, SettingsFile>);

impl Drafts {
    pub fn open(&mut self, path: &Path) -> Result<&mut SettingsFile> {
        Ok(match self.0.entry(dunce::canonicalize(path.with_file_name("."))?) {
            Occupied(known) => known.into_mut(),
            Vacant(new) => new.insert(SettingsFile::open(path)?),
        })
    }

    /// The file of a lesson's course. If there is none, a new one in the folder that was named.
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
        // Entries are removed by their places, which are those of the text that the plan read.
        ensure!(
            file.is_changed() || file.original_text == entry.settings.text,
            "{} has changed meanwhile; run this again",
            entry.settings.name
        );
        Ok(file)
    }

    /// The new text of each file that has one.
    pub fn texts(&self) -> HashMap<PathBuf, String> {
        let changed = self.0.iter().filter(|(_, file)| file.is_changed());
        changed.map(|(folder, file)| (folder.clone(), file.text())).collect()
    }

    pub fn write_aside(&self) -> Result<Vec<Replacement>> {
        self.0.values().filter(|file| file.is_changed()).map(SettingsFile::write_aside).collect()
    }
}
