//! The course's files that a lesson finds in its working folder.

use std::fs::File;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Workbench;
use crate::course::Entry;
use crate::files::{Links, copy_tree, create_plain_folders, leads_above};

#[derive(Clone, Default)]
pub struct Data {
    /// The course's folder.
    pub course: PathBuf,
    paths: Vec<String>,
}

impl Data {
    pub fn of(entry: &Entry) -> Self {
        Self { course: entry.settings.root.clone(), paths: entry.data.clone() }
    }

    pub fn copy_to(&self, bench: &Workbench) -> Result<()> {
        let (course, work) = (self.course.join("."), bench.work());
        let links = if bench.is_confined() { Links::Within(&course) } else { Links::Followed };
        for path in self.paths.iter().map(Path::new) {
            create_plain_folders(&work, path.parent().unwrap_or(path))?;
            copy_tree(&self.course.join(path), &work.join(path), links)?;
        }
        Ok(())
    }
}

impl Hash for Data {
    /// Hashes all that a copy would hold: names, modes and bytes, with links followed.
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.course, &self.paths).hash(state);
        for root in self.paths.iter().map(|path| self.course.join(path)) {
            let entries = walkdir::WalkDir::new(&root).follow_links(true).sort_by_file_name();
            for entry in entries.into_iter().filter_entry(|it| !leads_above(it, &root)).flatten() {
                let Ok(found) = entry.metadata() else { continue };
                (entry.path(), crate::platform::mode(&found)).hash(state);
                if found.is_file()
                    && let Ok(file) = File::open(entry.path())
                {
                    let mut bytes = blake3::Hasher::new();
                    bytes.update_reader(file).ok().map(|bytes| bytes.finalize()).hash(state);
                }
            }
        }
    }
}
