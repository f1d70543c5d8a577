//! Tells one student's hand-in from a download of a whole class, and splits that by student.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::archive::{Refusals, Unpacker, is_archive};
use super::gathering::{UploadedFile, gather, temp_folder};
use super::limits::{OF_A_STUDENT, OF_AN_ARCHIVE, Tally};
use super::uploads::{Upload, Uploader};
use crate::cleanup::TempFolder;
use crate::student::is_students_own;

/// One path argument of `grade`, or all the arguments that Moodle or Canvas has named after one student.
pub enum Given {
    Path(PathBuf),
    Uploads(Uploader, Vec<PathBuf>),
}

/// One student's submitted files, unpacked.
pub struct HandIn {
    /// The hand-in's name in the gradebook.
    pub label: String,
    pub by: Option<Uploader>,
    /// The folder that holds the files, or the reason why the hand-in was refused.
    pub top: Result<PathBuf>,
    pub notes: Vec<String>,
    /// Keeps the temp folders that hold the files from being deleted.
    _unpacked: Vec<Arc<TempFolder>>,
}

impl Given {
    pub fn all(paths: &[PathBuf]) -> Vec<Self> {
        let (mut all, mut places) = (Vec::new(), BTreeMap::new());
        for path in paths {
            // Canvas downloads contain only files, so a folder with a Canvas-like name, such as
            // `hw_1_2_final`, is not an upload.
            let upload =
                upload_at(path).filter(|it| if path.is_dir() { it.is_sure } else { path.exists() });
            let Some(Upload { by, .. }) = upload else {
                all.push(Self::Path(path.clone()));
                continue;
            };
            let place = *places.entry(by.clone()).or_insert(all.len());
            match all.get_mut(place) {
                Some(Self::Uploads(_, earlier)) => earlier.push(path.clone()),
                _ => all.push(Self::Uploads(by, vec![path.clone()])),
            }
        }
        all
    }

    /// Returns one hand-in for each student. `has_work` tells whether a folder has code or tables
    /// directly in it.
    pub fn open(&self, has_work: &dyn Fn(&Path) -> bool) -> Vec<HandIn> {
        let mut whole = Tally::new(OF_AN_ARCHIVE);
        match self {
            Self::Uploads(by, paths) => {
                let label = paths[0].display().to_string();
                vec![HandIn::of(label, Some(by.clone()), paths, has_work, &mut whole)]
            }
            Self::Path(path) => open_path(path, has_work, &mut whole).unwrap_or_else(|error| {
                vec![HandIn::refused(path.display().to_string(), None, error)]
            }),
        }
    }
}

fn open_path(
    path: &Path,
    has_work: &dyn Fn(&Path) -> bool,
    whole: &mut Tally,
) -> Result<Vec<HandIn>> {
    ensure!(path.exists(), "there is no such folder or file");
    let (mut unpacked, mut refusals) = (None, Refusals::new());
    if !path.is_dir() {
        let folder = unpacked.insert(Arc::new(temp_folder()?));
        refusals =
            Unpacker::new(whole, &mut Tally::new(OF_A_STUDENT)).unpack(path, folder.path())?;
    }
    let top = unpacked.as_ref().map_or(path, |folder| folder.path());
    let mut all = Vec::new();
    match class_in(top) {
        Some(class) => {
            for (by, paths) in class {
                let label = format!("{}/{}_{}", path.display(), by.name, by.id);
                all.push(match refusals.remove(&by) {
                    Some(cause) => HandIn::refused(label, Some(by), anyhow!(cause)),
                    None => HandIn::of(label, Some(by), &paths, has_work, whole),
                });
                // Uploads in a plain folder are on the teacher's disk already, so the archive limit
                // applies to each student separately and not to the whole class.
                if unpacked.is_none() {
                    *whole = Tally::new(OF_AN_ARCHIVE);
                }
                whole.check()?;
            }
        }
        None => {
            refusals.pop_first().map_or(Ok(()), |(_, cause)| Err(anyhow!(cause)))?;
            all.push(HandIn::of(path.display().to_string(), None, &[top.into()], has_work, whole));
        }
    }
    all.iter_mut().for_each(|hand_in| hand_in._unpacked.extend(unpacked.clone()));
    Ok(all)
}

/// Each student's files and folders, if `top` or its only subfolder is a Moodle or Canvas download.
fn class_in(top: &Path) -> Option<BTreeMap<Uploader, Vec<PathBuf>>> {
    let mut paths = own_paths(top);
    if let [only] = &paths[..]
        && only.is_dir()
        && upload_at(only).is_none()
    {
        paths = own_paths(only);
    }
    let uploads: Vec<(Upload, &PathBuf)> =
        paths.iter().filter_map(|it| Some((upload_at(it)?, it))).collect();
    // A teacher may keep a few files of their own among the uploads.
    let is_class =
        uploads.iter().any(|(upload, _)| upload.is_sure) || uploads.len() * 3 > paths.len() * 2;
    let mut class: BTreeMap<Uploader, Vec<PathBuf>> = BTreeMap::new();
    for (upload, path) in uploads {
        class.entry(upload.by).or_default().push(path.clone());
    }
    is_class.then_some(class)
}

fn upload_at(path: &Path) -> Option<Upload> {
    Upload::of(&path.file_name()?.to_string_lossy())
}

/// The student's own entries in `folder`, sorted. Symlinks are left out, since they may lead to anybody's
/// files.
fn own_paths(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let entries = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
    let mut paths: Vec<PathBuf> =
        entries.map(|it| it.path()).filter(|it| is_students_own(it)).collect();
    paths.sort();
    paths
}

impl HandIn {
    fn of(
        label: String,
        by: Option<Uploader>,
        paths: &[PathBuf],
        has_work: &dyn Fn(&Path) -> bool,
        whole: &mut Tally,
    ) -> Self {
        // Moodle gives a student one more folder for any text that they typed.
        let is_text =
            |path: &&PathBuf| path.to_string_lossy().contains("_assignsubmission_onlinetext");
        let mut paths: Vec<&PathBuf> = paths.iter().collect();
        if !paths.iter().all(is_text) {
            paths.retain(|path| !is_text(path));
        }
        let files: Vec<UploadedFile> = match paths[..] {
            [folder] if folder.is_dir() => {
                let mut names =
                    folder.read_dir().into_iter().flatten().flatten().map(|it| it.file_name());
                let may_have_archives = names.any(|name| is_archive(&name.to_string_lossy()));
                let inside = if may_have_archives { own_paths(folder) } else { Vec::new() };
                let has_archives = inside.iter().any(|it| is_archive(&it.to_string_lossy()));
                // An archive that lies beside other work is data or an old copy, and stays packed. The
                // exception is a Moodle folder with only files in it, where each file is a separate
                // upload.
                if !has_archives
                    || (has_work(folder) && by.is_none())
                    || inside.iter().any(|it| it.is_dir())
                {
                    let (top, notes, _unpacked) = (Ok(folder.clone()), Vec::new(), Vec::new());
                    return Self { label, by, top, notes, _unpacked };
                }
                inside.into_iter().map(|path| UploadedFile::new(path, None)).collect()
            }
            _ => paths
                .into_iter()
                .map(|path| UploadedFile::new(path.clone(), upload_at(path)))
                .collect(),
        };
        match gather(files, whole) {
            Ok((folder, notes)) => Self {
                label,
                by,
                top: Ok(folder.path().into()),
                notes,
                _unpacked: vec![folder.into()],
            },
            Err(error) => Self::refused(label, by, error),
        }
    }

    fn refused(label: String, by: Option<Uploader>, error: anyhow::Error) -> Self {
        Self { label, by, top: Err(error), notes: Vec::new(), _unpacked: Vec::new() }
    }
}
