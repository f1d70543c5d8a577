//! Writes a file atomically: even with a full disk or a kill, it has either its old bytes or all the
//! new ones.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use crate::cleanup::RemovalGuard;
use crate::platform;

/// Creates or replaces the file at `path`. A device such as `/dev/stdout` is only written to.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, bytes).with_context(|| cannot_write(path));
    }
    Replacement::new(path, bytes)?.put_in_place()
}

/// The file that a write to `path` reaches, whether or not it exists yet.
pub fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        if real.has_root() {
            real = dunce::canonicalize(&real).unwrap_or(real);
        }
    }
    Ok(real)
}

/// A file's new bytes, held in a temp file beside it. Dropping this leaves the file unchanged.
pub struct Replacement {
    /// The path as the user gave it, for errors.
    path: PathBuf,
    /// The path with its links resolved, so that a link goes on pointing at the file.
    target: PathBuf,
    temp: TempPath,
    _removal: RemovalGuard,
}

impl Replacement {
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::write_aside(path, bytes).with_context(|| cannot_write(path))
    }

    fn write_aside(path: &Path, bytes: &[u8]) -> Result<Self> {
        let target = real_path(path)?;
        let existing = fs::metadata(&target).ok();
        let is_read_only = existing.as_ref().is_some_and(|found| found.permissions().readonly());
        ensure!(!is_read_only, "the file is read-only");
        let folder = target.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;

        let name = format!(".lessoncheck-{}", uuid::Uuid::new_v4().simple());
        let removal = RemovalGuard::new(&folder.join(&name));
        let create = |path: &Path| fs::File::create_new(path);
        let mut file =
            tempfile::Builder::new().prefix(&name).rand_bytes(0).make_in(folder, create)?;
        if let Some(existing) = &existing {
            platform::copy_owner(existing, file.as_file());
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(Self { path: path.into(), target, temp: file.into_temp_path(), _removal: removal })
    }

    pub fn put_in_place(self) -> Result<()> {
        let moved = self.temp.persist(&self.target);
        moved.map_err(|failure| failure.error).with_context(|| cannot_write(&self.path))
    }

    /// Like [`Self::put_in_place`], but fails if the file exists already.
    pub fn put_in_place_as_new(self) -> Result<()> {
        let moved = self.temp.persist_noclobber(&self.target);
        moved.map_err(|failure| failure.error).with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
