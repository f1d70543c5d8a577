//! The new outputs of a notebook's cell.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::expect::NewLine;
use crate::page::{Step, notebook};
use crate::record::{Ending, StepRun};

/// Each as a line of JSON. They have the run's own ids, as Jupyter would store them.
pub fn new_outputs(step: &Step, run: &StepRun) -> Result<Vec<NewLine>> {
    let lines = |text: &str| Value::from_iter(text.split_inclusive('\n'));
    let (text, mut outputs, mut done) = (run.output.text(), Vec::new(), 0);
    let stream = |text: &str| {
        (!text.is_empty())
            .then(|| json!({"output_type": "stream", "name": "stdout", "text": lines(text)}))
    };
    for display in &run.displays {
        outputs.extend(stream(&text[done..display.bytes.start]));
        done = display.bytes.end;
        // An image stays as it is stored, and only splits what is printed around it.
        if display.bytes.is_empty() {
            continue;
        }
        let texts = display
            .data
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(kind, _)| kind.starts_with("text/"));
        let data: Value =
            texts.map(|(kind, text)| (kind.clone(), lines(&notebook::stored_text(text)))).collect();
        outputs.push(json!({"output_type": display.kind, "data": data, "metadata": {}}));
    }
    outputs.extend(stream(&text[done..]));
    if let Ending::Raised(raised) = &run.ending {
        ensure!(step.may_fail(), "the cell crashed");
        let (kind, whole) = (raised.short_kind(), raised.as_line(raised.short_kind()));
        outputs.push(json!({"output_type": "error", "ename": kind, "evalue": raised.message, "traceback": [whole]}));
    }
    Ok(outputs.iter().map(|output| NewLine { kept: None, text: output.to_string() }).collect())
}
