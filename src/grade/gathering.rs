//! Puts the files that one student uploaded into one folder, with their archives unpacked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};

use super::archive::{Unpacker, is_archive};
use super::limits::{OF_A_STUDENT, Tally};
use super::uploads::{Upload, without_counter};
use crate::cleanup::TempFolder;
use crate::files::copy_file;

/// Modification times this close count as equal, since files that were copied or unpacked together get
/// their times in arbitrary order.
const AT_ONE_TIME: Duration = Duration::from_secs(60);

pub struct UploadedFile {
    path: PathBuf,
    /// The name under which the student uploaded the file.
    name: String,
    /// `name` without the counter that a site or a browser adds to a second copy.
    plain_name: String,
    /// Canvas's serial number, then the counter in the name. A later upload compares as greater.
    order: (u64, u32),
    modified: SystemTime,
}

impl UploadedFile {
    pub fn new(path: PathBuf, upload: Option<Upload>) -> Self {
        let upload = upload
            .filter(|upload| crate::files::stays_inside(&upload.file) && !upload.file.is_empty());
        let own_name = || path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (name, serial) = upload.map_or_else(|| (own_name(), 0), |it| (it.file, it.serial));
        let (plain_name, counter) = without_counter(&name);
        let modified =
            path.metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
        Self { path, name, plain_name, order: (serial, counter), modified }
    }

    fn is_newer_than(&self, other: &Self) -> bool {
        let is_later = |one: &Self, other: &Self| one.modified > other.modified + AT_ONE_TIME;
        is_later(self, other) || (!is_later(other, self) && self.order > other.order)
    }
}

pub fn temp_folder() -> Result<TempFolder> {
    TempFolder::new(&std::env::temp_dir(), "lessoncheck-", false)
}

/// Copies or unpacks `files` into a new temp folder. Of several uploads under one name it takes the
/// newest, and returns a note on each older upload.
pub fn gather(files: Vec<UploadedFile>, whole: &mut Tally) -> Result<(TempFolder, Vec<String>)> {
    let mut by_name: BTreeMap<&str, Vec<&UploadedFile>> = BTreeMap::new();
    files.iter().for_each(|file| by_name.entry(&file.plain_name).or_default().push(file));
    let archives = by_name.keys().filter(|name| is_archive(name)).count();
    let (folder, mut own, mut notes) = (temp_folder()?, Tally::new(OF_A_STUDENT), Vec::new());
    for (name, uploads) in by_name {
        let newest = uploads
            .iter()
            .copied()
            .reduce(|one, next| if next.is_newer_than(one) { next } else { one });
        let Some(newest) = newest else { continue };
        let older = uploads.iter().filter(|file| file.path != newest.path);
        if is_archive(name) {
            notes.extend(older.map(|it| {
                format!("{} was graded, and the older {} was not.", newest.name, it.name)
            }));
            let place = if archives > 1 { folder.path().join(name) } else { folder.path().into() };
            let refusals = Unpacker::new(whole, &mut own).unpack(&newest.path, &place);
            let refusal = refusals.with_context(|| newest.name.clone())?.pop_first();
            refusal.map_or(Ok(()), |(_, cause)| Err(anyhow!(cause)))?;
            continue;
        }
        // The `-1` of `part-1.py` may be no counter, so each file is copied under its uploaded name, and
        // the newest also under the plain name.
        for (file, name) in uploads
            .iter()
            .map(|it| (*it, &*it.name))
            .filter(|(_, own)| *own != name)
            .chain([(newest, name)])
        {
            copy(file, &folder.path().join(name), [&mut own, whole])?;
        }
        notes.extend(older.map(|it| {
            format!("{} was taken for {name}, and the older {} was not.", newest.name, it.name)
        }));
    }
    Ok((folder, notes))
}

fn copy(file: &UploadedFile, target: &Path, tallies: [&mut Tally; 2]) -> Result<()> {
    let found = file.path.metadata()?;
    if found.is_file() {
        tallies.into_iter().try_for_each(|tally| tally.add(1, found.len()))?;
        crate::files::remove_any(target)?;
        copy_file(&file.path, target)?;
    }
    Ok(())
}
