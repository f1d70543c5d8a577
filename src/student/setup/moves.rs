//! Moves files so that either all arrive or none, and none replaces another.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::files::BACKUP_PREFIX;

/// The source and the destination of a move.
pub type FileMove = (PathBuf, PathBuf);

/// The context of a failed move's error: the earlier moves that could not be undone.
#[derive(Debug)]
pub struct HalfMoved(Vec<FileMove>);

impl std::fmt::Display for HalfMoved {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let place =
            |(from, to): &FileMove| format!("{} is now at {}", from.display(), to.display());
        out.write_str(&self.0.iter().map(place).collect::<Vec<_>>().join("; "))
    }
}

pub fn between<'a>(
    from: &'a Path,
    to: &'a Path,
    names: &'a [String],
) -> impl Iterator<Item = FileMove> {
    names.iter().map(|name| (from.join(name), to.join(name)))
}

/// The names of a folder's entries, sorted.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let names =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names: Vec<String> = names.collect::<Result<_>>()?;
    names.sort();
    Ok(names)
}

pub fn new_backup_folder(home: &Path) -> Result<PathBuf> {
    let stem = format!("{BACKUP_PREFIX}{}", chrono::Local::now().format("%Y%m%d-%H%M%S"));
    let names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    let folder = names
        .map(|name| home.join(name))
        .find(|folder| folder.symlink_metadata().is_err())
        .unwrap_or_default();
    fs::create_dir(&folder)?;
    Ok(folder)
}

/// Makes every move, or undoes those that it made.
pub fn move_all(moves: &[(PathBuf, PathBuf)]) -> Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        let moved = if to.symlink_metadata().is_ok() {
            Err(std::io::ErrorKind::AlreadyExists.into())
        } else {
            fs::create_dir_all(to.with_file_name("")).and_then(|()| fs::rename(from, to))
        };
        if let Err(error) = moved {
            let error = anyhow!(error).context(format!("cannot move {}", from.display()));
            let stuck = undo(&moves[..done]);
            return Err(if stuck.is_empty() { error } else { error.context(HalfMoved(stuck)) });
        }
    }
    Ok(())
}

/// Undoes `moves`, the last first. Returns the moves that could not be undone.
fn undo(moves: &[FileMove]) -> Vec<FileMove> {
    let mut stuck = Vec::new();
    for (from, to) in moves.iter().rev() {
        if from.symlink_metadata().is_ok() || fs::rename(to, from).is_err() {
            stuck.push((from.clone(), to.clone()));
        }
    }
    stuck
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_move_is_not_undone_over_another_file() {
        let folder = tempfile::tempdir().unwrap();
        let moves = [(folder.path().join("a"), folder.path().join("b"))];
        std::fs::write(&moves[0].0, "new").unwrap();
        std::fs::write(&moves[0].1, "mine").unwrap();
        assert_eq!(super::undo(&moves), moves);
    }

    #[test]
    fn a_move_that_fails_undoes_the_others() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        std::fs::write(at("a"), "mine").unwrap();
        assert!(super::move_all(&[(at("a"), at("b")), (at("missing"), at("a"))]).is_err());
        assert_eq!(
            (std::fs::read_to_string(at("a")).unwrap().as_str(), at("b").exists()),
            ("mine", false)
        );
    }
}
