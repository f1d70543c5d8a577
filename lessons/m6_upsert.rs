//! An upsert replaces the rows whose key exists, and adds the rest.

use std::collections::BTreeSet;

use lessoncheck::Operation::{Append, Delete, Overwrite};
use lessoncheck::{Finding, Lesson, Result, Row, Session, Table, table};

use super::kiosko::{DIM_STORE, store, stores};

pub fn lesson() -> Lesson {
    Lesson::new("m6", include_str!("m6_upsert.md"))
        .companion()
        .after("m4-l6")
        .changes(DIM_STORE)
        .done_when(table(DIM_STORE).has("an upserted row", has_upserted))
        .step(upsert)
        .fact(table(DIM_STORE).nulls("country", 0))
        .fact(table(DIM_STORE).check("distinct keys", |table| {
            Ok(Finding::equal(table.row_count()?, distinct_keys(table)?))
        }))
        .fact(table(DIM_STORE).holds("store_id", upserted_stores()).authors_only())
        .fact(
            table(DIM_STORE)
                .history([Append, Delete, Append, Overwrite, Append, Append])
                .authors_only(),
        )
}

/// The rows to upsert. The published pages give none, so these were made up for this page.
fn changes() -> Vec<Row> {
    vec![
        store(["S02", "Kiosko Costa", "Lima", "Peru"]),
        store(["S04", "Kiosko Valle", "Medellin", "Colombia"]),
    ]
}

pub fn upserted_stores() -> Vec<Row> {
    stores().into_iter().filter(|row| row["store_id"] != "S02".into()).chain(changes()).collect()
}

fn upsert(session: &mut Session) -> Result<()> {
    let (updated, inserted) = session.write()?.upsert(DIM_STORE, "store_id", &changes())?;
    session.print(format!("updated: {updated}, inserted: {inserted}"));
    let rows = session.table(DIM_STORE)?.rows()?;
    let mut lines: Vec<String> =
        rows.iter().map(|row| format!("{} {}", row["store_id"], row["store_name"])).collect();
    lines.sort();
    session.print(lines.join("\n"));
    Ok(())
}

fn distinct_keys(table: &Table) -> Result<usize> {
    Ok(table.rows()?.iter().map(|row| row["store_id"].to_string()).collect::<BTreeSet<_>>().len())
}

/// Whether the table shows an upsert: an update leaves an `overwrite` snapshot, and an insert adds a
/// row with a new key.
fn has_upserted(table: &Table) -> Result<bool> {
    Ok(table.history().iter().any(|one| one.operation == Overwrite)
        || (table.row_count()? > 3 && distinct_keys(table)? == table.row_count()?))
}
