//! A new partition spec applies to new files, and the old ones stay as they are.

use lessoncheck::{FileKind, Lesson, Mistake, Result, Session, table};

use super::kiosko::{AT_SCALE, FACT_ORDERS, weeks_later};

const BY_DAY_AND_STORE: [&str; 2] = ["day(order_ts)", "store_id"];

pub fn lesson() -> Lesson {
    Lesson::new("m5-evolve", include_str!("m5_evolve_partitions.md"))
        .companion()
        .after("m5")
        .changes(AT_SCALE)
        .step(|session| {
            session.write()?.set_partitioning(AT_SCALE, &BY_DAY_AND_STORE)?;
            add_a_week(session)
        })
        .fact(table(AT_SCALE).rows(200))
        .fact(table(AT_SCALE).partitioning(BY_DAY_AND_STORE))
        .fact(table(AT_SCALE).partitions(48))
        .fact(table(AT_SCALE).adds_files(FileKind::Data, 20))
        .fact(table(AT_SCALE).keeps_earlier_files())
        .mistake(
            Mistake::new(
                "fact-differs",
                "The week was added, and the new partitions were never committed.",
                add_a_week,
            )
            .typed("\"store_id\").commit()", "\"store_id\")"),
        )
}

fn add_a_week(session: &mut Session) -> Result<()> {
    let orders = weeks_later(&session.table(FACT_ORDERS)?, 4)?;
    session.write()?.append(AT_SCALE, &orders)?;
    let table = session.table(AT_SCALE)?;
    let partitions: Vec<String> =
        table.data_files()?.iter().map(|file| table.partition_of(file)).collect::<Result<_>>()?;
    let by_store = partitions.iter().filter(|name| name.contains("/store_id=")).count();
    session.print(format!("files by day: {}", partitions.len() - by_store));
    session.print(format!("files by day and store: {by_store}"));
    session.print(format!("rows: {}", table.row_count()?));
    Ok(())
}
