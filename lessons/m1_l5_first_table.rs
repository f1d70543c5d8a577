//! A new table is one metadata file: a schema, and no snapshot.

use lessoncheck::python::{identifier, list, repr, schema};
use lessoncheck::{Column, Fact, FileKind, Finding, Lesson, Mistake, Result, Session, table};

use super::claims;
use super::kiosko::{FACT_ORDERS, NAMESPACE, order_columns};

pub fn lesson() -> Lesson {
    Lesson::new("m1-l5", include_str!("m1_l5_first_table.md"))
        .changes(FACT_ORDERS)
        .step(create_namespace)
        .step(create_table)
        .step(show_it_is_empty)
        .fact(Fact::new("namespace", |warehouse| {
            Ok(Finding::equal(
                NAMESPACE,
                warehouse
                    .namespaces()
                    .iter()
                    .find(|name| *name == NAMESPACE)
                    .map_or("none", |name| name),
            ))
        }))
        .fact(table(FACT_ORDERS).columns(order_columns()))
        .fact(table(FACT_ORDERS).field_ids(1..=7))
        .fact(table(FACT_ORDERS).history([]))
        .fact(table(FACT_ORDERS).rows(0))
        .fact(
            table(FACT_ORDERS)
                .check("files", |table| {
                    let shapes: Vec<_> = table
                        .files()?
                        .iter()
                        .map(|file| {
                            format!("{} {}", file.kind, file.name().split('-').next().unwrap_or(""))
                        })
                        .collect();
                    Ok(Finding::equal(format!("{} 00000", FileKind::Metadata), shapes.join(", ")))
                })
                .authors_only(),
        )
        .claims(claims::first_table())
        .mistake(
            Mistake::new(
                "schema-differs",
                "A NestedField has another name or type than on the page, or lacks required=True.",
                leave_optional,
            )
            .typed("required=True", "required=name != \"quantity\""),
        )
}

fn create_namespace(session: &mut Session) -> Result<()> {
    session.write()?.create_namespace(NAMESPACE)?;
    let namespaces = session.warehouse()?.namespaces();
    session.print(format!(
        "Namespaces after create_namespace: {}",
        list(namespaces.iter().map(identifier))
    ));
    Ok(())
}

fn create_table(session: &mut Session) -> Result<()> {
    session.write()?.create_table(FACT_ORDERS, &order_columns())?;
    let warehouse = session.warehouse()?;
    let table = warehouse.table(FACT_ORDERS)?;
    session.print(format!(
        "Table created: {}\n\n{}\n",
        identifier(table.name()),
        schema(&table.columns())
    ));
    let names = warehouse
        .tables()
        .iter()
        .filter(|row| row.namespace == NAMESPACE)
        .map(|row| identifier(row.name()));
    session.print(format!("Tables in the kiosko namespace: {}", list(names)));
    Ok(())
}

fn show_it_is_empty(session: &mut Session) -> Result<()> {
    let table = session.table(FACT_ORDERS)?;
    session
        .print(format!("Current snapshot: {}", repr(table.snapshot().map(|snapshot| snapshot.id))));
    session.print(format!("table.scan().to_arrow().num_rows = {}", table.row_count()?));
    Ok(())
}

fn leave_optional(session: &mut Session) -> Result<()> {
    let mut columns = order_columns();
    columns[3] = Column::optional("quantity", "int");
    create_namespace(session)?;
    session.write()?.create_table(FACT_ORDERS, &columns)
}
