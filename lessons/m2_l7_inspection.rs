//! History, snapshots, manifests and files agree with each other.

use lessoncheck::python::list;
use lessoncheck::{Finding, Lesson, Result, Session, Snapshot, Table, table};

use super::kiosko::FACT_ORDERS;

pub fn lesson() -> Lesson {
    let about = || table(FACT_ORDERS);
    Lesson::new("m2-l7", include_str!("m2_l7_inspection.md"))
        .companion()
        .after("m2-l4")
        .step(show_each_view)
        .fact(about().totals([40]))
        .fact(about().check("snapshots in the history", |table| {
            Ok(Finding::equal(ids(&table.snapshots()), ids(&table.history())))
        }))
        .fact(about().check("who added the manifests", |table| {
            Ok(Finding::equal(
                ids(&table.history()),
                list(table.manifests()?.iter().rev().map(|one| one.added_by)),
            ))
        }))
        .fact(about().check("rows in the manifests", |table| {
            Ok(Finding::equal(table.row_count()?, recorded_rows(table)?))
        }))
}

fn show_each_view(session: &mut Session) -> Result<()> {
    let table = session.table(FACT_ORDERS)?;
    for entry in table.history() {
        session.print(format!("history: {}", entry.id));
    }
    for snapshot in table.snapshots() {
        session.print(format!(
            "snapshots: {} holds {} rows",
            snapshot.id, snapshot.summary["total-records"]
        ));
    }
    for manifest in table.manifests()? {
        session.print(format!("manifests: one added by {}", manifest.added_by));
    }
    session.print(format!("files: {} rows", recorded_rows(&table)?));
    Ok(())
}

fn recorded_rows(table: &Table) -> Result<u64> {
    Ok(table.data_files()?.iter().map(|file| file.record_count).sum())
}

fn ids(snapshots: &[Snapshot]) -> String {
    list(snapshots.iter().map(|snapshot| snapshot.id))
}
