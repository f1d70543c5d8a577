//! Finds the results that a fence shows under its statements, where no prompt tells them apart.

use std::ops::Range;

use super::part::Part;
use super::recognize;
use crate::page::promise::language::Language;
use crate::page::promise::step::{Block, Step};
use crate::syntax::python::{self, Form};
use crate::syntax::sql::may_start_code;
use crate::text::{dedent, regex};

/// What knitr and reprex put before each line of output.
const SIGN: &str = "#> ";

/// The rows of `text` that each result takes.
pub fn find(text: &str, language: Language) -> Vec<Range<usize>> {
    match language {
        Language::Sql => in_sql(text),
        Language::Python => in_python(&dedent(text)),
        Language::Other if !text.starts_with(SIGN.trim_end()) => with_signs(text),
        _ => Vec::new(),
    }
}

/// The fence as one step for each of its `results`, and one for any code after the last.
pub fn steps(node: &Part, language: Language, results: Vec<Range<usize>>) -> Vec<Step> {
    let lines: Vec<&str> = node.text.lines().collect();
    let (mut steps, mut start) = (Vec::new(), 0);
    for result in results.into_iter().chain(Some(lines.len()..lines.len())) {
        let (line, code) = (node.span.line + start, lines[start..result.start].join("\n"));
        let code = if language == Language::Python { dedent(&code) } else { code };
        let sign = if language == Language::Other { SIGN } else { "" };
        let shown = Vec::from_iter(
            lines[result.clone()].iter().map(|line| line.strip_prefix(sign).unwrap_or("")),
        );
        let mut block = node.block(node.span.line + result.start, &shown);
        block.span.margin.push_str(sign);
        start = result.end;
        if !code.trim().is_empty() {
            let block = (!result.is_empty())
                .then_some(Block { why: "it follows a statement in the same fence", ..block });
            steps.push(Step {
                block,
                prompted: language != Language::Python,
                ..Step::new(language, code, line)
            });
        }
    }
    steps
}

/// A literal on its own does nothing, so one that directly follows an expression is taken for its result.
fn in_python(code: &str) -> Vec<Range<usize>> {
    // Parsing is slow, and few fences have a line that starts as a value does.
    let may_have_one = regex!(r#"\n(?:[-0-9\[{(]|'[^']|"[^"]|True\b|False\b)"#).is_match(code);
    if !may_have_one || recognize::file_name(code).is_some() || code.contains("\n>>> ") {
        return Vec::new();
    }
    let Some(outline) = python::outline(code).filter(|outline| outline.is_valid) else {
        return Vec::new();
    };
    let all = Vec::from_iter(outline.statements.iter().filter(|statement| statement.column == 0));
    let is_value = |place: usize| {
        all.get(place).is_some_and(|one| {
            matches!(one.form, Form::Constant | Form::Text(_))
                && !one.text.contains("\"\"\"")
                && !one.text.contains("'''")
        })
    };
    let has_a_comment =
        |rows: Range<usize>| outline.comments.iter().any(|it| rows.contains(&it.row));
    // Several values in a row, or values with comments, are a list of examples.
    let is_result = |place: &usize| {
        matches!(all[place - 1].form, Form::Print(_) | Form::Expression)
            && is_value(*place)
            && !is_value(place + 1)
            && !has_a_comment(all[place - 1].last_row..all[*place].last_row + 1)
    };
    (1..all.len()).filter(is_result).map(|place| all[place].row..all[place].last_row + 1).collect()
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
        // A result's row may start with a SQL keyword too. So such a line ends the result only if it follows
        // a break or ends in a semicolon.
        let is_code = |row: &usize| {
            let is_after_a_break =
                !lines[row - 1].contains(char::is_alphanumeric) && !lines[row - 1].starts_with('-');
            may_start_code(lines[*row]) && (is_after_a_break || lines[*row].ends_with(';'))
        };
        let end = (row + 1..lines.len()).find(is_code).unwrap_or(lines.len());
        // If a line ends in a semicolon, this is a statement whose first word is mistyped or unknown.
        if !lines[row..end].iter().any(|line| line.ends_with(';')) {
            found.push(row..end);
        }
        (row, has_ended) = (end, false);
    }
    found
}
