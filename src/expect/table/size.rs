//! The captions in which a printer gives a table's size.

use super::parse::TextTable;
use crate::text::regex;

#[derive(Clone)]
pub struct Size {
    pub line: usize,
    /// In the caption's order.
    pub counts: Vec<(Count, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    Rows,
    RowsShown,
    Columns,
    ColumnsShown,
}

impl Size {
    /// Parses polars' `shape: (9, 3)` line above a table.
    pub fn of_shape(line: usize, text: &str) -> Option<Self> {
        let shape = regex!(r"^shape: \(([0-9_]+), ([0-9_]+)\)$").captures(text)?;
        let [rows, columns] = [1, 2].map(|group| shape[group].replace('_', ""));
        Some(Self { line, counts: vec![(Count::Rows, rows), (Count::Columns, columns)] })
    }

    /// Parses the row count that `psql` or MySQL prints under a result.
    pub fn of_client(line: usize, text: &str) -> Option<Self> {
        let found = regex!(r"^(?:\(([0-9]+) rows?\)|([0-9]+) rows? in set(?: \([0-9.]+ sec\))?)$")
            .captures(text.trim())?;
        Some(Self {
            line,
            counts: vec![(Count::Rows, found.get(1).or(found.get(2))?.as_str().into())],
        })
    }

    /// Adds the counts from a line of DuckDB's footer, such as `9 rows (2 shown)  3 columns`.
    /// Returns whether `text` is such a line.
    pub fn add_footer(size: &mut Option<Self>, line: usize, text: &str) -> bool {
        let phrase = regex!(r"([0-9]+) (rows?|columns?)\b|\(([0-9]+) shown\)");
        let rest = phrase.replace_all(text, "");
        if !phrase.is_match(text) || !["", "use .last to show entire result"].contains(&rest.trim())
        {
            return false;
        }
        let counts = &mut size.get_or_insert(Self { line, counts: Vec::new() }).counts;
        for found in phrase.captures_iter(text) {
            // `(2 shown)` counts columns only if it follows the column count on the same line.
            let is_of_columns = found.get_match().start() > text.len() - text.trim_start().len()
                && counts.last().is_some_and(|(count, _)| *count == Count::Columns);
            counts.push(match found.get(2) {
                Some(noun) if noun.as_str().starts_with("row") => (Count::Rows, found[1].into()),
                Some(_) => (Count::Columns, found[1].into()),
                None if is_of_columns => (Count::ColumnsShown, found[3].into()),
                None => (Count::RowsShown, found[3].into()),
            });
        }
        true
    }

    /// The caption in the plain style, such as "9 rows, 2 shown".
    pub fn plain(&self) -> String {
        let phrase = |(count, number): &(Count, String)| match count {
            Count::Rows => format!("{number} rows"),
            Count::Columns => format!("{number} columns"),
            Count::RowsShown | Count::ColumnsShown => format!("{number} shown"),
        };
        self.counts.iter().map(phrase).collect::<Vec<_>>().join(", ")
    }
}

/// Gives `printed` a caption with the same kinds of count as the page's, and drops from the page's
/// caption any count that the output does not reveal. Returns whether none was dropped.
pub fn count_as_on_the_page(page: &mut TextTable, printed: &mut TextTable) -> bool {
    let own = printed.size.take().map(|size| size.counts).unwrap_or_default();
    let rows_of = |table: &TextTable| table.rows.iter().filter(|row| !row.cells.is_empty()).count();
    let names = printed.header.cells.iter().filter(|name| *name != "…").count();
    let (is_whole, page_rows) = (rows_of(printed) == printed.rows.len(), rows_of(page));
    let truth = |count: Count| {
        let counted = match count {
            Count::Rows => is_whole.then_some(printed.rows.len()),
            Count::RowsShown => Some(if is_whole { page_rows } else { rows_of(printed) }),
            Count::Columns => (names == printed.header.cells.len()).then_some(names),
            Count::ColumnsShown => Some(names),
        };
        let stated =
            own.iter().find(|(stated, _)| *stated == count).map(|(_, number)| number.clone());
        Some((count, stated.or(counted.map(|number| number.to_string()))?))
    };
    let Some(size) = &mut page.size else { return true };
    let stated = size.counts.len();
    size.counts.retain(|(count, _)| truth(*count).is_some());
    let counts = size.counts.iter().filter_map(|(count, _)| truth(*count)).collect();
    printed.size = Some(Size { line: 0, counts });
    size.counts.len() == stated
}
