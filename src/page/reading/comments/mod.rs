//! Finds the values that comments promise: `print(n)  # 40`. A remark is no promise.

mod found;
mod python;
mod strings;
mod wording;

pub use self::wording::leading_value;

use self::found::{FoundValue, unjudged};
use self::wording::{after_verb, marked, marked_lines};
use super::recognize;
use crate::page::promise::contents::{MOST_ITEMS, PageContents, too_many_items};
use crate::page::promise::flaw::Parsed;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::{Looks, Unjudged};
use crate::page::promise::step::{CommentValue, Says, Step};
use crate::syntax::shell;
use crate::text::{dedent, first_group, regex};

pub fn find_values(page: &mut PageContents) -> Parsed<()> {
    let room = MOST_ITEMS.saturating_sub(page.count());
    let (mut ids, page_words) = (0.., strings::words_of_page(&page.steps));
    for step in page.steps.iter_mut().filter(|step| !step.hidden) {
        if ids.start > room {
            return too_many_items(step.line);
        }
        // At a prompt, the lines below are the output. A comment counts as output only if there are none.
        if step.prompted && step.written_block().is_some() {
            continue;
        }
        // The prose may have promised an exception already.
        for (value, id) in step.values.iter_mut().zip(&mut ids) {
            value.id = id;
        }
        let (found, unjudged) = match step.language {
            // The code under a cell magic such as `%%bash` may be in any language.
            Language::Python if step.code.starts_with("%%") => continue,
            Language::Python => python::find(step, &page_words),
            Language::Shell => in_shell(step),
            Language::Sql => (Vec::new(), in_sql(step)),
            Language::Other => (Vec::new(), in_another_language(step)),
        };
        page.unjudged.extend(unjudged);
        if step.prompted && !found.is_empty() {
            step.block = None;
        }
        for (FoundValue { rows, text, statement, label, is_below, says }, id) in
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
    Ok(())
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

/// A kernel's statements are not observed one by one, so a comment that reads as a value is only reported as
/// not judged.
fn in_another_language(step: &Step) -> Vec<Unjudged> {
    let mut left = Vec::new();
    for (row, line) in step.code.lines().enumerate() {
        let comment = regex!(r"(?:^|\s)(?:#+|//)(.*)").captures(line).and_then(first_group);
        let is_value = |comment: &&str| {
            marked(comment).is_some()
                || after_verb(comment).and_then(leading_value).is_some()
                || regex!(r"^>|^ *(?:\[1\] |(?:val )?\w+: \S+ = |-?[0-9.]+$)").is_match(comment)
        };
        if let Some(comment) = comment.filter(is_value) {
            let reason =
                "a value in this comment is not compared; put it in a block under the code";
            left.push(unjudged(step, row, comment.trim(), Looks::LikeOutput, reason));
        }
    }
    left
}

/// Shell commands are not observed one by one, so a value is compared only in a fence of one command.
fn in_shell(step: &Step) -> (Vec<FoundValue>, Vec<Unjudged>) {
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
        let is_below = !is_beside && !before.trim_end_matches([' ', '\t']).ends_with("\n\n");
        let after = &step.code[run[run.len() - 1].range().end..];
        let is_last_word = after.lines().nth(1).is_none_or(|line| line.trim().is_empty());
        let value = match marked_lines(&lines) {
            Some((text, length)) => Some((text, length, Says::Value)),
            None if shell::is_silent(&step.code) => None,
            None if is_beside => unmarked_in_shell(&lines[..1], false),
            None if is_below => unmarked_in_shell(&lines, is_last_word),
            None => None,
        };
        match value.filter(|(text, ..)| !before.trim().is_empty() && !recognize::is_remark(text)) {
            Some((text, length, says)) if is_single => {
                found.push(FoundValue {
                    says,
                    ..FoundValue::new((row, row + length - 1), text, None, true)
                });
            }
            Some((text, ..)) => {
                let reason = "a comment among several commands is not compared; put each at a `$` prompt, above its output";
                left.push(unjudged(step, row, &text, Looks::LikeOutput, reason));
            }
            None => {}
        }
    }
    (found, left)
}

/// The output that shell comments give without a mark such as `Output:`, how many lines it takes, and how
/// certain the promise is. `is_last_word` means that the comments are under a command, and that a blank line
/// or the end of the fence follows them.
fn unmarked_in_shell(lines: &[&str], is_last_word: bool) -> Option<(String, usize, Says)> {
    let is_number = |line: &str| regex!(r"^ *-?[0-9]+(?:\.[0-9]+)*$").is_match(line);
    let text = match lines {
        [only] => after_verb(only).unwrap_or(only.trim()).to_string(),
        _ => dedent(&lines.join("\n")),
    };
    let is_datum = regex!(r"^[-\w/]*(?:\w[./]\w|[0-9]:[0-9])[-\w./:]*$").is_match(&text);
    let says = if text.lines().all(is_number) {
        Says::Value
    } else if is_datum || (is_last_word && !text.lines().any(wording::is_code_or_remark)) {
        Says::Perhaps
    } else {
        return None;
    };
    text.contains(char::is_alphanumeric).then_some((text, lines.len(), says))
}
