//! One product changes by an overwrite, and the snapshot before it still has the old value.

use anyhow::Context;
use lessoncheck::Operation::{Append, Delete};
use lessoncheck::{Finding, Lesson, Mistake, Result, Row, Session, Table, table};

use super::kiosko::{DIM_PRODUCT, product_columns, products};

/// The published pages say that P002 changes, but give no new value. This cost was made up for this page.
const NEW_COST: f64 = 0.65;

pub fn lesson() -> Lesson {
    let about = || table(DIM_PRODUCT);
    Lesson::new("m3", include_str!("m3_time_travel.md"))
        .companion()
        .after("m1-l6")
        .changes(DIM_PRODUCT)
        .step(load_products)
        .step(change_and_look_back)
        .fact(about().rows(4))
        .fact(about().history([Append, Delete, Append]))
        .fact(about().check("changed products", changed_products))
        .fact(about().holds("product_id", new_products()).authors_only())
        .fact(about().at_first_snapshot().holds("product_id", products()).authors_only())
        .mistake(
            Mistake::new(
                "appended-not-overwritten",
                "The change calls `append` where the lesson calls `overwrite`.",
                |session| {
                    load_products(session)?;
                    session.write()?.append(DIM_PRODUCT, &new_products())
                },
            )
            .typed("table.overwrite(", "table.append(")
            .typed("(bar,) =", "(bar, *_) ="),
        )
}

fn new_products() -> Vec<Row> {
    let mut rows = products();
    rows[1] = rows[1].with("unit_cost", NEW_COST);
    rows
}

fn load_products(session: &mut Session) -> Result<()> {
    session.write()?.create_table(DIM_PRODUCT, &product_columns())?;
    session.write()?.append(DIM_PRODUCT, &products())?;
    session.print(format!("products: {}", session.table(DIM_PRODUCT)?.row_count()?));
    Ok(())
}

fn change_and_look_back(session: &mut Session) -> Result<()> {
    session.write()?.overwrite(DIM_PRODUCT, &new_products())?;
    let now = session.table(DIM_PRODUCT)?;
    for (label, table) in [("now", &now), ("before", &now.at_first_snapshot()?)] {
        let bar = table
            .rows()?
            .into_iter()
            .find(|row| row["product_id"] == "P002".into())
            .context("P002 is gone")?;
        session.print(format!("{label}: {} costs {}", bar["product_name"], bar["unit_cost"]));
    }
    let operations: Vec<String> =
        now.history().iter().map(|snapshot| snapshot.operation.to_string()).collect();
    session.print(format!("history: {}", operations.join(" ")));
    Ok(())
}

fn changed_products(table: &Table) -> Result<Finding> {
    let (before, mut changed) = (table.at_first_snapshot()?.rows()?, table.rows()?);
    changed.retain(|row| !before.contains(row));
    Ok(Finding::equal(
        "P002",
        changed.iter().map(|row| row["product_id"].to_string()).collect::<Vec<_>>().join(", "),
    ))
}
