//! Markdown, with what MDX, MyST, MkDocs, Quarto and Jekyll add to it.

mod fence;
mod prose;
mod scan;
mod snippet;
mod tabs;
mod tag;
mod windows;
mod wrappers;

pub use self::fence::fenced;

use crate::page::markup::edit;
use crate::page::markup::format::{Change, Format, Tab};
use crate::page::markup::node::NodeKind;
use crate::page::markup::nodes::Nodes;
use crate::page::promise::flaw::Parsed;
use crate::page::source::includes::Includes;
use crate::page::source::lines::Lines;

#[derive(Debug)]
pub struct Markdown;

impl Format for Markdown {
    fn nodes(&self, lines: &Lines, includes: &Includes) -> Parsed<Nodes> {
        let scan = scan::Scan::new(lines, includes)?;
        Ok(prose::nodes(&scan, lines))
    }

    /// The first top-level heading, or else the first heading.
    fn titles(&self, nodes: &Nodes) -> Vec<String> {
        let top = nodes.iter().find(|node| node.kind == NodeKind::Heading(1));
        let any = || nodes.iter().find(|node| matches!(node.kind, NodeKind::Heading(_)));
        top.or_else(any).map(|node| node.text).into_iter().collect()
    }

    fn edit(&self, source: &str, changes: &[Change]) -> String {
        edit::replace_blocks(source, changes, |(block, lines), slots, _| {
            let Some((first, last)) = block.span.fence else { return };
            let body: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
            for line in [first, last] {
                fence::lengthen(&mut slots[line - 1], &body.join("\n"));
            }
        })
    }

    fn tabs(&self, lines: &Lines, nodes: &Nodes) -> Vec<Vec<Tab>> {
        tabs::groups(lines, nodes)
    }

    fn has_fences(&self) -> bool {
        true
    }
}

pub fn opens_fence(line: &str) -> bool {
    fence::opening(line).is_some_and(|open| !open.marker.starts_with(':') || !open.info.is_empty())
}
