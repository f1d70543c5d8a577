//! Replaces a cell's false outputs, and keeps every other byte of the file.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::cell::{NotebookCell, compared};
use crate::expect::rich::{JSON, error_parts, joined};
use crate::page::markup::format::{Change, Printed};
use crate::text::regex;

/// A step's outputs as Jupyter would store them. Any ids in them are those of this run.
pub fn outputs_of(&Printed { text, displays, error }: &Printed) -> Vec<Value> {
    let lines = |text: &str| Value::from_iter(text.split_inclusive('\n'));
    let stream = |text: &str| {
        (!text.is_empty())
            .then(|| json!({"output_type": "stream", "name": "stdout", "text": lines(text)}))
    };
    let (mut outputs, mut done) = (Vec::new(), 0);
    for display in displays {
        outputs.extend(stream(&text[done..display.bytes.start]));
        done = display.bytes.end;
        // An image has no text. The stored image is kept, so here it only splits the stream around it.
        if display.bytes.is_empty() {
            continue;
        }
        if display.kind == "error" {
            let (kind, message) = error_parts(&display.data);
            outputs.push(error_output(&kind, &message));
            continue;
        }
        let texts = display.data.as_object().into_iter().flatten();
        let texts = texts.filter(|(kind, _)| kind.starts_with("text/"));
        let json = display.data.get(JSON).map(|value| (JSON.into(), value.clone()));
        let data: Value =
            texts.map(|(kind, text)| (kind.clone(), lines(&joined(text)))).chain(json).collect();
        outputs.push(json!({"output_type": display.kind, "data": data, "metadata": {}}));
    }
    outputs.extend(stream(&text[done..]));
    outputs.extend(error.map(|(kind, message)| error_output(kind, message)));
    outputs
}

fn error_output(kind: &str, message: &str) -> Value {
    let whole = if message.is_empty() { kind.into() } else { format!("{kind}: {message}") };
    json!({"output_type": "error", "ename": kind, "evalue": message, "traceback": [whole]})
}

pub fn replace_outputs(source: &str, cells: &[NotebookCell], changes: &[Change]) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for cell in cells {
        let change = changes.iter().find(|(block, _)| block.span.line == cell.outputs_line);
        let Some((_, lines)) = change else { continue };
        let Some(list) = cell.written().field("outputs") else { continue };
        let (json, whole) = (cell.json(), list.bytes());
        let new: Vec<Value> =
            lines.iter().filter_map(|line| serde_json::from_str(&line.text).ok()).collect();
        let old = json["outputs"]
            .as_array()
            .into_iter()
            .flatten()
            .zip(list.items().into_iter().flatten().map(|output| &source[output.bytes()]));
        let indentation = Indentation::at(source, whole.start);
        let outputs = merged(old.collect(), new, |mut output| {
            if output["output_type"] == "execute_result" {
                output["execution_count"] = json["execution_count"].clone();
            }
            output.sort_all_objects();
            indentation.write(&output)
        });
        text.extend([&source[done..whole.start], &indentation.list(&outputs)]);
        done = whole.end;
    }
    text + &source[done..]
}

/// The JSON text of each output after the update. An old output is kept byte for byte if it is not compared,
/// or if it is still true.
fn merged(
    old: Vec<(&Value, &str)>,
    new: Vec<Value>,
    write: impl Fn(Value) -> String,
) -> Vec<String> {
    let shape = |text: Option<String>| {
        text.map(|text| regex!("[-0-9a-f]{10,}").replace_all(text.trim_end(), "").into_owned())
    };
    let pairs = || {
        old.iter()
            .filter_map(|(output, _)| compared(output))
            .map(Some)
            .zip(new.iter().map(compared))
    };
    // Ids normally differ even in a true output. But the block was found false, so if ids are the only
    // difference in all outputs, they are what has to be replaced.
    let is_count_same = old.iter().filter_map(|(output, _)| compared(output)).count() == new.len();
    let only_ids_differ = is_count_same && pairs().all(|(old, new)| shape(old) == shape(new));
    let (mut new, mut outputs) = (new.into_iter(), Vec::new());
    for (output, text) in old {
        let Some(stored) = compared(output) else {
            outputs.push(text.into());
            continue;
        };
        outputs.extend(new.next().map(|now| {
            let is_true = compared(&now).is_some_and(|now| {
                now == stored || (!only_ids_differ && shape(Some(now)) == shape(Some(stored)))
            });
            if is_true { text.into() } else { write(now) }
        }));
    }
    outputs.extend(new.map(write));
    outputs
}

/// How the file breaks and indents its lines at a list of outputs.
struct Indentation<'a> {
    /// The file's line ending, followed by the indent of the line that the list starts on.
    margin: String,
    step: &'a str,
}

impl<'a> Indentation<'a> {
    fn at(source: &'a str, offset: usize) -> Self {
        let Some(first) = regex!(r"\A\s*\{(\r\n|\r|\n)([ \t]*)").captures(source) else {
            return Self { margin: String::new(), step: "" };
        };
        let [end, step] = first.extract().1;
        let line = source[..offset].rsplit(['\r', '\n']).next().unwrap_or("");
        Self { margin: format!("{end}{}", &line[..line.len() - line.trim_start().len()]), step }
    }

    fn write(&self, output: &Value) -> String {
        let mut bytes = Vec::new();
        let _ = output.serialize(&mut Serializer::with_formatter(
            &mut bytes,
            PrettyFormatter::with_indent(self.step.as_bytes()),
        ));
        String::from_utf8_lossy(&bytes).replace('\n', &format!("{}{}", self.margin, self.step))
    }

    fn list(&self, outputs: &[String]) -> String {
        let items: Vec<String> =
            outputs.iter().map(|output| format!("{}{}{output}", self.margin, self.step)).collect();
        if items.is_empty() { "[]".into() } else { format!("[{}{}]", items.join(","), self.margin) }
    }
}
