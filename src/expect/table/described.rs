//! The box in which DuckDB's client shows the result of `DESCRIBE`: a title, then a line for each column.

use super::TextWithTables;
use super::parse::TextRow;
use crate::syntax::sql;
use crate::text::regex;

const NAMES: [&str; 6] = ["column_name", "column_type", "null", "key", "default", "extra"];

/// `output` with each `DESCRIBE` result redrawn as DuckDB's box. `None` if the page has no such box.
pub fn boxed(output: &str, page: &str, code: &str) -> Option<String> {
    let page = &TextWithTables::lines_of(page).join("\n");
    let mut boxes = regex!(r"┌─+┐\n│.*│\n│ +│\n(?:│.*│\n)+└─+┘").find_iter(page).peekable();
    boxes.peek()?;
    let TextWithTables { mut lines, tables } = TextWithTables::new(output, false);
    let results = tables.iter().filter(|table| table.header.cells == NAMES);
    let mut drawn = Vec::new();
    for ((result, title), written) in results.zip(titles(code)).zip(boxes) {
        let written: Vec<&str> = written.as_str().lines().collect();
        let own = [title, String::new()].into_iter().chain(result.rows.iter().map(column));
        // Where the page's line has the same words, it is used as it is, with its padding.
        let line = |(place, own): (usize, String)| match written.get(place) {
            Some(line) if words(line) == words(&own) => line.to_string(),
            Some(line) if place == 1 && words(line).eq_ignore_ascii_case(&own) => line.to_string(),
            _ => format!("│ {own} │"),
        };
        let mut all = vec![written[0].to_string()];
        all.extend((1..).zip(own).map(line).chain(written.last().map(|last| last.to_string())));
        drawn.push((result.lines.clone(), all));
    }
    for (place, all) in drawn.into_iter().rev() {
        lines.splice(place, all);
    }
    Some(lines.join("\n"))
}

fn words(line: &str) -> String {
    Vec::from_iter(line.trim_matches('│').split_whitespace()).join(" ")
}

/// The name of the table that each statement describes, or a fixed word if it describes a query.
fn titles(code: &str) -> Vec<String> {
    let described = regex!(
        r#"(?i)^(?:desc|describe|show)\s+(?:(?:table\s+|(?:select\s+\*\s+)?from\s+)?(?:\S+\.)?"?(\w+)"?\s*$)?"#
    );
    let title = |statement: &sql::SqlStatement| {
        let name =
            described.captures(statement.text)?.get(1).map_or("Describe", |name| name.as_str());
        (!name.eq_ignore_ascii_case("tables")).then(|| name.to_string())
    };
    sql::statements(code).iter().filter_map(title).collect()
}

fn column(row: &TextRow) -> String {
    let [name, kind, null, key, default, _] = &row.cells[..] else { return String::new() };
    let kind = kind.split('(').next().unwrap_or(kind).to_lowercase();
    let mut words = vec![name.as_str(), &kind];
    words.extend((null == "NO").then_some("not null"));
    words.extend((key == "UNI").then_some("unique"));
    words.extend((default != "NULL").then_some(["default", default]).into_iter().flatten());
    words.join(" ")
}
