//! Jupyter notebooks. A cell's stored outputs are its block.
//!
//! The cells' texts are laid out at the lines of the file that they come from. Where the file has
//! several on one line, they take more lines than it has, and `place` leads back.

mod cell;
mod edit;

use std::borrow::Cow;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use self::cell::Cell;
use super::markdown::Markdown;
use crate::expect::NewLine;
use crate::expect::rich::joined;
use crate::page::markup::format::{Change, Format, Opener, Place, Printed, Registration};
use crate::page::markup::node::{Markup, Node};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::kernel::Kernel;
use crate::page::source::front_matter::FrontMatter;
use crate::page::source::includes::Includes;
use crate::page::source::lines::{Lines, lines_with_ends};
use crate::text::regex;

pub const FORMAT: Registration = Registration {
    extensions: "ipynb",
    open: |source| Ok(std::sync::Arc::new(Notebook::read(source)?)),
    is_loosely_named: false,
};

#[derive(Debug, Default)]
struct Notebook {
    lines: Vec<String>,
    places: Vec<Place>,
    cells: Vec<Cell>,
    /// `None` in a notebook of Python.
    kernel: Option<Kernel>,
}

impl Notebook {
    fn read(source: &str) -> Parsed<Self> {
        let damaged = |line, cause: &str| flaw(line, format!("the notebook is damaged: {cause}"));
        let source = &*with_numbers_that_json_lacks_quoted(source);
        // This also refuses nesting that is too deep for the parser that tells where things are.
        let mut json: Value = match serde_json::from_str(source) {
            Ok(json) => json,
            Err(error) => return damaged(error.line().max(1), &error.to_string()),
        };
        if let Some(version) = json["nbformat"].as_u64().filter(|&version| version != 4) {
            return flaw(
                1,
                format!(
                    "this notebook has format {version}; save it with a Jupyter of today, which writes 4"
                ),
            );
        }
        let kernel = foreign_kernel(&json["metadata"]);
        let tree = jsonc_parser::parse_to_ast(source, &Default::default(), &Default::default())
            .ok()
            .and_then(|it| it.value);
        let written = tree.as_ref().and_then(|tree| tree.as_object()?.get_array("cells"));
        let (Some(written), Some(cells)) =
            (written, json.get_mut("cells").and_then(Value::as_array_mut))
        else {
            return damaged(1, "it has no list of cells");
        };
        let mut end = 0;
        let ends: Vec<usize> = lines_with_ends(source)
            .map(|(line, ending)| {
                end += line.len() + ending.len();
                end
            })
            .collect();
        let line_at = |offset: usize| ends.partition_point(|&end| end <= offset) + 1;

        let mut notebook = Self { kernel, ..Self::default() };
        for (number, (json, written)) in
            (1..).zip(std::mem::take(cells).into_iter().zip(&written.elements))
        {
            let part = |name: &str| Some(&written.as_object()?.get(name)?.value);
            let (Some(code), true) = (part("source"), cell::is_sound(&json)) else {
                return damaged(
                    line_at(written.start()),
                    &format!("cell {number} lacks its type, its source or a list of outputs"),
                );
            };
            let kind = &json["cell_type"];
            if !matches!(kind.as_str(), Some("code" | "markdown" | "raw")) {
                return damaged(
                    line_at(part("cell_type").unwrap_or(written).start()),
                    &format!("cell {number} has the type {kind}, and not code, markdown or raw"),
                );
            }
            // Jupyter writes a cell's outputs ahead of its source, and other tools behind it.
            let mut parts = vec![(line_at(first_text(code)), joined(&json["source"]), true)];
            parts.extend(part("outputs").map(|outputs| {
                (line_at(first_output_text(outputs)), cell::promised(&json), false)
            }));
            parts.sort_by_key(|(line, ..)| *line);
            let outputs = part("outputs").and_then(ast::Value::as_array).map(|list| {
                (
                    list.start()..list.end(),
                    list.elements.iter().map(|one| one.start()..one.end()).collect(),
                )
            });
            let mut cell = Cell { json, line: 0, outputs_line: 0, outputs };
            for (line, text, is_source) in parts {
                let start = notebook.lay_out(
                    &text,
                    Place { line, cell: number },
                    written_lines(code, is_source, &line_at),
                );
                *if is_source { &mut cell.line } else { &mut cell.outputs_line } = start;
            }
            notebook.cells.push(cell);
        }
        Ok(notebook)
    }

    /// Adds `text` at `place`, or as near below it as there is room. Returns its first line.
    fn lay_out(&mut self, text: &str, place: Place, has_own_lines: bool) -> usize {
        while self.lines.len() + 1 < place.line {
            self.lines.push(String::new());
            self.places.push(Place { line: self.lines.len(), ..place });
        }
        let start = self.lines.len() + 1;
        for (row, line) in text.split('\n').enumerate() {
            self.lines.push(line.trim_end_matches('\r').into());
            self.places
                .push(Place { line: place.line + if has_own_lines { row } else { 0 }, ..place });
        }
        start
    }

    fn add_prose(&self, cell: &Cell, includes: &Includes, nodes: &mut Nodes) -> Parsed<()> {
        let (text, above) = (joined(&cell.json["source"]), cell.line - 1);
        let lines = Lines::at_line_feeds(&text);
        let of_the_cell = Markdown
            .nodes(&lines, includes, &FrontMatter::default())
            .or_else(|error| flaw(above + error.line, error.cause))?;
        nodes.extend(of_the_cell.iter().map(|node| node.below(above)));
        Ok(())
    }
}

/// A Python kernel's name is that of its author's environment, for which the course's stands in.
fn foreign_kernel(metadata: &Value) -> Option<Kernel> {
    let name = metadata["kernelspec"]["name"].as_str();
    let languages = [&metadata["kernelspec"]["language"], &metadata["language_info"]["name"]];
    let language = languages.iter().find_map(|it| it.as_str().filter(|it| !it.is_empty()));
    let language = language?.to_lowercase();
    let kernel = Kernel::named(name.unwrap_or(&language), &language);
    (!language.contains("python")).then_some(Kernel { is_only_preferred: true, ..kernel })
}

/// Python writes `NaN` and `Infinity`, and Jupyter reads them. Every other byte keeps its place.
fn with_numbers_that_json_lacks_quoted(source: &str) -> Cow<'_, str> {
    if !regex!(r"[:,\[]\s*(?:NaN|-?Infinity)\s*[,\]}]").is_match(source) {
        return source.into();
    }
    let quoted = |found: &regex::Captures| match found.get(1) {
        Some(number) => format!("\"{}\"", &number.as_str()[..number.len() - 2]),
        None => found[0].into(),
    };
    regex!(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).replace_all(source, quoted)
}

/// Where the first of a list of lines starts.
fn first_text(text: &ast::Value) -> usize {
    text.as_array().and_then(|lines| lines.elements.first()).unwrap_or(text).start()
}

fn first_output_text(outputs: &ast::Value) -> usize {
    let text = |output: &ast::Value| {
        let output = output
            .as_object()
            .filter(|it| it.get_string("name").is_none_or(|name| name.value != "stderr"))?;
        let found = output
            .get("text")
            .or_else(|| output.get_object("data")?.get("text/plain"))
            .or(output.get("evalue"));
        Some(first_text(&found?.value))
    };
    outputs
        .as_array()
        .and_then(|list| list.elements.iter().find_map(text))
        .unwrap_or(outputs.start())
}

/// Whether the file gives each line of a text a line of its own, as Jupyter does.
fn written_lines(source: &ast::Value, is_source: bool, line_at: &impl Fn(usize) -> usize) -> bool {
    line_at(source.start()) != line_at(source.end() - 1)
        && (!is_source || source.as_array().is_some())
}

impl Format for Notebook {
    fn nodes(&self, _: &Lines, includes: &Includes, _: &FrontMatter) -> Parsed<Nodes> {
        let mut nodes = Nodes::default();
        for cell in &self.cells {
            match cell.json["cell_type"].as_str() {
                Some("markdown") => self.add_prose(cell, includes, &mut nodes)?,
                Some("code") => nodes.extend(cell::nodes(&cell.json, cell.line, cell.outputs_line)),
                _ => nodes.push(Node::new(
                    Markup::Illustration("a raw cell".into()),
                    cell.line,
                    joined(&cell.json["source"]),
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
        edit::replace_outputs(source, &self.cells, changes)
    }

    fn kernel(&self) -> Option<Kernel> {
        Some(self.kernel.clone().unwrap_or_else(Kernel::ipython))
    }

    fn has_fences(&self) -> bool {
        true
    }

    fn laid_out(&self) -> Option<(&[String], &[Place])> {
        Some((&self.lines, &self.places))
    }
}
