//! A copy of a bench's state, which another bench with the same paths can go on from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Workbench;
use crate::files::{Links, copy_tree};

/// The part of a bench's state that is not in the copied folders.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedState {
    created: SystemTime,
    scripts: HashMap<PathBuf, (String, Vec<usize>)>,
}

impl Workbench {
    /// Copies the state into `folder`, which is empty.
    pub fn export(&mut self, folder: &Path) -> Result<SavedState> {
        self.stop_services()?;
        self.large_files.copy(&self.real.state(), folder)?;
        Ok(SavedState { created: self.created, scripts: self.scripts.clone() })
    }

    pub fn import(&mut self, folder: &Path, state: &SavedState) -> Result<()> {
        self.clear()?;
        self.created = self.created.min(state.created);
        self.scripts.clone_from(&state.scripts);
        copy_tree(folder, &self.real.root, Links::Kept)
    }
}
