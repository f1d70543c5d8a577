//! Reads a notebook's file, and builds one text from its cells' sources and outputs, each at the line where
//! the file has it.
//!
//! If the file holds several lines of text in one JSON line, the laid-out text needs more lines than the
//! file, and later cells move down.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::cell::{self, NotebookCell};
use super::written::Written;
use crate::expect::rich::joined;
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::kernel::Kernel;
use crate::page::source::lines::IndexedLines;
use crate::text::regex;

#[derive(Debug, Default)]
pub struct NotebookLayout {
    pub text: String,
    /// For each line of `text`: its line in the file, and its cell. A page is at most 10 MiB, so 32 bits are
    /// enough.
    pub places: Vec<(u32, u32)>,
    pub cells: Vec<NotebookCell>,
    /// The kernel that the notebook names, or `None` for a Python notebook.
    pub kernel: Option<Kernel>,
}

fn damaged<T>(line: usize, cause: &str) -> Parsed<T> {
    flaw(line, format!("the notebook is damaged: {cause}"))
}

impl NotebookLayout {
    pub fn read(source: &str) -> Parsed<Self> {
        let source = &*quote_nan_and_infinity(source);
        if let Err(error) = serde_json::from_str::<IgnoredAny>(source) {
            return damaged(error.line().max(1), &error.to_string());
        }
        let lines = IndexedLines::new(source);
        let parse = |part: Written| {
            part.parse().or_else(|error| {
                damaged(lines.number_at(part.start) + error.line().max(1) - 1, &error.to_string())
            })
        };
        let file = Written::new(source, 0);
        let field = |name| file.field(name).map_or(Ok(Value::Null), parse);
        if let Some(version) = field("nbformat")?.as_u64().filter(|&version| version != 4) {
            return flaw(
                1,
                format!(
                    "this notebook has format {version}; save it with a Jupyter of today, which writes 4"
                ),
            );
        }
        let mut layout = Self { kernel: foreign_kernel(&field("metadata")?), ..Self::default() };
        let Some(cells) = file.field("cells").and_then(Written::items) else {
            return damaged(1, "it has no list of cells");
        };
        for cell in cells {
            layout.add_cell(cell, &parse(cell)?, &lines)?;
        }
        Ok(layout)
    }

    fn add_cell(&mut self, written: Written, json: &Value, lines: &IndexedLines) -> Parsed<()> {
        let (number, kind) = (self.cells.len() + 1, &json["cell_type"]);
        let (Some(code), true) = (written.field("source"), cell::is_sound(json)) else {
            let cause = format!("cell {number} lacks its type, its source or a list of outputs");
            return damaged(lines.number_at(written.start), &cause);
        };
        if !matches!(kind.as_str(), Some("code" | "markdown" | "raw")) {
            let cause = format!("cell {number} has the type {kind}, and not code, markdown or raw");
            return damaged(
                lines.number_at(written.field("cell_type").unwrap_or(written).start),
                &cause,
            );
        }
        // Jupyter writes a cell's outputs ahead of its source, and other tools behind it.
        let mut parts = vec![(first_text(code), joined(&json["source"]), true)];
        parts.extend(
            written
                .field("outputs")
                .map(|outputs| (first_output_text(outputs), cell::promised(json), false)),
        );
        parts.sort_by_key(|(start, ..)| lines.number_at(*start));
        let mut cell = NotebookCell {
            text: written.text().into(),
            start: written.start,
            line: 0,
            outputs_line: 0,
        };
        // Jupyter writes each line of a text on its own line of the file, but other tools may not.
        let has_own_lines = lines.number_at(code.start) != lines.number_at(code.bytes().end - 1);
        for (start, text, is_source) in parts {
            let first = self.add_text(&text, lines.number_at(start), has_own_lines);
            *if is_source { &mut cell.line } else { &mut cell.outputs_line } = first;
        }
        self.cells.push(cell);
        Ok(())
    }

    /// Adds the source or the outputs of the next cell at `line`, or at the first free line below it. Returns
    /// the line where the text starts.
    fn add_text(&mut self, text: &str, line: usize, has_own_lines: bool) -> usize {
        let cell = self.cells.len() as u32 + 1;
        while self.places.len() + 1 < line {
            self.text.push('\n');
            self.places.push((self.places.len() as u32 + 1, cell));
        }
        let first = self.places.len() + 1;
        for (row, own) in text.split('\n').enumerate() {
            self.text.extend([own.trim_end_matches('\r'), "\n"]);
            self.places.push(((line + if has_own_lines { row } else { 0 }) as u32, cell));
        }
        first
    }
}

/// The kernel of a notebook that is not in Python. A Python kernel's name is ignored: it only names the
/// author's environment, and the course's environment replaces that.
fn foreign_kernel(metadata: &Value) -> Option<Kernel> {
    let name = metadata["kernelspec"]["name"].as_str();
    let languages = [&metadata["kernelspec"]["language"], &metadata["language_info"]["name"]];
    let language = languages.iter().find_map(|it| it.as_str().filter(|it| !it.is_empty()));
    let language = language?.to_lowercase();
    let kernel = Kernel::named(name.unwrap_or(&language), &language);
    (!language.contains("python")).then_some(Kernel { is_only_preferred: true, ..kernel })
}

/// Turns `NaN` and `Infinity` into strings of the same length, so that byte offsets stay valid. They are not
/// JSON, but Python writes them and Jupyter reads them.
pub fn quote_nan_and_infinity(source: &str) -> Cow<'_, str> {
    if !regex!(r"[:,\[]\s*(?:NaN|-?Infinity)\s*[,\]}]").is_match(source) {
        return source.into();
    }
    let quoted = |found: &regex::Captures| match found.get(1) {
        Some(number) => format!("\"{}\"", &number.as_str()[..number.len() - 2]),
        None => found[0].into(),
    };
    regex!(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).replace_all(source, quoted)
}

/// The byte offset of the first string in a list of lines, or of the value itself if it has no items.
fn first_text(text: Written) -> usize {
    text.items().and_then(|mut lines| lines.next()).unwrap_or(text).start
}

fn first_output_text(outputs: Written) -> usize {
    let text = |output: Written| {
        if output.field("name").is_some_and(|name| name.text() == "\"stderr\"") {
            return None;
        }
        let shown = || output.field("data")?.field("text/plain");
        Some(first_text(output.field("text").or_else(shown).or_else(|| output.field("evalue"))?))
    };
    outputs.items().and_then(|mut all| all.find_map(text)).unwrap_or(outputs.start)
}
