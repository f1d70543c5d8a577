//! How a kernel ended one step, and what that step did to the displays of earlier ones.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::engine::JobStep;
use crate::engine::lang::{PageRun, point_at_pages};
use crate::engine::launch::describe_exit;
use crate::engine::wording::StepWording;
use crate::expect::Output;
use crate::expect::rich::{error_parts, traceback_of};
use crate::page::Language;
use crate::record::{Ending, Exception, StepRun};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CellOutcome {
    /// The name that IPython gives the step's code in tracebacks.
    pub file: Option<String>,
    /// The step's last error, in the form of the Jupyter protocol.
    error: Option<Value>,
    /// Details of that error, which only IPython reports.
    raised: Option<Raised>,
    /// The new contents of displays, by their name.
    updates: BTreeMap<String, Value>,
    /// The kernel's exit code, if it ended in the step.
    exit: Option<i32>,
    /// The step has asked the kernel to end.
    asks_to_exit: bool,
}

#[derive(Deserialize)]
struct Raised {
    kind: String,
    ancestry: Vec<String>,
    traceback: String,
}

impl CellOutcome {
    pub fn read(reply: &[String]) -> Option<Self> {
        match reply {
            [kind, json] if kind == "outcome" => serde_json::from_str(json).ok(),
            _ => None,
        }
    }

    /// Marks a run as stopped because the client sent no outcome. Whatever the step printed, it has not
    /// passed.
    pub fn lacking(run: StepRun) -> StepRun {
        let cause = match run.ending {
            Ending::Stopped(cause) => cause,
            Ending::Raised(raised) => {
                format!("the kernel's client failed: {}", raised.as_line(&raised.kind))
            }
            _ => "the kernel's client ended".into(),
        };
        StepRun { ending: Ending::Stopped(cause), ..run }
    }

    pub fn is_kernel_gone(&self) -> bool {
        self.exit.is_some() || self.asks_to_exit
    }

    pub fn apply(
        self,
        run: &mut StepRun,
        earlier: &mut [StepRun],
        step: &JobStep,
        wording: StepWording,
        page: &PageRun,
    ) {
        for (name, data) in &self.updates {
            earlier.iter_mut().for_each(|run| update_displays(run, name, data));
        }
        if let Some(code) = self.exit {
            run.ending = Ending::Stopped(format!("its kernel died: {}", describe_exit(code)));
        }
        if run.ending != Ending::Finished {
            return;
        }
        let Some(error) = self.error else { return };
        let (kind, message) = error_parts(&error);
        let Raised { kind, ancestry, traceback } = self.raised.unwrap_or_else(|| Raised {
            ancestry: vec![kind.clone()],
            traceback: traceback_of(&error).join("\n"),
            kind,
        });
        // A page shows another language's error as its console would: the message, and no type.
        if step.language != Language::Python && !wording.is_recorded() {
            run.raw_stderr.extend([&message, "\n"]);
            run.stderr.clone_from(&run.raw_stderr);
            run.ending = Ending::Failed { cause: message, line: None };
            return;
        }
        let (traceback, frames) = point_at_pages(&traceback, page.wording.source, page.bench);
        run.stderr.push_str(&traceback);
        let (line, statement_line) = (frames.last().copied(), frames.first().copied());
        run.ending = Ending::Raised(Exception { kind, ancestry, message, line, statement_line });
    }
}

/// Replaces the contents of each display of `run` that is called `name`, and the display's text in the
/// output.
fn update_displays(run: &mut StepRun, name: &str, data: &Value) {
    if run.displays.iter().all(|display| display.name != name) {
        return;
    }
    let (old, mut new, mut done) = (run.output.text(), String::new(), 0);
    for display in &mut run.displays {
        new.push_str(old.get(done..display.bytes.start).unwrap_or(""));
        done = display.bytes.end;
        if display.name == name {
            display.data = data.clone();
        }
        let text = display.text();
        new.extend((!text.is_empty() && !new.is_empty() && !new.ends_with('\n')).then_some('\n'));
        display.bytes = new.len()..new.len() + text.len();
        new.push_str(&text);
    }
    run.output = Output::new(new + old.get(done..).unwrap_or(""));
}
