//! For a teacher: whose work a folder's tables are.

use std::path::PathBuf;

use super::Examiner;
use crate::course::Lesson;
use crate::files::BACKUP_PREFIX;
use crate::student::setup::{mark::is_marked, moves::names_in};
use crate::student::timeline::{holds_at, states};
use crate::student::{StudentFolder, folder};
use crate::warehouse::Warehouse;

const MOST_BACKUPS: usize = 50;

impl Examiner<'_> {
    /// The UUID of each table that could earn a point.
    pub fn table_ids(&self) -> Vec<String> {
        let backups: Vec<Warehouse> = self.backups().collect();
        let ids = |warehouse: &Warehouse| -> Vec<String> {
            let tables = warehouse.tables().iter().flat_map(|row| warehouse.table(&row.name()));
            tables.filter_map(|table| Some(table.uuid()?.into())).collect()
        };
        let mut all: Vec<String> =
            self.opened.warehouse().into_iter().chain(&backups).flat_map(ids).collect();
        all.sort();
        all.dedup();
        all
    }

    /// Whether `setup` did the lesson for every table, and moved away no work of the student's on it.
    pub(super) fn is_built_by_setup(&self, lesson: &Lesson) -> bool {
        let Some(warehouse) = self.opened.warehouse() else { return false };
        let was_own = |name: &String| {
            self.backups().any(|backup| {
                is_made(&backup, lesson, name, Maker::Student)
                    && !is_made(&backup, lesson, name, Maker::Setup)
            })
        };
        let is_given =
            |name: &String| is_made(warehouse, lesson, name, Maker::Setup) && !was_own(name);
        lesson.changes.iter().all(is_given)
    }

    /// What `setup --force` moved away.
    fn backups(&self) -> impl Iterator<Item = Warehouse> {
        let names = names_in(&self.student.path).unwrap_or_default().into_iter();
        let folders = names.filter(|name| name.starts_with(BACKUP_PREFIX)).take(MOST_BACKUPS);
        let open = |path: PathBuf| match folder::open(&StudentFolder { path, ..*self.student }) {
            Ok(folder::Opened::Catalog(warehouse)) => Some(warehouse),
            _ => None,
        };
        let paths = folders.map(|name| self.student.path.join(name));
        paths.filter(|path| !path.is_symlink()).filter_map(open)
    }
}

#[derive(PartialEq)]
enum Maker {
    Setup,
    Student,
}

/// Whether the table is as `lesson` leaves it in some metadata file that `maker` wrote.
fn is_made(warehouse: &Warehouse, lesson: &Lesson, name: &str, maker: Maker) -> bool {
    let Ok(table) = warehouse.table(name) else { return false };
    let is_theirs = |file: &&String| is_marked(&table, file) == (maker == Maker::Setup);
    states(&table).iter().filter(is_theirs).any(|file| holds_at(warehouse, lesson, name, file))
}
