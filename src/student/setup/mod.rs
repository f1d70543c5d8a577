//! Builds the state that a lesson starts from. It deletes nothing, and changes all or nothing.

mod exchange;
pub mod mark;
pub mod moves;
pub mod replay;
mod scripts;
mod some_tables;
mod stage;
pub mod table_files;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{StudentFolder, Syllabus};
use crate::cleanup::TempFolder;
use crate::course::Lesson;
use crate::engine::ScriptOptions;
use crate::text::{inert, shell_word, some_of};
use crate::warehouse::{CatalogRow, Warehouse};
use exchange::{Exchange, is_within};
use moves::{HalfMoved, names_in};
use table_files::{replaced_files, table_files};

pub struct Request {
    pub force: bool,
    /// The tables to rebuild. If this is empty, everything is rebuilt.
    pub tables: Vec<String>,
    pub python: ScriptOptions,
}

/// Builds in `folder` the state that `lesson` starts from. Returns the message for the student.
pub fn setup(course: &Syllabus, lesson: &str, folder: &Path, request: &Request) -> Result<String> {
    let (lesson, student) = (course.find(lesson)?, StudentFolder::own(course, folder));
    for settings in course.route(lesson).into_iter().map(|entry| &entry.settings) {
        ensure!(
            !settings.has_services() && !settings.has_outside_server(),
            "this course uses servers, and `setup` only builds a folder; do the earlier lessons with your servers running"
        );
    }
    let full = std::path::absolute(folder)?;
    if course.has_tables()
        && let Some(unusable) = super::folder::unusable_path(&student)
    {
        bail!("{} {}", unusable.message, unusable.fix);
    }
    let tables = || {
        let found = Warehouse::open(folder, course.layout.as_ref());
        found
            .map(|found| found.tables().iter().map(CatalogRow::name).collect::<Vec<_>>())
            .unwrap_or_default()
    };
    let mut left_behind = tables();
    let created: Vec<&Path> = full.ancestors().take_while(|folder| !folder.exists()).collect();
    let result = fs::create_dir_all(folder)
        .map_err(Into::into)
        .and_then(|()| build(&student, lesson, request));
    if result.is_err() {
        for folder in created {
            let _ = fs::remove_dir(folder);
        }
    }
    let (backup, exchange) = match result {
        Err(error) if error.is::<HalfMoved>() => return Err(error),
        Err(error) => {
            return Err(error.context(format!("nothing was changed in {}", full.display())));
        }
        Ok(built) => built,
    };

    let mut lines = Vec::new();
    if let Some(backup) = backup {
        lines.push(format!("Moved {} to {}", some_of(&exchange.old, 8), backup.display()));
        let rebuilt = tables();
        left_behind.retain(|table| !rebuilt.contains(table));
        if !left_behind.is_empty() {
            lines.push(format!(
                "These tables are only there, since {} does not start with them: {}",
                lesson.id,
                left_behind.join(", ")
            ));
        }
        lines.push(
            "If a notebook or a Python session is open, restart it: it still knows the old files."
                .into(),
        );
    }
    if !exchange.left.is_empty() {
        lines.push(format!(
            "Your own {} stayed, and may differ from the lessons'. To get theirs, move yours away and run this again with --force.",
            some_of(&exchange.left, 8)
        ));
    }
    let place = dunce::canonicalize(folder)?;
    lines.push(format!(
        "{} is ready for {}: {}",
        place.display(),
        lesson.id,
        course.entry(lesson).title()
    ));
    lines.extend(exchange.notes);
    if course.prerequisites(lesson).iter().any(|earlier| !earlier.changes.is_empty()) {
        lines.push(
            "Of the lessons before it, only those that you have done yourself earn points.".into(),
        );
    }
    let (show, check) = (student.show_command(lesson), student.check_command(lesson));
    lines.push(format!(
        "Read the lesson with `{show}`, do it in that folder, then run `{check}`.\n"
    ));
    Ok(inert(&lines.join("\n")))
}

/// Stages the state and moves it into place. Returns the backup folder, if one was needed, and what was
/// moved.
fn build(
    student: &StudentFolder,
    lesson: &Lesson,
    request: &Request,
) -> Result<(Option<PathBuf>, Exchange)> {
    let home = dunce::canonicalize(&student.path)?;
    // The lock makes concurrent runs of `setup` take turns. Where a folder cannot be locked, the moves
    // still refuse to overwrite.
    let _lock = fs::File::open(&home).and_then(|folder| folder.lock().map(|()| folder));
    let mut existing = replaced_files(student.course, &home)?;
    if !existing.is_empty() && !request.force {
        bail!(
            "it already has {}. To move that to a backup folder and start afresh, run `{}`",
            existing.join(" and "),
            student.command(&format!("setup {} --force", shell_word(&lesson.id)))
        );
    }

    let staging = TempFolder::new(&home, ".lessoncheck-setup-", false)?;
    let notes = stage::stage(student, lesson, staging.path(), &home, request)?;
    mark::mark_all(staging.path())?;
    let staged = table_files(student.course, staging.path());
    let is_there = |name: &String| home.join(name).symlink_metadata().is_ok();
    let in_the_way = staged.iter().filter(|name| is_there(name) && !is_within(name, &existing));
    existing.extend(in_the_way.cloned().collect::<Vec<_>>());
    ensure!(
        request.force || existing.is_empty(),
        "it already has {}; add --force",
        some_of(&existing, 8)
    );
    let stays = |name: &String| is_there(name) && !is_within(name, &existing);
    let (left, mut new): (Vec<String>, Vec<String>) = names_in(staging.path())?
        .into_iter()
        .flat_map(|name| inside_shared_folders(&home, staging.path(), name, &existing, &staged))
        .partition(stays);
    let mut copied = Vec::new();
    if request.tables.is_empty() {
        // The catalog goes last, so that it never names a missing file.
        new.sort_by_key(|name| staged.contains(name) && staging.path().join(name).is_file());
    } else {
        let (old, rebuilt) =
            some_tables::exchange(student.course, &home, staging.path(), &request.tables)?;
        copied = std::mem::replace(&mut existing, old);
        new.retain(|name| !staged.contains(name));
        new.extend(rebuilt);
    }
    let is_same = |name: &String| has_all_of(&home.join(name), &staging.path().join(name));
    let exchange = Exchange {
        old: existing,
        new,
        copied,
        notes,
        left: left.into_iter().filter(|name| request.tables.is_empty() && !is_same(name)).collect(),
    };
    Ok((exchange.carry_out(&home, staging.path())?, exchange))
}

/// The paths to move in for the staged entry `name`. That is `name` itself, or its contents, recursively,
/// if the student keeps a folder of that name too.
///
/// A hidden folder with no `staged` table, such as `.git`, belongs to one tool and is never merged.
fn inside_shared_folders(
    home: &Path,
    staging: &Path,
    name: String,
    replaced: &[String],
    staged: &[String],
) -> Vec<String> {
    let is_folder = |root: &Path| root.join(&name).symlink_metadata().is_ok_and(|it| it.is_dir());
    let is_shared = is_folder(home) && is_folder(staging) && !is_within(&name, replaced);
    let is_of_a_tool = name.rsplit('/').next().is_some_and(|last| last.starts_with('.'))
        && !staged.iter().any(|table| Path::new(table).starts_with(&name));
    match names_in(&staging.join(&name)) {
        Ok(inside) if is_shared && !is_of_a_tool => (inside.iter())
            .map(|own| format!("{name}/{own}"))
            .flat_map(|own| inside_shared_folders(home, staging, own, replaced, staged))
            .collect(),
        _ => vec![name],
    }
}

/// Whether `own` has every file of `new`, with the same bytes. Each is a file or a folder.
fn has_all_of(own: &Path, new: &Path) -> bool {
    let entries = walkdir::WalkDir::new(new).follow_root_links(false).into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).all(|entry| {
        let inside = entry.path().strip_prefix(new).unwrap_or(entry.path());
        let twin: PathBuf = own.join(inside).components().collect();
        if entry.file_type().is_symlink() {
            return twin.read_link().ok() == entry.path().read_link().ok();
        }
        entry.file_type().is_file()
            && twin.is_file()
            && fs::read(twin).is_ok_and(|own| fs::read(entry.path()).is_ok_and(|new| own == new))
    })
}
