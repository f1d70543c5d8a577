//! The second link from catalog to data: the metadata file points at each snapshot's manifest list.

use lessoncheck::Operation::Append;
use lessoncheck::python::list;
use lessoncheck::{FileKind, Finding, Lesson, Result, Session, Table, table};

use super::kiosko::{FACT_ORDERS, file_name, metadata_json};

pub fn lesson() -> Lesson {
    Lesson::new("m2-l3", include_str!("m2_l3_metadata_file.md"))
        .companion()
        .after("m2-l2")
        .step(show_metadata)
        .fact(table(FACT_ORDERS).field_ids(1..=7))
        .fact(table(FACT_ORDERS).history([Append]))
        .fact(table(FACT_ORDERS).check("the snapshot's pointer", points_at_list))
}

fn show_metadata(session: &mut Session) -> Result<()> {
    let table = session.table(FACT_ORDERS)?;
    let json = metadata_json(&table)?;
    let fields = json["schemas"][0]["fields"].as_array().into_iter().flatten();
    session.print(format!("format-version: {}", json["format-version"]));
    session.print(format!("field ids: {}", list(fields.map(|field| &field["id"]))));
    session.print(format!("current-snapshot-id: {}", json["current-snapshot-id"]));
    for snapshot in table.snapshots() {
        session.print(format!("{} -> {}", snapshot.operation, file_name(&snapshot.manifest_list)));
    }
    Ok(())
}

fn points_at_list(table: &Table) -> Result<Finding> {
    let files = table.files()?;
    let on_disk: Vec<&str> = files
        .iter()
        .filter(|file| file.kind == FileKind::ManifestList)
        .map(|file| file.name())
        .collect();
    Ok(Finding::equal(
        on_disk.join(", "),
        table.snapshot().as_ref().map_or("no snapshot", |one| file_name(&one.manifest_list)),
    ))
}
