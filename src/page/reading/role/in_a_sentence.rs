//! Finds the step in a sentence such as "`table.scan().to_arrow()` gives:".

use super::context::{Context, InlineCode};
use super::printing::{is_shell, may_print, only_defines, prints};
use crate::page::promise::language::Language;
use crate::page::promise::step::Step;
use crate::page::reading::recognize;
use crate::page::reading::words::sentences;
use crate::syntax::names::{Names, is_builtin};
use crate::syntax::python::{self, Form};
use crate::text::{is_among, regex};

/// The most words between the code and the colon. With more, the sentence may be about something else.
const LONGEST_PREDICATE: usize = 6;
/// A sentence with more spans of inline code than this is taken for a list.
const MOST_SPANS: usize = 8;

/// The code in the last sentence above a block, if that code is what prints the block.
///
/// Unless the block `is_introduced` as output, the code has to be the subject of its sentence.
pub fn code_in_the_sentence(context: &Context, is_introduced: bool) -> Option<InlineCode> {
    let sentence = sentences::last_sentence(context.prose);
    let spans = Vec::from_iter(regex!("`+([^`]+)`+").captures_iter(sentence).take(MOST_SPANS + 1));
    if spans.len() > MOST_SPANS || sentences::supposes_a_change(context.prose) {
        return None;
    }
    spans.iter().rev().find_map(|span| {
        let (code, rest) = (span[1].trim().replace('\n', " "), &sentence[span.get_match().end()..]);
        let is_the_subject = rest.split_whitespace().count() <= LONGEST_PREDICATE
            && !rest.contains([',', '`'])
            && sentences::tells_a_result(rest);
        if !is_the_subject && !is_introduced {
            return None;
        }
        let language = language_of(&code, is_the_subject, context)?;
        let rows_below = sentence[span.get_match().start()..].matches('\n').count();
        let row = context.prose.trim_end().matches('\n').count() - rows_below;
        // `f()` may only name a function, and then lacks its arguments.
        let is_sure = is_the_subject
            && language == Language::Python
            && !regex!(r"^[\w.]+\(\)$").is_match(&code);
        Some(InlineCode { language, code, row, is_sure })
    })
}

/// The language to run inline code in. `None` if the code cannot run, or if the block belongs to the fence
/// above.
fn language_of(code: &str, is_the_subject: bool, context: &Context) -> Option<Language> {
    let above = context.step.filter(|step| !only_defines(step));
    if above.is_some_and(|step| shows_result_of(step, code)) {
        return None;
    }
    let is_taken = above.is_some_and(prints);
    // One word, such as `find` or `sort`, more often names a method.
    let may_be_a_command = code.contains(' ') || is_among(code, "ls pwd");
    if may_be_a_command
        && recognize::language(code) == Some(Language::Shell)
        && !context.knows(code)
    {
        // `python a.py` runs the fence above, which has the block already.
        let runs_the_fence = above.is_some_and(|step| !is_shell(step)) && code.contains(".py");
        let is_usable = is_the_subject
            && !runs_the_fence
            && !code.contains(['<', '…'])
            && !code.contains("...");
        return (is_usable && !is_taken).then_some(Language::Shell);
    }
    let has_work = code.ends_with([')', ']']);
    let is_wanted = match is_taken {
        true => is_the_subject && has_work && (code.contains('.') || !code.ends_with("()")),
        false => is_the_subject || (has_work && code.contains('.')),
    };
    (is_wanted && can_run(code, context)).then_some(Language::Python)
}

/// Whether the step itself displays the result of `code`: in code that prints, or in its last statement.
fn shows_result_of(step: &Step, code: &str) -> bool {
    let last = regex!(r"(?m)^\w").find_iter(&step.code).last().map_or(0, |start| start.start());
    let shown = if prints(step) { &step.code } else { &step.code[last..] };
    may_print(step) && shown.contains(code.trim_end_matches(')'))
}

/// Whether a paragraph has both some code that could run and its result: "`sum(fish)` gives `9`."
pub fn states_a_result(paragraph: &str, context: &Context) -> bool {
    let mut claims = regex!(r"`([^`]*[)\]])` ((?:\w+ ){1,3})`([^`]+)`")
        .captures_iter(paragraph)
        .take(MOST_SPANS);
    claims.any(|claim| {
        let uses_the_page = || Names::of(&claim[1]).read.iter().any(|(name, _)| !is_builtin(name));
        sentences::hints_at_output(&claim[2])
            && python::value(&claim[3]).is_some()
            && can_run(&claim[1], context)
            && uses_the_page()
    })
}

/// Whether `code` is one expression that uses only builtins and names that the page has set.
fn can_run(code: &str, context: &Context) -> bool {
    let is_expression = python::outline(code).is_some_and(|outline| {
        outline.is_valid && matches!(&outline.statements[..], [one] if matches!(one.form, Form::Expression | Form::Print(_)))
    });
    // "`greet` prints:" is about a call of the function, and not about its value.
    let names_a_function = is_builtin(code.trim_end_matches("()"))
        || (!code.ends_with([')', ']'])
            && context.defines(code.rsplit('.').next().unwrap_or(code)));
    is_expression
        && !names_a_function
        && !code.contains("...")
        && Names::of(code)
            .read
            .iter()
            .all(|(name, _)| context.knows(name) || code.contains(&format!("for {name} ")))
}
