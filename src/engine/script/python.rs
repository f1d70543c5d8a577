//! One Python script: its file, and the process that runs its steps.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::process::{Captured, Process, describe_exit};
use super::surroundings::Surroundings;
use crate::engine::{Ending, Exception, StepRun, Workbench};
use crate::expect::Output;
use crate::page::Step;
use crate::text::regex;

pub const DRIVER: &str = include_str!("driver.py");
pub const LEFT_CHILDREN: &str = "it left a background process running, which was stopped";

pub struct ScriptFile {
    /// What a student types after `python`.
    name: String,
    path: PathBuf,
    pub import_folder: PathBuf,
    pub is_named: bool,
    page: String,
}

impl ScriptFile {
    /// Starts an empty file for `step`, under its own name or, if it has none, out of sight.
    pub fn create(step: &Step, page: &str, folder: &Path, bench: &mut Workbench) -> Result<Self> {
        let name = step.file.clone().unwrap_or("session.py".into());
        let mut path = bench.private().join(&name);
        if step.file.is_some() {
            path = folder.join(&name).components().collect();
            let existing =
                path.ancestors().skip(1).find_map(|parent| dunce::canonicalize(parent).ok());
            ensure!(
                existing.is_some_and(|real| real.starts_with(bench.work())),
                "{name} would be saved outside the lesson's folder"
            );
        }
        let parent = path.parent().unwrap_or(folder).to_path_buf();
        // Removed first, because it may be a link to somewhere else.
        let _ = std::fs::remove_file(&path);
        std::fs::create_dir_all(&parent)
            .and_then(|()| std::fs::write(&path, ""))
            .with_context(|| format!("cannot save {name}"))?;
        bench.scripts.insert(path.clone(), (page.into(), Vec::new()));
        Ok(Self {
            import_folder: if step.file.is_some() { parent } else { folder.into() },
            is_named: step.file.is_some(),
            name,
            path,
            page: page.into(),
        })
    }

    /// Adds a step's code. Returns how many lines come before it.
    pub fn append(&self, step: &Step, bench: &mut Workbench) -> Result<usize> {
        let opened = std::fs::File::options().append(true).create(true).open(&self.path);
        opened
            .and_then(|mut file| file.write_all(format!("{}\n", step.code).as_bytes()))
            .with_context(|| format!("cannot save {}", self.name))?;
        let (_, lines) = bench.scripts.entry(self.path.clone()).or_default();
        let before = lines.len();
        lines.extend((step.line..).take(step.code.matches('\n').count() + 1));
        Ok(before)
    }
}

pub struct PythonProcess {
    process: Process,
    /// Sent before the first step.
    greeting: Vec<u8>,
    is_forked: bool,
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
    pub fn new(
        process: Process,
        is_forked: bool,
        file: &ScriptFile,
        surroundings: &Surroundings,
    ) -> Self {
        let text = |path: &Path| path.to_string_lossy().to_string();
        let mut fields = vec![
            process.marker().into(),
            text(&surroundings.folder),
            file.name.clone(),
            text(&file.path),
            text(&file.import_folder),
        ];
        fields.extend(surroundings.own_folders().map(|(name, value)| format!("{name}={value}")));
        Self { greeting: encode(&fields), process, is_forked, is_gone: false }
    }

    pub fn run(&mut self, request: Request, file: &ScriptFile, bench: &Workbench) -> StepRun {
        let step = request.step;
        let mode = match step.block {
            _ if step.prompted => "prompt",
            Some(_) if step.file.is_none() => "echo",
            _ => "script",
        };
        let mut bytes = std::mem::take(&mut self.greeting);
        bytes.extend(encode(&[
            mode,
            if request.is_last { "last" } else { "" },
            &request.lines_before.to_string(),
            &step.code,
        ]));
        let captured = self.process.exchange(bytes, request.is_last, request.timeout);

        let (stderr, line) =
            point_at_pages(&String::from_utf8_lossy(&captured.stderr), &file.page, bench);
        let reply: Vec<String> =
            captured.reply.iter().flat_map(|reply| reply.split(' ')).map(decode).collect();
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
            output: Output::from_bytes(&captured.stdout),
            echo: reply.get(1).filter(|_| reply[0] == "finished").cloned(),
            note: captured.left_children.then(|| LEFT_CHILDREN.into()),
            is_doubtful: self.is_forked && is_suspect,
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

/// Rewrites a traceback's frames to the pages' lines. Also returns the innermost line of `page`.
pub fn point_at_pages(stderr: &str, page: &str, bench: &Workbench) -> (String, Option<usize>) {
    let mut innermost = None;
    let rewritten = regex!(r#"File "([^"\n]+)", line ([0-9]+)"#).replace_all(
        stderr,
        |frame: &regex::Captures| {
            let place =
                bench.scripts.get(&bench.work().join(&frame[1])).and_then(|(source, lines)| {
                    let index = frame[2].parse::<usize>().ok()?.saturating_sub(1);
                    Some((source, *lines.get(index).or(lines.last())?))
                });
            let Some((source, line)) = place else { return frame[0].to_string() };
            innermost = Some(line).filter(|_| source == page).or(innermost);
            format!("File \"{source}\", line {line}")
        },
    );
    (rewritten.into_owned(), innermost)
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

fn decode(hex: &str) -> String {
    let bytes: Vec<u8> = hex
        .as_bytes()
        .chunks(2)
        .filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
