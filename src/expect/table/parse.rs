//! Finds printed tables: Markdown's, DuckDB's, polars', Spark's, `sqlite3`'s and `psql`'s.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use super::size::Size;
use crate::expect::sql_error;
use crate::text::regex;

pub const BARS: [char; 4] = ['│', '┆', '┃', '║'];

#[derive(Clone, Default)]
pub struct TextTable {
    /// The lines that the table takes up, including its borders and the caption that gives its size.
    pub lines: Range<usize>,
    pub header: TextRow,
    /// The second line of a header, in DuckDB and polars.
    pub types: Option<TextRow>,
    pub rows: Vec<TextRow>,
    pub size: Option<Size>,
    pub style: Style,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Style {
    /// Columns with spaces between them.
    #[default]
    Bare,
    /// Cells with this character between them, and no padding.
    List(char),
    Box,
    /// Markdown's, Spark's, `psql`'s or MySQL's.
    Bars,
}

#[derive(Clone, Default)]
pub struct TextRow {
    pub line: usize,
    /// Empty for a line that stands for left-out rows.
    pub cells: Vec<String>,
    /// The row is an author's `...`, which matches any rows, rather than a printer's mark such as `…`.
    pub is_gap: bool,
    pub is_under_a_rule: bool,
}

impl Style {
    pub fn has_borders(self) -> bool {
        matches!(self, Self::Box | Self::Bars)
    }
}

/// Whether the line is a horizontal border, such as `+---+` or `├───┤`.
pub fn is_rule(line: &str) -> bool {
    line.contains(['-', '─', '━', '═', '╌'])
        && line.chars().all(|c| "-=+|: ".contains(c) || ('\u{2500}'..='\u{257f}').contains(&c))
}

fn has_bar(line: &str) -> bool {
    line.contains('|') || line.contains(BARS)
}

/// Finds the tables in `lines`. With `of_a_query`, a single column under dashes counts too; in
/// other output that is more often an underlined heading.
pub fn tables(lines: &[&str], of_a_query: bool) -> Vec<TextTable> {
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

fn with_bars(lines: &[&str], mut extent: Range<usize>) -> Option<TextTable> {
    while extent.start < extent.end && lines[extent.start].trim() == "..." {
        extent.start += 1;
    }
    let (mut table, mut heading) = (TextTable::default(), Vec::new());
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
        } else if has_body && lines.get(line + 1).is_some_and(|next| next.starts_with("|--")) {
            // This line is the header of the next Markdown table.
            extent.end = line;
            break;
        } else if !has_body {
            heading.push(row(line, text));
        } else {
            // DuckDB's footer is under a rule of its own, and spans all columns.
            let is_footer =
                is_framed && (rules > 2 || (table.rows.is_empty() && text.contains(" 0 rows ")));
            if !(is_footer && Size::add_footer(&mut table.size, line, text.trim_matches(BARS))) {
                let is_under_a_rule = is_rule(lines[line - 1]);
                table.rows.push(TextRow { is_under_a_rule, ..row_under(&heading[0], line, lines) });
            }
        }
    }
    let mut heading = heading.into_iter();
    (table.header, table.types, table.lines) = (heading.next()?, heading.next(), extent);
    table.style = if lines[table.header.line].contains(BARS) { Style::Box } else { Style::Bars };
    table.rows.dedup_by(|next, row| next.cells.is_empty() && row.cells.is_empty());
    let fits = |row: &TextRow| [0, table.header.cells.len()].contains(&row.cells.len());
    (has_body && heading.next().is_none() && table.rows.iter().chain(&table.types).all(fits))
        .then_some(table)
}

/// Splits a line into as many cells as `header` has, trying several ways: a bar at the line's end
/// may be a border or stand beside an empty cell, and a cell may contain a bar.
fn row_under(header: &TextRow, line: usize, lines: &[&str]) -> TextRow {
    let fits = |row: &TextRow| [0, header.cells.len()].contains(&row.cells.len());
    let plain = row(line, lines[line].trim());
    if fits(&plain) {
        return plain;
    }
    let mut above = lines[header.line].chars();
    let mark = |c: char| if above.next() == Some('|') && c == '|' { '\n' } else { c };
    let by_place = String::from_iter(lines[line].chars().map(mark));
    let others =
        [cells(line, by_place.trim_matches('\n').split('\n')), cells(line, lines[line].split('|'))];
    others.into_iter().find(fits).unwrap_or(plain)
}

fn row(line: usize, text: &str) -> TextRow {
    // A line cannot contain a line feed, so that character can mark the ends of the cells.
    let marked = match text.starts_with(BARS) {
        true => text.replace(BARS, "\n"),
        false => text.replace('|', "\n").replace("\\\n", "|"),
    };
    let inner = marked.strip_prefix('\n').and_then(|rest| rest.strip_suffix('\n'));
    cells(line, inner.unwrap_or(&marked).split('\n'))
}

pub fn cells<'a>(line: usize, cells: impl Iterator<Item = &'a str>) -> TextRow {
    let plain = |cell: &str| {
        let unmarked = |mark| cell.trim().strip_prefix(mark)?.strip_suffix(mark);
        ["`", "**"].into_iter().find_map(unmarked).unwrap_or(cell.trim()).to_string()
    };
    let cells: Vec<String> = cells.map(plain).collect();
    let is_left_out = cells.iter().all(|cell| ["…", "·", "⋮", "..."].contains(&cell.as_str()));
    TextRow {
        line,
        is_gap: is_left_out && cells.first().is_some_and(|cell| cell == "..."),
        cells: if is_left_out { Vec::new() } else { cells },
        is_under_a_rule: false,
    }
}

fn is_dashes(line: &str) -> bool {
    line.starts_with('-') && line.trim_matches(['-', ' ']).is_empty()
}

/// Reads a table whose header is underlined with runs of dashes, which show where the columns start.
fn under_dashes(lines: &[&str], start: usize, of_a_query: bool) -> Option<TextTable> {
    let rule =
        lines.get(start + 1).filter(|rule| is_dashes(rule) && !lines[start].trim().is_empty())?;
    let starts: Vec<usize> = regex!("-+").find_iter(rule).map(|run| run.start()).collect();
    // In a result, a row of NULLs is an empty line, and the next result or an error may follow at once.
    let is_row = |&line: &usize| match lines[line] {
        text if Size::of_client(0, text).is_some() => false,
        text if of_a_query => {
            !sql_error::starts_at(text)
                && !lines.get(line + 1).is_some_and(|next| next.len() > 1 && is_dashes(next))
        }
        text => !text.trim().is_empty(),
    };
    let mut end = start + 2 + (start + 2..lines.len()).take_while(is_row).count();
    let is_counted = lines.get(end).is_some_and(|line| Size::of_client(0, line).is_some());
    if starts.len() == 1 && !of_a_query && !is_counted {
        return None;
    }
    while !is_counted && lines[end - 1].trim().is_empty() {
        end -= 1;
    }
    let row = |line: usize| match lines[line] {
        text if text.trim() == "..." => self::row(line, "..."),
        text => cells(line, in_columns(text, &starts).iter().map(String::as_str)),
    };
    Some(TextTable {
        lines: start..end,
        header: row(start),
        rows: (start + 2..end).map(row).collect(),
        style: if is_counted { Style::Bars } else { Style::Bare },
        ..TextTable::default()
    })
}

/// Cuts `text` at each of `starts`. Some clients count a wide character as two places, and some as one.
fn in_columns(text: &str, starts: &[usize]) -> Vec<String> {
    let cut = |width: fn(char) -> usize| {
        let (mut parts, mut place) = (vec![String::new(); starts.len()], 0);
        for c in text.chars() {
            parts[starts.partition_point(|start| *start <= place) - 1].push(c);
            place += width(c);
        }
        parts
    };
    let by_width = cut(|c| c.width().unwrap_or(0));
    let is_parted = |pair: &[String]| pair[1].is_empty() || pair[0].ends_with("  ");
    if by_width.windows(2).all(is_parted) { by_width } else { cut(|_| 1) }
}

fn with_captions(mut table: TextTable, lines: &[&str]) -> TextTable {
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
        table.rows.push(TextRow { line: below, ..TextRow::default() });
        table.lines.end += 1;
    }
    table
}
