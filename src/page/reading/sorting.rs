//! Turns a format's nodes into parts, each by its own markup and its own words.

use super::backstop::Backstop;
use super::part::{Kind, LeadIn};
use super::words::Announcers;
use super::{installs, prompts, recognize, session, unmarked};
use crate::page::markup::format::Format;
use crate::page::markup::node::{Markup, Node};
use crate::page::markup::nodes::Nodes;
use crate::page::markup::tags;
use crate::page::promise::language::Language;
use crate::page::source::lines::IndexedLines;
use crate::text::is_among;

pub fn parts(nodes: &Nodes, format: &dyn Format, announcers: &Announcers) -> Nodes<Kind> {
    let (mut parts, is_notebook) = (Nodes::default(), format.kernel().is_some());
    let mut is_announced = false;
    for mut node in nodes.iter() {
        if node.kind == Markup::Unmarked {
            return unmarked::parts(&IndexedLines::new(&node.text), announcers);
        }
        let Some(kind) = kind_of(&node, format, announcers) else { continue };
        if let Markup::IncludedPage(file) = &node.kind {
            node.text.clone_from(file);
        }
        // A caption introduces what is in its wrapper, as a sentence that ends in a colon does.
        if node.kind == Markup::Caption
            && kind == Kind::Prose
            && node.text.ends_with(char::is_alphabetic)
        {
            node.text.push(':');
        }
        if kind == Kind::Session && matches!(&node.kind, Markup::Fence(tag) if tag == "doctest") {
            node.span.empty_line = session::EMPTY_LINE;
        }
        let kind = if is_notebook { among_cells(kind, &node, is_announced) } else { kind };
        is_announced =
            kind == Kind::LeadIn(LeadIn::Sure) || (is_announced && kind.is_transparent());
        parts.push(node.with_kind(kind));
    }
    parts
}

/// `None` for a node that says nothing about code or output.
fn kind_of(node: &Node, format: &dyn Format, announcers: &Announcers) -> Option<Kind> {
    let text = node.text.as_str();
    Some(match &node.kind {
        Markup::Label | Markup::Caption if announcers.names_output(text) => {
            Kind::LeadIn(LeadIn::Sure)
        }
        Markup::Label => return None,
        Markup::OutputWrapper => Kind::LeadIn(LeadIn::Sure),
        Markup::Paragraph | Markup::Caption | Markup::Unmarked => {
            announcers.lead_in(text).map_or(Kind::Prose, Kind::LeadIn)
        }
        Markup::Heading(_) if format.kernel().is_some() && announcers.is_sure(text) => {
            Kind::LeadIn(LeadIn::Sure)
        }
        Markup::Heading(_) if announcers.names_output(text) => Kind::LeadIn(LeadIn::Heading),
        Markup::Heading(level) => Kind::Heading(*level),
        Markup::Fence(tag) | Markup::Embedded(tag) => of_a_fence(node, tag, announcers),
        Markup::Indented if prompts::starts_at_a_prompt(text) => Kind::Session,
        Markup::Indented => match announcers.lead_in(text) {
            Some(lead_in) if !text.contains('\n') => Kind::LeadIn(lead_in),
            _ => Kind::Indented,
        },
        Markup::IncludedPage(file) if (Backstop { format, announcers }).sees_any(text) => {
            Kind::Unreadable(format!(
                "`{file}` is included, and has code or output; check it as a page of its own"
            ))
        }
        Markup::IncludedPage(file) => {
            Kind::Illustration(format!("`{file}` is included, and is only prose"))
        }
        Markup::HiddenCode(tag) => {
            Language::tagged(tag).map_or_else(|| Kind::Foreign(tag.clone()), Kind::Hidden)
        }
        Markup::Wrapper => Kind::Wrapper,
        Markup::Comment => Kind::Comment,
        Markup::Image => Kind::Image,
        Markup::Element { is_open } => Kind::Element { is_open: *is_open },
        Markup::Table => Kind::Table,
        Markup::Cell => Kind::Cell,
        Markup::Uncompared(reason) => Kind::Uncompared(reason.clone()),
        Markup::Unreadable(reason) => Kind::Unreadable(reason.clone()),
        Markup::Illustration(reason) => Kind::Illustration(reason.clone()),
    })
}

fn of_a_fence(fence: &Node, tag: &str, announcers: &Announcers) -> Kind {
    let is = |list: &str| is_among(tag, list);
    if is(tags::DRAWINGS) {
        Kind::Illustration(format!("{tag} is neither Python nor shell"))
    } else if prompts::starts_at_a_prompt(&fence.text) {
        Kind::Session
    } else if is(tags::OUTPUT)
        || fence.title.as_deref().is_some_and(|title| announcers.names_output(title))
    {
        Kind::Output
    } else if let Some(language) = Language::tagged(tag) {
        Kind::Code(language)
    } else if is(tags::TERMINAL) && recognize::language(&fence.text) == Some(Language::Shell) {
        Kind::Code(Language::Shell)
    } else if tag.is_empty() || is(tags::TEXT) || is(tags::TERMINAL) {
        Kind::Untagged
    } else if is(tags::DATA) {
        Kind::Data(tag.into())
    } else if is(tags::SETTINGS) {
        Kind::Settings(tag.into())
    } else {
        Kind::Foreign(tag.into())
    }
}

/// Adjusts the kind of a part in a notebook, where only code cells run. A Markdown cell may still announce
/// and show output.
fn among_cells(kind: Kind, node: &Node, is_announced: bool) -> Kind {
    match kind {
        Kind::LeadIn(LeadIn::Sure) => kind,
        Kind::Untagged | Kind::Output | Kind::Code(_) | Kind::Data(_) | Kind::Indented if is_announced => Kind::Output,
        Kind::LeadIn(_) | Kind::Table | Kind::Indented => Kind::Prose,
        _ if matches!(node.kind, Markup::Fence(_)) && installs::starts_with_install(&node.text) => {
            Kind::Illustration("it installs or starts software".into())
        }
        Kind::Settings(tag) | Kind::Data(tag) => Kind::Illustration(format!("{tag} in a Markdown cell")),
        Kind::Code(_) | Kind::Session | Kind::Output | Kind::Untagged | Kind::Foreign(_) => Kind::Unreadable(
            "it is in a Markdown cell, which is not run; make it a code cell, or mark it `ignore`".into(),
        ),
        same => same,
    }
}
