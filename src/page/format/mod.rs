//! The formats that a page may be written in. Each turns text into nodes, and edits back into text.

pub mod markdown;
mod notebook;
pub mod plain;
mod rst;

use super::markup::format::{Format, Registration};
use super::markup::node::{Markup, Node};
use super::markup::nodes::Nodes;
use super::promise::flaw::{Parsed, flaw};
use super::source::front_matter::FrontMatter;
use super::source::includes::Includes;
use super::source::lines::IndexedLines;
use crate::text::is_among;

const FORMATS: [Registration; 4] = [markdown::FORMAT, notebook::FORMAT, plain::FORMAT, rst::FORMAT];

/// The format of files with this extension, in upper or lower case.
pub fn with_extension(extension: &str) -> Option<&'static Registration> {
    FORMATS.iter().find(|format| is_among(&extension.to_lowercase(), format.extensions))
}

/// The extensions of each format, with spaces between them.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.extensions)
}

/// Whether a file with this name is a notebook.
pub fn is_recorded(name: &str) -> bool {
    let format = name.rsplit_once('.').and_then(|(_, extension)| with_extension(extension));
    format.is_some_and(|format| format.is_recorded)
}

/// A page's nodes, with any text embedded in another format expanded into nodes too.
pub fn nodes(
    format: &dyn Format,
    lines: &IndexedLines,
    includes: &Includes,
    front: &FrontMatter,
) -> Parsed<Nodes> {
    let own = format.nodes(lines, includes, front)?.whole()?;
    if !own.kinds_and_texts().any(|(kind, ..)| matches!(kind, Markup::Embedded(_))) {
        return Ok(own);
    }
    let mut all = Nodes::default();
    for node in own.iter() {
        match &node.kind {
            Markup::Embedded(extension) => add_embedded(&mut all, &node, extension, includes)?,
            _ => all.push(node),
        }
    }
    all.whole()
}

fn add_embedded(all: &mut Nodes, outer: &Node, extension: &str, includes: &Includes) -> Parsed<()> {
    let Some(format) = with_extension(extension).filter(|format| !format.is_loosely_named) else {
        all.push(outer.clone().with_kind(Markup::Fence(format!("eval-{extension}"))));
        return Ok(());
    };
    let lines_above = outer.span.line - 1;
    let inner = (format.open)(&outer.text)
        .and_then(|format| {
            format.nodes(&IndexedLines::new(&outer.text), includes, &FrontMatter::default())
        })
        .and_then(Nodes::whole)
        .or_else(|error| flaw(lines_above + error.line, error.cause))?;
    let placed = inner.iter().map(|mut node| {
        node.span.margin.insert_str(0, &outer.span.margin);
        node.below(lines_above)
    });
    let (first, last) = outer.extent().into_inner();
    all.push(Node::new(Markup::Wrapper, first, format!("{{eval-{extension}}}")));
    all.extend(placed.chain([Node::new(Markup::Wrapper, last, "")]));
    Ok(())
}
