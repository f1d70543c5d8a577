//! Records of the script engine, kept by a key that covers all that they depend on.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::Hash;
use serde::{Deserialize, Serialize};

use super::keys;
use crate::course::Entry;
use crate::record::LessonRecord;

const MOST_BYTES: u64 = 64 << 20;

/// The stored records. The cache never fails a run: a lesson whose record cannot be read or written
/// just runs again.
pub struct Cache {
    folder: PathBuf,
}

/// How much of a record the cache has.
pub enum Recalled {
    /// Only the steps are valid, since the facts or claims have changed or have no stored results.
    Steps(LessonRecord),
    All(LessonRecord),
}

#[derive(Default, Serialize, Deserialize)]
struct Stored<'a> {
    record: Cow<'a, LessonRecord>,
    /// See [`keys::of_wording`].
    wording: Option<[u8; 32]>,
    /// The hash of the facts and claims that the record has results for, if any. See [`keys::of_questions`].
    questions: Option<[u8; 32]>,
}

impl Cache {
    pub fn within(cache_folder: &Path) -> Self {
        Self { folder: cache_folder.join("results") }
    }

    /// A page's random salt, which is part of the page's keys and so of the keys of all lessons that
    /// build on it.
    pub fn salt(&self, entry: &Entry) -> [u8; 32] {
        let (path, mut salt) = (self.salt_file(entry), [0; 32]);
        // Open for writing too: a read-only salt cannot be trusted, since `outdate` may have failed to
        // remove it.
        let known = std::fs::File::options().read(true).write(true).open(&path);
        if known.and_then(|mut file| file.read_exact(&mut salt)).is_err() {
            uuid::Uuid::new_v4().simple().encode_lower(&mut salt);
            let _ = std::fs::create_dir_all(self.folder.join("pages"))
                .and_then(|()| std::fs::write(path, salt));
        }
        salt
    }

    /// Invalidates every record and state that depends on this page, under any options, by removing its salt.
    pub fn outdate(&self, entry: &Entry) {
        let _ = std::fs::remove_file(self.salt_file(entry));
    }

    fn salt_file(&self, entry: &Entry) -> PathBuf {
        let path = entry.path.as_ref().and_then(|path| dunce::canonicalize(path).ok());
        let page = keys::of(path.unwrap_or(entry.page.name.clone().into()));
        self.folder.join("pages").join(&page.to_hex()[..32])
    }

    /// Looks a record up. `questions` is the hash of the lesson's facts and claims, or `None` if the
    /// lesson is not reported and so needs only its steps.
    pub fn recall(&self, key: &Hash, entry: &Entry, questions: Option<Hash>) -> Option<Recalled> {
        let stored = self.read(key)?;
        if stored.wording != keys::of_wording(entry, &stored.record).map(Into::into) {
            None
        } else if questions.is_none() || stored.questions == questions.map(Into::into) {
            Some(Recalled::All(stored.record.into_owned()))
        } else {
            Some(Recalled::Steps(stored.record.into_owned()))
        }
    }

    pub fn put(&self, key: &Hash, entry: &Entry, record: &LessonRecord, questions: Option<Hash>) {
        let wording = keys::of_wording(entry, record).map(Into::into);
        let questions = questions.map(Into::into);
        self.write(key, &Stored { record: Cow::Borrowed(record), wording, questions });
    }

    /// Replaces the stored steps with those of a `newer` run, and keeps the stored results of facts and
    /// claims.
    pub fn replace_steps(&self, key: &Hash, entry: &Entry, newer: LessonRecord) {
        if let Some(Stored { record, questions, .. }) = self.read(key) {
            let record =
                LessonRecord { steps: newer.steps, root: newer.root, ..record.into_owned() };
            self.put(key, entry, &record, questions.map(Into::into));
        }
    }

    pub fn remove(&self, key: &Hash) {
        let _ = std::fs::remove_file(self.folder.join(key.to_string()));
    }

    fn read(&self, key: &Hash) -> Option<Stored<'static>> {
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

    /// Removes the oldest records until the rest fit in `most` bytes. Sizes are rounded up to whole
    /// disk blocks.
    fn trim_to(&self, most: u64) {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let entries = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_file()));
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
