//! New rows wait on a branch until they have been checked.

use std::collections::BTreeSet;

use anyhow::Context;
use lessoncheck::{Lesson, Mistake, Result, Session, table};

use super::kiosko::{AT_SCALE, FACT_ORDERS, weeks_later};

pub fn lesson() -> Lesson {
    Lesson::new("m8-audit", include_str!("m8_audit_branch.md"))
        .companion()
        .after("m5-evolve")
        .changes(AT_SCALE)
        .step(write_and_audit)
        .step(publish)
        .fact(table(AT_SCALE).rows(240))
        .fact(table(AT_SCALE).at("audit").rows(240))
        .fact(table(AT_SCALE).at("five-weeks").rows(200))
        .fact(table(AT_SCALE).branches(["audit", "main"]).authors_only())
        .fact(table(AT_SCALE).tags(["five-weeks"]).authors_only())
        .mistake(
            Mistake::new(
                "rows-differ",
                "The week is on the branch, and was never published to `main`.",
                write_and_audit,
            )
            .typed("(ref_name=\"audit\").commit()", "(ref_name=\"audit\")"),
        )
}

fn write_and_audit(session: &mut Session) -> Result<()> {
    let start = session.table(AT_SCALE)?.snapshot().context("the table is empty")?.id;
    let orders = weeks_later(&session.table(FACT_ORDERS)?, 5)?;
    session.write()?.create_tag(AT_SCALE, "five-weeks", start)?;
    session.write()?.create_branch(AT_SCALE, "audit", start)?;
    session.write()?.append_to_branch(AT_SCALE, "audit", &orders)?;
    let (table, mut ids) = (session.table(AT_SCALE)?, BTreeSet::new());
    let audit = table.at_ref("audit")?;
    audit.scan(&["order_id"], |row| _ = ids.insert(row["order_id"].to_string()))?;
    session.print(format!("on main: {}\non audit: {}", table.row_count()?, audit.row_count()?));
    session.print(format!("distinct order ids: {}", ids.len()));
    Ok(())
}

fn publish(session: &mut Session) -> Result<()> {
    session.write()?.fast_forward(AT_SCALE, "main", "audit")?;
    let table = session.table(AT_SCALE)?;
    session.print(format!("on main: {}", table.row_count()?));
    session.print(format!("at the tag: {}", table.at_ref("five-weeks")?.row_count()?));
    Ok(())
}
