//! The environments that the cache has for one list of requirements.
//!
//! A new environment is built beside the old one, which another run may be using.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Installation, Wish};
use crate::{files, stamp};

/// Written last, so a folder without it is an install that was interrupted.
const READY: &str = "lessoncheck-ready.json";
/// Part of each shelf's key. Increase it when the way of building environments changes.
const RECIPE: u32 = 3;

pub struct Shelf {
    pub folder: PathBuf,
    /// A hash of the local projects that the requirements name.
    sources: String,
}

#[derive(Serialize, Deserialize)]
pub struct Kept {
    pub installation: Installation,
    /// When the index was last seen to have no newer releases for this environment.
    pub resolved: SystemTime,
    /// The key of the user's settings for where packages come from.
    pub index: String,
    sources: String,
    #[serde(skip)]
    folder: PathBuf,
}

impl Shelf {
    pub fn of(wish: &Wish) -> Result<Self> {
        let Wish { requirements, as_of, may_change_python, .. } = wish;
        let mut list = Vec::from_iter(
            requirements.list.iter().map(|it| (&it.text, it.role as u8, &it.hashes, &it.settings)),
        );
        list.sort();
        let python = Vec::from_iter(requirements.python.iter().map(ToString::to_string));
        let base = dunce::canonicalize(wish.base).unwrap_or(wish.base.into());
        let beneath = wish.beneath.map(|it| &it.executable);
        let key =
            (RECIPE, base, may_change_python, list, &requirements.options, python, as_of, beneath);
        let key = blake3::hash(format!("{key:?}").as_bytes());
        let mut sources = blake3::Hasher::new();
        requirements.places().iter().for_each(|place| stamp::source(&mut sources, place));
        let folder = files::cache_folder()?.join("environments").join(&key.to_hex()[..16]);
        Ok(Self { folder, sources: sources.finalize().to_string() })
    }

    /// The environments that were built from the current state of the local projects, the most recently
    /// resolved first.
    pub fn usable(&self) -> impl Iterator<Item = Kept> {
        self.all().into_iter().filter(|kept| kept.sources == self.sources)
    }

    /// Creates a folder for a new environment, after removing unfinished environments and all but the
    /// newest for `index`. The caller must hold the shelf's lock.
    pub fn make_room(&self, index: &str) -> Result<PathBuf> {
        let mut kept = self.all();
        let superseded = kept.extract_if(.., |it| it.index == index).collect::<Vec<_>>();
        kept.extend(superseded.into_iter().take(1));
        for folder in self.folders().filter(|it| kept.iter().all(|kept| kept.folder != *it)) {
            files::remove_tree(&folder)?;
        }
        std::fs::create_dir_all(&self.folder)?;
        Ok(tempfile::Builder::new().prefix("").tempdir_in(&self.folder)?.keep())
    }

    pub fn keep(&self, installation: Installation, index: &str, folder: &Path) -> Result<Kept> {
        let (index, sources, folder) = (index.into(), self.sources.clone(), folder.into());
        Kept { installation, resolved: SystemTime::now(), index, sources, folder }.confirmed()
    }

    fn all(&self) -> Vec<Kept> {
        let read = |folder: PathBuf| {
            let kept: Kept =
                serde_json::from_slice(&std::fs::read(folder.join(READY)).ok()?).ok()?;
            // The Python that it was built from may be gone, or the cache may have been moved.
            let python = &kept.installation.executable;
            (python.starts_with(&folder) && python.is_file()).then_some(Kept { folder, ..kept })
        };
        let mut all = Vec::from_iter(self.folders().filter_map(read));
        all.sort_by_key(|kept| std::cmp::Reverse(kept.resolved));
        all
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

impl Kept {
    /// Records on disk that this environment is up to date as of now.
    pub fn confirmed(self) -> Result<Self> {
        let kept = Self { resolved: SystemTime::now(), ..self };
        files::write_atomically(&kept.folder.join(READY), &serde_json::to_vec(&kept)?)?;
        Ok(kept)
    }
}
