//! Finds where a page leaves code for the reader to write. What depends on that code cannot be judged.

use super::prompts;
use super::words::sentences;
use crate::page::promise::contents::PageContents;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::{NotRun, Omission};
use crate::page::promise::step::Step;
use crate::syntax::names::{Names, is_builtin};
use crate::syntax::{python, shell};
use crate::text::regex;

pub const HAS_BLANKS: &str = "it has blanks for the reader to fill in";

/// In a longer fence, later prompts depend on an omission only through its variables.
const MOST_DEPENDENT_PROMPTS: usize = 100;

/// A prompt at which only a comment is typed.
pub struct CommentPrompt {
    pub line: usize,
    pub comment: String,
    /// The page shows output under it, which only the reader's code can print.
    pub has_output: bool,
}

/// Python with `____`, or with `= ?`, where the reader is to write some.
pub fn has_blanks(code: &str) -> bool {
    (code.contains("___") || code.contains('?'))
        && regex!(r#"(?m)^[^"'#\n]*\b_{3,}\b|^[ \t]*[\w.]+ *= *\?+ *(?:#.*)?$"#).is_match(code)
}

/// The omission for Python code that has blanks. None of that code runs.
pub fn of_blanks(code: &str, line: usize) -> Omission {
    let code = code.replace('?', "0");
    let Names { bound, read, .. } = Names::of(&code);
    let names = bound.iter().map(|it| it.name).chain(read.iter().map(|(name, _)| *name));
    let names = names.filter(|name| !is_builtin(name)).map(String::from).collect();
    Omission { line, names, shown_until: line }
}

/// Whether a shell command breaks off at a comment, as in `sort a.txt | # your turn`.
pub fn breaks_off(command: &str) -> bool {
    regex!(r"(?:\||&&) *#.*\z").is_match(command) && shell::parse(command).is_open
}

/// Adds the omissions at `prompts` and those in the page's steps.
pub fn find(page: &mut PageContents, prompts: &[CommentPrompt]) {
    for prompt in prompts {
        let below = page.steps.partition_point(|step| step.last_line() < prompt.line);
        let asks = sentences::asks_for_a_command(&prompt.comment)
            || page.steps.get(below).is_some_and(only_shows_a_variable);
        let is_omission =
            prompt.has_output || (asks && !sentences::is_a_remark_at_a_prompt(&prompt.comment));
        if is_omission {
            let shown_until = end_of_fence(&page.steps[below..]);
            page.omissions.push(Omission { line: prompt.line, names: Vec::new(), shown_until });
            let reason = "the reader is to type something at this prompt".into();
            page.not_run
                .extend((!prompt.has_output).then_some(NotRun { line: prompt.line, reason }));
        }
    }
    for place in 0..page.steps.len() {
        let step = &page.steps[place];
        let has_blanks = step.language == Language::Python && has_blanks(&step.code);
        let is_unfinished =
            has_blanks || (step.language == Language::Shell && breaks_off(&step.code));
        let stubs = stubs_in(step);
        if !is_unfinished && !stubs.is_empty() {
            page.omissions.extend(stubs);
            continue;
        }
        let row = row_that_asks(step);
        if !is_unfinished && row.is_none() {
            continue;
        }
        let has_code = !step.code.lines().all(prompts::is_comment_or_blank);
        let shown_until = end_of_fence(&page.steps[place + usize::from(!has_code)..]);
        let line = step.line_of(row.unwrap_or(0));
        let names = if has_blanks { of_blanks(&step.code, line).names } else { Vec::new() };
        page.omissions.push(Omission { line, names, shown_until: shown_until.max(line) });
        if is_unfinished {
            page.steps[place].marks.skip.get_or_insert("the reader is to finish it".into());
        }
    }
    page.omissions.sort_by_key(|omission| omission.line);
}

/// The omissions for top-level functions and classes that have a stub body: a comment followed by `pass`,
/// `...` or `raise NotImplementedError`. This works whatever human language the comment is in.
fn stubs_in(step: &Step) -> Vec<Omission> {
    let stub = regex!(concat!(
        r"(?m)^[ \t]*def .*:\n(?:[ \t]+(?:\x22\x22\x22[^\x22]*\x22\x22\x22)\n)?(?:[ \t]+#.*\n)+",
        r"[ \t]+(?:pass|\.\.\.|raise NotImplementedError.*)$",
    ));
    if step.language != Language::Python || step.has_recorded_block() || !stub.is_match(&step.code)
    {
        return Vec::new();
    }
    let outline = python::outline(&step.code).unwrap_or_default();
    let stubs = outline.statements.iter().filter(|it| it.column == 0 && stub.is_match(it.text));
    let omission = |statement: &python::Statement| {
        let names = Names::of(statement.text).bound.iter().map(|it| it.name.into()).collect();
        Omission { line: step.line_of(statement.row), names, shown_until: 0 }
    };
    stubs.map(omission).collect()
}

/// The row of the first comment that asks the reader for code.
fn row_that_asks(step: &Step) -> Option<usize> {
    if step.has_recorded_block() {
        return None;
    }
    let asks =
        |line: &str| line.split_once('#').is_some_and(|(_, it)| sentences::asks_for_code(it));
    let row = step.code.lines().position(asks)?;
    if step.language != Language::Python {
        return Some(row);
    }
    let comments = python::outline(&step.code)?.comments;
    Some(comments.iter().find(|comment| sentences::asks_for_code(comment.text))?.row)
}

/// Whether the step only displays a variable. A comment above it then cannot be about the step itself.
fn only_shows_a_variable(step: &Step) -> bool {
    step.prompted
        && step.language == Language::Python
        && regex!(r"\A(?:print\()?[A-Za-z_]\w*\)?\z").is_match(&step.code)
}

/// The last line of the fence that the first of `steps` is in.
fn end_of_fence(steps: &[Step]) -> usize {
    let Some(first) = steps.first() else { return 0 };
    let others =
        steps.iter().take_while(|step| first.session.is_some() && step.session == first.session);
    others.take(MOST_DEPENDENT_PROMPTS).last().unwrap_or(first).last_line()
}
