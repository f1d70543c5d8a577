//! A rollback makes an earlier snapshot current again, and removes none.

use anyhow::Context;
use lessoncheck::Operation::{Append, Delete, Overwrite};
use lessoncheck::{Lesson, Mistake, Result, Session, table};

use super::kiosko::AT_SCALE;

pub fn lesson() -> Lesson {
    Lesson::new("m8-rollback", include_str!("m8_rollback.md"))
        .companion()
        .after("m8-audit")
        .changes(AT_SCALE)
        .step(undo_a_delete)
        .fact(table(AT_SCALE).rows(240))
        .fact(table(AT_SCALE).history([Append, Append, Append, Delete, Overwrite, Append]))
        .fact(table(AT_SCALE).snapshots(5))
        .fact(table(AT_SCALE).keeps_earlier_files())
        .mistake(
            Mistake::new(
                "not-done",
                "The script has not run, or its rollback lacks the `commit()`.",
                delete_a_store,
            )
            .typed("(good).commit()", "(good)"),
        )
}

fn delete_a_store(session: &mut Session) -> Result<()> {
    session.write()?.delete_where(AT_SCALE, |order| order["store_id"] == "S01".into())?;
    session.print(format!("after the delete: {}", session.table(AT_SCALE)?.row_count()?));
    Ok(())
}

fn undo_a_delete(session: &mut Session) -> Result<()> {
    let good = session.table(AT_SCALE)?.snapshot().context("the table is empty")?.id;
    delete_a_store(session)?;
    session.write()?.roll_back(AT_SCALE, good)?;
    let table = session.table(AT_SCALE)?;
    session.print(format!("after the rollback: {}", table.row_count()?));
    let times = table.history().iter().filter(|snapshot| snapshot.id == good).count();
    session.print(format!("times current: {times}"));
    Ok(())
}
