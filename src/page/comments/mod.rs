//! Finds the values that comments promise: `print(n)  # 40`. A remark is no promise.

mod wording;

use std::collections::{BTreeMap, HashSet};

pub use wording::leading_value;

use super::{CommentValue, Language, Looks, Page, Says, Step, Unjudged, recognize};
use crate::syntax::python::{self, Comment, Form, Outline, Statement};
use crate::syntax::shell;
use crate::text::regex;
use wording::{after_verb, below, beside, label, marked, marked_lines, other_promise};

/// A value, before it has its place on the page. Rows count from the step's first.
struct Found {
    rows: (usize, usize),
    text: String,
    statement: Option<(usize, usize)>,
    label: String,
    is_below: bool,
    says: Says,
}

impl Found {
    fn new(rows: (usize, usize), text: String, about: Option<&Statement>, is_below: bool) -> Self {
        let (statement, label) =
            (about.map(|one| (one.row, one.column)), about.map_or("", label).into());
        Self { rows, text, statement, label, is_below, says: Says::Value }
    }
}

pub fn find_values(page: &mut Page) {
    let mut ids = 0..;
    for step in page.steps.iter_mut().filter(|step| !step.hidden) {
        // At a prompt, the lines below are the output, and a comment is that only if there are none.
        if step.prompted && step.written_block().is_some() {
            continue;
        }
        let (found, unjudged) = match step.language {
            // What follows a cell's magic may be in any language.
            Language::Python if step.code.starts_with("%%") => continue,
            Language::Python => in_python(step),
            Language::Shell => in_shell(step),
            Language::Sql => (Vec::new(), in_sql(step)),
        };
        page.unjudged.extend(unjudged);
        if step.prompted && !found.is_empty() {
            step.block = None;
        }
        for (Found { rows, text, statement, label, is_below, says }, id) in
            found.into_iter().zip(&mut ids)
        {
            let (line, last_line) = (step.line_of(rows.0), step.line_of(rows.1));
            step.values.push(CommentValue {
                id,
                line,
                last_line,
                text,
                statement,
                label,
                is_below,
                says,
            });
        }
    }
}

fn unjudged(step: &Step, row: usize, text: &str, looks: Looks, reason: &str) -> Unjudged {
    let line = step.line_of(row);
    Unjudged { looks, line, last_line: line, text: text.into(), reason: reason.into() }
}

fn in_python(step: &Step) -> (Vec<Found>, Vec<Unjudged>) {
    let (mut found, mut left) = (Vec::new(), Vec::new());
    // Parsing is slow, and most often the only comment is the one that names the file.
    let (first, rest) = step.code.split_once('\n').unwrap_or((&step.code, ""));
    let code = if recognize::file_name(first).is_some() { rest } else { &step.code };
    if !["#", "\"\"\"", "'''"].iter().any(|start| code.contains(start)) {
        return (found, left);
    }
    let Some(outline) = python::outline(&step.code) else {
        let reason =
            "the code is longer than 256 KiB, so values in its comments are not looked for";
        return (found, vec![unjudged(step, 0, "", Looks::LikeOutput, reason)]);
    };
    let is_callout = callouts(&outline);
    let strings: HashSet<String> = outline.strings.iter().map(|text| text.to_lowercase()).collect();
    // The innermost statement that ends on a row comes last, and so stays.
    let ends: BTreeMap<usize, &Statement> =
        outline.statements.iter().map(|one| (one.last_row, one)).collect();
    let runs = outline
        .comments
        .chunk_by(|above, next| next.is_alone && above.is_alone && next.row == above.row + 1);
    for run in runs {
        let (first, statement) =
            (&run[0], ends.range(..=run[0].row).next_back().map(|(_, one)| *one));
        let statement = statement.filter(|one| first.is_alone || one.last_row == first.row);
        let value = statement.and_then(|statement| in_run(run, statement, is_callout, &strings));
        let taken = value.as_ref().map_or(0, |value| value.rows.1 + 1 - value.rows.0);
        found.extend(value);
        // Above its statement, or in a fence of its own, it is not known what a mark is about.
        let is_promise = |comment: &&Comment| {
            comment.is_alone
                && marked(comment.text).is_some_and(|text| leading_value(text.trim()).is_some())
        };
        if let Some(stray) = run.iter().skip(taken).find(is_promise) {
            let reason = "this comment gives output and follows no statement; put it under the one that prints it";
            left.push(unjudged(step, stray.row, stray.text.trim(), Looks::LikeOutput, reason));
        }
    }
    for (above, statement) in outline.statements.iter().zip(outline.statements.iter().skip(1)) {
        let Form::Text(text) = statement.form else { continue };
        if let Some(offset) = text.lines().position(|line| line.trim_start().starts_with(">>> ")) {
            let reason = "the examples in a docstring are not run; put them in a `pycon` fence to have them run";
            if !step.code.contains("doctest") {
                left.push(unjudged(step, statement.row + offset, text, Looks::LikeCode, reason));
            }
        } else if let Some(output) =
            marked(text.trim()).filter(|_| matches!(above.form, Form::Print(_)))
        {
            let output = super::directive::dedent(output.trim_start_matches('\n'));
            found.push(Found::new((statement.row, statement.last_row), output, Some(above), true));
        } else if matches!(above.form, Form::Print(_))
            && above.last_row + 1 == statement.row
            && !recognize::is_prose(text.trim())
        {
            let text = super::directive::dedent(text.trim_start_matches('\n'));
            found.push(Found::new((statement.row, statement.last_row), text, Some(above), true));
        }
    }
    found.sort_by_key(|value| value.rows);
    (found, left)
}

/// The promise that a run of comments starts with. They are beside `statement` or below it.
fn in_run(
    run: &[Comment],
    statement: &Statement,
    is_callout: bool,
    strings: &HashSet<String>,
) -> Option<Found> {
    let first = &run[0];
    let found = |text: String, length: usize| {
        Found::new((first.row, first.row + length - 1), text, Some(statement), first.is_alone)
    };
    let other = other_promise(first.text, statement);
    if let Some((text, Says::Raises)) = &other
        && first.row <= statement.last_row + 1
        && (!first.is_alone || text.contains(':'))
    {
        return Some(Found { says: Says::Raises, ..found(text.clone(), 1) });
    }
    if first.is_alone {
        return below(run, statement).map(|(text, length)| found(text, length));
    } else if is_callout && !matches!(statement.form, Form::Print(_)) {
        return None;
    }
    let value = beside(first.text, statement, strings).map(|text| found(text, 1));
    value.or_else(|| other.map(|(text, says)| Found { says, ..found(text, 1) }))
}

/// `# 1`, `# 2`, … number the lines for the prose to explain.
fn callouts(outline: &Outline) -> bool {
    let numbers: Vec<usize> =
        outline.comments.iter().filter_map(|one| one.text.trim().parse().ok()).collect();
    numbers.len() > 1 && numbers.iter().copied().eq(1..=numbers.len())
}

fn in_sql(step: &Step) -> Vec<Unjudged> {
    let is_output = |comment: &str| {
        marked(comment).is_some()
            || after_verb(comment).and_then(leading_value).is_some()
            || regex!(r"^ *(?:\+-+\+|┌|-+\+-)").is_match(comment)
    };
    let mut comments = step
        .code
        .lines()
        .enumerate()
        .filter_map(|(row, line)| Some((row, line.split_once("--")?.1)));
    let reason = "a result in a comment is not compared; put it in a block under the query";
    let first = comments.find(|(_, comment)| is_output(comment));
    first
        .map(|(row, comment)| unjudged(step, row, comment.trim(), Looks::LikeOutput, reason))
        .into_iter()
        .collect()
}

/// Shell commands are not watched one by one, so a value is compared only in a fence of one command.
fn in_shell(step: &Step) -> (Vec<Found>, Vec<Unjudged>) {
    let (mut found, mut left) = (Vec::new(), Vec::new());
    if !step.code.contains('#') {
        return (found, left);
    }
    let script = shell::parse(&step.code);
    let starts: Vec<usize> = step.code.match_indices('\n').map(|(offset, _)| offset + 1).collect();
    let row_of = |offset: usize| starts.partition_point(|&start| start <= offset);
    let is_single = script.commands.iter().filter(|command| !command.is_piped).count() == 1;
    for run in script.comments.chunk_by(|above, next| {
        step.code[above.range().end..next.start].trim_matches([' ', '\t']) == "\n"
    }) {
        let lines: Vec<&str> = run.iter().map(|comment| &comment.text[1..]).collect();
        let (row, before) = (row_of(run[0].start), &step.code[..run[0].start]);
        let is_beside = !before.rsplit('\n').next().unwrap_or("").trim().is_empty();
        let is_below = lines.len() == 1 && !before.trim_end_matches([' ', '\t']).ends_with("\n\n");
        let number = after_verb(lines[0]).unwrap_or(lines[0].trim());
        let is_number = (is_beside || is_below)
            && regex!(r"^-?[0-9]+(?:\.[0-9]+)*$").is_match(number)
            && !recognize::is_silent_shell(&step.code);
        let value = marked_lines(&lines).or_else(|| is_number.then(|| (number.into(), 1)));
        match value.filter(|(text, _)| !before.trim().is_empty() && !recognize::is_remark(text)) {
            Some((text, length)) if is_single => {
                found.push(Found::new((row, row + length - 1), text, None, true));
            }
            Some((text, _)) => {
                let reason = "a comment among several commands is not compared; put each at a `$` prompt, above its output";
                left.push(unjudged(step, row, &text, Looks::LikeOutput, reason));
            }
            None => {}
        }
    }
    (found, left)
}
