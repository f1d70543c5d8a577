//! The data file, at the end of the links from the catalog, is plain Parquet with the table's field ids.

use anyhow::Context;
use lessoncheck::python::{arrow_schema, dict, list};
use lessoncheck::{Column, DataFile, Finding, Lesson, ParquetFile, Result, Session, Table, table};

use super::claims;
use super::kiosko::{FACT_ORDERS, file_name};

pub fn lesson() -> Lesson {
    let about = || table(FACT_ORDERS);
    Lesson::new("m2-l5", include_str!("m2_l5_data_file.md"))
        .after("m1-l6")
        .step(list_files)
        .step(read_directly)
        .fact(about().rows(40))
        .fact(
            about()
                .check("live data files", |table| Ok(Finding::equal(1, table.data_files()?.len()))),
        )
        .fact(about().check("record count in the manifest", |table| {
            first_file(table)
                .map(|(entry, file)| Finding::equal(file.row_count, entry.record_count))
        }))
        .fact(about().check("file size in the manifest", |table| {
            first_file(table).map(|(entry, file)| Finding::equal(file.size, entry.size))
        }))
        .fact(about().check("field ids in the data file", |table| {
            Ok(Finding::equal(ids(&table.columns()), ids(&first_file(table)?.1.columns)))
        }))
        .claims(claims::data_file())
}

fn list_files(session: &mut Session) -> Result<()> {
    let table = session.table(FACT_ORDERS)?;
    let (entry, _) = first_file(&table)?;
    session.print("=== table.inspect.files() -- one row per data file ===");
    session.print(format!("  file_path: {}", file_name(&entry.location)));
    session
        .print(format!("  file_format: {}\n  record_count: {}", entry.format, entry.record_count));
    session.print_unjudged("  file_size_in_bytes: ", "a size belongs to the writer");
    session.print(format!("\nnumber of data files: {}", table.data_files()?.len()));
    Ok(())
}

fn read_directly(session: &mut Session) -> Result<()> {
    let (_, file) = first_file(&session.table(FACT_ORDERS)?)?;
    let rows = file.rows()?;
    session.print("=== Opening THAT SAME file directly with pq.read_table() ===");
    session.print(format!("num_rows: {}\nschema:\n{}\n", rows.len(), arrow_schema(&file.columns)));
    session.print("first 3 rows, selected columns:");
    for row in rows.iter().take(3) {
        session.print(format!(
            "  {}",
            dict(&row.select(&["order_id", "store_id", "product_id", "revenue"]))
        ));
    }
    Ok(())
}

/// The table's first data file: its entry in the manifest, and the Parquet file itself.
fn first_file(table: &Table) -> Result<(DataFile, ParquetFile)> {
    let entry = table.data_files()?.into_iter().next().context("the table has no data file")?;
    let file = table.parquet(&entry)?;
    Ok((entry, file))
}

fn ids(columns: &[Column]) -> String {
    list(columns.iter().map(|column| format!("{}: {}", column.id, column.name)))
}
