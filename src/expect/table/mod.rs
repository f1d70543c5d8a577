//! Compares printed tables cell by cell, by first rewriting the page's and the output's tables in
//! one plain style.

pub mod described;
mod list;
mod parse;
mod query;
mod redraw;
mod size;
mod spelling;

use super::lines::{clean, split_lines};
use super::matcher::Expected;
use super::output::Output;
use super::pattern::Pattern;
use super::{Comparison, Dots, Rule, Strictness, compare_lines};
use crate::text::{clip, count, inert};
use parse::{TextRow, TextTable};

pub use redraw::rewrite;

const TOP: &str = "┌";
const BOTTOM: &str = "└";
/// The plain-style line that stands for rows that the printer left out.
const LEFT_OUT: &str = "│ ⋮";
const BETWEEN_CELLS: &str = " │ ";
/// A longer output is compared as text alone, since its cells would take many times its size.
const MOST_LINES: usize = 100_000;

/// A text and its tables.
struct TextWithTables {
    lines: Vec<String>,
    tables: Vec<TextTable>,
}

pub fn is_in(text: &str) -> bool {
    !TextWithTables::new(text, false).tables.is_empty()
}

/// The cells of the first table in `text`: those of its header, and those of its rows.
pub fn header_and_body(text: &str) -> Option<(String, String)> {
    let table = TextWithTables::new(text, false).tables.into_iter().next()?;
    Some((table.header.plain(), table.rows.iter().map(TextRow::plain).collect()))
}

/// Compares the two texts with their tables in the plain style. `None` unless both have the same
/// number of tables, and at least one.
pub fn compare(expected: &str, output: &Output, strictness: &Strictness) -> Option<Comparison> {
    let (page, printed, allowed) =
        paired(expected, output, strictness).filter(|(page, ..)| !page.tables.is_empty())?;
    let ((text, origins), (actual, _)) = (page.plain(), printed.plain());
    let mut comparison = compare_lines(&text, &Output::new(actual), strictness);
    comparison.forgiven.extend(allowed.forgiven);
    comparison.uncompared.extend(allowed.uncompared);
    if let Some(difference) = &mut comparison.difference {
        let line = origins.get(difference.offset).copied().unwrap_or(0);
        let mut pairs = page.tables.iter().zip(&printed.tables);
        let cause = pairs
            .find(|(table, _)| table.lines.contains(&line))
            .and_then(|(page, printed)| cause(page, printed, strictness));
        (difference.offset, difference.cause) = (line, cause.unwrap_or(difference.cause.clone()));
    }
    Some(comparison)
}

/// Parses the page and the output, and removes the details that only one side's table style can
/// show. `None` if the output has no table, or the numbers of tables differ.
///
/// The returned comparison lists what this forgave, and which parts of the page it left uncompared.
fn paired(
    expected: &str,
    output: &Output,
    strictness: &Strictness,
) -> Option<(TextWithTables, TextWithTables, Comparison)> {
    let mut printed = TextWithTables::new(&output.shown(), false);
    if printed.tables.is_empty() {
        return None;
    }
    let mut page = TextWithTables::new(expected, strictness.query.is_some());
    if strictness.query.is_some() && page.tables.len() < printed.tables.len() {
        printed.drop_empty_tables();
        if page.tables.is_empty() && !expected.trim().is_empty() {
            page.tables = list::tables(&page.lines, &printed);
        }
    }
    if page.tables.len() != printed.tables.len() {
        return None;
    }
    let mut allowed = Comparison::default();
    for (page_table, printed_table) in page.tables.iter().zip(&printed.tables) {
        allowed.forgiven.add(
            Rule::TableStyle,
            &page.text_of(page_table),
            &printed.text_of(printed_table),
        );
    }
    for (page, printed) in page.tables.iter_mut().zip(&mut printed.tables) {
        if strictness.query.is_some() {
            query::lay_out_as_on_the_page(page, printed);
            spelling::as_on_the_page(page, printed, &mut allowed);
        }
        if page.types.is_some() && printed.types.is_none() {
            allowed
                .uncompared
                .push("the page gives the columns' types, and the output does not".into());
        }
        if page.types.is_none() || printed.types.is_none() {
            (page.types, printed.types) = (None, None);
        }
        if !size::count_as_on_the_page(page, printed) {
            allowed
                .uncompared
                .push("the page gives the table's size, and the output does not tell it".into());
        }
        for row in &mut page.rows {
            // A query's result is never truncated, so any mark for left-out rows on the page is a wildcard.
            row.is_gap = row.cells.is_empty()
                && strictness.dots != Dots::Literal
                && (row.is_gap || strictness.query.is_some());
        }
        if strictness.query == Some(super::Query::Unordered) {
            query::order_as_on_the_page(page, printed, strictness, &mut allowed.forgiven);
        }
    }
    Some((page, printed, allowed))
}

impl TextWithTables {
    fn new(text: &str, of_a_query: bool) -> Self {
        let mut side = Self { lines: Self::lines_of(text), tables: Vec::new() };
        side.tables = parse::tables(&side.borrowed(), of_a_query);
        side
    }

    /// The cleaned lines of `text`, or no lines if it has more than `MOST_LINES`.
    fn lines_of(text: &str) -> Vec<String> {
        if split_lines(text).nth(MOST_LINES).is_some() {
            return Vec::new();
        }
        split_lines(text).map(|line| clean(line).into()).collect()
    }

    /// Drops the tables that have no rows, for which `sqlite3` prints nothing. If all are empty
    /// they stay, so that the page has something to be compared with.
    fn drop_empty_tables(&mut self) {
        let has_more = self.tables.iter().any(|table| !table.rows.is_empty());
        for table in self.tables.extract_if(.., |table| has_more && table.rows.is_empty()) {
            self.lines[table.lines].fill(String::new());
        }
    }

    fn text_of(&self, table: &TextTable) -> String {
        self.lines[table.lines.clone()].join("\n")
    }

    fn borrowed(&self) -> Vec<&str> {
        self.lines.iter().map(String::as_str).collect()
    }

    /// The text with its tables in the plain style, and for each of its lines the index of the original line.
    fn plain(&self) -> (String, Vec<usize>) {
        let mut all: Vec<(String, usize)> = Vec::new();
        let mut done = 0;
        for table in &self.tables {
            // Clients differ in whether they put a blank line between two results.
            if self.lines[done..table.lines.start].iter().any(|line| !line.is_empty()) {
                all.extend((done..table.lines.start).map(|line| (self.lines[line].clone(), line)));
            }
            all.push((TOP.into(), table.lines.start));
            let rows = std::iter::once(&table.header).chain(&table.types).chain(&table.rows);
            all.extend(rows.map(|row| (row.plain(), row.line)));
            all.push(match &table.size {
                Some(size) => (format!("{BOTTOM} {}", size.plain()), size.line),
                None => (BOTTOM.into(), table.lines.end.saturating_sub(1)),
            });
            done = table.lines.end;
        }
        all.extend((done..self.lines.len()).map(|line| (self.lines[line].clone(), line)));
        let (lines, origins): (Vec<String>, Vec<usize>) = all.into_iter().unzip();
        (lines.join("\n"), origins)
    }
}

impl TextRow {
    fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.is_empty() || cell == "NULL")
    }

    fn plain(&self) -> String {
        match self.cells.is_empty() {
            true if self.is_gap => "...".into(),
            true => LEFT_OUT.into(),
            false => format!("│ {} │", self.cells.join(BETWEEN_CELLS)),
        }
    }
}

/// Names the first row and column that differ.
fn cause(page: &TextTable, printed: &TextTable, strictness: &Strictness) -> Option<String> {
    let shown = |text: &str| format!("`{}`", inert(&clip(text, 60)));
    let differs =
        |(written, cell): &(&String, &String)| !Pattern::parse(written, strictness).fits_text(cell);
    let (names, found) = (&page.header.cells, &printed.header.cells);
    if names.len() != found.len() || names.iter().zip(found).any(|pair| differs(&pair)) {
        return Some(format!(
            "the page has the columns {} where the output has {}",
            shown(&names.join(", ")),
            shown(&found.join(", "))
        ));
    }
    let has_gap = page.rows.iter().any(|row| row.is_gap);
    if page.rows.len() != printed.rows.len() && !has_gap {
        return Some(format!(
            "the page has {} where the output has {}",
            count(page.rows.len(), "row"),
            printed.rows.len()
        ));
    }
    let rows = page.rows.iter().take_while(|row| !row.is_gap).zip(&printed.rows);
    (1..).zip(rows).find_map(|(number, (written, row))| {
        let (name, (written, cell)) = names
            .iter()
            .zip(written.cells.iter().zip(&row.cells))
            .find(|(_, pair)| differs(pair))?;
        Some(format!(
            "in row {number}, column {}, the page has {} where the output has {}",
            shown(name),
            shown(written),
            shown(cell)
        ))
    })
}

fn partners(page: &[TextRow], printed: &[TextRow], strictness: &Strictness) -> Vec<Option<usize>> {
    let text = |rows: &[TextRow]| rows.iter().map(TextRow::plain).collect::<Vec<_>>().join("\n");
    let (page, printed) = (text(page), Output::new(text(printed)));
    Expected::parse(&page, strictness).partners(&printed.lines())
}
