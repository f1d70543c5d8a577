//! A table's facts as a page would declare them, for `update` to fill an empty section with.

use anyhow::Result;
use toml::Value;

use crate::text::regex;
use crate::warehouse::Table;

pub fn describe(table: &Table) -> Result<String> {
    let list = |items: Vec<String>| Value::from(items).to_string();
    let columns = table.columns();
    let mut lines = vec![
        format!("rows = {}", table.row_count()?),
        format!("schema = {}", list(columns.iter().map(ToString::to_string).collect())),
        format!(
            "history = {}",
            list(table.history().iter().map(|it| it.operation.to_string()).collect())
        ),
    ];
    if !table.partitioning().is_empty() {
        lines.push(format!("partitioning = {}", list(table.partitioning())));
        lines.push(format!("partitions = {}", table.partition_count()?));
    }
    if table.branches().len() > 1 || !table.tags().is_empty() {
        lines.push(format!("branches = {}", list(table.branches())));
        lines.push(format!("tags = {}", list(table.tags())));
    }
    let (data, deletes) = (table.data_files()?.len(), table.delete_files()?.len());
    lines.push(format!("live = {{ data = {data}, deletes = {deletes} }}"));
    for column in &columns {
        let is_bare = regex!(r"^[-A-Za-z0-9_]+$").is_match(&column.name);
        let key = if is_bare {
            column.name.clone()
        } else {
            Value::from(column.name.as_str()).to_string()
        };
        if regex!("^(?:int|long|float|double|decimal.*)$").is_match(&column.kind) {
            let total = table.total(&column.name)?;
            // TOML's integers are limited to 64 bits, so a larger sum is written as a float.
            let point = if total.number().abs() > 9e18 && !total.to_string().contains('.') {
                ".0"
            } else {
                ""
            };
            lines.extend(total.number().is_finite().then(|| format!("sum.{key} = {total}{point}")));
        }
        if let Ok(nulls @ 1..) = table.null_count(&column.name) {
            lines.push(format!("nulls.{key} = {nulls}"));
        }
    }
    // Drop lines that could end the page's comment that holds the facts.
    lines.retain(|line| !line.contains("-->") && !line.contains("*/") && !line.contains('\n'));
    Ok(lines.join("\n"))
}
