//! The first link from catalog to data: the catalog's row points at the newest metadata file.

use lessoncheck::python::repr;
use lessoncheck::{FileKind, Finding, Lesson, Result, Session, Table, table};

use super::kiosko::{FACT_ORDERS, file_name};

pub fn lesson() -> Lesson {
    Lesson::new("m2-l2", include_str!("m2_l2_catalog_row.md"))
        .companion()
        .after("m1-l6")
        .step(show_row)
        .fact(table(FACT_ORDERS).files(FileKind::Metadata, 2))
        .fact(table(FACT_ORDERS).check("the catalog's pointer", points_at_newest))
}

fn show_row(session: &mut Session) -> Result<()> {
    let warehouse = session.warehouse()?;
    let row = warehouse.row(FACT_ORDERS)?;
    session.print(format!("catalog: {}", row.catalog));
    session.print(format!("current: {}", file_name(&row.metadata_location)));
    session.print(format!(
        "previous: {}",
        row.previous_metadata_location.as_deref().map_or("None", file_name)
    ));
    let exists = warehouse.table(FACT_ORDERS)?.read(&row.metadata_location).is_ok();
    session.print(format!("the current file exists: {}", repr(exists)));
    Ok(())
}

fn points_at_newest(table: &Table) -> Result<Finding> {
    let files = table.files()?;
    let newest = files
        .iter()
        .rfind(|file| file.kind == FileKind::Metadata)
        .map_or("none", |file| file.name());
    Ok(Finding::equal(newest, file_name(table.metadata_location())))
}
