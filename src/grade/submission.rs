//! Finds the work in a folder or a zip file, as it was handed in.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::cleanup::TempFolder;
use crate::files::BACKUP_PREFIX;
use crate::student::{Syllabus, has_scripts, is_students_own, table_files};
use crate::warehouse::read_catalog;

/// Of the student's own files. What a tool installed is neither unpacked nor counted.
const MOST_BYTES: u64 = 256 << 20;
const MOST_FILES: usize = 20_000;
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
        let walk = walkdir::WalkDir::new(&folder).min_depth(1).into_iter();
        let mut bytes = 0;
        for (count, entry) in walk
            .filter_entry(|it| !it.file_type().is_dir() || is_students_own(it.path()))
            .flatten()
            .enumerate()
        {
            bytes += entry.metadata().map_or(0, |found| found.len());
            within_limits(count, bytes)?;
        }
        Ok(Self { folder, _unpacked: unpacked })
    }
}

fn within_limits(files: usize, bytes: u64) -> Result<()> {
    ensure!(files < MOST_FILES, "it has more than the limit of {MOST_FILES} files");
    ensure!(bytes <= MOST_BYTES, "it holds more than the limit of {} MiB", MOST_BYTES >> 20);
    Ok(())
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
    let names = table_files(course, folder).unwrap_or_default();
    names.iter().map(|name| folder.join(name)).any(|file| file.is_file() && !is_empty(&file))
}

/// The topmost folder with a catalog, or else with code.
fn find_work(top: &Path, course: &Syllabus) -> Result<PathBuf> {
    let mut with_code = None;
    let mut level = vec![top.to_path_buf()];
    for _ in 0..=DEEPEST {
        match &level.iter().filter(|folder| has_catalog(folder, course)).collect::<Vec<_>>()[..] {
            [] => {}
            // A course that names no catalog may keep it in a folder beside the scripts.
            [only] => {
                return Ok(with_code
                    .filter(|_| course.layout.is_none())
                    .unwrap_or(only.to_path_buf()));
            }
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

fn unzip(file: &Path) -> Result<TempFolder> {
    ensure!(file.is_file(), "it is neither a folder nor a file");
    let mut archive = zip::ZipArchive::new(std::fs::File::open(file)?)
        .context("it is neither a folder nor a whole zip file")?;
    let folder = TempFolder::new(&std::env::temp_dir(), "lessoncheck-", false)?;
    let (mut files, mut bytes) = (0, 0);
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        // Some of Windows' tools write its own slashes.
        let name = member.name()?.replace('\\', "/");
        let is_inside = Path::new(&name).components().all(|part| {
            matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir)
        });
        ensure!(is_inside, "its file {name} would land outside its folder");
        let target = folder.path().join(&name);
        let is_own = || {
            target
                .ancestors()
                .take_while(|part| *part != folder.path())
                .all(|part| is_students_own(part) || is_backup(part))
        };
        if name.ends_with('/') || member.is_symlink() || !is_own() {
            continue;
        }
        within_limits(files, bytes + member.size())?;
        std::fs::create_dir_all(target.with_file_name(""))?;
        // The size that a zip states may be a lie.
        let copied = std::io::copy(
            &mut member.take(MOST_BYTES - bytes + 1),
            &mut std::fs::File::create(&target)?,
        );
        (files, bytes) =
            (files + 1, bytes + copied.with_context(|| format!("its file {name} is damaged"))?);
        within_limits(files, bytes)?;
    }
    Ok(folder)
}

/// It may hold the student's own work on a lesson that `setup` has since built again.
fn is_backup(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(BACKUP_PREFIX))
}
