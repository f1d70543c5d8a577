//! Builds the state that a lesson starts from. It deletes nothing, and changes all or nothing.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::StudentFolder;
use crate::cleanup::{TempFolder, uninterrupted};
use crate::course::{Course, Lesson, Session};
use crate::engine::perform;
use crate::platform;
use crate::text::inert;
use crate::warehouse::{CatalogRow, Warehouse};

pub const BACKUP_PREFIX: &str = "lessoncheck-backup-";

/// Returns what to tell the student.
pub fn setup(course: &Course, lesson: &str, folder: &Path, force: bool) -> Result<String> {
    let (lesson, student) = (course.find(lesson)?, StudentFolder::new(course, folder)?);
    let full = std::path::absolute(folder)?;
    if let Some(unusable) = super::folder::unusable_path(&student) {
        bail!("{} {}", unusable.message, unusable.fix);
    }
    let tables = || {
        Warehouse::open(folder, Some(&student.layout))
            .map(|found| found.tables().iter().map(CatalogRow::name).collect::<Vec<_>>())
    };
    let mut left_behind = tables().unwrap_or_default();
    let created: Vec<&Path> = full.ancestors().take_while(|folder| !folder.exists()).collect();
    let result = fs::create_dir_all(folder)
        .map_err(Into::into)
        .and_then(|()| build(&student, lesson, force));
    if result.is_err() {
        for folder in created {
            let _ = fs::remove_dir(folder);
        }
    }
    let backup = result.with_context(|| format!("nothing was changed in {}", full.display()))?;

    let mut lines: Vec<String> = backup
        .iter()
        .map(|backup| format!("Your old catalog and warehouse are now in {}", backup.display()))
        .collect();
    let rebuilt = tables()?;
    left_behind.retain(|table| !rebuilt.contains(table));
    if !left_behind.is_empty() {
        lines.push(format!(
            "These tables are only there, since {} does not start with them: {}",
            lesson.id,
            left_behind.join(", ")
        ));
    }
    lines.push(format!(
        "{} is ready for {}: {}",
        dunce::canonicalize(folder)?.display(),
        lesson.id,
        student.title(lesson)
    ));
    lines.push(format!(
        "Do the lesson in that folder, then run `{}`.\n",
        student.command(&format!("check {}", lesson.id))
    ));
    Ok(inert(&lines.join("\n")))
}

/// Returns the backup folder, if one was needed.
fn build(student: &StudentFolder, lesson: &Lesson, force: bool) -> Result<Option<PathBuf>> {
    let (home, layout) = (dunce::canonicalize(&student.path)?, &student.layout);
    // Two at once take turns. Where a folder cannot be locked, the moves still refuse to overwrite.
    let _lock = fs::File::open(&home).and_then(|folder| folder.lock().map(|()| folder));
    let own_names = ["", "-journal", "-wal", "-shm"]
        .map(|suffix| format!("{}{suffix}", layout.file))
        .into_iter()
        .chain([layout.folder.clone()]);
    let existing: Vec<String> =
        own_names.filter(|name| home.join(name).symlink_metadata().is_ok()).collect();
    if !existing.is_empty() && !force {
        bail!(
            "it already has {}. To move that to a backup folder and start afresh, run `{}`",
            existing.join(" and "),
            student.command(&format!("setup {} --force", lesson.id))
        );
    }

    let staging = TempFolder::new(&home, ".lessoncheck-setup-", false)?;
    let mut session = Session::new(staging.path(), &home, Some(layout));
    session.write()?;
    fs::create_dir_all(staging.path().join(&layout.folder))?;
    for earlier in student.prerequisites(lesson) {
        earlier
            .steps
            .iter()
            .try_for_each(|step| perform(step, &mut session))
            .with_context(|| format!("cannot replay lesson {}", earlier.id))?;
    }
    drop(session);
    for entry in walkdir::WalkDir::new(staging.path()) {
        platform::flush(entry?.path())?;
    }

    let backup = (!existing.is_empty()).then(|| new_backup_folder(&home)).transpose()?;
    let mut moves: Vec<(PathBuf, PathBuf)> = backup
        .iter()
        .flat_map(|backup| existing.iter().map(|name| (home.join(name), backup.join(name))))
        .collect();
    let mut new: Vec<_> =
        fs::read_dir(staging.path())?.map(|entry| Ok(entry?.file_name())).collect::<Result<_>>()?;
    // Other files of the same name are the student's own. The catalog goes last, so it never names a missing file.
    new.retain(|name| {
        existing.iter().any(|old| **old == *name) || home.join(name).symlink_metadata().is_err()
    });
    new.sort_by_key(|name| *name == *layout.file);
    moves.extend(new.iter().map(|name| (staging.path().join(name), home.join(name))));
    let moved = uninterrupted(|| move_all(&moves));
    if let (Err(_), Some(backup)) = (&moved, &backup) {
        let _ = fs::remove_dir(backup);
    }
    moved?;
    let _ = backup.iter().chain([&home]).try_for_each(|folder| platform::flush(folder));
    Ok(backup)
}

fn new_backup_folder(home: &Path) -> Result<PathBuf> {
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
fn move_all(moves: &[(PathBuf, PathBuf)]) -> Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        let moved = if to.symlink_metadata().is_ok() {
            Err(std::io::ErrorKind::AlreadyExists.into())
        } else {
            fs::rename(from, to)
        };
        if let Err(error) = moved {
            moves[..done].iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
            return Err(error).with_context(|| format!("cannot move {}", from.display()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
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
