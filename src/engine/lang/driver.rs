//! The process that runs one script's steps. `launch/driver.py` is its other end.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::python::{ScriptFile, point_at_pages};
use crate::engine::lang::{LEFT_CHILDREN, notes};
use crate::engine::launch::{
    Captured, KEYBOARD, Keyboard, Process, ProcessEnv, describe_exit, hex,
};
use crate::engine::wording::StepWording;
use crate::engine::{Job, JobStep, Workbench};
use crate::expect::Output;
use crate::page::Language;
use crate::record::{Ending, Exception, StepRun};
use crate::syntax::sql;
use crate::text::regex;

const ENDED_EARLY: &str = "its code exited with status 0 before it reached its end, so it proves nothing; \
    look for an `exit` in it, or in a script that it imports";

pub struct PythonProcess {
    process: Process,
    /// Sent before the first step.
    greeting: Vec<u8>,
    pub is_gone: bool,
    uses_spark: bool,
}

/// One step, and how to run it.
pub struct Request<'a> {
    pub step: &'a JobStep,
    pub wording: StepWording<'a>,
    pub lines_before: usize,
    pub is_last: bool,
    /// The next step is SQL too.
    pub keeps_database: bool,
    pub job: &'a Job,
}

impl<'a> Request<'a> {
    pub fn new(step: &'a JobStep, wording: StepWording<'a>, job: &'a Job) -> Self {
        Self { step, wording, lines_before: 0, is_last: false, keeps_database: false, job }
    }

    fn source(&self) -> String {
        if self.step.language != Language::Sql {
            return self.step.code.clone();
        }
        let shown = match (self.step.has_block, self.job.shows_every_query) {
            (true, _) => "whole",
            (false, true) => "short",
            (false, false) => "",
        };
        let described =
            |it: &sql::Statement| json!([it.row, it.text, if it.is_query() { shown } else { "" }]);
        let statements: Vec<_> = sql::statements(&self.step.code).iter().map(described).collect();
        json!({"statements": statements, "releases": !self.keeps_database}).to_string()
    }
}

impl PythonProcess {
    pub fn new(process: Process, file: &ScriptFile, env: &ProcessEnv, bench: &Workbench) -> Self {
        let text = |path: &Path| path.to_string_lossy().to_string();
        let mut fields = vec![
            process.marker().into(),
            text(&env.folder),
            file.name.clone(),
            text(&file.path),
            text(&file.import_folder),
            text(&bench.seen.harness.join(KEYBOARD)),
            env.secrets.pattern(),
        ];
        fields.extend(env.own_folders().map(|(name, value)| format!("{name}={value}")));
        Self { greeting: hex::encode(&fields), process, is_gone: false, uses_spark: false }
    }

    pub fn run(
        &mut self,
        request: Request,
        file: &ScriptFile,
        bench: &Workbench,
    ) -> Result<StepRun> {
        let step = request.step;
        self.uses_spark |= step.code.contains("spark");
        let (mode, helper) = match step.language {
            Language::Sql => ("sql", include_str!("sql/client.py")),
            _ if step.is_cell => ("cell", include_str!("python/notebook.py")),
            _ if step.is_claim => ("claim", include_str!("python/claim.py")),
            _ if step.prompted => ("prompt", ""),
            _ if step.has_block && step.file.is_none() => ("echo", ""),
            _ => ("script", ""),
        };
        let watches: Vec<String> = (step.values.iter())
            .filter_map(|&(id, statement)| {
                let (row, column) = statement?;
                Some(format!("{}:{column}:{id}", request.lines_before + row + 1))
            })
            .collect();
        let mut bytes = std::mem::take(&mut self.greeting);
        bytes.extend(hex::encode(&[
            mode,
            if request.is_last { "last" } else { "" },
            &request.lines_before.to_string(),
            &watches.join(" "),
            &step.answers,
            &request.source(),
            helper,
            &json!(request.job.sql).to_string(),
            step.prelude.as_deref().filter(|_| step.language == Language::Python).unwrap_or(""),
        ]));
        let keyboard = Keyboard::watch(bench)?;
        let captured = self.process.exchange(bytes, request.is_last, request.job.timeout);

        let raw_stderr = String::from_utf8_lossy(&captured.stderr).into_owned();
        let (stderr, frames) = point_at_pages(&raw_stderr, &file.page, bench);
        let reply =
            captured.reply.as_deref().map(|line| self.process.fields(line)).unwrap_or_default();
        let notes::Split { printed, watched, displays } =
            notes::split(&captured.stdout, &self.process);
        // `sys.exit` ends a saved script; a session goes on, as a notebook does.
        let has_quit = file.is_named && reply.first().is_some_and(|kind| kind == "exited");
        self.is_gone = captured.is_process_gone() || has_quit;
        let mut ending = match reply.as_slice() {
            [kind, cause, row] if kind == "failed" && captured.limit.is_none() => Ending::Failed {
                cause: cause.clone(),
                line: row.parse().ok().map(|row| request.wording.line_of(row)),
            },
            _ => ending(&captured, &reply, &frames),
        };
        if !file.is_named && !step.is_cell {
            count_lines_from_the_step(&mut ending, request.lines_before);
        }
        let reads_input = keyboard.was_read(&raw_stderr);
        if step.is_claim && ending == Ending::Finished && reply != ["finished"] {
            ending = Ending::Stopped(ENDED_EARLY.into());
        } else if step.is_claim && reads_input && matches!(ending, Ending::Raised(_)) {
            ending = Ending::Skipped("its code waits for typed input".into());
        }
        Ok(StepRun {
            output: Output::from_bytes(&printed),
            watched,
            displays,
            echo: match reply.as_slice() {
                [kind, value] if kind == "finished" => Some(value.clone()),
                _ => None,
            },
            // Spark's JVM ends a moment after its Python.
            note: (captured.left_children && !self.uses_spark).then(|| LEFT_CHILDREN.into()),
            is_forked: self.process.is_forked,
            reads_input,
            // No part of a cell's promise is in its stderr.
            raw_stderr: if step.is_cell { String::new() } else { raw_stderr },
            stderr,
            ..StepRun::ended(ending)
        })
    }
}

fn ending(captured: &Captured, reply: &[String], frames: &[usize]) -> Ending {
    let exited = |code: i32| {
        if code == 0 {
            Ending::Finished
        } else {
            Ending::Failed { cause: describe_exit(code), line: None }
        }
    };
    match (&captured.limit, captured.exit, reply) {
        (Some(limit), ..) => Ending::Stopped(limit.clone()),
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

/// A syntax error's message may name a line. A reader types code with no name by itself.
fn count_lines_from_the_step(ending: &mut Ending, lines_before: usize) {
    if let Ending::Raised(raised) = ending
        && raised.ancestry.iter().any(|kind| kind == "SyntaxError")
    {
        let renumbered = |found: &regex::Captures| {
            let line = found[1].parse::<usize>().ok().filter(|&line| line > lines_before);
            line.map_or(found[0].into(), |line| format!("line {}", line - lines_before))
        };
        raised.message = regex!(r"\bline ([0-9]+)").replace_all(&raised.message, renumbered).into();
    }
}
