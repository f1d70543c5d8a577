//! The process that runs one script's steps. `launch/driver.py` is its other end.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use super::file::{ScriptFile, point_at_pages};
use crate::engine::Workbench;
use crate::engine::lang::LEFT_CHILDREN;
use crate::engine::launch::{Captured, Process, ProcessEnv, describe_exit};
use crate::expect::Output;
use crate::page::Step;
use crate::record::{Ending, Exception, StepRun};

pub struct PythonProcess {
    process: Process,
    /// Sent before the first step.
    greeting: Vec<u8>,
    pub is_gone: bool,
}

/// One step, and how to run it.
pub struct Request<'a> {
    pub step: &'a Step,
    pub lines_before: usize,
    pub is_last: bool,
    pub timeout: Duration,
}

impl PythonProcess {
    pub fn new(process: Process, file: &ScriptFile, env: &ProcessEnv) -> Self {
        let text = |path: &Path| path.to_string_lossy().to_string();
        let mut fields = vec![
            process.marker().into(),
            text(&env.folder),
            file.name.clone(),
            text(&file.path),
            text(&file.import_folder),
        ];
        fields.extend(env.own_folders().map(|(name, value)| format!("{name}={value}")));
        Self { greeting: encode(&fields), process, is_gone: false }
    }

    pub fn run(&mut self, request: Request, file: &ScriptFile, bench: &Workbench) -> StepRun {
        let step = request.step;
        let mode = match step.block {
            _ if step.prompted => "prompt",
            Some(_) if step.file.is_none() => "echo",
            _ => "script",
        };
        let watches: Vec<String> = (step.values.iter())
            .filter_map(|value| {
                let (row, column) = value.statement?;
                Some(format!("{}:{column}:{}", request.lines_before + row + 1, value.id))
            })
            .collect();
        let mut bytes = std::mem::take(&mut self.greeting);
        bytes.extend(encode(&[
            mode,
            if request.is_last { "last" } else { "" },
            &request.lines_before.to_string(),
            &watches.join(" "),
            &step.code,
        ]));
        let captured = self.process.exchange(bytes, request.is_last, request.timeout);

        let (stderr, line) =
            point_at_pages(&String::from_utf8_lossy(&captured.stderr), &file.page, bench);
        let reply = captured.reply.as_deref().map(decode_all).unwrap_or_default();
        let (printed, watched) =
            super::watch::split(&captured.stdout, &self.process.marker().to_uppercase());
        // `sys.exit` ends a saved script; a session goes on, as a notebook does.
        let has_quit = file.is_named && reply.first().is_some_and(|kind| kind == "exited");
        self.is_gone = captured.is_process_gone() || has_quit;
        let ending = ending(&captured, &reply, line);
        let is_suspect = match &ending {
            Ending::Raised(raised) => raised
                .ancestry
                .iter()
                .any(|kind| matches!(kind.as_str(), "AttributeError" | "ImportError")),
            _ => captured.exit.is_some_and(|code| code < 0),
        };
        StepRun {
            output: Output::from_bytes(&printed),
            watched,
            echo: match reply.as_slice() {
                [kind, value] if kind == "finished" => Some(value.clone()),
                _ => None,
            },
            note: captured.left_children.then(|| LEFT_CHILDREN.into()),
            is_doubtful: self.process.is_forked && is_suspect,
            stderr,
            ..StepRun::ended(ending)
        }
    }
}

fn ending(captured: &Captured, reply: &[String], line: Option<usize>) -> Ending {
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
                line,
            })
        }
        (_, Some(code @ ..0), _) => Ending::Stopped(describe_exit(code)),
        (_, _, [kind, code]) if kind == "exited" => exited(code.parse().unwrap_or(1)),
        (_, code, _) => exited(code.unwrap_or(0)),
    }
}

fn encode(fields: &[impl AsRef<str>]) -> Vec<u8> {
    let hex = |field: &str| {
        field.bytes().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
    };
    (fields.iter().map(|field| hex(field.as_ref())).collect::<Vec<_>>().join(" ") + "\n")
        .into_bytes()
}

pub fn decode_all(line: &str) -> Vec<String> {
    line.split(' ').map(decode).collect()
}

fn decode(hex: &str) -> String {
    let bytes: Vec<u8> = hex
        .as_bytes()
        .chunks(2)
        .filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
