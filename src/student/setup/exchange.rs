//! Puts what `setup` has staged in place of the student's tables, which go to a backup folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::moves::{FileMove, between, move_all, new_backup_folder};
use crate::cleanup::{TempFolder, uninterrupted};
use crate::files::{copy_file, remove_tree, with_slashes};
use crate::platform;

/// The moves that `setup` is about to make. All paths are relative to the student's folder.
#[derive(Default)]
pub struct Exchange {
    /// The paths to move into the backup folder.
    pub old: Vec<String>,
    /// The paths to move from the staging folder into the student's, in this order.
    pub new: Vec<String>,
    /// The student's own files that stay, although the staging folder has different files of the same
    /// names.
    pub left: Vec<String>,
    /// The paths that stay, and are also copied into the backup folder so that the backup is a complete
    /// catalog.
    pub copied: Vec<String>,
    /// Further notes for the student.
    pub notes: Vec<String>,
}

impl Exchange {
    pub fn carry_out(&self, home: &Path, staging: &Path) -> Result<Option<PathBuf>> {
        for entry in
            walkdir::WalkDir::new(staging).into_iter().filter_entry(|it| !it.path_is_symlink())
        {
            platform::flush(entry?.path())?;
        }
        let copies = TempFolder::new(home, ".lessoncheck-setup-", false)?;
        let copied = self.copy_the_rest(home, copies.path())?;
        let backup = (!self.old.is_empty()).then(|| new_backup_folder(home)).transpose()?;
        let away = backup.iter().flat_map(|backup| {
            between(home, backup, &self.old).chain(between(copies.path(), backup, &copied))
        });
        let moves: Vec<FileMove> = away.chain(between(staging, home, &self.new)).collect();
        let moved = uninterrupted(|| move_all(&moves));
        let holds_a_file = |folder: &Path| {
            walkdir::WalkDir::new(folder).into_iter().flatten().any(|it| !it.file_type().is_dir())
        };
        if let Some(backup) =
            backup.as_ref().filter(|backup| moved.is_err() && !holds_a_file(backup))
        {
            let _ = remove_tree(backup);
        }
        moved?;
        let _ = backup.iter().map(PathBuf::as_path).chain([home]).try_for_each(platform::flush);
        Ok(backup)
    }

    /// Copies the tables that stay into `copies`. Returns the paths of their files.
    fn copy_the_rest(&self, home: &Path, copies: &Path) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for file in self.copied.iter().flat_map(|path| walkdir::WalkDir::new(home.join(path))) {
            let file = file?;
            let name = with_slashes(file.path().strip_prefix(home)?);
            if file.file_type().is_file() && !is_within(&name, &self.old) {
                fs::create_dir_all(copies.join(&name).with_file_name(""))?;
                copy_file(file.path(), &copies.join(&name))?;
                names.push(name);
            }
        }
        Ok(names)
    }
}

/// Whether `name` is one of `paths`, or lies in one.
pub fn is_within(name: &str, paths: &[String]) -> bool {
    paths.iter().any(|path| Path::new(name).starts_with(path))
}
