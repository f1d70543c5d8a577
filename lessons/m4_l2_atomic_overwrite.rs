//! An overwrite is one commit, so a concurrent reader never sees its empty snapshot.

use lessoncheck::python::list;
use lessoncheck::{FileKind, Lesson, Result, Row, Session, Writer, table};

use super::kiosko::DIM_PRODUCT;

const OVERWRITES: usize = 5;
const READS_OF_EACH: usize = 20;

type Overwrite = fn(&Writer, &str, &[Row]) -> Result<()>;

pub fn lesson() -> Lesson {
    lesson_with(Writer::overwrite)
}

/// The lesson with `overwrite` as its way to overwrite, so that a test can show that a non-atomic way fails.
pub fn lesson_with(overwrite: Overwrite) -> Lesson {
    Lesson::new("m4-l2", include_str!("m4_l2_atomic_overwrite.md"))
        .companion()
        .after("m3")
        .changes(DIM_PRODUCT)
        .done_when(table(DIM_PRODUCT).has("more overwrites", |table| Ok(table.history().len() > 3)))
        .step(move |session| race(session, overwrite))
        .fact(table(DIM_PRODUCT).rows(4))
        .fact(table(DIM_PRODUCT).adds_files(FileKind::Metadata, OVERWRITES))
}

fn race(session: &mut Session, overwrite: Overwrite) -> Result<()> {
    let before = session.table(DIM_PRODUCT)?;
    let rows = before.rows()?;
    let counts = session.read_while(DIM_PRODUCT, READS_OF_EACH, |writer| {
        (0..OVERWRITES).try_for_each(|_| overwrite(writer, DIM_PRODUCT, &rows))
    })?;
    session.print(format!(
        "new snapshots: {}",
        session.table(DIM_PRODUCT)?.history().len() - before.history().len()
    ));
    session.print(format!("reads that found no rows: {}", counts.get(&0).unwrap_or(&0)));
    session.print(format!("row counts seen: {}", list(counts.keys())));
    Ok(())
}
