//! Filling `country` is a data write: one overwrite, two snapshots.

use lessoncheck::Operation::{Append, Delete};
use lessoncheck::{FileKind, Lesson, Mistake, Result, Session, table};

use super::claims;
use super::kiosko::{DIM_STORE, first_store_columns, first_stores, store_columns, stores};

pub fn lesson() -> Lesson {
    let about = || table(DIM_STORE);
    Lesson::new("m4-l5", include_str!("m4_l5_populate_country.md"))
        .after("m4-l4")
        .changes(DIM_STORE)
        .step(overwrite_stores)
        .step(show_history)
        .fact(about().columns(store_columns()))
        .fact(about().rows(3))
        .fact(about().holds("store_id", stores()))
        .fact(about().history([Append, Delete, Append]))
        .fact(about().totals([3, 0, 3]))
        .fact(about().adds_files(FileKind::Metadata, 1))
        .fact(about().keeps_earlier_files())
        .fact(about().at_first_snapshot().columns(first_store_columns()))
        .fact(about().at_first_snapshot().holds("store_id", first_stores()))
        .claims(claims::populate_country())
        .mistake(
            Mistake::new(
                "appended-not-overwritten",
                "populate_country.py calls `append` where the lesson calls `overwrite`.",
                |session| session.write()?.append(DIM_STORE, &stores()),
            )
            .typed("table.overwrite(", "table.append("),
        )
}

fn overwrite_stores(session: &mut Session) -> Result<()> {
    session.write()?.overwrite(DIM_STORE, &stores())?;
    session.print("table.scan().to_arrow() after populating country:");
    for row in session.table(DIM_STORE)?.rows()? {
        session.print(format!(
            "  {}  {:<15} {:<10} country={}",
            row["store_id"], row["store_name"], row["city"], row["country"]
        ));
    }
    Ok(())
}

fn show_history(session: &mut Session) -> Result<()> {
    let history = session.table(DIM_STORE)?.history();
    session.print(format!("table.history() has {} entries", history.len()));
    for snapshot in history {
        let counter =
            |name| format!("{name}={}", snapshot.summary.get(name).map_or("-", String::as_str));
        let counters = ["added-records", "deleted-records", "total-records"].map(counter);
        session.print(format!("  operation={:<8} {}", snapshot.operation, counters.join(" ")));
    }
    Ok(())
}
