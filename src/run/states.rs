//! The states that lessons left, kept between runs so that the next can start where code changed.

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

/// A state that cannot be written or read whole is only made again.
pub struct States {
    folder: PathBuf,
    /// By this run, which would gain nothing from pushing its own states out.
    written: AtomicU64,
}

#[derive(Serialize, Deserialize)]
struct Label {
    state: SavedState,
    bytes: u64,
    /// Of each file's name, size, mode and time, so that a loss or an edit shows.
    seal: String,
}

impl States {
    pub fn open() -> Option<Self> {
        Some(Self { folder: crate::files::cache_folder().ok()?.join("states"), written: 0.into() })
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
        ensure!(self.written.fetch_add(bytes, Ordering::Relaxed) + bytes <= MOST_BYTES);
        std::fs::create_dir_all(&self.folder)?;
        let draft = TempFolder::new(&self.folder, ".draft-", false)?;
        let files = draft.path().join(FILES);
        std::fs::create_dir(&files)?;
        let label = Label { state: bench.export(&files)?, bytes, seal: seal(&files) };
        std::fs::write(draft.path().join(LABEL), serde_json::to_vec(&label)?)?;
        remove_tree(target)?;
        Ok(std::fs::rename(draft.path(), target)?)
    }

    /// Returns whether the bench now holds that state. If not, it may hold anything.
    pub fn restore(&self, key: &Hash, bench: &mut Workbench) -> bool {
        let folder = self.folder_of(key, bench);
        let Some(label) = label(&folder) else { return false };
        let files = folder.join(FILES);
        // Sealed after the copy, since another run may remove it meanwhile.
        bench.import(&files, &label.state).is_ok() && seal(&files) == label.seal
    }

    pub fn has(&self, key: &Hash, bench: &Workbench) -> bool {
        self.folder_of(key, bench).is_dir()
    }

    pub fn trim(&self) {
        if self.written.load(Ordering::Relaxed) > 0 {
            self.trim_to(MOST_BYTES);
        }
    }

    /// Removes the oldest states until the rest fit.
    fn trim_to(&self, most: u64) {
        let describe = |entry: std::fs::DirEntry| {
            Some((
                entry.metadata().ok()?.modified().ok()?,
                label(&entry.path())?.bytes,
                entry.path(),
            ))
        };
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut states: Vec<(SystemTime, u64, PathBuf)> = entries.filter_map(describe).collect();
        states.sort();
        let mut total = 0;
        for (_, bytes, folder) in states.iter().rev() {
            total += bytes + 3 * BLOCK;
            if total > most {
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
    fn a_state_comes_back_only_whole_and_the_oldest_goes_first() {
        let temp = tempfile::tempdir().unwrap();
        let states = States { folder: temp.path().into(), written: 0.into() };
        let mut bench = Workbench::new("test-", false).unwrap();
        let keys = [1, 2, 3].map(|number: u8| {
            std::fs::write(bench.work().join("n"), [number]).unwrap();
            let key = blake3::hash(&[number]);
            states.put(&key, &mut bench);
            let age = std::time::Duration::from_secs(100 - u64::from(number));
            let folder = std::fs::File::open(states.folder_of(&key, &bench)).unwrap();
            folder.set_modified(SystemTime::now() - age).unwrap();
            key
        });
        let one = label(&states.folder_of(&keys[0], &bench)).unwrap().bytes + 3 * BLOCK;
        states.trim_to(2 * one);
        std::fs::remove_file(states.folder_of(&keys[2], &bench).join("files/work/n")).unwrap();
        assert_eq!(
            [0, 2, 1].map(|place| states.restore(&keys[place], &mut bench)),
            [false, false, true]
        );
        assert_eq!(std::fs::read(bench.work().join("n")).unwrap(), [2]);
    }
}
