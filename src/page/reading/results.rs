//! Finds the results that a fence shows under its statements, where no prompt tells them apart.

use std::ops::Range;

use crate::page::promise::language::Language;
use crate::syntax::sql::may_start_code;

/// What knitr and reprex put before each line of output.
pub const SIGN: &str = "#> ";

/// The rows of `text` that each result takes.
pub fn find(text: &str, language: Language) -> Vec<Range<usize>> {
    match language {
        Language::Sql => in_sql(text),
        Language::Other if !text.starts_with(SIGN.trim_end()) => with_signs(text),
        _ => Vec::new(),
    }
}

fn with_signs(text: &str) -> Vec<Range<usize>> {
    let is_signed = |(_, line): &(usize, &str)| line.starts_with(SIGN) || *line == SIGN.trim_end();
    let rows = Vec::from_iter(text.lines().enumerate().filter(is_signed).map(|(row, _)| row));
    rows.chunk_by(|row, next| row + 1 == *next).map(|run| run[0]..run[0] + run.len()).collect()
}

fn in_sql(text: &str) -> Vec<Range<usize>> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let (mut found, mut row, mut has_ended) = (Vec::new(), 0, false);
    while let Some(line) = lines.get(row) {
        if line.is_empty() || !has_ended || may_start_code(line) {
            has_ended = line.ends_with(';') || (has_ended && line.is_empty());
            row += 1;
            continue;
        }
        // A row may start with a word of SQL too, so it takes a break or a semicolon to end a result.
        let is_code = |row: &usize| {
            let is_after_a_break =
                !lines[row - 1].contains(char::is_alphanumeric) && !lines[row - 1].starts_with('-');
            may_start_code(lines[*row]) && (is_after_a_break || lines[*row].ends_with(';'))
        };
        let end = (row + 1..lines.len()).find(is_code).unwrap_or(lines.len());
        // Otherwise it is a statement whose first word is mistyped or not known.
        if !lines[row..end].iter().any(|line| line.ends_with(';')) {
            found.push(row..end);
        }
        (row, has_ended) = (end, false);
    }
    found
}
