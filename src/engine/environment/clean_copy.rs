//! Copies of the course's own projects to build from.
//!
//! A build leaves files in the project's folder, and setuptools would pack those into later builds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use crate::course::requirements::{RequirementRole, Requirements};
use crate::text::{is_among, regex};
use crate::{files, platform};

/// Larger files are linked instead of copied. They are data, which a build may pack but does not change.
const LARGEST_COPIED_FILE: u64 = 8 << 20;

/// `requirements`, with each project copied into `folder`.
pub fn of(requirements: &Requirements, folder: &Path) -> Result<Requirements> {
    let (mut moved, mut copies) = (requirements.clone(), Vec::<(PathBuf, PathBuf)>::new());
    for requirement in &mut moved.list {
        let Some(project) = requirement.place(&[]).filter(|it| it.is_dir()) else { continue };
        let known = copies.iter().find(|(original, _)| *original == project);
        let copy = match known {
            Some((_, copy)) => copy.clone(),
            None => copy(&project, &folder.join(copies.len().to_string()))
                .with_context(|| format!("cannot copy {} to build it", project.display()))?,
        };
        *requirement = requirement.moved_to(&copy);
        copies.push((project, copy));
    }
    Ok(moved)
}

/// Whether the copies must outlive the install, because an editable install imports from them.
pub fn are_kept(requirements: &Requirements) -> bool {
    requirements.list.iter().any(|it| it.role == RequirementRole::Editable)
}

/// Copies `project` into `folder`, and returns the copy's path. A build may read `../README.md` or ask
/// git for the version, so the files around the project, up to the top of its repository, get symlinks
/// at the same places around the copy.
fn copy(project: &Path, folder: &Path) -> Result<PathBuf> {
    let top = project.ancestors().find(|it| it.join(".git").exists()).or(project.parent());
    let top = top.and_then(|top| top.parent().map(|_| top)).unwrap_or(project);
    let in_copy = |path: &Path| {
        let inside = path.strip_prefix(top).unwrap_or(path);
        folder
            .join(top.file_name().unwrap_or_default())
            .join(inside)
            .components()
            .collect::<PathBuf>()
    };
    let cache = files::cache_folder().ok().and_then(|it| dunce::canonicalize(it).ok());
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || !(is_left_by_a_tool(entry) || Some(entry.path()) == cache.as_deref())
    };
    let mut walk = WalkDir::new(project).into_iter().filter_entry(is_wanted);
    while let Some(entry) = walk.next().transpose()? {
        let (from, to, kind) = (entry.path(), in_copy(entry.path()), entry.file_type());
        let is_linked = kind.is_symlink()
            || entry.file_name() == ".git"
            || (kind.is_file() && entry.metadata()?.len() > LARGEST_COPIED_FILE);
        if is_linked && platform::symlink(from, &to, from.is_dir()).is_ok() {
            if kind.is_dir() {
                walk.skip_current_dir();
            }
        } else if kind.is_dir() {
            std::fs::create_dir_all(to)?;
        } else if from.is_file() {
            files::copy_file(from, &to)?;
        }
    }
    for above in project.ancestors().skip(1).take_while(|it| it.starts_with(top)) {
        for entry in above.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            // Errors are ignored: the folders that lead to the copy exist already, and Windows lets few
            // users make symlinks.
            let _ = platform::symlink(&path, &in_copy(&path), path.is_dir());
        }
    }
    Ok(in_copy(project))
}

fn is_left_by_a_tool(entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
    let is_in_build = path.parent().is_some_and(|folder| folder.ends_with("build"));
    entry.file_type().is_dir()
        && (is_among(&name, "__pycache__ node_modules .tox .nox")
            || name.ends_with(".egg-info")
            || (is_in_build
                && entry.depth() == 2
                && regex!(r"^(?:lib|bdist|temp|scripts-)").is_match(&name))
            || ["pyvenv.cfg", "CACHEDIR.TAG"].iter().any(|sign| path.join(sign).exists()))
}
