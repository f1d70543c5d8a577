//! The snapshot from before `country` still reads with three columns.

use lessoncheck::python::dict;
use lessoncheck::{Lesson, Result, Session, table};

use super::kiosko::{DIM_STORE, first_store_columns, first_stores};

pub fn lesson() -> Lesson {
    Lesson::new("m4-l6", include_str!("m4_l6_old_snapshot.md"))
        .companion()
        .after("m4-l5")
        .step(read_then_and_now)
        .fact(table(DIM_STORE).nulls("country", 0))
        .fact(table(DIM_STORE).at_first_snapshot().columns(first_store_columns()))
        .fact(table(DIM_STORE).at_first_snapshot().holds("store_id", first_stores()))
}

fn read_then_and_now(session: &mut Session) -> Result<()> {
    let now = session.table(DIM_STORE)?;
    for (label, table) in [("before", &now.at_first_snapshot()?), ("now", &now)] {
        session.print(format!("{label}: {}", table.rows()?.first().map(dict).unwrap_or_default()));
    }
    Ok(())
}
