//! Decides whether a folder's tables are the student's work or that of `setup`.
//!
//! Only the student's own work earns points, whether it is in their folder or in a backup of it.

use std::path::{Path, PathBuf};

use super::{Examiner, tables_of};
use crate::course::Lesson;
use crate::files::{BACKUP_PREFIX, with_slashes};
use crate::report::Status;
use crate::student::setup::{mark::is_marked, moves::names_in};
use crate::student::timeline::{holds_at, states, table_at};
use crate::student::{Checkup, Code, Diagnosis, StudentFolder, folder, is_students_own};
use crate::text::shell_word;
use crate::warehouse::{Table, Warehouse};

impl<'a> Examiner<'a> {
    /// The UUID of each table that could earn a point.
    pub fn table_ids(&self) -> Vec<String> {
        let ids = |warehouse: &Warehouse| -> Vec<String> {
            let tables = warehouse.tables().iter().flat_map(|row| warehouse.table(&row.name()));
            tables.filter_map(|table| Some(table.uuid()?.into())).collect()
        };
        let folders = std::iter::once(self).chain(self.others());
        let mut all: Vec<String> =
            folders.filter_map(|it| it.opened.warehouse()).flat_map(ids).collect();
        all.sort();
        all.dedup();
        all
    }

    /// Returns `here`, the checkup of this folder, unless it is no pass and another of the student's
    /// folders passes. Then the lesson is credited to that other folder.
    pub(super) fn with_credit_from_elsewhere(&self, lesson: &Lesson, mut here: Checkup) -> Checkup {
        if here.status == Status::Pass || lesson.changes.is_empty() {
            return here;
        }
        let earns = |other: &Self| {
            let checkup =
                other.in_this_folder(lesson).ok().filter(|it| it.status == Status::Pass)?;
            let path = other.student.path.strip_prefix(&self.student.top).ok()?;
            Some((checkup, with_slashes(path)))
        };
        let Some((there, folder)) = self.others().iter().find_map(earns) else { return here };
        let folder = if folder.is_empty() { "the top folder" } else { &folder };
        let notes = vec![format!("The work in {folder} earns this lesson.")];
        // A student who is doing the lesson again needs to hear how that is going.
        if self.student.is_handed_in || here.passes() {
            return Checkup { notes, diagnoses: Vec::new(), ..there };
        }
        here.notes.extend(notes);
        Checkup { is_earned_elsewhere: true, ..here }
    }

    /// Whether `setup` made the lesson's change to a table, or has rebuilt a table that the lesson reads
    /// since the student did the lesson.
    pub(super) fn rests_on_setup(&self, lesson: &Lesson) -> bool {
        let Some(warehouse) = self.opened.warehouse() else { return false };
        let built_at = |name: &str| {
            let table = warehouse.table(name).ok()?;
            let first = states(&table).pop().filter(|first| is_marked(&table, first))?;
            Some(table_at(warehouse, name, &first)?.updated_ms())
        };
        let changed = || lesson.changes.iter().map(String::as_str);
        let is_given = |name: &str| {
            let Ok(table) = warehouse.table(name) else { return false };
            // A quick test first: the files that `setup` wrote are the table's oldest, and usually end
            // before this lesson.
            let mut marked =
                states(&table).into_iter().rev().take_while(|file| is_marked(&table, file));
            let may_be_given = is_marked(&table, table.metadata_location())
                || marked.any(|file| holds_at(warehouse, lesson, name, &file));
            let done =
                may_be_given.then(|| self.table_when_done(warehouse, lesson, name)).flatten();
            done.is_some_and(|table| is_marked(&table, table.metadata_location()))
        };
        let was_done_before = |time: i64| {
            let done = changed().filter_map(|name| self.table_when_done(warehouse, lesson, name));
            done.map(|table| table.updated_ms()).max().is_some_and(|done| done < time)
        };
        let read = tables_of(lesson).into_iter().filter(|name| changed().all(|own| own != *name));
        changed().any(is_given) || read.filter_map(built_at).any(was_done_before)
    }

    /// The table as of the first metadata file in which the facts of `lesson` hold, after the files in
    /// which those of the earlier lessons held. Failing that, it is the first file in which they hold at
    /// all, or else the newest.
    ///
    /// The order matters, since a lesson that undoes an earlier change has facts that also held before
    /// that change.
    fn table_when_done(&self, warehouse: &Warehouse, lesson: &Lesson, name: &str) -> Option<Table> {
        let mut files = states(&warehouse.table(name).ok()?);
        files.reverse();
        let first_after = |lesson: &Lesson, start: usize| {
            (start..files.len()).find(|&place| holds_at(warehouse, lesson, name, &files[place]))
        };
        let earlier = self.student.course.prerequisites(lesson).into_iter();
        let writers = earlier.filter(|it| it.changes.iter().any(|changed| changed == name));
        let start =
            writers.fold(0, |start, it| first_after(it, start).map_or(start, |place| place + 1));
        let place = first_after(lesson, start).or_else(|| first_after(lesson, 0));
        table_at(warehouse, name, &files[place.unwrap_or(files.len() - 1)])
    }

    pub(super) fn built_by_setup(&self, lesson: &Lesson) -> Diagnosis {
        let command = self.student.command(&format!("setup {} --force", shell_word(&lesson.id)));
        let found = Diagnosis::new(
            Code::BuiltBySetup,
            "`setup` built this lesson's tables.".into(),
            "tables that `setup` wrote".into(),
            "your own work".into(),
            "The lesson was skipped with `setup`, and only your own work earns points.",
        );
        let fix = format!(
            "Nothing, if you mean to skip it. To earn it, run `{command}` and do the lesson."
        );
        found.made_in(lesson).fixed_by(fix, Some(command))
    }

    /// Examiners for the student's other folders with a catalog, and for the backups that `setup --force`
    /// made.
    fn others(&self) -> &[Self] {
        self.others.get_or_init(|| {
            let student = &self.student;
            if student.course.on_servers().is_some() {
                return Vec::new();
            }
            let folders =
                if student.is_handed_in { student.others.clone() } else { catalogs_below(student) };
            let backups = folders.iter().chain([&student.path]).flat_map(|it| backups_in(it));
            let open = |path: PathBuf| {
                // Treat the folder as a hand-in, since its stored paths lead to where its tables were
                // first written.
                let other = StudentFolder {
                    path,
                    is_handed_in: true,
                    others: Vec::new(),
                    ..student.clone()
                };
                let opened = folder::open(&other).ok().filter(|it| it.warehouse().is_some())?;
                Some(Self::of(&other, opened))
            };
            folders.iter().cloned().chain(backups).filter_map(open).collect()
        })
    }
}

/// The subfolders of a student's folder that have the course's catalog file, as deep as `grade` searches.
fn catalogs_below(student: &StudentFolder) -> Vec<PathBuf> {
    const MOST_VISITED: usize = 2_000;
    let Some(layout) = &student.course.layout else { return Vec::new() };
    let walk = walkdir::WalkDir::new(&student.path).min_depth(1).max_depth(3).sort_by_file_name();
    let folders =
        walk.into_iter().filter_entry(|it| it.file_type().is_dir() && is_students_own(it.path()));
    let folders = folders.flatten().take(MOST_VISITED).map(walkdir::DirEntry::into_path);
    folders.filter(|folder| folder.join(&layout.file).is_file()).collect()
}

pub fn backups_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = names_in(folder).unwrap_or_default().into_iter();
    let paths = names.filter(|name| name.starts_with(BACKUP_PREFIX)).map(|name| folder.join(name));
    paths.filter(|path| !path.is_symlink())
}
