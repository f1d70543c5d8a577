//! The states that lessons left, kept between runs so that a run can start at the first lesson that changed.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use blake3::Hash;
use serde::{Deserialize, Serialize};

use crate::cleanup::TempFolder;
use crate::engine::{SavedState, Workbench};
use crate::files::{remove_tree, with_slashes};

const MOST_BYTES: u64 = 512 << 20;
const MOST_BYTES_OF_ONE: u64 = 64 << 20;
const BLOCK: u64 = 4096;
const FILES: &str = "files";
const LABEL: &str = "label.json";

/// The states in the cache. Failing to write or read one is no error: the state is just made again.
pub struct StoredStates {
    folder: PathBuf,
    most_bytes: u64,
    /// The number of bytes written since the last [`Self::trim`].
    written: AtomicU64,
}

#[derive(Serialize, Deserialize)]
struct Label {
    state: SavedState,
    bytes: u64,
    /// When the state was saved. A folder's modification time is too coarse to order the states of
    /// quick lessons.
    made: SystemTime,
    /// A hash of each file's name, size, mode and time, which reveals a lost or edited file.
    seal: String,
}

impl StoredStates {
    pub fn within(cache_folder: &Path) -> Self {
        Self { folder: cache_folder.join("states"), most_bytes: MOST_BYTES, written: 0.into() }
    }

    /// Tables hold absolute paths, so a state is only good at the path that it was made at.
    fn folder_of(&self, key: &Hash, bench: &Workbench) -> PathBuf {
        let name =
            blake3::keyed_hash(key.as_bytes(), bench.seen_root().as_os_str().as_encoded_bytes());
        self.folder.join(&name.to_hex()[..32])
    }

    /// A name for a chain's temp folder that is the same on every run, and as long as a random one.
    pub fn bench_name(&self, prefix: &str, first_page: &str) -> String {
        let name = format!("{:?}", (&self.folder, std::path::absolute(first_page).ok()));
        format!("{prefix}{}", &blake3::hash(name.as_bytes()).to_hex()[..6])
    }

    pub fn put(&self, key: &Hash, bench: &mut Workbench) {
        let _ = self.try_put(&self.folder_of(key, bench), bench);
    }

    fn try_put(&self, target: &Path, bench: &mut Workbench) -> Result<()> {
        let bytes = bench.state_mounts().iter().map(|mount| size(&mount.real)).sum();
        ensure!(bytes <= MOST_BYTES_OF_ONE);
        // A long chain writes more than fits, and its latest states are the ones worth keeping.
        if self.written.load(Ordering::Relaxed) > self.most_bytes / 4 {
            self.trim();
        }
        self.written.fetch_add(bytes + 3 * BLOCK, Ordering::Relaxed);
        std::fs::create_dir_all(&self.folder)?;
        let draft = TempFolder::new(&self.folder, ".draft-", false)?;
        let files = draft.path().join(FILES);
        std::fs::create_dir(&files)?;
        let label = Label {
            state: bench.export(&files)?,
            bytes,
            made: SystemTime::now(),
            seal: seal(&files),
        };
        std::fs::write(draft.path().join(LABEL), serde_json::to_vec(&label)?)?;
        remove_tree(target)?;
        Ok(std::fs::rename(draft.path(), target)?)
    }

    /// Returns whether the bench now holds the state. After a failure, the bench's contents are undefined.
    pub fn restore(&self, key: &Hash, bench: &mut Workbench) -> bool {
        let folder = self.folder_of(key, bench);
        let Some(label) = label(&folder) else { return false };
        let files = folder.join(FILES);
        // Check the hash after the copy, since another run may remove the state during the copy.
        bench.import(&files, &label.state).is_ok() && seal(&files) == label.seal
    }

    pub fn has(&self, key: &Hash, bench: &Workbench) -> bool {
        self.folder_of(key, bench).is_dir()
    }

    pub fn remove(&self, key: &Hash, bench: &Workbench) {
        let _ = remove_tree(&self.folder_of(key, bench));
    }

    /// Removes the oldest states until the rest fit.
    pub fn trim(&self) {
        if self.written.swap(0, Ordering::Relaxed) == 0 {
            return;
        }
        let describe = |entry: std::fs::DirEntry| {
            label(&entry.path()).map(|label| (label.made, label.bytes, entry.path()))
        };
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut states: Vec<(SystemTime, u64, PathBuf)> = entries.filter_map(describe).collect();
        states.sort();
        let mut total = 0;
        for (_, bytes, folder) in states.iter().rev() {
            total += bytes + 3 * BLOCK;
            if total > self.most_bytes {
                let _ = remove_tree(folder);
            }
        }
    }
}

fn label(folder: &Path) -> Option<Label> {
    serde_json::from_slice(&std::fs::read(folder.join(LABEL)).ok()?).ok()
}

fn size(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
    entries.filter_map(|entry| Some(entry.metadata().ok()?.len().next_multiple_of(BLOCK))).sum()
}

fn seal(folder: &Path) -> String {
    let mut seal = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        let file = entry.metadata().ok().filter(|found| found.is_file());
        let file =
            file.map(|found| (found.len(), found.modified().ok(), crate::platform::mode(&found)));
        let name = entry.path().strip_prefix(folder).map(with_slashes);
        seal.update(format!("{name:?} {file:?}").as_bytes());
    }
    seal.finalize().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_states_are_kept_and_come_back_only_whole() {
        let temp = tempfile::tempdir().unwrap();
        let states = StoredStates { most_bytes: 40 * BLOCK, ..StoredStates::within(temp.path()) };
        let mut bench = Workbench::new("test-", false).unwrap();
        let key = |number: u8| blake3::hash(&[number]);
        for number in 0..50 {
            std::fs::write(bench.work().join("n"), [number]).unwrap();
            states.put(&key(number), &mut bench);
        }
        states.trim();
        std::fs::remove_file(states.folder_of(&key(48), &bench).join("files/work/n")).unwrap();
        let restored = [0, 48, 49].map(|number| states.restore(&key(number), &mut bench));
        assert_eq!(restored, [false, false, true]);
        assert_eq!(std::fs::read(bench.work().join("n")).unwrap(), [49]);
    }
}
