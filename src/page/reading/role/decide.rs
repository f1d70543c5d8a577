//! The rules, in the order that they are tried.

use super::context::{ADJACENT, ANNOUNCED, Context, GapAbove, POINTED_AT, Role, TAGGED, unjudged};
use super::data::{data, listing};
use super::in_a_sentence::code_in_the_sentence;
use super::printing::{may_print, prints, prints_prompt};
use super::tagged::{code, is_announced_as_output, is_mistagged_output};
use super::untagged::untagged;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::Looks;
use crate::page::reading::part::{Kind, LeadIn, Part};
use crate::page::reading::words::sentences;
use crate::page::reading::{prompts, recognize, results};
use crate::text::regex;

pub fn of(node: &Part, context: &Context) -> Role {
    let role = by_kind(node, context);
    let is_introduced = match node.kind {
        Kind::Output => true,
        Kind::Code(_) => sentences::points_ahead(context.prose),
        Kind::Untagged | Kind::Indented | Kind::Data(_) => {
            sentences::points_at_output(context.prose)
        }
        _ => matches!(context.gap, GapAbove::LeadIn(_)) && !node.kind.is_transparent(),
    };
    let is_output = matches!(role, Role::Block(_) | Role::Unjudged(Looks::LikeOutput, _));
    let may_be_introduced = sentences::points_ahead(context.prose) && !node.kind.is_transparent();
    if is_output
        && (is_introduced || may_be_introduced)
        && let Some(code) = code_in_the_sentence(context, is_introduced)
    {
        return Role::BlockOf(code);
    }
    role
}

fn by_kind(node: &Part, context: &Context) -> Role {
    let text = node.text.as_str();
    match (&node.kind, context.gap) {
        (Kind::Session, _) if context.step.is_some_and(|step| prints_prompt(step, text)) => {
            Role::Block("the code above prints its prompt")
        }
        (Kind::Session, _) => session_role(text),
        (Kind::Unreadable(reason), _) => Role::Unjudged(Looks::LikeCode, reason.clone()),
        (Kind::Illustration(reason), _) => Role::Illustration(reason.clone()),
        (Kind::Cell, _) => Role::Cell,
        (Kind::Image, _) => unjudged(
            "an image stands where output is due, and is not compared; mark it `ignore` if it is not output",
        ),
        (Kind::Element { .. }, _) => unjudged(
            "this element stands where output is due, and is not read; put its text in a fence, or mark it `ignore` if it is not output",
        ),
        (Kind::Uncompared(reason), _) => unjudged(reason),
        (Kind::Code(language @ (Language::Sql | Language::Other)), _)
            if !results::find(text, *language).is_empty() =>
        {
            Role::Code(*language, TAGGED)
        }
        (Kind::Code(Language::Sql), _)
            if !crate::expect::table::is_in(text)
                || regex!("^ *(?:--|[A-Za-z]+ )").is_match(text)
                    && !matches!(context.gap, GapAbove::LeadIn(LeadIn::Sure)) =>
        {
            Role::Code(Language::Sql, TAGGED)
        }
        (Kind::Code(Language::Sql), _) => context.block("it is a table of results, and no query"),
        (Kind::Table, GapAbove::LeadIn(_)) => context.block(ANNOUNCED),
        (Kind::Table, GapAbove::Nothing) if context.step.is_some_and(may_print) => {
            context.block(ADJACENT)
        }
        (Kind::Table, GapAbove::Prose)
            if context.step.is_some_and(|step| step.language == Language::Sql && prints(step)) =>
        {
            if sentences::hints_at_output(context.prose) {
                context.block(POINTED_AT)
            } else {
                context.too_far()
            }
        }
        (Kind::Table, _) if recognize::is_table_of_results(text) => unjudged(
            "this table gives the results of code, and is not compared; put its rows at `>>>` prompts",
        ),
        (Kind::Table, _) => Role::Prose,
        (Kind::Output, _) => Role::Block("it is marked as output"),
        (Kind::Code(language), _) if is_mistagged_output(text, *language, context) => {
            context.block("it is tagged as code, and reads as the output of the code above")
        }
        (Kind::Code(language), GapAbove::LeadIn(LeadIn::Likely | LeadIn::Heading))
            if (*language == Language::Other || recognize::language(text).is_some())
                && !recognize::is_printed(text, *language)
                && !is_announced_as_output(text, context) =>
        {
            Role::Code(*language, TAGGED)
        }
        (_, GapAbove::LeadIn(_)) => context.block(ANNOUNCED),
        (Kind::Code(Language::Python) | Kind::Untagged | Kind::Indented, _)
            if prompts::has_python_prompt(text) =>
        {
            Role::Session
        }
        (Kind::Code(language), _) => code(text, *language, context),
        (Kind::Foreign(tag), _) => Role::Unjudged(
            Looks::LikeCode,
            format!(
                "{tag} is neither Python nor shell; name its Jupyter kernel under [kernels] in course.toml, or mark it `ignore` if it is only an illustration"
            ),
        ),
        _ => listing(node, context).unwrap_or_else(|| match &node.kind {
            Kind::Data(tag) | Kind::Settings(tag) => data(node, tag, context),
            _ => untagged(node, context),
        }),
    }
}

fn session_role(text: &str) -> Role {
    match prompts::refusal(text) {
        Some(reason) => Role::Unjudged(Looks::LikeCode, reason.into()),
        None => Role::Session,
    }
}
