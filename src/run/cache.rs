//! Records of the script engine, kept by a key that covers all that they depend on.

use std::path::PathBuf;
use std::time::SystemTime;

use blake3::Hash;
use serde::{Deserialize, Serialize};

use super::keys;
use super::task::Recalled;
use crate::course::Entry;
use crate::record::LessonRecord;

const MOST_BYTES: u64 = 64 << 20;

/// A cache never fails a run: what cannot be read or written is only run again.
pub struct Cache {
    folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    record: LessonRecord,
    /// See [`keys::of_wording`].
    wording: Option<[u8; 32]>,
    /// Which facts and claims the record has answers for, if it has any.
    questions: Option<[u8; 32]>,
}

impl Cache {
    pub fn open() -> Option<Self> {
        Some(Self { folder: crate::files::cache_folder().ok()?.join("results") })
    }

    /// `questions` is `None` for a lesson that is not reported.
    pub fn recall(&self, key: &Hash, entry: &Entry, questions: Option<Hash>) -> Recalled {
        let fits = |stored: &Stored| {
            stored.wording == keys::of_wording(entry, &stored.record).map(Into::into)
        };
        match self.read(key).filter(fits) {
            Some(stored)
                if questions.is_none() || stored.questions == questions.map(Into::into) =>
            {
                Recalled::All(stored.record)
            }
            Some(stored) => Recalled::Steps(stored.record),
            None => Recalled::Nothing,
        }
    }

    pub fn put(&self, key: &Hash, entry: &Entry, record: &LessonRecord, questions: Option<Hash>) {
        let wording = keys::of_wording(entry, record).map(Into::into);
        self.write(
            key,
            &Stored { record: record.clone(), wording, questions: questions.map(Into::into) },
        );
    }

    fn read(&self, key: &Hash) -> Option<Stored> {
        let bytes = std::fs::read(self.folder.join(key.to_string())).ok()?;
        let (checksum, body) = bytes.split_at_checked(blake3::OUT_LEN * 2)?;
        (checksum == seal(key, body).to_hex().as_bytes())
            .then(|| serde_json::from_slice(body).ok())?
    }

    /// The checksum makes a torn write harmless, so no lock or rename is needed.
    fn write(&self, key: &Hash, stored: &Stored) {
        let Ok(body) = serde_json::to_vec(stored) else { return };
        let sealed = [seal(key, &body).to_hex().as_bytes(), &body].concat();
        let _ = std::fs::create_dir_all(&self.folder)
            .and_then(|()| std::fs::write(self.folder.join(key.to_string()), sealed));
    }

    pub fn trim(&self) {
        self.trim_to(MOST_BYTES);
    }

    /// Removes the oldest results until the rest fit. Each takes at least a block of the disk.
    fn trim_to(&self, most: u64) {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let describe = |entry: std::fs::DirEntry| {
            Some((
                entry.metadata().ok()?.modified().ok()?,
                entry.metadata().ok()?.len(),
                entry.path(),
            ))
        };
        let mut files: Vec<(SystemTime, u64, PathBuf)> = entries.filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.iter().rev() {
            total += size.next_multiple_of(4096);
            if total > most {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

fn seal(key: &Hash, body: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_results_go_when_the_cache_is_full() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into() };
        let keys = [0, 1, 2].map(|age: u8| {
            let key = blake3::hash(&[age]);
            cache.write(&key, &Stored::default());
            let file = std::fs::File::options()
                .write(true)
                .open(folder.path().join(key.to_string()))
                .unwrap();
            file.set_modified(
                SystemTime::now() - std::time::Duration::from_secs(60 * u64::from(age)),
            )
            .unwrap();
            key
        });
        cache.trim_to(2 * 4096);
        assert_eq!(keys.map(|key| cache.read(&key).is_some()), [true, true, false]);
    }
}
