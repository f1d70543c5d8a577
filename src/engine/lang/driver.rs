//! A Python process that takes requests one at a time. `launch/driver.py` is its other end.
//!
//! It runs a script's own code, or hands each request to a helper, such as a database's client.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{LEFT_CHILDREN, PageRun, frames_in, notes, point_at_pages};
use crate::engine::JobStep;
use crate::engine::launch::{Captured, KEYBOARD, Keyboard, Process, describe_exit, hex};
use crate::engine::wording::StepWording;
use crate::expect::Output;
use crate::record::{Ending, Exception, StepRun};

pub struct Driver {
    process: Process,
    /// Sent before the first request.
    greeting: Vec<u8>,
    pub is_gone: bool,
    uses_spark: bool,
}

/// The name, path and import folder of the script that the driver's process poses as.
pub struct Identity<'a> {
    pub name: &'a str,
    pub path: &'a Path,
    pub import_folder: &'a Path,
}

#[derive(Default)]
pub struct DriverRequest<'a> {
    /// How a script's code is run, or the name of the helper.
    pub mode: &'a str,
    /// The source of a Python module with a class `Helper`, or empty. The driver constructs that class
    /// on first use, and passes it `options`.
    pub helper: &'a str,
    pub options: String,
    pub source: String,
    /// How many lines of the script's file come before `source`.
    pub lines_before: usize,
    /// The prelude's name if `source` is a prelude, or else empty.
    pub prelude: &'a str,
    pub is_last: bool,
    /// The request gets at least this much time, even if the timeout for steps is shorter.
    pub least_patience: Duration,
}

impl Driver {
    pub fn new(process: Process, identity: Identity, page: &PageRun) -> Self {
        let (env, text) = (&page.launcher.env, |path: &Path| path.to_string_lossy().to_string());
        let mut fields = vec![
            process.marker().into(),
            text(&env.folder),
            identity.name.into(),
            text(identity.path),
            text(identity.import_folder),
            text(&page.bench.seen.harness.join(KEYBOARD)),
            env.secrets.pattern(),
        ];
        fields.extend(env.own_folders().map(|(name, value)| format!("{name}={value}")));
        Self { greeting: hex::encode(&fields), process, is_gone: false, uses_spark: false }
    }

    /// A driver that runs no script of its own, and only passes requests to a helper.
    pub fn for_a_helper(process: Process, page: &PageRun) -> Self {
        let harness = &page.bench.seen.harness;
        Self::new(process, Identity { name: "", path: harness, import_folder: harness }, page)
    }

    /// Returns the step's run, and the fields of the reply.
    pub fn run(
        &mut self,
        request: DriverRequest,
        step: &JobStep,
        wording: StepWording,
        page: &mut PageRun,
    ) -> Result<(StepRun, Vec<String>)> {
        self.uses_spark |= step.code.contains("spark");
        let watches: Vec<String> = (step.values.iter())
            .filter_map(|&(id, statement)| {
                let (row, column) = statement?;
                Some(format!("{}:{column}:{id}", request.lines_before + row + 1))
            })
            .collect();
        let answers = wording.0.answers.iter().flat_map(|(question, answer)| [question, answer]);
        let answers: Vec<String> = answers.map(|text| text.replace('\n', "\r")).collect();
        let mut bytes = std::mem::take(&mut self.greeting);
        bytes.extend(hex::encode(&[
            request.mode,
            if request.is_last { "last" } else { "" },
            &request.lines_before.to_string(),
            &watches.join(" "),
            wording.transcript(),
            &answers.join("\n"),
            &request.source,
            request.helper,
            &request.options,
            request.prelude,
        ]));
        let keyboard = Keyboard::watch(page.bench)?;
        let captured = self.process.exchange(
            bytes,
            request.is_last,
            page.job.timeout.max(request.least_patience),
        );
        self.is_gone = captured.is_process_gone();

        let raw_stderr = String::from_utf8_lossy(&captured.stderr).into_owned();
        let (stderr, frames) = point_at_pages(&raw_stderr, page.wording.source, page.bench);
        let reply =
            captured.reply.as_deref().map(|line| self.process.fields(line)).unwrap_or_default();
        let notes::Split {
            printed, watched, displays, answers, was_answered, is_unanswered, ..
        } = notes::split(&captured.stdout, &self.process);
        let last_words = String::from_utf8_lossy(&captured.last_words);
        let run = StepRun {
            output: Output::from_bytes(&printed),
            watched,
            displays,
            // Spark's JVM ends a moment after its Python, and so does not count as left running.
            note: (captured.left_children && !self.uses_spark).then(|| LEFT_CHILDREN.into()),
            is_forked: self.process.is_forked,
            reads_input: is_unanswered || keyboard.was_read(&raw_stderr),
            was_answered,
            answers,
            frames: frames_in(&last_words, page.wording.source, page.bench),
            ends_session: self.is_gone && !request.is_last,
            raw_stderr,
            stderr,
            ..StepRun::ended(ending(&captured, &reply, &frames, wording))
        };
        Ok((run, reply))
    }
}

fn ending(captured: &Captured, reply: &[String], frames: &[usize], wording: StepWording) -> Ending {
    let exited = |code: i32| {
        if code == 0 {
            Ending::Finished
        } else {
            Ending::Failed { cause: describe_exit(code), line: None }
        }
    };
    match (&captured.limit, captured.exit, reply) {
        (Some(limit), ..) => Ending::Stopped(limit.clone()),
        (_, _, [kind, cause, row]) if kind == "failed" => Ending::Failed {
            cause: cause.clone(),
            line: row.parse().ok().map(|row| wording.line_of(row)),
        },
        (_, _, [_, kind, ancestry, message]) => {
            let ancestry = ancestry.split(' ').map(str::to_string).collect();
            Ending::Raised(Exception {
                kind: kind.clone(),
                ancestry,
                message: message.clone(),
                line: frames.last().copied(),
                statement_line: frames.first().copied(),
            })
        }
        (_, Some(code @ ..0), _) => Ending::Stopped(describe_exit(code)),
        (_, _, [kind, code]) if kind == "exited" => exited(code.parse().unwrap_or(1)),
        (_, code, _) => exited(code.unwrap_or(0)),
    }
}
