//! Jupyter notebooks. A cell's stored outputs are its block.

mod cell;
mod edit;
mod layout;
mod rewrite;
mod written;

use serde_json::Value;

use self::layout::NotebookLayout;
use super::markdown::Markdown;
use crate::expect::NewLine;
use crate::expect::rich::joined;
use crate::page::markup::format::{Change, Format, NotebookPlace, Opener, Printed, Registration};
use crate::page::markup::node::{Markup, Node};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::kernel::Kernel;
use crate::page::source::front_matter::FrontMatter;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;

pub const FORMAT: Registration = Registration {
    extensions: "ipynb",
    open: |source| Ok(std::sync::Arc::new(Notebook(NotebookLayout::read(source)?))),
    is_loosely_named: false,
    is_recorded: true,
};

#[derive(Debug)]
struct Notebook(NotebookLayout);

impl Format for Notebook {
    fn nodes(&self, _: &IndexedLines, includes: &Includes, _: &FrontMatter) -> Parsed<Nodes> {
        let mut nodes = Nodes::default();
        for cell in &self.0.cells {
            let json = cell.json();
            match json["cell_type"].as_str() {
                Some("code") => nodes.extend(cell::nodes(&json, cell.line, cell.outputs_line)),
                Some("markdown") => {
                    let (text, above) = (joined(&json["source"]), cell.line - 1);
                    let of_the_cell = Markdown
                        .nodes(
                            &IndexedLines::at_line_feeds(&text),
                            includes,
                            &FrontMatter::default(),
                        )
                        .or_else(|error| flaw(above + error.line, error.cause))?;
                    nodes.extend(of_the_cell.iter().map(|node| node.below(above)));
                }
                _ => nodes.push(Node::new(
                    Markup::Illustration("a raw cell".into()),
                    cell.line,
                    joined(&json["source"]),
                )),
            }
        }
        Ok(nodes)
    }

    fn opener(&self, line: &str) -> Option<Opener> {
        Markdown.opener(line)
    }

    fn recording_of(&self, printed: &Printed) -> Vec<NewLine> {
        let as_line = |output: &Value| NewLine { kept: None, text: output.to_string() };
        edit::outputs_of(printed).iter().map(as_line).collect()
    }

    /// Each new line is one output, as JSON.
    fn edit(&self, source: &str, changes: &[Change]) -> String {
        edit::replace_outputs(source, &self.0.cells, changes)
    }

    fn kernel(&self) -> Option<Kernel> {
        Some(self.0.kernel.clone().unwrap_or_else(Kernel::ipython))
    }

    fn with_lines(&self, lines: &[Option<String>], source: &str) -> String {
        rewrite::as_notebook(&self.0, lines, source)
    }

    fn as_text(&self, lines: &[Option<String>]) -> String {
        rewrite::as_markdown(&self.0, lines)
    }

    fn code(&self, tag: &str, code: &str) -> String {
        Markdown.code(tag, code)
    }

    fn has_fences(&self) -> bool {
        true
    }

    fn laid_out(&self) -> Option<&str> {
        Some(&self.0.text)
    }

    fn place(&self, line: usize) -> Option<NotebookPlace> {
        let &(line, cell) = self.0.places.get(line.checked_sub(1)?)?;
        Some(NotebookPlace { line: line as usize, cell: cell as usize })
    }
}
