//! The role of a file's listing, of data such as JSON, and of settings such as YAML.

use super::context::{ADJACENT, Context, GapAbove, POINTED_AT, Role, TOO_FAR, unjudged};
use super::printing::{is_shell, may_print, prints, prints_file};
use crate::page::reading::part::{Kind, Part};
use crate::page::reading::words::sentences;

/// The role of a fence that the page presents as a file's contents. `None` for any other fence.
pub fn listing(node: &Part, context: &Context) -> Option<Role> {
    let shown = |file: &str| Role::Illustration(format!("a listing of `{file}`"));
    let is_printed = |file: &str| context.step.is_some_and(|step| prints_file(step, file));
    if let Some(file) = node.title.as_deref().and_then(sentences::file_in)
        && !is_printed(file)
    {
        let is_written = context.step.is_some_and(|step| step.code.contains(file));
        return Some(if is_written { not_read(file) } else { shown(file) });
    }
    let file = sentences::file_in(context.prose)?;
    if sentences::asks_to_write(context.prose) {
        Some(shown(file))
    } else if !sentences::describes_file(context.prose) || is_printed(file) {
        None
    } else if matches!(node.kind, Kind::Settings(_))
        && !context.step.is_some_and(|step| step.code.contains(file))
    {
        Some(shown(file))
    } else {
        Some(not_read(file))
    }
}

fn not_read(file: &str) -> Role {
    unjudged(&format!(
        "it shows the file `{file}`, which is not read; print the file to have it compared"
    ))
}

pub fn data(node: &Part, tag: &str, context: &Context) -> Role {
    let hints = sentences::hints_at_output(context.prose);
    let follows_printing = context.step.is_some_and(may_print);
    match (&node.kind, context.gap) {
        (Kind::Data(_), GapAbove::Nothing) if follows_printing => Role::Block(ADJACENT),
        (_, GapAbove::Prose)
            if sentences::points_at_output(context.prose)
                && context.step.is_some_and(|step| prints(step) && step.code.contains(tag)) =>
        {
            context.block(POINTED_AT)
        }
        (Kind::Data(_), GapAbove::Prose)
            if follows_printing && !sentences::is_about_input(context.prose) =>
        {
            unjudged(TOO_FAR)
        }
        // Nearly every shell command may print, and most settings after one are for the reader to write.
        (_, gap)
            if context.is_output_due()
                && context.step.is_some_and(|step| {
                    prints(step) && (gap == GapAbove::Nothing || !is_shell(step))
                }) =>
        {
            unjudged(&format!(
                "this {tag} may be output; put \"Output:\" above it to have it compared"
            ))
        }
        _ if hints && !sentences::is_about_input(context.prose) => context.too_far(),
        _ => Role::Illustration(format!("{tag} is neither Python nor shell")),
    }
}
