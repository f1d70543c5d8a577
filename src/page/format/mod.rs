//! The forms that a page is written in. Each turns text into nodes, and edits back into text.

mod edit;
mod markdown;
mod node;
mod plain;

pub use edit::lines_with_ends;
pub use markdown::{Markdown, fenced};
pub use node::{LeadIn, Node, NodeKind, Span};
pub use plain::Plain;

use super::{Block, Includes, Parsed};
use crate::expect::NewLine;

/// A block, and the lines that take its place.
pub type Change<'a> = (&'a Block, Vec<NewLine>);

pub trait Format: Sync + std::fmt::Debug {
    /// What the page holds, in its order.
    fn nodes(&self, lines: &[&str], includes: &Includes) -> Parsed<Vec<Node>>;

    /// The lines that may be the page's title, the likeliest first.
    fn titles(&self, nodes: &[Node]) -> Vec<String>;

    /// `source` with new lines for some of its blocks, and every other byte kept.
    fn edit(&self, source: &str, changes: &[Change]) -> String;

    /// Whether the page marks where its code and output end. If not, their shape has to tell.
    fn has_fences(&self) -> bool;
}

pub fn of(name: &str, lines: &[&str]) -> &'static dyn Format {
    if plain::is_plain(name, lines) { &Plain } else { &Markdown }
}
