//! Copies a bench's folders. A large file that has not changed since the last copy is not written again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Result;

use crate::files::{Links, copy_file, copy_tree_with, remove_file, remove_tree};
use crate::platform;

const SMALLEST_SHARED: u64 = 256 << 10;

pub struct LargeFiles {
    folder: PathBuf,
    /// The one real copy of each large file of the last state. Saved states have hard links to these.
    shared: HashSet<PathBuf>,
}

impl LargeFiles {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, shared: HashSet::new() }
    }

    /// Copies each of `folders` into `to`.
    pub fn copy(&mut self, folders: &[&Path], to: &Path) -> Result<()> {
        let mut shared = HashSet::new();
        let mut copy = |source: &Path, target: &Path| -> io::Result<()> {
            let found = fs::metadata(source)?;
            let version =
                if found.len() >= SMALLEST_SHARED { platform::file_version(&found) } else { None };
            let Some(copy) = version.map(|version| self.folder.join(version)) else {
                return copy_file(source, target);
            };
            if shared.insert(copy.clone()) && !self.shared.contains(&copy) {
                fs::create_dir_all(&self.folder)?;
                // An earlier copy that failed half way may have left a partial file.
                remove_file(&copy)?;
                copy_file(source, &copy)?;
            }
            fs::hard_link(&copy, target).or_else(|_| copy_file(source, target))
        };
        // A page may have removed one of the folders, or put a symlink in its place.
        for folder in folders.iter().filter(|folder| folder.is_dir() && !folder.is_symlink()) {
            let target = to.join(folder.file_name().unwrap_or_default());
            copy_tree_with(folder, &target, Links::Kept, &mut copy)?;
        }
        for old in self.shared.difference(&shared) {
            remove_file(old)?;
        }
        self.shared = shared;
        Ok(())
    }

    pub fn clear(&mut self) {
        let _ = remove_tree(&self.folder);
        self.shared.clear();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_is_written_again_only_once_it_changes() {
        let temp = tempfile::tempdir().unwrap();
        let (work, mut large) =
            (temp.path().join("work"), LargeFiles::new(temp.path().join("all")));
        fs::create_dir(&work).unwrap();
        let mut save = |number: u8| {
            let copy = temp.path().join(number.to_string());
            large.copy(&[&work], &copy).unwrap();
            copy.join("work/large")
        };
        let links = |file: &Path| platform::hard_links(&file.metadata().unwrap());
        fs::write(work.join("large"), vec![1; 1 << 20]).unwrap();
        let (first, second) = (save(1), save(2));
        assert_eq!(links(&second), 3);
        fs::write(work.join("large"), vec![2; 2 << 20]).unwrap();
        let third = save(3);
        assert_eq!(
            [&first, &third].map(|file| (links(file), fs::read(file).unwrap()[0])),
            [(2, 1), (2, 2)]
        );
    }
}
