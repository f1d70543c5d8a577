//! Finds the work in a folder or a zip file, as it was handed in.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::limits::{self, MOST_FILES};
use super::unzip::unzip;
use crate::cleanup::TempFolder;
use crate::student::{Syllabus, has_scripts, is_students_own, table_files};
use crate::warehouse::read_catalog;

/// How many folders down the work may lie.
const DEEPEST: usize = 3;

pub struct Submission {
    pub folder: PathBuf,
    _unpacked: Option<TempFolder>,
}

impl Submission {
    pub fn open(path: &Path, course: &Syllabus) -> Result<Self> {
        ensure!(path.exists(), "there is no such folder or file");
        let zip = if path.is_dir() { lone_zip(path, course) } else { Some(path.into()) };
        let unpacked = zip.as_deref().map(unzip).transpose()?;
        let folder = find_work(unpacked.as_ref().map_or(path, TempFolder::path), course)?;
        limits::check_folder(&folder)?;
        Ok(Self { folder, _unpacked: unpacked })
    }
}

/// A school's site puts each upload in a folder of its own.
fn lone_zip(folder: &Path, course: &Syllabus) -> Option<PathBuf> {
    let paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    let own: Vec<PathBuf> = paths.filter(|path| is_students_own(path)).collect();
    let is_zip =
        |path: &&PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip"));
    let [zip] = own.iter().filter(is_zip).collect::<Vec<_>>()[..] else { return None };
    let has_work =
        own.iter().any(|path| path.is_dir()) || has_scripts(folder) || has_catalog(folder, course);
    (!has_work && !zip.is_symlink()).then(|| zip.clone())
}

/// An empty one does not count, since any script leaves one where it is run by mistake.
fn has_catalog(folder: &Path, course: &Syllabus) -> bool {
    let is_empty = |file: &Path| {
        !file.is_symlink()
            && read_catalog(file)
                .is_ok_and(|it| it.is_iceberg && it.tables.is_empty() && it.namespaces.is_empty())
    };
    // A hidden folder, such as `.iceberg`, is a part of the work and never the top of it.
    let is_catalog = |name: &String| {
        let path = folder.join(name);
        if name.contains('/') || path.is_dir() {
            name.starts_with('.')
        } else {
            path.is_file() && !is_empty(&path)
        }
    };
    table_files(course, folder).iter().any(is_catalog)
}

/// The topmost folder with a catalog, or else with code.
fn find_work(top: &Path, course: &Syllabus) -> Result<PathBuf> {
    let mut with_code = None;
    let mut level = vec![top.to_path_buf()];
    for _ in 0..=DEEPEST {
        match &level.iter().filter(|folder| has_catalog(folder, course)).collect::<Vec<_>>()[..] {
            [] => {}
            // A course that names no catalog may keep it in a folder beside the scripts.
            [only] if course.layout.is_none() => return Ok(with_code.unwrap_or(only.to_path_buf())),
            [only] => return Ok(only.to_path_buf()),
            several => bail!(
                "it holds {} folders with a catalog; give each one by itself, as in {}/*",
                several.len(),
                top.display()
            ),
        }
        if with_code.is_none() {
            match &level.iter().filter(|folder| has_scripts(folder)).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => with_code = Some(only.to_path_buf()),
                several => bail!(
                    "it holds {} folders with code; give each one by itself, as in {}/*",
                    several.len(),
                    top.display()
                ),
            }
        }
        let inside =
            level.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let folders = inside
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .map(|entry| entry.path());
        level = folders.filter(|folder| is_students_own(folder)).take(MOST_FILES).collect();
    }
    Ok(with_code.unwrap_or(top.into()))
}
