//! Kiosko's tables and rows.

use chrono::{NaiveDateTime, TimeDelta};
use lessoncheck::{Column, Result, Row, Table, Value};

pub const NAMESPACE: &str = "kiosko";
pub const FACT_ORDERS: &str = "kiosko.fact_orders";
pub const DIM_STORE: &str = "kiosko.dim_store";
pub const DIM_PRODUCT: &str = "kiosko.dim_product";
pub const AT_SCALE: &str = "kiosko.fact_orders_at_scale";

pub const REVENUE_BY_STORE: [(&str, f64); 3] = [("S01", 38.30), ("S02", 38.80), ("S03", 29.05)];

pub fn order_columns() -> Vec<Column> {
    required(&[
        ("order_id", "string"),
        ("store_id", "string"),
        ("product_id", "string"),
        ("quantity", "int"),
        ("unit_price", "double"),
        ("revenue", "double"),
        ("order_ts", "timestamp"),
    ])
}

pub fn orders() -> Vec<Row> {
    let order = |line: &str| {
        let [order, store, product, units, price, time] = *line.split(',').collect::<Vec<_>>()
        else {
            return None;
        };
        let (units, price): (i32, f64) = (units.parse().ok()?, price.parse().ok()?);
        let revenue = (f64::from(units) * price * 100.0).round() / 100.0;
        let values = [
            order.into(),
            store.into(),
            product.into(),
            units.into(),
            price.into(),
            revenue.into(),
            time.into(),
        ];
        Some(row(&order_columns(), values))
    };
    include_str!("orders.csv")
        .lines()
        .map(|line| order(line).expect("orders.csv is well formed"))
        .collect()
}

/// Copies of the orders in the table `week`, with new ids, and dated `weeks` weeks later.
pub fn weeks_later(week: &Table, weeks: i64) -> Result<Vec<Row>> {
    let later = |order: &Row| {
        let time =
            order["order_ts"].to_string().parse::<NaiveDateTime>()? + TimeDelta::weeks(weeks);
        Ok(order
            .with("order_id", format!("{}-{weeks}", order["order_id"]))
            .with("order_ts", time.to_string()))
    };
    week.rows()?.iter().map(later).collect()
}

/// The columns of `dim_store` before `country` is added.
pub fn first_store_columns() -> Vec<Column> {
    required(&[("store_id", "string"), ("store_name", "string"), ("city", "string")])
}

pub fn store_columns() -> Vec<Column> {
    [first_store_columns(), vec![Column::optional("country", "string")]].concat()
}

pub fn store(cells: [&str; 4]) -> Row {
    row(&store_columns(), cells.map(Value::from))
}

pub fn stores() -> Vec<Row> {
    vec![
        store(["S01", "Kiosko Centro", "Bogota", "Colombia"]),
        store(["S02", "Kiosko Norte", "Lima", "Peru"]),
        store(["S03", "Kiosko Sur", "Santiago", "Chile"]),
    ]
}

/// The rows of `dim_store` before `country` is added.
pub fn first_stores() -> Vec<Row> {
    stores().iter().map(|store| store.select(&["store_id", "store_name", "city"])).collect()
}

pub fn product_columns() -> Vec<Column> {
    required(&[
        ("product_id", "string"),
        ("product_name", "string"),
        ("category", "string"),
        ("unit_cost", "double"),
    ])
}

pub fn products() -> Vec<Row> {
    let products = [
        ("P001", "Bottled Water 600ml", "beverages", 0.40),
        ("P002", "Energy Bar", "snacks", 0.60),
        ("P003", "Instant Coffee Sachet", "beverages", 0.35),
        ("P004", "Phone Charger Cable", "electronics", 2.10),
    ];
    products
        .map(|(id, name, category, cost)| {
            row(&product_columns(), [id.into(), name.into(), category.into(), cost.into()])
        })
        .into()
}

/// The raw JSON of the table's current metadata file.
pub fn metadata_json(table: &Table) -> Result<serde_json::Value> {
    Ok(serde_json::from_slice(&table.read(table.metadata_location())?)?)
}

/// The last part of a stored path.
pub fn file_name(location: &str) -> &str {
    location.rsplit('/').next().unwrap_or(location)
}

fn required(columns: &[(&str, &str)]) -> Vec<Column> {
    columns.iter().map(|(name, kind)| Column::required(name, kind)).collect()
}

fn row(columns: &[Column], values: impl IntoIterator<Item = Value>) -> Row {
    Row::new(columns.iter().map(|column| column.name.as_str()).zip(values))
}
