//! The third and fourth links from catalog to data: the manifest list points at a manifest, and the
//! manifest at the data file.

use lessoncheck::{FileKind, Finding, Lesson, Result, Session, Table, table};

use super::kiosko::{FACT_ORDERS, file_name};

pub fn lesson() -> Lesson {
    Lesson::new("m2-l4", include_str!("m2_l4_manifests.md"))
        .companion()
        .after("m2-l3")
        .step(follow_links)
        .fact(table(FACT_ORDERS).files(FileKind::Manifest, 1))
        .fact(table(FACT_ORDERS).check("the list's pointer", |table| {
            all_on_disk(
                table,
                FileKind::Manifest,
                table.manifests()?.into_iter().map(|one| one.location),
            )
        }))
        .fact(table(FACT_ORDERS).check("the manifest's pointer", |table| {
            all_on_disk(
                table,
                FileKind::Data,
                table.data_files()?.into_iter().map(|one| one.location),
            )
        }))
}

fn follow_links(session: &mut Session) -> Result<()> {
    let table = session.table(FACT_ORDERS)?;
    if let Some(snapshot) = table.snapshot() {
        session.print(format!("manifest list: {}", file_name(&snapshot.manifest_list)));
    }
    for manifest in table.manifests()? {
        session.print(format!(
            "manifest: {} added by {}",
            file_name(&manifest.location),
            manifest.added_by
        ));
    }
    for file in table.data_files()? {
        session.print(format!(
            "data file: {} with {} rows",
            file_name(&file.location),
            file.record_count
        ));
    }
    Ok(())
}

/// Checks that the locations in `named` are exactly the files of this `kind` in the table's folder.
fn all_on_disk(
    table: &Table,
    kind: FileKind,
    named: impl Iterator<Item = String>,
) -> Result<Finding> {
    let mut on_disk: Vec<String> = table
        .files()?
        .iter()
        .filter(|file| file.kind == kind)
        .map(|file| file.name().into())
        .collect();
    let mut named: Vec<String> = named.map(|location| file_name(&location).into()).collect();
    on_disk.sort();
    named.sort();
    Ok(Finding::equal(on_disk.join(", "), named.join(", ")))
}
