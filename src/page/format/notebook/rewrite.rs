//! Writes a notebook whose lines were edited, either as a notebook file or as Markdown to read.

use serde_json::{Value, json};

use super::cell::{NotebookCell, promised};
use super::layout::{NotebookLayout, quote_nan_and_infinity};
use crate::expect::rich::{error_text, joined};
use crate::page::format::markdown::fenced;

pub fn as_notebook(layout: &NotebookLayout, lines: &[Option<String>], source: &str) -> String {
    // Parsing cannot fail, since it succeeded when the notebook was read.
    let mut notebook: Value =
        serde_json::from_str(&quote_nan_and_infinity(source)).unwrap_or_default();
    notebook["cells"] = layout.cells.iter().map(|cell| rewritten(cell, lines)).collect();
    format!("{notebook:#}\n")
}

pub fn as_markdown(layout: &NotebookLayout, lines: &[Option<String>]) -> String {
    let language = layout.kernel.as_ref().map_or("python", |kernel| &kernel.language);
    let mut parts = Vec::new();
    for cell in layout.cells.iter().map(|cell| rewritten(cell, lines)) {
        let (source, output) = (joined(&cell["source"]), promised(&cell));
        if source.trim().is_empty() {
            continue;
        }
        parts.push(if cell["cell_type"] == "code" { fenced(language, &source) } else { source });
        parts.extend(
            (!output.is_empty()).then(|| format!("Output:\n\n{}", fenced("text", &output))),
        );
    }
    parts.join("\n\n") + "\n"
}

fn rewritten(cell: &NotebookCell, lines: &[Option<String>]) -> Value {
    let mut json = cell.json();
    let old = joined(&json["source"]).replace("\r\n", "\n");
    let own = lines.iter().skip(cell.line - 1).take(old.split('\n').count());
    let new = own.flatten().cloned().collect::<Vec<_>>().join("\n");
    if new != old {
        json["source"] = new.split_inclusive('\n').collect();
        if json["cell_type"] == "code" {
            (json["outputs"], json["execution_count"]) = (json!([]), Value::Null);
        }
    }
    // A traceback quotes code, which may come from a cell whose source was removed.
    for output in json.get_mut("outputs").and_then(Value::as_array_mut).into_iter().flatten() {
        if output["output_type"] == "error" {
            output["traceback"] = json!([error_text(output)]);
        }
    }
    json
}
