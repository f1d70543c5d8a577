//! Expiring snapshots changes the metadata, and deletes no file.

use lessoncheck::Operation::Append;
use lessoncheck::{FileKind, Lesson, Result, Session, Table, table};

use super::kiosko::{DIM_STORE, metadata_json};
use super::m6_upsert::upserted_stores;

pub fn lesson() -> Lesson {
    Lesson::new("m7", include_str!("m7_expire_snapshots.md"))
        .companion()
        .after("m6")
        .changes(DIM_STORE)
        .done_when(table(DIM_STORE).has("expired snapshots", has_lost_snapshots))
        .step(expire)
        .fact(table(DIM_STORE).nulls("country", 0))
        .fact(table(DIM_STORE).holds("store_id", upserted_stores()).authors_only())
        .fact(table(DIM_STORE).history([Append]).authors_only())
        .fact(table(DIM_STORE).keeps_earlier_files())
}

fn expire(session: &mut Session) -> Result<()> {
    describe(session, "before")?;
    session.write()?.expire_old_snapshots(DIM_STORE)?;
    describe(session, "after")
}

fn describe(session: &mut Session, moment: &str) -> Result<()> {
    let table = session.table(DIM_STORE)?;
    let on_disk = table.files()?.iter().filter(|file| file.kind == FileKind::Data).count();
    session.print(format!(
        "{moment}: snapshots={} rows={} data files={on_disk}",
        table.snapshots().len(),
        table.row_count()?
    ));
    Ok(())
}

/// Whether snapshots were expired. Each snapshot takes one sequence number, so fewer are left than were made.
fn has_lost_snapshots(table: &Table) -> Result<bool> {
    Ok(metadata_json(table)?["last-sequence-number"].as_u64()
        > Some(table.snapshots().len() as u64))
}
