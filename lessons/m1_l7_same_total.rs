//! The loaded week adds up to the same total as its source.

use lessoncheck::{Lesson, Result, Session, table};

use super::kiosko::{FACT_ORDERS, REVENUE_BY_STORE};

pub fn lesson() -> Lesson {
    Lesson::new("m1-l7", include_str!("m1_l7_same_total.md"))
        .companion()
        .after("m1-l6")
        .step(add_up)
        .fact(table(FACT_ORDERS).rows(40))
        .fact(table(FACT_ORDERS).sum("revenue", 106.15))
        .fact(table(FACT_ORDERS).sums_by("revenue", "store_id", &REVENUE_BY_STORE))
}

fn add_up(session: &mut Session) -> Result<()> {
    let table = session.table(FACT_ORDERS)?;
    for (store, revenue) in table.sums_by("revenue", "store_id")? {
        session.print(format!("{store}: {revenue:.2}"));
    }
    session.print(format!(
        "total: {:.2} from {} orders",
        table.sum("revenue")?,
        table.row_count()?
    ));
    Ok(())
}
