//! Records of the script engine, kept by a key that covers all that they depend on.

use std::path::PathBuf;
use std::time::SystemTime;

use blake3::Hash;

use crate::record::LessonRecord;

const MOST_BYTES: u64 = 64 << 20;

/// A cache never fails a run: what cannot be read or written is only run again.
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn open() -> Option<Self> {
        Some(Self { folder: crate::files::cache_folder().ok()?.join("results") })
    }

    pub fn get(&self, key: &Hash) -> Option<LessonRecord> {
        let bytes = std::fs::read(self.folder.join(key.to_string())).ok()?;
        let (checksum, body) = bytes.split_at_checked(blake3::OUT_LEN * 2)?;
        (checksum == seal(key, body).to_hex().as_bytes())
            .then(|| serde_json::from_slice(body).ok())?
    }

    /// The checksum makes a torn write harmless, so no lock or rename is needed.
    pub fn put(&self, key: &Hash, record: &LessonRecord) {
        let Ok(body) = serde_json::to_vec(record) else { return };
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
            cache.put(&key, &LessonRecord::default());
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
        assert_eq!(keys.map(|key| cache.get(&key).is_some()), [true, true, false]);
    }
}
