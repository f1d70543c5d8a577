//! Plain text, as saved from a site. It has no markup, so the whole of it is one node.

use std::sync::Arc;

use super::markdown::Markdown;
use crate::page::markup::edit;
use crate::page::markup::format::{Change, Format, Opener, Registration};
use crate::page::markup::node::{Markup, Node};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::flaw::Parsed;
use crate::page::source::front_matter::FrontMatter;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;

pub const FORMAT: Registration = Registration {
    extensions: "txt",
    open: |_| Ok(Arc::new(Plain)),
    is_loosely_named: true,
    is_recorded: false,
};

#[derive(Debug)]
pub struct Plain;

impl Format for Plain {
    fn nodes(&self, lines: &IndexedLines, _: &Includes, _: &FrontMatter) -> Parsed<Nodes> {
        let mut nodes = Nodes::default();
        nodes.push(Node::new(Markup::Unmarked, 1, lines.joined(0..lines.count())));
        Ok(nodes)
    }

    fn opener(&self, line: &str) -> Option<Opener> {
        Markdown.opener(line)
    }

    fn edit(&self, source: &str, changes: &[Change]) -> String {
        edit::replace_blocks(source, changes, edit::set_first_text_apart)
    }

    fn code(&self, _tag: &str, code: &str) -> String {
        code.into()
    }

    fn has_fences(&self) -> bool {
        false
    }
}
