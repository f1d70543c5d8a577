//! From the shell, a table is five files, each of which starts with its format's signature.

use anyhow::Context;
use lessoncheck::{FileKind, Finding, Lesson, Result, Session, StoredFile, Table, table};

use super::claims;
use super::kiosko::FACT_ORDERS;

pub fn lesson() -> Lesson {
    Lesson::new("m2-l6", include_str!("m2_l6_table_on_disk.md"))
        .after("m1-l6")
        .step(|session| list(session, "the layout and the sizes belong to `ls` and the writer"))
        .step(|session| list(session, "the wording belongs to `file`"))
        .step(|session| {
            head(session, FileKind::Metadata, "the order of the keys belongs to the writer")
        })
        .step(|session| {
            head(session, FileKind::Manifest, "the header's bytes belong to the writer")
        })
        .fact(
            table(FACT_ORDERS)
                .check("files", |table| Ok(Finding::equal(5, table.files()?.len())))
                .authors_only(),
        )
        .fact(table(FACT_ORDERS).check("first bytes", signatures))
        .claims(claims::table_on_disk())
}

fn list(session: &mut Session, why: &str) -> Result<()> {
    let files = session.table(FACT_ORDERS)?.files()?;
    session.print_listing(files.iter().map(StoredFile::name), why);
    Ok(())
}

fn head(session: &mut Session, kind: FileKind, why: &str) -> Result<()> {
    let table = session.table(FACT_ORDERS)?;
    let newest = table
        .files()?
        .into_iter()
        .rfind(|file| file.kind == kind)
        .with_context(|| format!("there is no {kind}"))?;
    session.print_unjudged(&first_bytes(&table, &newest)?, why);
    Ok(())
}

fn signature(kind: FileKind) -> &'static str {
    match kind {
        FileKind::Metadata => "{",
        FileKind::Data => "PAR1",
        _ => "Obj\x01",
    }
}

fn first_bytes(table: &Table, file: &StoredFile) -> Result<String> {
    Ok(table
        .read(&file.path)?
        .iter()
        .take(signature(file.kind).len())
        .map(|&byte| char::from(byte))
        .collect())
}

fn signatures(table: &Table) -> Result<Finding> {
    let (mut expected, mut actual) = (Vec::new(), Vec::new());
    for file in table.files()? {
        expected.push(format!("{} {:?}", file.kind, signature(file.kind)));
        actual.push(format!("{} {:?}", file.kind, first_bytes(table, &file)?));
    }
    Ok(Finding::equal(expected.join(", "), actual.join(", ")))
}
