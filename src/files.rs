//! File operations that several layers share.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::platform;

/// Replaces the file at `path` in one step: a reader, or a crash, sees the old bytes or the new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        // A link keeps pointing at the file, and the file keeps its permissions.
        let target = dunce::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(fs::write(path, bytes)?);
        }
        let permissions = existing.map(|found| found.permissions());
        anyhow::ensure!(
            !permissions.as_ref().is_some_and(fs::Permissions::readonly),
            "the file is read-only"
        );
        let folder = target.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let create = |path: &Path| fs::File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(".lessoncheck-").make_in(folder, create)?;
        file.write_all(bytes)?;
        if let Some(permissions) = permissions {
            file.as_file().set_permissions(permissions)?;
        }
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Copies a file or a folder with its permissions and times. A link is copied as a link, unless
/// it leads to a file and `follows_links`.
pub fn copy_tree(from: &Path, to: &Path, follows_links: bool) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let target = if entry.depth() == 0 {
            to.to_path_buf()
        } else {
            to.join(entry.path().strip_prefix(from)?)
        };
        let copy = || -> std::io::Result<()> {
            if entry.path().is_dir() && (entry.depth() == 0 || !entry.path_is_symlink()) {
                fs::create_dir_all(&target)?;
            } else if entry.path_is_symlink()
                && entry.depth() > 0
                && !(follows_links && entry.path().is_file())
            {
                platform::symlink(&fs::read_link(entry.path())?, &target)?;
            } else if entry.path().is_file() {
                fs::create_dir_all(target.parent().unwrap_or(to))?;
                let (source, mut copy) = (fs::metadata(entry.path())?, fs::File::create(&target)?);
                std::io::copy(&mut fs::File::open(entry.path())?, &mut copy)?;
                copy.set_modified(source.modified()?)?;
                copy.set_permissions(source.permissions())?;
            }
            Ok(())
        };
        copy().with_context(|| format!("cannot copy {}", entry.path().display()))?;
    }
    Ok(())
}

/// Removes a folder, even if a lesson made part of it read-only.
pub fn remove_tree(folder: &Path) -> std::io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            for entry in walkdir::WalkDir::new(folder)
                .into_iter()
                .flatten()
                .filter(|entry| !entry.path_is_symlink())
            {
                platform::make_writable(entry.path());
            }
            fs::remove_dir_all(folder)
        }
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// A path with `/` between its parts, on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether a relative path stays inside the folder that it is joined to.
pub fn stays_inside(path: &str) -> bool {
    use std::path::Component::{CurDir, Normal};
    let is_plain = Path::new(path).components().all(|part| matches!(part, Normal(_) | CurDir));
    is_plain && !path.is_empty() && !path.contains(['\\', ':']) && !path.starts_with('~')
}

/// Adds a file's path, size and time of change to a cache key.
pub fn stamp(key: &mut blake3::Hasher, path: &Path) {
    let found = fs::metadata(path).ok();
    let changed = found
        .as_ref()
        .and_then(|found| found.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok());
    key.update(path.as_os_str().as_encoded_bytes());
    key.update(&found.map_or(0, |found| found.len()).to_le_bytes())
        .update(&changed.unwrap_or_default().as_nanos().to_le_bytes());
}

/// [`stamp`] for each file of a folder of Python packages, but for bytecode and C headers.
pub fn stamp_tree(key: &mut blake3::Hasher, folder: &Path) {
    let is_read = |entry: &walkdir::DirEntry| {
        entry.file_name() != "__pycache__" && entry.file_name() != "include"
    };
    let entries = walkdir::WalkDir::new(folder).into_iter().filter_entry(is_read).flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).for_each(|entry| stamp(key, entry.path()));
}

/// Where Python environments and results are kept between runs.
pub fn cache_folder() -> Result<PathBuf> {
    use etcetera::BaseStrategy;
    match std::env::var_os("LESSONCHECK_CACHE_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(etcetera::choose_base_strategy()
            .context("there is no home folder; set LESSONCHECK_CACHE_DIR")?
            .cache_dir()
            .join("lessoncheck")),
    }
}
