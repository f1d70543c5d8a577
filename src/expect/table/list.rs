//! Reads query results in `sqlite3`'s default list mode, which prints each row as `a|1`.
//!
//! This mode does not mark where a row or a result ends, so the page's lines are split by the shape
//! of the results that the engine returned.

use super::TextWithTables;
use super::parse::{Style, TextRow, TextTable, cells};
use super::spelling::{LINE_BREAK, SPACE};
use crate::text::regex;

/// How many lines are sampled to detect the separator.
const LINES_THAT_TELL: usize = 20;

/// Reads the page's `lines` as one table for each table in `printed`.
pub fn tables(lines: &[String], printed: &TextWithTables) -> Vec<TextTable> {
    let is_in_a_table =
        |line: &usize| printed.tables.iter().any(|table| table.lines.contains(line));
    let messages = (0..printed.lines.len()).filter(|line| !is_in_a_table(line));
    let messages =
        Vec::from_iter(messages.map(|line| &printed.lines[line]).filter(|it| !it.is_empty()));
    let lines =
        &lines[..lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)];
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

/// Reads the page's table for `result`, from line `start`. The last result takes all the remaining
/// lines, and any other takes only as many rows as it has.
fn table(lines: &[String], start: usize, result: &TextTable, is_last: bool) -> TextTable {
    let names = &result.header.cells;
    let style = style_of(&lines[start..], result);
    let row = |line: usize, text: &str| split(line, text, style, names.len());
    let has_header = start + 1 < lines.len() && row(start, &lines[start]).cells == *names;
    let (mut rows, mut line) = (Vec::new(), start + usize::from(has_header));
    while line < lines.len() && (is_last || rows.len() < result.rows.len()) {
        let own = result.rows.get(rows.len()).map_or(&[][..], |own| &own.cells);
        let breaks: usize = own.iter().map(|cell| cell.matches(LINE_BREAK).count()).sum();
        let is_escaped = lines[line].contains(LINE_BREAK);
        let end = lines.len().min(line + 1 + if is_escaped { 0 } else { breaks });
        let text = lines[line..end].join(LINE_BREAK);
        // A value may hold the separator.
        let is_own = !own.is_empty() && text == own.join("|");
        let mut row =
            if is_own { cells(line, own.iter().map(String::as_str)) } else { row(line, &text) };
        // Spaces and tabs at a line's end are lost, and with them its last cells if they are empty.
        if matches!(style, Style::Bare | Style::List('\t')) && !row.cells.is_empty() {
            row.cells.resize(names.len(), String::new());
        }
        rows.push(row);
        line = end;
    }
    let header = TextRow {
        line: start.min(lines.len().saturating_sub(1)),
        cells: names.clone(),
        ..TextRow::default()
    };
    TextTable { lines: start..line, header, rows, style, ..TextTable::default() }
}

/// The style whose separator makes the first of `lines` most like the rows of `result`.
fn style_of(lines: &[String], result: &TextTable) -> Style {
    let (columns, lines) = (result.header.cells.len(), &lines[..lines.len().min(LINES_THAT_TELL)]);
    let own = result.rows.iter().take(LINES_THAT_TELL).chain([&result.header]);
    let starts = Vec::from_iter(own.filter_map(|row| row.cells.first()?.split(LINE_BREAK).next()));
    let fit = |style: &Style| {
        let rows = Vec::from_iter(lines.iter().map(|line| split(0, line, *style, columns).cells));
        let starts_alike =
            |row: &&Vec<String>| row.first().is_some_and(|cell| starts.contains(&cell.as_str()));
        (
            rows.iter().filter(starts_alike).count(),
            rows.iter().filter(|row| row.len() == columns).count(),
        )
    };
    // On a tie, `max_by_key` takes the last style.
    let all = [Style::List(','), Style::Bare, Style::List('\t'), Style::List('|')];
    let all = all.into_iter().filter(|style| *style != Style::Bare || columns > 1);
    all.max_by_key(fit).unwrap_or_default()
}

fn split(line: usize, text: &str, style: Style, columns: usize) -> TextRow {
    match style {
        Style::List(separator @ (',' | '\t')) if text.contains('"') => {
            let mut reader = csv::ReaderBuilder::new();
            let mut reader =
                reader.has_headers(false).delimiter(separator as u8).from_reader(text.as_bytes());
            cells(line, reader.records().next().and_then(Result::ok).unwrap_or_default().iter())
        }
        // Spaces around a cell are part of its value, unless the line has ` | `, where they are padding.
        Style::List(separator) if !text.contains(" | ") => {
            let marked = |cell| {
                regex!("^ +| +$")
                    .replace_all(cell, |run: &regex::Captures| SPACE.repeat(run[0].len()))
            };
            cells(
                line,
                Vec::from_iter(text.splitn(columns, separator).map(marked))
                    .iter()
                    .map(|cell| &**cell),
            )
        }
        Style::List(separator) => cells(line, text.splitn(columns, separator)),
        _ => cells(line, regex!(r"\t| {2,}").splitn(text.trim_start(), columns)),
    }
}
