//! reStructuredText, with the directives of Sphinx and of its doctest extension.

mod directive;
mod indent;
mod scan;
mod tabs;
mod text;

use crate::page::markup::edit;
use crate::page::markup::format::{Change, Format, Opener, Registration, Tab};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::flaw::Parsed;
use crate::page::source::front_matter::FrontMatter;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;
use crate::text::regex;

pub const FORMAT: Registration = Registration {
    extensions: "rst",
    open: |_| Ok(std::sync::Arc::new(Rst)),
    is_loosely_named: false,
    is_recorded: false,
};

#[derive(Debug)]
struct Rst;

impl Format for Rst {
    fn nodes(&self, lines: &IndexedLines, includes: &Includes, _: &FrontMatter) -> Parsed<Nodes> {
        Ok(scan::nodes(lines, includes))
    }

    fn edit(&self, source: &str, changes: &[Change]) -> String {
        edit::replace_blocks(source, changes, edit::set_first_text_apart)
    }

    /// Matches directives and prompts even in a table's cell, and Markdown fences too. The scan reads none of
    /// those, so the backstop has to report them.
    fn opener(&self, line: &str) -> Option<Opener> {
        let opener = regex!(concat!(
            r"(?:^|\s)\.\. +(?:code|code-block|sourcecode|doctest|testcode|testoutput|literalinclude|parsed-literal)::",
            r"|(?:\||\S ) +>>> |^\s*```+ ?[A-Za-z{][^`]*$",
        ));
        opener.is_match(line).then_some(Opener::Element)
    }

    fn tabs(&self, lines: &IndexedLines, nodes: &Nodes) -> Vec<Vec<Tab>> {
        tabs::groups(lines, nodes)
    }

    fn code(&self, tag: &str, code: &str) -> String {
        let body = code.lines().map(|line| format!("\n{}{line}", " ".repeat(indent::BODY)));
        format!(".. code-block:: {tag}\n{}", String::from_iter(body))
    }

    fn has_fences(&self) -> bool {
        true
    }
}
