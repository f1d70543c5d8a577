//! A new column is only metadata: old rows read it as null.

use lessoncheck::Operation::Append;
use lessoncheck::python::{list, repr, schema};
use lessoncheck::{Lesson, Mistake, Result, Session, table};

use super::kiosko::{DIM_STORE, first_store_columns, first_stores, store_columns};

pub fn lesson() -> Lesson {
    with_empty_country(Lesson::new("m4-l3", include_str!("m4_l3_add_country.md")))
        .companion()
        .after("m1-l6")
        .changes(DIM_STORE)
        .step(load_stores)
        .step(add_country)
        .mistake(
            Mistake::new("schema-differs", "The step that adds `country` has not run or lacks commit(), or a column is declared differently.", load_stores)
                .typed("StringType()).commit()", "StringType()); raise SystemExit"),
        )
}

/// Adds the facts that hold for `dim_store` from when `country` is added until it is filled.
pub fn with_empty_country(lesson: Lesson) -> Lesson {
    lesson
        .fact(table(DIM_STORE).columns(store_columns()))
        .fact(table(DIM_STORE).rows(3))
        .fact(table(DIM_STORE).holds("store_id", first_stores()))
        .fact(table(DIM_STORE).nulls("country", 3))
        .fact(table(DIM_STORE).history([Append]))
        .fact(table(DIM_STORE).at_first_snapshot().columns(first_store_columns()))
}

fn load_stores(session: &mut Session) -> Result<()> {
    session.write()?.create_table(DIM_STORE, &first_store_columns())?;
    session.write()?.append(DIM_STORE, &first_stores())?;
    session.print(format!("stores: {}", session.table(DIM_STORE)?.row_count()?));
    Ok(())
}

fn add_country(session: &mut Session) -> Result<()> {
    session.write()?.add_column(DIM_STORE, "country", "string")?;
    let table = session.table(DIM_STORE)?;
    session.print(schema(&table.columns()));
    session.print(format!(
        "countries: {}",
        list(table.rows()?.iter().map(|row| repr(row["country"].clone())))
    ));
    session.print(format!("snapshots: {}", table.history().len()));
    Ok(())
}
