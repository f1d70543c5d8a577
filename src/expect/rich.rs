//! Output that comes in several media types at once, and the text by which it is compared.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Output, TRACEBACK};
use crate::text::regex;

pub const JSON: &str = "application/json";

/// A result, a display, or an error that did not end its step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Display {
    /// Its `output_type`, as Jupyter's protocol names it.
    pub kind: String,
    /// The `display_id` by which code can change it later, if it has one.
    pub name: String,
    /// The display's contents, keyed by media type.
    pub data: Value,
    /// The byte range of the display's text in the step's output.
    pub bytes: Range<usize>,
}

impl Display {
    /// Whether the display has no text to compare, but shows an image, a video, HTML, Markdown or
    /// LaTeX. An empty display and one that is only JavaScript show nothing, so they do not count.
    pub fn is_drawing(&self) -> bool {
        let is_seen =
            |kind: &String| regex!("^image/|^video/|^text/(?:html|markdown|latex)").is_match(kind);
        self.text().is_empty() && self.data.as_object().is_some_and(|data| data.keys().any(is_seen))
    }

    /// The text that the display adds to the step's output.
    pub fn text(&self) -> String {
        let text =
            if self.kind == "error" { Some(error_text(&self.data)) } else { text_of(&self.data) };
        text.map(|text| text + "\n").unwrap_or_default()
    }
}

/// A notebook's text field, which is either one string or a list of lines, as one string.
pub fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        _ => text.as_str().unwrap_or("").into(),
    }
}

/// The text of a result or a display. `None` if it has none, or only a stand-in for an image or a widget.
pub fn text_of(data: &Value) -> Option<String> {
    let is_drawn = |kind: &String| {
        regex!(
            r"^image/|^video/|^application/(?:javascript|pdf|vnd\.(?:jupyter|plotly|vega|bokeh))"
        )
        .is_match(kind)
    };
    let is_stand_in = regex!(r"^<(?:IPython\.|pandas\.io\.formats\.|Figure size)");
    let has_drawing = data.as_object()?.keys().any(is_drawn);
    let plain = data
        .get("text/plain")
        .map(joined)
        .filter(|text| !has_drawing && !is_stand_in.is_match(text));
    let json = data.get(JSON).map(|value| format!("{:#}", canonical(value.clone())));
    plain.into_iter().chain(json).reduce(|plain, json| format!("{plain}\n{json}"))
}

/// Normalises JSON: sorts the keys, and writes `1.0` as `1`, as a browser does when it saves a notebook.
fn canonical(mut value: Value) -> Value {
    match &mut value {
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().for_each(|member| *member = canonical(member.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = canonical(item.take())),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().and_then(|number| number.to_string().parse::<i64>().ok());
            return whole.map_or(value, Value::from);
        }
        _ => {}
    }
    value
}

/// A whole number as JupyterLab saves it in JSON: JavaScript keeps about 16 of its digits.
pub fn as_javascript_has_it(number: &str) -> Option<String> {
    number.parse::<i64>().ok().map(|number| (number as f64).to_string())
}

/// The type and the message of an error, from its `ename`, `evalue` and `traceback`.
pub fn error_parts(error: &Value) -> (String, String) {
    let (mut kind, mut message) = (joined(&error["ename"]), joined(&error["evalue"]));
    let traceback = traceback_of(error);
    // Colab saves "ignored" in place of every message, and some kernels give no type or message.
    // The message is then read from the traceback.
    if message == "ignored" {
        let last = traceback.iter().rev().find_map(|part| part.strip_prefix(&kind));
        message = last.map_or(message, |rest| rest.strip_prefix(": ").unwrap_or(rest).into());
    } else if kind.is_empty() && message.is_empty() {
        message = traceback.first().and_then(|part| part.lines().next()).unwrap_or("").into();
    }
    if !regex!(r"^[A-Za-z_][\w.]*$").is_match(&kind) {
        (kind, message) = ("Error".into(), format!("{kind} {message}").trim_start().into());
    }
    // Jupyter ends a syntax error's message with a temp file's name and a line, which are dropped.
    (kind, regex!(r" \([^ ]+, line [0-9]+\)$").replace(message.trim_end(), "").into())
}

/// The parts of an error's `traceback`, with no colours.
pub fn traceback_of(error: &Value) -> Vec<String> {
    let parts = error["traceback"].as_array().into_iter().flatten().filter_map(Value::as_str);
    parts.map(|part| Output::new(part).shown()).collect()
}

pub fn error_text(error: &Value) -> String {
    let (kind, message) = error_parts(error);
    format!("{TRACEBACK}:\n{kind}{}{message}", if message.is_empty() { "" } else { ": " })
}
