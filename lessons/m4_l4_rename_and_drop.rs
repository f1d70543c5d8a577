//! Adding, renaming and dropping a column make no snapshot and touch no data file.

use lessoncheck::python::{list, repr};
use lessoncheck::{FileKind, Lesson, Result, Session, Table, table};

use super::kiosko::{DIM_STORE, metadata_json};
use super::m4_l3_add_country::with_empty_country;

pub fn lesson() -> Lesson {
    with_empty_country(Lesson::new("m4-l4", include_str!("m4_l4_rename_and_drop.md")))
        .companion()
        .after("m4-l3")
        .changes(DIM_STORE)
        .done_when(table(DIM_STORE).has("a fifth field id", has_tried_another_column))
        .step(add_rename_drop)
        .fact(table(DIM_STORE).files(FileKind::Data, 1))
        .fact(table(DIM_STORE).keeps_earlier_files())
}

fn add_rename_drop(session: &mut Session) -> Result<()> {
    session.write()?.add_column(DIM_STORE, "notes", "string")?;
    show_last_column(session, "added")?;
    session.write()?.rename_column(DIM_STORE, "notes", "remarks")?;
    show_last_column(session, "renamed")?;
    session.write()?.drop_column(DIM_STORE, "remarks")?;
    let table = session.table(DIM_STORE)?;
    session.print(format!(
        "dropped, which leaves: {}",
        list(table.columns().into_iter().map(|column| repr(column.name)))
    ));
    session.print(format!("snapshots: {}", table.history().len()));
    Ok(())
}

fn show_last_column(session: &mut Session, label: &str) -> Result<()> {
    if let Some(column) = session.table(DIM_STORE)?.columns().last() {
        session.print(format!("{label}: {}: {column}", column.id));
    }
    Ok(())
}

/// Whether a fifth column was ever added. `last-column-id` does not go down when a column is dropped.
fn has_tried_another_column(table: &Table) -> Result<bool> {
    Ok(metadata_json(table)?["last-column-id"].as_u64() > Some(4))
}
