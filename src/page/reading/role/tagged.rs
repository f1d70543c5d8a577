//! The role of a fence that is tagged as code. Authors give output that tag too.

use super::context::{Context, GapAbove, Role, TAGGED, unjudged};
use super::printing::{is_shell, may_print, only_defines, passes_a_string, prints};
use crate::page::promise::language::Language;
use crate::page::promise::step::Step;
use crate::page::reading::part::LeadIn;
use crate::page::reading::words::sentences;
use crate::page::reading::{commented, omissions, recognize};
use crate::syntax::python;
use crate::text::{dedent, first_group, regex};

pub fn code(text: &str, language: Language, context: &Context) -> Role {
    if language == Language::Python && omissions::has_blanks(text) {
        Role::Exercise
    } else if context.is_before_output || !is_not_code(text, language, context) {
        Role::Code(language, TAGGED)
    } else if context.step.is_some_and(may_print) && context.gap != GapAbove::Break {
        context.block("it is no code of the language that it is tagged with")
    } else {
        unjudged(&format!(
            "it is tagged as {language} and reads as output; put \"Output:\" above it to have it compared"
        ))
    }
}

/// Whether text reads as output, or does not parse in its language and is not just code with a typo.
fn is_not_code(text: &str, language: Language, context: &Context) -> bool {
    let is_near = context.gap == GapAbove::Nothing || sentences::points_at_output(context.prose);
    let printer = context.step.filter(|step| is_near && !is_shell(step) && context.is_output_due());
    recognize::is_printed(text, language)
        || match language {
            Language::Python => {
                let called = regex!(r"\A\s*([A-Za-z_]\w*)\(").captures(text).and_then(first_group);
                let text = dedent(text);
                !recognize::has_keyword_line(&text)
                    && (printer.is_some() || called.is_some_and(|name| !context.knows(name)))
                    && python::outline(&text).is_some_and(|outline| !outline.is_valid)
            }
            Language::Shell => {
                printer.is_some_and(|step| prints(step) && starts_as_printed_by(text, step))
            }
            _ => false,
        }
}

/// Whether `text` starts with a word that `step` passes as a string, and not with a known command. Parsing
/// cannot tell, since almost any words are valid shell.
fn starts_as_printed_by(text: &str, step: &Step) -> bool {
    let word = text.split_whitespace().next().unwrap_or("#");
    passes_a_string(step, word) && recognize::language(text) != Some(Language::Shell)
}

/// Whether a fence that reads as code is output after all, under a lead-in that may introduce either.
pub fn is_announced_as_output(text: &str, context: &Context) -> bool {
    let runs_a_script =
        regex!(r"\A\s*(?:(?:uv run |python[0-9.]* |py |bash |sh )|\./)").is_match(text);
    let is_plainly_announced = context.gap == GapAbove::LeadIn(LeadIn::Likely)
        && sentences::speaks_of_the_screen(context.prose);
    let follows_printing =
        context.step.is_some_and(|step| prints(step) && !only_defines(step) && !is_shell(step));
    !context.is_before_output
        && !runs_a_script
        && (is_plainly_announced || (follows_printing && !recognize::has_keyword_line(text)))
}

/// Whether a fence that would run as code is really the output of the Python above, judging by its context.
pub fn is_mistagged_output(text: &str, language: Language, context: &Context) -> bool {
    let Some(step) = context.step.filter(|step| step.language == Language::Python) else {
        return false;
    };
    let is_announced = match context.gap {
        GapAbove::Break => return false,
        GapAbove::LeadIn(_) => true,
        GapAbove::Prose => {
            context.announcers.names_output(context.prose)
                && (prints(step) || context.prose.trim_end().ends_with(':'))
        }
        GapAbove::Nothing => false,
    };
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let is_captioned =
        first.starts_with("# ") && context.announcers.is_sure(first) && !rest.is_empty();
    let is_one_of_its_strings = || {
        let is_quoted = |quote: &char| step.code.contains(&format!("print({quote}{first}{quote})"));
        ['"', '\''].iter().any(is_quoted)
    };
    // `dtype('int64')` parses as a call, but the page defines no such name, so it is a printed value.
    let is_of_an_unknown_type = || {
        let name = regex!(r"\A(\w+)[.\w]*\(").captures(text).and_then(first_group);
        name.is_some_and(|name| python::value(text).is_some() && !context.knows(name))
    };
    // `n = 3` is valid Python, and is what `print("n =", n)` prints.
    let starts_with_its_label = || {
        let name = regex!(r"\A(\w+) ?=").captures(text).and_then(first_group);
        let labels = regex!(r#"print\(f?["']\{?(\w+) ?="#).captures_iter(&step.code);
        labels.filter_map(first_group).any(|label| Some(label) == name) && !text.contains('(')
    };
    let is_pointed_at = is_announced || sentences::points_at_output(context.prose);
    let is_near = is_pointed_at || context.gap == GapAbove::Nothing;
    let reads_as_output = is_near && (recognize::is_repr(text) || commented::is_only_a_value(text))
        || (context.is_output_due() && starts_with_its_label())
        || (is_captioned && recognize::language(rest) != Some(language))
        || ((is_announced || is_one_of_its_strings()) && recognize::language(text).is_none())
        || (is_pointed_at && is_of_an_unknown_type());
    reads_as_output && !context.is_before_output && may_print(step)
}
