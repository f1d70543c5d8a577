//! The role of verbatim text that has no language.

use super::context::{ADJACENT, Context, Gap, POINTED_AT, Role};
use super::printing::{is_shell, may_print, prints};
use crate::page::promise::language::Language;
use crate::page::promise::leftover::Looks;
use crate::page::promise::step::Step;
use crate::page::reading::part::{Kind, Part};
use crate::page::reading::words::sentences;
use crate::page::reading::{installs, recognize};
use crate::text::regex;

pub fn untagged(node: &Part, context: &Context) -> Role {
    let text = node.text.as_str();
    let is_adjacent = context.gap == Gap::Nothing;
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
                    || (context.gap == Gap::Prose && draws_one(step)) =>
            {
                Role::Block("it is a tree, under code that prints")
            }
            Some(step) if prints(step) && sentences::hints_at_output(context.prose) => {
                context.block(POINTED_AT)
            }
            _ => Role::Illustration("a folder tree".into()),
        };
    }
    let is_printable = context.step.is_some_and(may_print);
    if node.kind == Kind::Indented {
        // Markdown's own marks show a note on the code.
        let is_note = text.contains('`') && recognize::is_prose(text);
        let is_pointed_at = context.gap == Gap::Prose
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
    let is_to_be_typed = context.gap == Gap::Prose
        && sentences::asks_to_type(context.prose)
        && recognize::language(text) == Some(Language::Shell);
    if shows_code
        || is_to_be_typed
        || (context.gap == Gap::Break && recognize::language(text).is_some())
    {
        Role::Unjudged(
            Looks::LikeCode,
            "it reads as code and has no language; put it in a fence with one to have it run"
                .into(),
        )
    } else if context.gap == Gap::Prose
        && sentences::asks_to_browse(context.prose)
        && regex!(r"\Ahttps?://\S+\s*\z").is_match(text)
    {
        Role::Illustration("an address to open".into())
    } else if !is_printable && recognize::is_diagram(text) {
        Role::Illustration("a diagram".into())
    } else if context.gap == Gap::Break
        || node.kind == Kind::Indented
        || sentences::is_about_syntax(context.prose)
    {
        context.too_far()
    } else {
        context.block("it has no language, and is in the section of the code above")
    }
}
