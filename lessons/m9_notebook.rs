//! A lesson whose page is a notebook. The snapshot id in its stored output matches the id of any run.

use std::collections::BTreeMap;

use anyhow::Context;
use lessoncheck::python::dict;
use lessoncheck::{Lesson, Result, Row, Session, table};

use super::kiosko::FACT_ORDERS;

pub fn lesson() -> Lesson {
    Lesson::new("m9-notebook", include_str!("m9_notebook.ipynb"))
        .companion()
        .after("m1-l6")
        .step(describe_snapshot)
        .step(count_by_store)
        .fact(table(FACT_ORDERS).rows(40))
}

fn describe_snapshot(session: &mut Session) -> Result<()> {
    let snapshot = session.table(FACT_ORDERS)?.snapshot().context("the table is empty")?;
    session
        .print(format!("snapshot {} has {} rows", snapshot.id, snapshot.summary["total-records"]));
    Ok(())
}

fn count_by_store(session: &mut Session) -> Result<()> {
    let mut counts: BTreeMap<String, i64> = BTreeMap::new();
    session.table(FACT_ORDERS)?.scan(&["store_id"], |order| {
        *counts.entry(order["store_id"].to_string()).or_default() += 1
    })?;
    session.print(dict(&Row::new(
        counts.iter().map(|(store, count)| (store.as_str(), (*count).into())),
    )));
    Ok(())
}
