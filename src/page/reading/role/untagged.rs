//! The role of verbatim text that has no language.

use super::context::{ADJACENT, Context, GapAbove, POINTED_AT, Role};
use super::printing::{is_shell, may_print, only_defines, prints};
use crate::page::promise::language::Language;
use crate::page::promise::leftover::Looks;
use crate::page::promise::step::Step;
use crate::page::reading::part::{Kind, Part};
use crate::page::reading::words::sentences;
use crate::page::reading::{installs, omissions, recognize};
use crate::syntax::python::{self, Statement};
use crate::text::{dedent, first_group, regex};

pub fn untagged(node: &Part, context: &Context) -> Role {
    let text = node.text.as_str();
    let is_adjacent = context.gap == GapAbove::Nothing;
    let is_named = recognize::file_name(text).is_some()
        && !(is_adjacent && context.step.is_some_and(is_shell));
    if (is_named
        || context.is_before_output
        || (!is_adjacent && installs::starts_with_install(text)))
        && let Some(language) = recognize::language(text)
    {
        return Role::Code(
            language,
            "it reads as code, and names its file, installs, or has output announced",
        );
    }
    if recognize::is_tree(text) {
        let draws_one = |step: &Step| is_shell(step) && regex!(r"\btree\b").is_match(&step.code);
        return match context.step {
            Some(step)
                if (is_adjacent && prints(step))
                    || (context.gap == GapAbove::Prose && draws_one(step)) =>
            {
                Role::Block("it is a tree, under code that prints")
            }
            Some(step) if prints(step) && sentences::hints_at_output(context.prose) => {
                context.block(POINTED_AT)
            }
            _ => Role::Illustration("a folder tree".into()),
        };
    }
    if reads_as_python(text, context) {
        return if omissions::has_blanks(text) { Role::Exercise } else { Role::LikelyPython };
    }
    let is_printable = context.step.is_some_and(may_print);
    if node.kind == Kind::Indented {
        // Backticks in indented prose show that it is a note about the code, and not output.
        let is_note = text.contains('`') && recognize::is_prose(text);
        let is_pointed_at = context.gap == GapAbove::Prose
            && sentences::points_at_output(context.prose)
            && recognize::language(text).is_none();
        if (is_adjacent || is_pointed_at)
            && is_printable
            && !is_note
            && context.step.is_some_and(|step| step.margin < node.span.margin.len())
        {
            return Role::Block(if is_adjacent { ADJACENT } else { POINTED_AT });
        } else if recognize::is_prose(text) && (is_note || !context.is_output_due()) {
            return Role::Prose;
        }
    }
    let shows_code =
        recognize::is_surely_python(text) && !(is_adjacent && context.step.is_some_and(prints));
    let is_to_be_typed = context.gap == GapAbove::Prose
        && sentences::asks_to_type(context.prose)
        && recognize::language(text) == Some(Language::Shell);
    if shows_code
        || is_to_be_typed
        || (context.gap == GapAbove::Break && recognize::language(text).is_some())
    {
        Role::Unjudged(
            Looks::LikeCode,
            "it reads as code and has no language; put it in a fence with one to have it run"
                .into(),
        )
    } else if context.gap == GapAbove::Prose
        && sentences::asks_to_browse(context.prose)
        && regex!(r"\Ahttps?://\S+\s*\z").is_match(text)
    {
        Role::Illustration("an address to open".into())
    } else if !is_printable && recognize::is_diagram(text) {
        Role::Illustration("a diagram".into())
    } else if context.gap == GapAbove::Break
        || node.kind == Kind::Indented
        || (context.gap == GapAbove::Prose && context.step.is_some_and(only_defines))
        || sentences::is_about_syntax(context.prose)
    {
        context.too_far()
    } else {
        context.block("it has no language, and is in the section of the code above")
    }
}

/// Whether the text parses as Python that does something, and is unlikely to be output of the code above.
fn reads_as_python(text: &str, context: &Context) -> bool {
    let above = context.step.filter(|step| context.gap != GapAbove::Break && !only_defines(step));
    let is_due = above.is_some_and(may_print)
        && (context.gap == GapAbove::Nothing || sentences::points_at_output(context.prose));
    let is_a_setting = regex!(r"\A\s*(?:[A-Z_][A-Z0-9_]*=|\[)").is_match(text);
    if is_due
        || is_a_setting
        || !recognize::has_python_statement(text)
        || sentences::is_about_syntax(context.prose)
    {
        return false;
    }
    let code = dedent(text);
    let Some(outline) = python::outline(&code).filter(|outline| outline.is_valid) else {
        return false;
    };
    let calls_what_is_known = |statement: &Statement| {
        let name = regex!(r"\A(?:[\w, ]+= *)?([a-z_]\w*)[.\w]*[(\[]")
            .captures(statement.text)
            .and_then(first_group);
        name.is_some_and(|name| context.knows(name)) && !recognize::is_repr(statement.text)
    };
    // `n = 7` may be what the code above prints.
    let assigns = |statement: &Statement| {
        !above.is_some_and(prints) && regex!(r"\A[\w, ]+= ").is_match(statement.text)
    };
    recognize::has_keyword_line(&code)
        || outline.statements.iter().any(|one| calls_what_is_known(one) || assigns(one))
}
