//! Finds the values that comments promise: `print(n)  # 40`. A remark is no promise.

use std::collections::{BTreeMap, HashSet};

use super::{CommentValue, Language, Looks, Page, Step, Unjudged, recognize};
use crate::syntax::python::{self, Comment, Form, Outline, Statement};
use crate::syntax::shell;
use crate::text::regex;

/// A value, before it has its place on the page. Rows count from the step's first.
struct Found {
    rows: (usize, usize),
    text: String,
    statement: Option<(usize, usize)>,
    label: String,
    is_below: bool,
}

impl Found {
    fn new(rows: (usize, usize), text: String, about: Option<&Statement>, is_below: bool) -> Self {
        let (statement, label) =
            (about.map(|one| (one.row, one.column)), about.map_or("", label).into());
        Self { rows, text, statement, label, is_below }
    }
}

pub fn find_values(page: &mut Page) {
    let mut ids = 0..;
    for step in page.steps.iter_mut().filter(|step| !step.hidden && !step.prompted) {
        let (found, unjudged) = match step.language {
            Language::Python => in_python(step),
            Language::Shell => in_shell(step),
        };
        page.unjudged.extend(unjudged);
        for (Found { rows, text, statement, label, is_below }, id) in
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
    if !step.code.contains('#') && !step.code.contains("\"\"\"") && !step.code.contains("'''") {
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
        let Some(statement) = statement.filter(|one| first.is_alone || one.last_row == first.row)
        else {
            continue;
        };
        let value = if first.is_alone {
            below(run, statement)
        } else if is_callout && !matches!(statement.form, Form::Print(_)) {
            None
        } else {
            beside(first.text, statement, &strings).map(|text| (text, 1))
        };
        if let Some((text, length)) = value {
            found.push(Found::new(
                (first.row, first.row + length - 1),
                text,
                Some(statement),
                first.is_alone,
            ));
        }
    }
    for (above, statement) in outline.statements.iter().zip(outline.statements.iter().skip(1)) {
        let Form::Text(text) = statement.form else { continue };
        if let Some(offset) = text.lines().position(|line| line.trim_start().starts_with(">>> ")) {
            let reason = "the examples in a docstring are not run; put them in a `pycon` fence to have them run";
            if !step.code.contains("doctest") {
                left.push(unjudged(step, statement.row + offset, text, Looks::LikeCode, reason));
            }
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

/// `# 1`, `# 2`, … number the lines for the prose to explain.
fn callouts(outline: &Outline) -> bool {
    let numbers: Vec<usize> =
        outline.comments.iter().filter_map(|one| one.text.trim().parse().ok()).collect();
    numbers.len() > 1 && numbers.iter().copied().eq(1..=numbers.len())
}

/// The text after `=>`, `Output:` or the like, if the comment starts so.
fn marked(comment: &str) -> Option<&str> {
    let sign = regex!(concat!(
        r"^(?:>(?: |$)| *(?:=+>|-+>|→|>>>) ?",
        r"| *(?i:(?:expected |this |will |should )?(?:outputs?|out|prints?|printed|results?|returns?|gives|expected)) ?: ?)",
    ));
    Some(&comment[sign.find(comment)?.end()..])
}

/// The value in a comment on the statement's own line.
fn beside(comment: &str, statement: &Statement, strings: &HashSet<String>) -> Option<String> {
    let is_shown = matches!(
        statement.form,
        Form::Print(_) | Form::Expression | Form::Constant | Form::Computation
    );
    let mark = marked(comment).map(str::trim).filter(|text| !text.is_empty());
    if mark.is_some() || !is_shown {
        let is_arrow_to_remark =
            |text: &str| recognize::is_remark(text) && !starts_as_printed(text, statement);
        return mark.filter(|text| !is_arrow_to_remark(text)).map(str::to_string);
    }
    let verb = regex!(
        r"^(?i:(?:this |will |should )?(?:prints?|outputs?|returns?|gives|displays|evaluates to)) +"
    );
    let text = verb.replace(comment.trim(), "").into_owned();
    let is_print = matches!(statement.form, Form::Print(_));
    let is_own_string = || {
        let is_named_in_it = statement.text.to_lowercase().contains(&text.to_lowercase());
        is_print && strings.contains(&text.to_lowercase()) && !is_named_in_it
    };
    let is_counted = is_print
        && regex!(r"^[-$]?[0-9][-0-9.,:%]*(?: +[-A-Za-z0-9.]+)?(?: +[-0-9.]+)*$").is_match(&text);
    let leading = leading_value(&text)
        .filter(|value| is_print || statement.form != Form::Computation || *value == text);
    (leading.is_some() || is_counted || starts_as_printed(&text, statement) || is_own_string())
        .then_some(text)
}

/// The value that `text` is, or that it starts with ahead of a remark: `True, since 3 > 2`.
pub fn leading_value(text: &str) -> Option<&str> {
    let is_value = |text: &str| {
        let is_complexity = regex!(r"^O\(|\(\)$").is_match(text) && text != "set()" && text != "()";
        regex!(r"^<(?:class|type) '.*'>$").is_match(text)
            || (python::value(text).is_some() && !is_complexity)
    };
    let breaks =
        regex!(r",? +(?:[-–—#(]|(?:because|since|as|so)\b)|[,;] +[a-z]").find_iter(text).take(8);
    let ends = std::iter::once(text.len()).chain(breaks.map(|found| found.start()));
    ends.map(|end| text[..end].trim().trim_end_matches(',')).find(|start| is_value(start))
}

/// Whether `text` starts with the fixed words that the statement prints first.
fn starts_as_printed(text: &str, statement: &Statement) -> bool {
    label(statement).len() > 1 && text.starts_with(label(statement))
}

fn label<'a>(statement: &Statement<'a>) -> &'a str {
    let Form::Print(opening) = statement.form else { return "" };
    opening.trim_start_matches("\\n").split(['\\', '{', '%']).next().unwrap_or("").trim()
}

/// The output in comments under a statement, and how many of them it takes.
fn below(comments: &[Comment], statement: &Statement) -> Option<(String, usize)> {
    let lines: Vec<&str> = comments.iter().map(|comment| comment.text).collect();
    if let Some(output) = marked_lines(&lines) {
        return Some(output);
    }
    let text = super::directive::dedent(&lines.join("\n"));
    let first = lines[0].trim();
    let is_drawn = text.contains(['┌', '│', '╭']) || text.contains("+--");
    let is_figures = lines.len() > 1
        && lines[1..]
            .iter()
            .all(|line| line.contains(|c: char| c.is_ascii_digit()) && !recognize::is_remark(line))
        && !regex!(r"[=(]|^ *[0-9]+[.)] +[A-Z]").is_match(&text);
    let is_output = match statement.form {
        _ if statement.last_row + 1 != comments[0].row => false,
        Form::Print(_) if is_drawn || is_figures || starts_as_printed(first, statement) => true,
        // Code that is commented out is no value.
        Form::Print(_) | Form::Expression => {
            is_drawn || (python::value(&text).is_some() && !regex!(r"^[a-z_.]+\(").is_match(first))
        }
        _ => false,
    };
    is_output.then_some((text, lines.len()))
}

/// `# Output:` and all that follows it, or a run of lines that each have a sign such as `#>`.
fn marked_lines(lines: &[&str]) -> Option<(String, usize)> {
    let first = marked(lines[0])?;
    let shown: Vec<&str> = if first.trim().is_empty() && lines[0].contains(':') {
        lines[1..].iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect()
    } else {
        lines.iter().map_while(|line| marked(line)).collect()
    };
    let length = if lines[0].trim_end().ends_with(':') && first.trim().is_empty() {
        lines.len()
    } else {
        shown.len()
    };
    let text = super::directive::dedent(&shown.join("\n"));
    (!text.is_empty()).then_some((text, length))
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
        let is_number = is_beside
            && regex!(r"^ *-?[0-9.]+$").is_match(lines[0])
            && !recognize::is_silent_shell(&step.code);
        let value = marked_lines(&lines).or_else(|| is_number.then(|| (lines[0].trim().into(), 1)));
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
