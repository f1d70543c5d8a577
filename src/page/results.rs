//! Finds the results that a fence of SQL shows under its statements.

use std::ops::Range;

use crate::syntax::sql::may_start_code;

/// The rows of `text` that each result takes.
pub fn find(text: &str) -> Vec<Range<usize>> {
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
