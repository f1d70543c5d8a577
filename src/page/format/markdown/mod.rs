//! Markdown, with what MDX, MyST, MkDocs, Quarto and Jekyll add to it.

mod elements;
mod fence;
mod lists;
mod options;
mod prose;
mod scan;
mod sites;
mod snippet;
mod tabs;
mod tag;
mod verbatim;
mod windows;
mod wrappers;

pub use self::fence::fenced;

use self::sites::Site;
use crate::page::markup::edit;
use crate::page::markup::format::{Change, Format, Opener, Registration, Tab};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::flaw::Parsed;
use crate::page::source::front_matter::FrontMatter;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;
use crate::text::regex;

pub const FORMAT: Registration = Registration {
    extensions: "md markdown mdx qmd",
    open: |_| Ok(std::sync::Arc::new(Markdown)),
    is_loosely_named: true,
    is_recorded: false,
};

#[derive(Debug)]
pub struct Markdown;

impl Format for Markdown {
    fn nodes(
        &self,
        lines: &IndexedLines,
        includes: &Includes,
        front: &FrontMatter,
    ) -> Parsed<Nodes> {
        let scan = scan::MarkdownScan::new(lines, includes, Site::of(front, lines, includes))?;
        prose::nodes(&scan, lines).whole()
    }

    /// A line opens a fence only if it has an odd number of markers, since a pair is inline code.
    fn opener(&self, line: &str) -> Option<Opener> {
        if !["```", "~~~", "<pre"].iter().any(|start| line.contains(start)) {
            return None;
        }
        let markers = regex!("`{3,}|~{3,}").find_iter(line).count();
        let is_mentioned = regex!(r"[A-Za-z] .*(?:```|~~~)[^ ]* +[A-Za-z]+ ").is_match(line);
        if markers % 2 == 1 && !is_mentioned {
            return Some(Opener::Fence);
        }
        regex!("^[^`]*<pre[ >]").is_match(line).then_some(Opener::Element)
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

    fn tabs(&self, lines: &IndexedLines, nodes: &Nodes) -> Vec<Vec<Tab>> {
        tabs::groups(lines, nodes)
    }

    fn code(&self, tag: &str, code: &str) -> String {
        fenced(tag, code)
    }

    fn has_fences(&self) -> bool {
        true
    }
}

pub fn opens_fence(line: &str) -> bool {
    fence::opening(line).is_some_and(|open| !open.marker.starts_with(':') || !open.info.is_empty())
}
