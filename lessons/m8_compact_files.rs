//! Compaction puts the same rows into fewer files.

use lessoncheck::{FileKind, Lesson, Mistake, Result, Session, table};

use super::kiosko::{FACT_ORDERS, order_columns, orders};

const STREAM: &str = "kiosko.order_stream";
const COMMENT: &str = "five orders at a time";

pub fn lesson() -> Lesson {
    Lesson::new("m8-compact", include_str!("m8_compact_files.md"))
        .companion()
        .after("m1-l6")
        .changes(STREAM)
        .step(|session| {
            trickle(session)?;
            session.write()?.compact(STREAM)?;
            describe(session, "after")
        })
        .fact(table(STREAM).holds("order_id", orders()))
        .fact(table(STREAM).live_data_files(1))
        .fact(table(STREAM).property("comment", COMMENT).authors_only())
        .fact(table(STREAM).files(FileKind::Data, 9).authors_only())
        .mistake(
            Mistake::new("fact-differs", "The rows were read, and never written back.", trickle)
                .typed("table.overwrite(table.scan().to_arrow())", "table.scan().to_arrow()"),
        )
}

fn trickle(session: &mut Session) -> Result<()> {
    let orders = session.table(FACT_ORDERS)?.rows()?;
    let writer = session.write()?;
    writer.create_table(STREAM, &order_columns())?;
    writer.set_property(STREAM, "comment", COMMENT)?;
    orders.chunks(5).try_for_each(|few| writer.append(STREAM, few))?;
    describe(session, "before")
}

fn describe(session: &mut Session, moment: &str) -> Result<()> {
    let table = session.table(STREAM)?;
    let (rows, files) = (table.row_count()?, table.data_files()?.len());
    session.print(format!("{moment}: {rows} rows, data files: {files}"));
    Ok(())
}
