//! Results as `sqlite3` lists them unless it is told otherwise: `a|1` on each line.
//!
//! Nothing shows where a row or a result ends, so the engine's results say how to read the lines.

use regex::Regex;

use super::Side;
use super::parse::{Row, Table, cells};
use super::spelling::LINE_BREAK;
use crate::text::regex;

/// One table for each of those in `printed`.
pub fn tables(lines: &[String], printed: &Side) -> Vec<Table> {
    let is_in_a_table =
        |line: &usize| printed.tables.iter().any(|table| table.lines.contains(line));
    let messages = (0..printed.lines.len()).filter(|line| !is_in_a_table(line));
    let messages =
        Vec::from_iter(messages.map(|line| &printed.lines[line]).filter(|it| !it.is_empty()));
    let (mut tables, mut start) = (Vec::new(), 0);
    for (place, result) in printed.tables.iter().enumerate() {
        let has_blank_rows = result.rows.iter().any(|row| row.cells.len() == 1 && row.is_blank());
        let is_between =
            |line: &&String| messages.contains(line) || (line.is_empty() && !has_blank_rows);
        start += lines[start..].iter().take_while(is_between).count();
        let end = start + lines[start..].iter().take_while(|line| !messages.contains(line)).count();
        let table = table(&lines[..end], start, result, place + 1 == printed.tables.len());
        start = table.lines.end;
        tables.push(table);
    }
    tables
}

/// The last result takes all the lines that are left, and any other as many as it would fill.
fn table(lines: &[String], start: usize, result: &Table, is_last: bool) -> Table {
    let names = &result.header.cells;
    let separator = separator(lines.get(start).map_or("", String::as_str), result);
    let row = |line: usize, text: &str| split(line, text, separator, names.len());
    let has_header = start + 1 < lines.len() && row(start, &lines[start]).cells == *names;
    let (mut rows, mut line) = (Vec::new(), start + usize::from(has_header));
    while line < lines.len() && (is_last || rows.len() < result.rows.len()) {
        let own = result.rows.get(rows.len()).map_or(&[][..], |own| &own.cells);
        let breaks: usize = own.iter().map(|cell| cell.matches(LINE_BREAK).count()).sum();
        let is_escaped = lines[line].contains(LINE_BREAK);
        let end = lines.len().min(line + 1 + if is_escaped { 0 } else { breaks });
        let text = lines[line..end].join(LINE_BREAK);
        // A value may hold the separator.
        let mut row = if text == own.join("|") {
            cells(line, own.iter().map(String::as_str))
        } else {
            row(line, &text)
        };
        // Spaces and tabs at a line's end are lost, and with them its last cells if they are empty.
        if separator.is_match("\t") && !row.cells.is_empty() {
            row.cells.resize(names.len(), String::new());
        }
        rows.push(row);
        line = end;
    }
    let header = Row {
        line: start.min(lines.len().saturating_sub(1)),
        cells: names.clone(),
        ..Row::default()
    };
    Table { lines: start..line, header, rows, ..Table::default() }
}

/// That of the list, of Spark's client or of CSV: whichever best makes `line` a row of `result`.
fn separator(line: &str, result: &Table) -> &'static Regex {
    let columns = result.header.cells.len();
    let fit = |separator: &&Regex| {
        let row = split(0, line, separator, columns);
        let mut own = result.rows.iter().take(1).chain([&result.header]);
        let starts_alike = |own: &Row| {
            own.cells
                .first()
                .zip(row.cells.first())
                .is_some_and(|(own, cell)| own.split(LINE_BREAK).next() == Some(cell))
        };
        (own.any(starts_alike), separator.split(line).count() == columns, separator.is_match(line))
    };
    // Of those that fit alike, the last is taken.
    let all: [&Regex; 4] = [regex!(","), regex!(r"\t| {2,}"), regex!(r"\t"), regex!(r"\|")];
    all.into_iter().max_by_key(fit).unwrap_or(all[3])
}

fn split(line: usize, text: &str, separator: &Regex, columns: usize) -> Row {
    if separator.as_str() != "," || !text.contains('"') {
        return cells(line, separator.splitn(text, columns));
    }
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    cells(line, reader.records().next().and_then(Result::ok).unwrap_or_default().iter())
}
