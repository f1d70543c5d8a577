//! Finds printed tables: Markdown's, DuckDB's, polars', Spark's, `sqlite3`'s and `psql`'s.

use std::ops::Range;

use super::size::Size;
use crate::text::regex;

pub const BARS: [char; 4] = ['│', '┆', '┃', '║'];

#[derive(Clone, Default)]
pub struct Table {
    /// With its borders, and the lines that give its size.
    pub lines: Range<usize>,
    pub header: Row,
    /// The second line of a header, in DuckDB and polars.
    pub types: Option<Row>,
    pub rows: Vec<Row>,
    pub size: Option<Size>,
}

#[derive(Clone, Default)]
pub struct Row {
    pub line: usize,
    /// None, for rows that are left out.
    pub cells: Vec<String>,
    /// An author's `...`, and not a printer's mark.
    pub is_gap: bool,
}

pub fn is_rule(line: &str) -> bool {
    line.contains(['-', '─', '━', '═', '╌'])
        && line.chars().all(|c| "-=+|: ".contains(c) || ('\u{2500}'..='\u{257f}').contains(&c))
}

fn has_bar(line: &str) -> bool {
    line.contains('|') || line.contains(BARS)
}

/// `of_a_query` also takes one column under dashes, which elsewhere is more often a heading.
pub fn tables(lines: &[&str], of_a_query: bool) -> Vec<Table> {
    let (mut found, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let is_part = |line: &&&str| is_rule(line) || has_bar(line) || line.trim() == "...";
        let length = lines[start..].iter().take_while(is_part).count();
        let table = with_bars(lines, start..start + length)
            .or_else(|| under_dashes(lines, start, of_a_query));
        match table.map(|table| with_captions(table, lines)) {
            Some(table) => {
                start = table.lines.end;
                found.push(table);
            }
            None => start += length.max(1),
        }
    }
    found
}

fn with_bars(lines: &[&str], mut extent: Range<usize>) -> Option<Table> {
    while extent.start < extent.end && lines[extent.start].trim() == "..." {
        extent.start += 1;
    }
    let (mut table, mut heading) = (Table::default(), Vec::new());
    let (mut has_body, mut rules) = (false, 0);
    for line in extent.clone() {
        let text = lines[line].trim();
        let is_framed = text.starts_with(BARS);
        let is_data = has_body && (is_framed || (text.starts_with('|') && !text.contains("--")));
        if is_rule(text) && !is_data {
            // polars has a row of dashes inside its header.
            has_body |= !heading.is_empty() && !is_framed;
            rules += 1;
            // The next table may follow at once.
            let is_next_a_top =
                lines.get(line + 1).is_none_or(|next| is_rule(next) || next.trim() == "...");
            if text.starts_with(['└', '╰', '┗'])
                || (rules > 2 && text.starts_with('+') && is_next_a_top)
            {
                extent.end = line + 1;
                break;
            }
        } else if !has_body {
            heading.push(row(line, text));
        } else {
            // DuckDB's footer is under a rule of its own, and spans all columns.
            let is_footer =
                is_framed && (rules > 2 || (table.rows.is_empty() && text.contains(" 0 rows ")));
            if !(is_footer && Size::add_footer(&mut table.size, line, text.trim_matches(BARS))) {
                table.rows.push(row(line, text));
            }
        }
    }
    let mut heading = heading.into_iter();
    (table.header, table.types, table.lines) = (heading.next()?, heading.next(), extent);
    table.rows.dedup_by(|next, row| next.cells.is_empty() && row.cells.is_empty());
    let fits = |row: &Row| [0, table.header.cells.len()].contains(&row.cells.len());
    (has_body && heading.next().is_none() && table.rows.iter().chain(&table.types).all(fits))
        .then_some(table)
}

fn row(line: usize, text: &str) -> Row {
    // No line holds a line break, so one can mark the ends of the cells.
    let marked = match text.starts_with(BARS) {
        true => text.replace(BARS, "\n"),
        false => text.replace('|', "\n").replace("\\\n", "|"),
    };
    let inner = marked.strip_prefix('\n').and_then(|rest| rest.strip_suffix('\n'));
    cells(line, inner.unwrap_or(&marked).split('\n'))
}

fn cells<'a>(line: usize, cells: impl Iterator<Item = &'a str>) -> Row {
    let plain = |cell: &str| {
        let unmarked = |mark| cell.trim().strip_prefix(mark)?.strip_suffix(mark);
        ["`", "**"].into_iter().find_map(unmarked).unwrap_or(cell.trim()).to_string()
    };
    let cells: Vec<String> = cells.map(plain).collect();
    let is_left_out = cells.iter().all(|cell| ["…", "·", "⋮", "..."].contains(&cell.as_str()));
    Row {
        line,
        is_gap: is_left_out && cells[0] == "...",
        cells: if is_left_out { Vec::new() } else { cells },
    }
}

/// Names over runs of dashes, which tell where the columns are.
fn under_dashes(lines: &[&str], start: usize, of_a_query: bool) -> Option<Table> {
    let rule = lines
        .get(start + 1)
        .filter(|rule| rule.starts_with('-') && rule.trim_matches(['-', ' ']).is_empty())?;
    let starts: Vec<usize> = regex!("-+").find_iter(rule).map(|run| run.start()).collect();
    let is_row = |line: &&&str| !line.trim().is_empty() && Size::of_client(0, line).is_none();
    let end = start + 2 + lines[start + 2..].iter().take_while(is_row).count();
    let is_counted = lines.get(end).is_some_and(|line| Size::of_client(0, line).is_some());
    if lines[start].trim().is_empty() || (starts.len() == 1 && !of_a_query && !is_counted) {
        return None;
    }
    let row = |line: usize| {
        let text: Vec<char> = lines[line].chars().collect();
        let ends = starts.iter().skip(1).copied().chain([usize::MAX]);
        let cell = |(from, to): (&usize, usize)| {
            text[(*from).min(text.len())..to.min(text.len())].iter().collect()
        };
        let parts: Vec<String> = starts.iter().zip(ends).map(cell).collect();
        if lines[line].trim() == "..." {
            self::row(line, "...")
        } else {
            cells(line, parts.iter().map(String::as_str))
        }
    };
    Some(Table {
        lines: start..end,
        header: row(start),
        rows: (start + 2..end).map(row).collect(),
        ..Table::default()
    })
}

/// `a|1` on each line, as `sqlite3` prints a result unless it is told otherwise.
pub fn list(lines: &[&str], names: &[String]) -> Table {
    let separator =
        if names.len() > 1 && !lines.iter().any(|line| line.contains('|')) { ',' } else { '|' };
    let mut rows: Vec<Row> =
        (0..).zip(lines).map(|(line, text)| cells(line, text.split(separator))).collect();
    let has_header = rows.len() > 1 && rows[0].cells == names;
    let header =
        if has_header { rows.remove(0) } else { Row { cells: names.into(), ..Row::default() } };
    Table { lines: 0..lines.len(), header, rows, ..Table::default() }
}

fn with_captions(mut table: Table, lines: &[&str]) -> Table {
    let (above, below) = (table.lines.start.wrapping_sub(1), table.lines.end);
    if let Some(shape) = lines.get(above).and_then(|line| Size::of_shape(above, line)) {
        (table.size, table.lines.start) = (Some(shape), above);
    }
    let next = lines.get(below).copied().unwrap_or("");
    if let Some(size) = Size::of_client(below, next) {
        (table.size, table.lines.end) = (Some(size), below + 1);
    } else if next.starts_with(' ') {
        while let Some(text) = lines.get(table.lines.end).filter(|text| text.starts_with(' '))
            && Size::add_footer(&mut table.size, table.lines.end, text)
        {
            table.lines.end += 1;
        }
    } else if next
        .trim()
        .strip_prefix("only showing top ")
        .is_some_and(|rest| rest.starts_with(&format!("{} row", table.rows.len())))
    {
        table.rows.push(Row { line: below, ..Row::default() });
        table.lines.end += 1;
    }
    table
}
