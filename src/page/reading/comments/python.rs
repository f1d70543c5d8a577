//! Matches each comment in Python code with the statement that it is about.

use std::collections::{BTreeMap, HashSet};

use super::found::{FoundValue, unjudged};
use super::strings::Strings;
use super::wording::{
    announced, below, beside, exception, guess_below, guess_beside, leading_value, marked,
};
use crate::page::promise::leftover::{Looks, Unjudged};
use crate::page::promise::step::{Says, Step};
use crate::page::reading::recognize;
use crate::syntax::python::{self, Comment, Form, Outline, Statement};
use crate::text::dedent;

pub fn find(step: &Step, page_words: &HashSet<String>) -> (Vec<FoundValue>, Vec<Unjudged>) {
    // Parsing is slow, and most often the only comment is the one that names the file.
    let (first, rest) = step.code.split_once('\n').unwrap_or((&step.code, ""));
    let code = if recognize::file_name(first).is_some() { rest } else { &step.code };
    if !["#", "\"\"\"", "'''"].iter().any(|start| code.contains(start)) {
        return Default::default();
    }
    let Some(outline) = python::outline(&step.code) else {
        let reason =
            "the code is longer than 256 KiB, so values in its comments are not looked for";
        return (Vec::new(), vec![unjudged(step, 0, "", Looks::LikeOutput, reason)]);
    };
    let (mut found, mut left) = in_comments(step, &outline, page_words);
    for (above, statement) in outline.statements.iter().zip(outline.statements.iter().skip(1)) {
        let Form::Text(text) = statement.form else { continue };
        let mut promise = |text: &str| {
            let text = dedent(text.trim_start_matches('\n'));
            found.push(FoundValue::new(
                (statement.row, statement.last_row),
                text,
                Some(above),
                true,
            ));
        };
        if let Some(offset) = text.lines().position(|line| line.trim_start().starts_with(">>> ")) {
            let reason = "the examples in a docstring are not run; put them in a `pycon` fence to have them run";
            if !step.code.contains("doctest") {
                left.push(unjudged(step, statement.row + offset, text, Looks::LikeCode, reason));
            }
        } else if !matches!(above.form, Form::Print(_)) {
            continue;
        } else if let Some(output) = marked(text.trim()) {
            promise(output);
        } else if above.last_row + 1 == statement.row && !recognize::is_prose(text.trim()) {
            promise(text);
        }
    }
    found.sort_by_key(|value| value.rows);
    (found, left)
}

fn in_comments(
    step: &Step,
    outline: &Outline,
    page_words: &HashSet<String>,
) -> (Vec<FoundValue>, Vec<Unjudged>) {
    let (mut found, mut left) = (Vec::new(), Vec::new());
    let (is_callout, strings) = (callouts(outline), Strings::new(&step.code, outline, page_words));
    let lines: Vec<&str> = step.code.lines().collect();
    // Of the statements that end on one row, the innermost comes last, and so stays in the map.
    let ends: BTreeMap<usize, &Statement> =
        outline.statements.iter().map(|one| (one.last_row, one)).collect();
    let runs = outline
        .comments
        .chunk_by(|above, next| next.is_alone && above.is_alone && next.row == above.row + 1);
    for mut run in runs {
        let (first, last) = (&run[0], &run[run.len() - 1]);
        let before = ends.range(..=first.row).next_back().map(|(_, one)| *one);
        let before = before.filter(|one| first.is_alone || one.last_row == first.row);
        let is_under_output = before.is_some_and(|one| shows(one) && one.last_row + 1 >= first.row);
        let next = outline.statements.partition_point(|one| one.row <= last.row);
        let next = outline.statements.get(next).filter(|one| one.row == last.row + 1 && shows(one));
        if let (Some(next), Some(value)) = (next, announced(last.text))
            && last.is_alone
            && !is_under_output
            && (run.len() == 1 || marked(first.text).is_none())
        {
            found.push(FoundValue::new((last.row, last.row), value.into(), Some(next), false));
            run = &run[..run.len() - 1];
        }
        // A remark introduces the code under it, so a comment with no code under it is about the code above.
        let is_last_word = lines.get(last.row + 1).is_none_or(|line| line.trim().is_empty());
        let value = match (run.first(), before) {
            (Some(first), Some(statement)) if first.is_alone => {
                under(run, statement, is_last_word, &strings)
            }
            (Some(first), Some(statement)) => next_to(first, statement, is_callout, &strings),
            _ => None,
        };
        let taken = value.as_ref().map_or(0, |value| value.rows.1 + 1 - value.rows.0);
        found.extend(value);
        let is_promise = |comment: &&Comment| {
            comment.is_alone && announced(comment.text).and_then(leading_value).is_some()
        };
        if let Some(stray) = run.iter().skip(taken).find(is_promise) {
            let reason = "this comment gives output and follows no statement; put it under the one that prints it";
            left.push(unjudged(step, stray.row, stray.text.trim(), Looks::LikeOutput, reason));
        }
    }
    (found, left)
}

fn shows(statement: &Statement) -> bool {
    matches!(statement.form, Form::Print(_) | Form::Expression)
}

/// The promise of a comment on the statement's own line.
fn next_to(
    comment: &Comment,
    statement: &Statement,
    is_callout: bool,
    strings: &Strings,
) -> Option<FoundValue> {
    let text = comment.text;
    let (text, says) = match exception(text, statement) {
        Some(promise) => promise,
        None if is_callout && !matches!(statement.form, Form::Print(_)) => return None,
        None => (beside(text, statement, strings).map(|value| (value, Says::Value)))
            .or_else(|| guess_beside(text, statement, strings))?,
    };
    Some(FoundValue {
        says,
        ..FoundValue::new((comment.row, comment.row), text, Some(statement), false)
    })
}

/// The promise that a run of comments under the statement starts with.
fn under(
    run: &[Comment],
    statement: &Statement,
    is_last_word: bool,
    strings: &Strings,
) -> Option<FoundValue> {
    let (row, lines): (usize, Vec<&str>) = (run[0].row, run.iter().map(|it| it.text).collect());
    let is_adjacent = statement.last_row + 1 == row;
    let found = |text: String, length: usize, says: Says| FoundValue {
        says,
        ..FoundValue::new((row, row + length - 1), text, Some(statement), true)
    };
    if let Some((text, says)) = exception(lines[0], statement)
        && is_adjacent
        && (text.contains(':') || is_last_word)
    {
        return Some(found(text, 1, says));
    }
    if let Some((text, length)) = below(&lines, statement, is_adjacent || is_last_word) {
        return Some(found(text, length, Says::Value));
    }
    if !is_adjacent || !is_last_word {
        return None;
    }
    guess_below(&lines, statement, strings).map(|(text, says)| found(text, lines.len(), says))
}

/// Whether the comments are callouts: `# 1`, `# 2`, … that number lines for the prose to explain.
fn callouts(outline: &Outline) -> bool {
    let numbers: Vec<usize> =
        outline.comments.iter().filter_map(|one| one.text.trim().parse().ok()).collect();
    numbers.len() > 1 && numbers.iter().copied().eq(1..=numbers.len())
}
