//! What a code cell promises.

use serde_json::{Value, json};

use super::written::Written;
use crate::expect::Dots;
use crate::expect::rich::{error_text, joined, text_of};
use crate::page::markup::node::{Markup, Node};
use crate::page::promise::span::Span;
use crate::page::promise::step::Block;
use crate::text::regex;

#[derive(Debug)]
pub struct NotebookCell {
    /// The cell's JSON text, and the byte offset in the file where it starts.
    pub text: Box<str>,
    pub start: usize,
    /// The lines of the laid-out text, counted from 1, where the cell's source and its outputs start.
    pub line: usize,
    pub outputs_line: usize,
}

impl NotebookCell {
    pub fn written(&self) -> Written<'_> {
        Written::new(&self.text, self.start)
    }

    /// The cell as a JSON value. Parsing cannot fail, since it succeeded when the notebook was read.
    pub fn json(&self) -> Value {
        self.written().parse().unwrap_or_default()
    }
}

pub fn is_sound(cell: &Value) -> bool {
    let is_text = |text: &Value| {
        text.is_string() || text.as_array().is_some_and(|lines| lines.iter().all(Value::is_string))
    };
    let is_output = |output: &Value| match output["output_type"].as_str() {
        Some("stream") => is_text(&output["text"]) && output["name"].is_string(),
        Some("error") => output["ename"].is_string(),
        Some("execute_result" | "display_data") => output["data"].is_object(),
        _ => false,
    };
    let has_outputs =
        cell["outputs"].as_array().is_some_and(|outputs| outputs.iter().all(is_output));
    is_text(&cell["source"])
        && cell["cell_type"].as_str().is_some_and(|kind| kind != "code" || has_outputs)
}

/// The text of one output that is compared. `None` for stderr, and for an image or the like.
pub fn compared(output: &Value) -> Option<String> {
    match output["output_type"].as_str()? {
        "stream" => (output["name"] == "stdout").then(|| joined(&output["text"])),
        "error" => Some(error_text(output) + "\n"),
        _ => text_of(&output["data"]).map(|text| text + "\n"),
    }
}

/// The cell's stdout, results and error as one text.
pub fn promised(cell: &Value) -> String {
    let mut all = String::new();
    let mut outputs = Vec::from_iter(cell["outputs"].as_array().into_iter().flatten());
    // A run records its last error as its ending, even if more output follows, so move that error last.
    let ending = outputs.iter().rposition(|output| output["output_type"] == "error");
    let ending =
        ending.map(|place| outputs.remove(place).clone()).or_else(|| usage_error(&outputs));
    for output in outputs.into_iter().chain(&ending) {
        let Some(text) = compared(output) else { continue };
        if output["output_type"] != "stream" && !all.is_empty() && !all.ends_with('\n') {
            all.push('\n');
        }
        all += &text;
    }
    crate::expect::terminal::after_moves(&all.replace("\r\n", "\n")).trim_end().into()
}

/// A `UsageError` as an error output. IPython prints this error to stderr, and stores no error for it.
fn usage_error(outputs: &[&Value]) -> Option<Value> {
    let text = joined(&outputs.last().filter(|last| last["name"] == "stderr")?["text"]);
    let message = regex!(r"(?ms)^UsageError: (.*)").captures(&text)?;
    Some(json!({"output_type": "error", "ename": "UsageError", "evalue": message[1]}))
}

/// The cell, and a node for each output that is not compared.
pub fn nodes(cell: &Value, line: usize, outputs_line: usize) -> Vec<Node> {
    let (source, outputs) =
        (joined(&cell["source"]), cell["outputs"].as_array().map_or(&[][..], Vec::as_slice));
    let has_tag = |tag: &str| {
        let marker = tag.to_uppercase().replace('-', "_");
        let is_marker = |line: &str| {
            line.trim().starts_with('#') && line.trim().trim_start_matches('#').trim() == marker
        };
        cell["metadata"]["tags"].as_array().is_some_and(|tags| tags.contains(&tag.into()))
            || (tag.starts_with("nbval") && source.lines().any(is_marker))
    };
    let blank = source.lines().take_while(|line| line.trim().is_empty()).count();
    let mut code = Node::new(
        Markup::Cell,
        line + blank,
        source.lines().skip(blank).collect::<Vec<_>>().join("\n").trim_end(),
    );
    if code.text.is_empty() && outputs.is_empty() {
        return Vec::new();
    }
    code.marks.dots = Dots::Literal;
    code.marks.may_fail = has_tag("raises-exception") || has_tag("nbval-raises-exception");
    let skip = ["skip-execution", "nbval-skip"].into_iter().find(|tag| has_tag(tag));
    code.marks.skip = skip.map(|tag| format!("it is tagged `{tag}`; remove that to have it run"));

    let uncompared = |reason: &str| Node::new(Markup::Uncompared(reason.into()), outputs_line, "");
    let (mut others, text) = (Vec::new(), promised(cell));
    let has_drawings = outputs
        .iter()
        .any(|output| output["output_type"] != "stream" && compared(output).is_none());
    if has_drawings {
        others.push(uncompared("an image, a widget or HTML is not compared"));
    }
    if has_tag("nbval-ignore-output") {
        code.marks.may_fail |= outputs.iter().any(|output| output["output_type"] == "error");
        others.extend(
            (!text.is_empty()).then(|| uncompared("its cell is tagged `nbval-ignore-output`")),
        );
    } else if !outputs.is_empty() || cell["execution_count"].as_u64() > Some(0) {
        // Databricks gives every cell the count 0, whether or not it ran.
        // A cell that never ran promises nothing. A cell that ran and has no output promises silence.
        let span = Span { line: outputs_line, ..Default::default() };
        let streams = outputs.iter().filter(|output| output["name"] == "stderr");
        let stderr = streams.map(|output| joined(&output["text"])).collect();
        let implied = text.is_empty();
        code.stored = Some(Block {
            implied,
            text,
            span,
            stderr,
            has_drawings,
            is_recorded: true,
            ..Default::default()
        });
    }
    std::iter::once(code).chain(others).collect()
}
