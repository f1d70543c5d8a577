//! The one store of states. Every bench saves to it, and any bench with the same paths can restore from it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use blake3::Hash;

use super::stored_states::StoredStates;
use crate::cleanup::TempFolder;
use crate::engine::{SavedState, Workbench};
use crate::files::remove_tree;
use crate::panics::locked;

pub struct States {
    /// In a run that uses the cache, a state that may outlast the run is saved there.
    pub stored: Option<StoredStates>,
    /// The states that last only as long as this store. Their files are in `folder`.
    copies: Mutex<HashMap<Hash, Arc<StateCopy>>>,
    folder: TempFolder,
}

/// A saved state. Its files are removed once the store has released it and no bench is reading them.
struct StateCopy {
    folder: PathBuf,
    state: SavedState,
    /// Tables hold absolute paths, so a state is only good at the path that it was made at.
    root: PathBuf,
}

impl Drop for StateCopy {
    fn drop(&mut self) {
        let _ = remove_tree(&self.folder);
    }
}

impl States {
    pub fn new(prefix: &str, stored: Option<StoredStates>) -> Result<Self> {
        let folder = TempFolder::new(&std::env::temp_dir(), prefix, false)?;
        Ok(Self { stored, copies: Mutex::default(), folder })
    }

    /// Saves the bench's state in the cache for later runs, unless it is too large.
    pub fn store(&self, key: &Hash, bench: &mut Workbench) {
        if let Some(stored) = self.stored_for(bench) {
            stored.put(key, bench);
        }
    }

    /// Saves what the bench holds, unless the store has that state already.
    pub fn save(&self, key: &Hash, bench: &mut Workbench) -> Result<()> {
        let is_stored = self.stored_for(bench).is_some_and(|stored| stored.has(key, bench));
        if !is_stored && self.copy_for(key, bench).is_none() {
            let folder = self.folder.path().join(uuid::Uuid::new_v4().to_string());
            std::fs::create_dir(&folder).context("cannot save the working folder")?;
            let (state, root) = (bench.export(&folder)?, bench.seen_root().into());
            locked(&self.copies).insert(*key, StateCopy { folder, state, root }.into());
        }
        Ok(())
    }

    /// Returns whether the bench now holds the state. After a failure, the bench's contents are undefined.
    pub fn restore(&self, key: &Hash, bench: &mut Workbench) -> Result<bool> {
        match self.copy_for(key, bench) {
            Some(copy) => bench.import(&copy.folder, &copy.state).map(|()| true),
            None => Ok(self.stored_for(bench).is_some_and(|stored| stored.restore(key, bench))),
        }
    }

    pub fn has(&self, key: &Hash, bench: &Workbench) -> bool {
        self.copy_for(key, bench).is_some()
            || self.stored_for(bench).is_some_and(|stored| stored.has(key, bench))
    }

    /// Removes a state from this run and from the cache.
    pub fn remove(&self, key: &Hash, bench: &Workbench) {
        self.release(key);
        if let Some(stored) = self.stored_for(bench) {
            stored.remove(key, bench);
        }
    }

    /// Frees this run's copy of a state. A copy in the cache stays.
    pub fn release(&self, key: &Hash) {
        let _removed_once_unlocked = locked(&self.copies).remove(key);
    }

    pub fn release_all_but(&self, is_wanted: impl Fn(&Hash) -> bool) {
        locked(&self.copies).retain(|key, _| is_wanted(key));
    }

    fn copy_for(&self, key: &Hash, bench: &Workbench) -> Option<Arc<StateCopy>> {
        locked(&self.copies).get(key).filter(|copy| copy.root == bench.seen_root()).cloned()
    }

    fn stored_for(&self, bench: &Workbench) -> Option<&StoredStates> {
        if bench.has_the_usual_paths { self.stored.as_ref() } else { None }
    }
}
