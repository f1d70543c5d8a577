//! Finds the work among the folders of one student's hand-in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::limits::{self, OF_A_STUDENT};
use crate::course::id;
use crate::student::{
    StudentFolder, Syllabus, backups_in, begun_scripts, has_scripts, is_old_copy, is_students_own,
    table_files,
};
use crate::text::regex;
use crate::warehouse::read_catalog;

/// How many folders down the work may lie.
const DEEPEST: usize = 3;

/// Finds the folder that the lessons were done in: the topmost folder with a catalog, or else the only
/// folder with code, or else `top`.
pub fn find_work<'a>(top: &Path, course: &'a Syllabus) -> Result<StudentFolder<'a>> {
    let (mut with_catalog, mut with_code) = (Vec::new(), Vec::new());
    let mut level = vec![top.to_path_buf()];
    for _ in 0..=DEEPEST {
        let catalogs: Vec<&PathBuf> = level.iter().filter(|it| has_catalog(it, course)).collect();
        if with_catalog.is_empty() && (with_code.is_empty() || !catalogs.is_empty()) {
            let code: Vec<&PathBuf> = level.iter().filter(|it| has_scripts(it)).collect();
            ensure_one_student(if catalogs.is_empty() { &code } else { &catalogs }, top, course)?;
            with_code.extend(code.into_iter().cloned());
        }
        with_catalog.extend(catalogs.into_iter().cloned());
        let inside =
            level.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let is_warehouse = |entry: &std::fs::DirEntry| {
            course.layout.as_ref().is_some_and(|it| entry.file_name() == *it.folder)
        };
        let folders =
            inside.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()) && !is_warehouse(it));
        level = folders
            .map(|it| it.path())
            .filter(|it| is_students_own(it))
            .take(OF_A_STUDENT.files)
            .collect();
        level.sort();
    }
    for folders in [&mut with_catalog, &mut with_code] {
        folders.sort_by_key(|folder| is_old(folder, top));
    }
    // A course that names no catalog may keep it in a folder beside the scripts.
    let is_above = |code: &&PathBuf| {
        course.layout.is_none() && with_catalog.first().is_some_and(|it| it.starts_with(code))
    };
    let path = match with_code.first().filter(is_above).or(with_catalog.first()) {
        Some(folder) => folder.clone(),
        None if let [only] = &with_code[..] => only.clone(),
        None => top.to_path_buf(),
    };
    with_catalog.retain(|other| *other != path);
    limits::check_folder(top)?;
    Ok(StudentFolder { path, top: top.into(), others: with_catalog, course, is_handed_in: true })
}

fn is_old(folder: &Path, top: &Path) -> bool {
    is_old_copy(&folder.strip_prefix(top).unwrap_or(folder).to_string_lossy())
}

/// Fails if `folders`, which lie at the same depth, look like the work of several students.
///
/// They pass as one student's if they hold mostly different scripts, or if their names mark them as the
/// folder of a lesson or as an old copy.
fn ensure_one_student(folders: &[&PathBuf], top: &Path, course: &Syllabus) -> Result<()> {
    const MOST_COMPARED: usize = 100;
    if folders.len() < 2 {
        return Ok(());
    }
    // An untouched copy of the handout does not count as anybody's work.
    let work = |folder: &&PathBuf| {
        Some(begun_scripts(folder, course))
            .filter(|it| !it.is_empty() || has_catalog(folder, course))
    };
    let is_of_a_lesson = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        regex!(r"(?i)^(?:lesson|module|unit|week|day|part|chapter|lab|ex|exercise|task)[-_ ]?[0-9]")
            .is_match(&name)
            || course.lessons.iter().any(|lesson| id::same(&lesson.id, &name))
    };
    let current =
        folders.iter().filter(|it| !is_old(it, top) && !is_of_a_lesson(it)).take(MOST_COMPARED);
    let current: Vec<BTreeSet<String>> = current.filter_map(work).collect();
    let are_rivals = |one: &BTreeSet<_>, other: &BTreeSet<_>| {
        one == other || one.intersection(other).count() * 2 > one.union(other).count()
    };
    let mut pairs = current.iter().enumerate();
    ensure!(
        !pairs.any(|(place, one)| current[..place].iter().any(|other| are_rivals(one, other))),
        "it holds {} folders with the same work, which may be several students'; give each folder by itself",
        folders.len()
    );
    Ok(())
}

/// Whether a folder has tables or code right in it.
pub fn has_work(folder: &Path, course: &Syllabus) -> bool {
    has_scripts(folder) || has_catalog(folder, course)
}

/// Whether `folder` has a catalog or a backup. An empty catalog does not count, since a script that is
/// run in the wrong folder leaves one there.
fn has_catalog(folder: &Path, course: &Syllabus) -> bool {
    let is_empty = |file: &Path| {
        !file.is_symlink()
            && read_catalog(file)
                .is_ok_and(|it| it.is_iceberg && it.tables.is_empty() && it.namespaces.is_empty())
    };
    // A catalog in a hidden subfolder, such as `.iceberg`, counts for `folder`, since a hidden folder is
    // never itself the working folder.
    let is_catalog = |name: &String| {
        let path = folder.join(name);
        if name.contains('/') || path.is_dir() {
            name.starts_with('.')
        } else {
            path.is_file() && !is_empty(&path)
        }
    };
    table_files(course, folder).iter().any(is_catalog) || backups_in(folder).next().is_some()
}
