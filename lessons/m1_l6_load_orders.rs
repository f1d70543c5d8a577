//! The first append: 40 rows, one snapshot, four new files.

use lessoncheck::FileKind::{Data, Manifest, ManifestList, Metadata};
use lessoncheck::Operation::Append;
use lessoncheck::python::repr;
use lessoncheck::{Finding, Lesson, Mistake, Result, Session, table};

use super::claims;
use super::kiosko::{FACT_ORDERS, REVENUE_BY_STORE, order_columns, orders};

const FILE: &str = "fact_orders.parquet";
const LOAD: &str = "table.append(orders)";

pub fn lesson() -> Lesson {
    let about = || table(FACT_ORDERS);
    Lesson::new("m1-l6", include_str!("m1_l6_load_orders.md"))
        .after("m1-l5")
        .changes(FACT_ORDERS)
        .step(write_parquet)
        .step(load)
        .fact(about().columns(order_columns()))
        .fact(about().rows(40))
        .fact(about().holds("order_id", orders()))
        .fact(about().sum("quantity", 102.0))
        .fact(about().sum("revenue", 106.15))
        .fact(about().sums_by("revenue", "store_id", &REVENUE_BY_STORE))
        .fact(about().history([Append]))
        .fact(
            about()
                .check("summary fields", |table| {
                    Ok(Finding::equal(9, table.snapshot().map_or(0, |one| one.summary.len())))
                })
                .authors_only(),
        )
        .fact(about().files(Data, 1))
        .fact(about().files(Metadata, 2))
        .fact(about().files(Manifest, 1))
        .fact(about().files(ManifestList, 1))
        .fact(about().keeps_earlier_files())
        .claims(claims::load_orders())
        .mistake(
            Mistake::new(
                "not-loaded",
                "Step 3, load_into_iceberg.py, has not run yet, or it stopped with an error.",
                write_parquet,
            )
            .typed(LOAD, "raise SystemExit"),
        )
        .mistake(
            Mistake::new(
                "loaded-twice",
                "load_into_iceberg.py ran more than once, and `append` adds its rows each time.",
                load_twice,
            )
            .typed(LOAD, &format!("{LOAD}; {LOAD}")),
        )
        .mistake(
            Mistake::new(
                "rows-differ",
                "A line of raw_orders.py differs from the page's.",
                mistype,
            )
            .typed(r#""ORD-1003", "S02""#, r#""ORD-1003", "S03""#),
        )
}

fn write_parquet(session: &mut Session) -> Result<()> {
    session.write()?.write_parquet(FILE, &order_columns(), &orders())?;
    let file = session.parquet(FILE)?;
    session.print(format!(
        "{FILE} written: {} rows, {} columns",
        file.row_count,
        file.columns.len()
    ));
    Ok(())
}

fn load(session: &mut Session) -> Result<()> {
    let rows = session.parquet(FILE)?.rows()?;
    session.print(format!("{FILE} read: {} rows\n", rows.len()));
    session.write()?.append(FACT_ORDERS, &rows)?;
    let table = session.table(FACT_ORDERS)?;
    let id = repr(table.snapshot().map(|snapshot| snapshot.id));
    session.print(format!("First snapshot created, snapshot_id captured in variable: {id}\n"));
    session.print(format!("len(table.scan().to_arrow()) = {}", table.row_count()?));
    Ok(())
}

fn load_twice(session: &mut Session) -> Result<()> {
    [write_parquet, load, load].iter().try_for_each(|step| step(session))
}

fn mistype(session: &mut Session) -> Result<()> {
    let mut rows = orders();
    rows[2] = rows[2].with("store_id", "S03");
    session.write()?.append(FACT_ORDERS, &rows)
}
