//! The role of a fence that is tagged as code. Authors give output that tag too.

use super::context::{Context, Gap, Role, TAGGED, unjudged};
use super::printing::{may_print, prints};
use crate::page::promise::language::Language;
use crate::page::reading::words::sentences;
use crate::page::reading::{commented, omissions, recognize};

pub fn code(text: &str, language: Language, context: &Context) -> Role {
    if language == Language::Python && omissions::has_blanks(text) {
        Role::Exercise
    } else if context.is_before_output || !recognize::is_printed(text, language) {
        Role::Code(language, TAGGED)
    } else if context.step.is_some_and(may_print) && context.gap != Gap::Break {
        context.block("it is no code of the language that it is tagged with")
    } else {
        unjudged(&format!(
            "it is tagged as {language} and reads as output; put \"Output:\" above it to have it compared"
        ))
    }
}

/// Whether a fence that would run as code is the output of the Python above, by what stands around it.
pub fn is_mistagged_output(text: &str, context: &Context) -> bool {
    let Some(step) = context.step.filter(|step| step.language == Language::Python) else {
        return false;
    };
    let is_announced = match context.gap {
        Gap::Break => return false,
        Gap::LeadIn(_) => true,
        Gap::Prose => {
            context.announcers.names_output(context.prose)
                && (prints(step) || context.prose.trim_end().ends_with(':'))
        }
        Gap::Nothing => false,
    };
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let is_captioned =
        first.starts_with("# ") && context.announcers.is_sure(first) && !rest.is_empty();
    let is_no_code = |text: &str| recognize::language(text).is_none();
    let is_one_of_its_strings = || {
        let is_quoted = |quote: &char| step.code.contains(&format!("print({quote}{first}{quote})"));
        ['"', '\''].iter().any(is_quoted)
    };
    let is_near =
        is_announced || context.gap == Gap::Nothing || sentences::points_at_output(context.prose);
    let reads_as_output = is_near && (recognize::is_repr(text) || commented::is_only_a_value(text))
        || (is_captioned && is_no_code(rest))
        || ((is_announced || is_one_of_its_strings()) && is_no_code(text));
    reads_as_output && !context.is_before_output && may_print(step)
}
