//! A temp working folder whose states can be saved and brought back.
//!
//! Iceberg stores absolute paths, so a state is only ever restored to the very same place.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use blake3::Hash;

use crate::cleanup::TempFolder;
use crate::course::Entry;
use crate::files::{copy_tree, remove_tree};

const STATE_FOLDERS: [&str; 3] = ["work", "home", "tmp"];

pub struct Workbench {
    root: TempFolder,
    saved: HashSet<Hash>,
    /// For each script that a page saved: the page, and the page's line for each of its own.
    pub(super) scripts: HashMap<PathBuf, (String, Vec<usize>)>,
}

impl Workbench {
    /// `prefix` starts the temp folder's name.
    pub fn new(prefix: &str, is_kept: bool) -> Result<Self> {
        let root = TempFolder::new(&std::env::temp_dir(), prefix, is_kept)?;
        let bench = Self { root, saved: HashSet::new(), scripts: HashMap::new() };
        std::fs::create_dir(bench.private()).context("cannot create the working folder")?;
        bench.clear()?;
        Ok(bench)
    }

    pub fn work(&self) -> PathBuf {
        self.root.path().join("work")
    }

    pub(super) fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub(super) fn tmp(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    /// For the harness's own files, which a lesson's `ls` must not show.
    pub(super) fn private(&self) -> PathBuf {
        self.root.path().join("harness")
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn clear(&self) -> Result<()> {
        for folder in STATE_FOLDERS.map(|name| self.root.path().join(name)) {
            remove_tree(&folder)
                .and_then(|()| std::fs::create_dir(&folder))
                .context("cannot create the working folder")?;
        }
        Ok(())
    }

    pub fn copy_data(&self, entry: &Entry) -> Result<()> {
        entry.data.iter().try_for_each(|path| {
            copy_tree(&entry.settings.root.join(path), &self.work().join(path), true)
        })
    }

    pub fn has(&self, state: &Hash) -> bool {
        self.saved.contains(state)
    }

    pub fn save(&mut self, state: Hash) -> Result<()> {
        if !self.has(&state) {
            copy_state(self.root.path(), &self.shelf(&state))?;
            self.saved.insert(state);
        }
        Ok(())
    }

    pub fn restore(&self, state: &Hash) -> Result<()> {
        self.clear()?;
        copy_state(&self.shelf(state), self.root.path())
    }

    pub fn forget(&mut self, is_unwanted: impl Fn(&Hash) -> bool) {
        for state in self.saved.extract_if(is_unwanted).collect::<Vec<_>>() {
            let _ = remove_tree(&self.shelf(&state));
        }
    }

    fn shelf(&self, state: &Hash) -> PathBuf {
        self.private().join(&state.to_hex()[..32])
    }
}

fn copy_state(from: &Path, to: &Path) -> Result<()> {
    let present = STATE_FOLDERS.iter().filter(|name| from.join(name).exists());
    present.into_iter().try_for_each(|name| copy_tree(&from.join(name), &to.join(name), false))
}
