//! Output that comes in several media types at once, and the text by which it is compared.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::TRACEBACK;
use crate::text::regex;

/// A result, a display, or an error that did not end its step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Display {
    /// Its `output_type`, as Jupyter's protocol names it.
    pub kind: String,
    /// Its contents, by their media type.
    pub data: Value,
    /// Where its text is in the step's output.
    pub bytes: Range<usize>,
}

/// A text that is given whole, or as a list of lines.
pub fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        _ => text.as_str().unwrap_or("").into(),
    }
}

/// The text of a result or a display. `None` where it only stands in for an image or a widget.
pub fn text_of(data: &Value) -> Option<String> {
    let is_drawn = |kind: &String| {
        regex!(
            r"^image/|^video/|^application/(?:javascript|pdf|vnd\.(?:jupyter|plotly|vega|bokeh))"
        )
        .is_match(kind)
    };
    let text = joined(data.get("text/plain")?);
    let is_stand_in = regex!(r"^<(?:IPython\.|pandas\.io\.formats\.|Figure size)").is_match(&text);
    (!is_stand_in && !data.as_object()?.keys().any(is_drawn)).then_some(text)
}

/// The text of an error, from its `ename` and `evalue`.
pub fn error_text(error: &Value) -> String {
    let (kind, message) = (joined(&error["ename"]), joined(&error["evalue"]));
    // Jupyter's message for a syntax error ends in a place that is its own.
    let message = regex!(r" \([^ ]+, line [0-9]+\)$").replace(&message, "");
    format!("{TRACEBACK}:\n{kind}{}{message}", if message.is_empty() { "" } else { ": " })
}
