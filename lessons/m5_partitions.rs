//! A table that is partitioned by day, and the data files that a filter can skip.

use lessoncheck::{Lesson, Mistake, Result, Session, table};

use super::kiosko::{AT_SCALE, FACT_ORDERS, order_columns, weeks_later};

const DAY: &str = "2026-08-10";

pub fn lesson() -> Lesson {
    Lesson::new("m5", include_str!("m5_partitions.md"))
        .companion()
        .after("m1-l6")
        .changes(AT_SCALE)
        .step(|session| load(session, &["day(order_ts)"]))
        .step(filter)
        .fact(table(AT_SCALE).rows(160))
        .fact(table(AT_SCALE).sum("revenue", 424.6))
        .fact(table(AT_SCALE).partitioning(["day(order_ts)"]))
        .fact(table(AT_SCALE).partitions(28))
        .mistake(
            Mistake::new(
                "fact-differs",
                "`update_spec` changes nothing until its `commit()`.",
                |session| load(session, &[]),
            )
            .typed("DayTransform()).commit()", "DayTransform())"),
        )
}

fn load(session: &mut Session, partitioning: &[&str]) -> Result<()> {
    let week = session.table(FACT_ORDERS)?;
    let weeks: Vec<_> = (0..4).map(|weeks| weeks_later(&week, weeks)).collect::<Result<_>>()?;
    session.write()?.create_partitioned_table(AT_SCALE, &order_columns(), partitioning)?;
    session.write()?.append(AT_SCALE, &weeks.concat())?;
    let table = session.table(AT_SCALE)?;
    session.print(format!("rows: {}", table.row_count()?));
    session.print(format!("data files: {}", table.data_files()?.len()));
    Ok(())
}

fn filter(session: &mut Session) -> Result<()> {
    let (table, mut files, mut orders) = (session.table(AT_SCALE)?, 0, 0);
    for file in table.data_files()? {
        if table.partition_of(&file)? == format!("order_ts_day={DAY}") {
            files += 1;
            orders += table.parquet(&file)?.row_count;
        }
    }
    session.print(format!("files to read: {files}\norders on 10 August: {orders}"));
    Ok(())
}
