//! When a lesson's facts about a table held, by the table's metadata files.

use crate::course::{Digests, Lesson};
use crate::warehouse::{Table, Warehouse};

/// The table's metadata files, newest first.
pub fn states(table: &Table) -> Vec<String> {
    [vec![table.metadata_location().into()], table.earlier_metadata()].concat()
}

/// The table as of the metadata file `file`.
pub fn table_at(warehouse: &Warehouse, name: &str, file: &str) -> Option<Table> {
    warehouse.at(name, file).table(name).ok()
}

/// Whether the lesson's facts about the table, and its marker fact if it has one, hold as of the metadata
/// file `file`.
pub fn holds_at(warehouse: &Warehouse, lesson: &Lesson, name: &str, file: &str) -> bool {
    let then = warehouse.at(name, file);
    let facts = lesson.student_facts().filter(|fact| fact.table.as_deref() == Some(name));
    (facts.chain(&lesson.sign))
        .all(|fact| fact.judge(&then, &Digests::new()).is_ok_and(|finding| finding.holds))
}

/// Whether the lesson's facts about the table held in any of its metadata files, or in any that is newer
/// than `since`.
pub fn has_held(
    warehouse: &Warehouse,
    lesson: &Lesson,
    table: &Table,
    since: Option<&str>,
) -> bool {
    let mut later = states(table).into_iter().take_while(|file| Some(file.as_str()) != since);
    later.any(|file| holds_at(warehouse, lesson, table.name(), &file))
}

/// Whether the writes made since the state `then` only repeat the last writes of that state.
pub fn repeats_writes(now: &Table, then: &Table) -> bool {
    let writes = |table: &Table| -> Vec<_> {
        let counts = |mut it: crate::warehouse::Snapshot| {
            (it.operation, it.summary.remove("added-records"), it.summary.remove("deleted-records"))
        };
        table.history().into_iter().map(counts).collect()
    };
    let (now, then) = (writes(now), writes(then));
    now.strip_prefix(&then[..]).is_some_and(|more| !more.is_empty() && then.ends_with(more))
}
