//! A lesson in SQL, whose page shows the query's result as a Markdown table.

use lessoncheck::{Lesson, Result, Session, table};

use super::kiosko::{FACT_ORDERS, REVENUE_BY_STORE};

pub fn lesson() -> Lesson {
    Lesson::new("m9-duckdb", include_str!("m9_duckdb.md"))
        .companion()
        .after("m1-l6")
        .step(revenue_by_store)
        .fact(table(FACT_ORDERS).sums_by("revenue", "store_id", &REVENUE_BY_STORE))
        .fact(table(FACT_ORDERS).live_data_files(1))
}

fn revenue_by_store(session: &mut Session) -> Result<()> {
    session.print("| store_id | revenue |\n|---|---|");
    for (store, revenue) in session.table(FACT_ORDERS)?.sums_by("revenue", "store_id")? {
        session.print(format!("| {store} | {revenue:.2} |"));
    }
    Ok(())
}
