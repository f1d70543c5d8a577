//! Where in a student's own files their code stopped, and why.

use std::path::Path;

use super::scratch::OwnFiles;
use super::work::CodeOrigin;
use crate::files::with_slashes;
use crate::page::Step;
use crate::record::{Ending, Frame, StepRun};
use crate::report::{Check, CheckKind, Status};
use crate::text::{clip, regex};

const UNANSWERED: &str = "it asks for more typed input than the page's code does";

/// The files of one run, for mapping a traceback's frames to the student's own files.
pub struct RunFiles<'a> {
    pub files: &'a OwnFiles,
    /// The working folder, as the code saw it.
    pub folder: &'a Path,
    /// Each of the lesson's scripts: its name in the run, and the student's file or cell that it came
    /// from.
    pub scripts: Vec<(&'a str, CodeOrigin)>,
}

impl RunFiles<'_> {
    /// The innermost line of the student's own files in a run's traceback.
    pub fn own_line(&self, run: &StepRun) -> Option<(String, usize)> {
        let own = |frame: &Frame| {
            let path = self.folder.join(&frame.file);
            let name = with_slashes(path.strip_prefix(self.folder).ok()?);
            let own = match self.scripts.iter().find(|(script, _)| *script == name) {
                Some((_, CodeOrigin { cell: Some(_), .. })) => None,
                Some((_, origin)) => Some(origin.name.as_str()),
                None => self.files.own_name(&name),
            };
            Some((own?.to_string(), frame.line))
        };
        run.frames.iter().rev().find_map(own)
    }

    /// The check of a step that went wrong. `origin` is `None` if the step is the page's own code.
    pub fn crash(&self, origin: Option<&CodeOrigin>, step: &Step, run: &StepRun) -> Check {
        let check = Check { kind: CheckKind::Step, ..Check::default() };
        if let Ending::Blocked(cause) = &run.ending {
            return check.with(Status::Blocked, cause);
        }
        let in_the_step = || {
            let line = run.frames.iter().rev().find_map(|frame| frame.step_line);
            let of_the_shell = match run.ending {
                Ending::Failed { line, .. } | Ending::Broken { line, .. } => {
                    line.or(Some(step.line))
                }
                _ => (step.code.lines().count() == 1).then_some(step.line),
            };
            line.or(of_the_shell)
        };
        let check = match (self.own_line(run), origin) {
            (Some((name, line)), _) => Check { name: Some(name), fault_line: Some(line), ..check },
            (None, Some(CodeOrigin { name, cell })) => {
                let fault_line = if cell.is_none() { in_the_step() } else { None };
                Check { name: Some(name.clone()), cell: *cell, fault_line, ..check }
            }
            (None, None) => Check { code: Some(step.code.clone()), ..check },
        };
        let stderr = Some(clip(run.raw_stderr.trim_end(), 4000)).filter(|text| !text.is_empty());
        Check { stderr, ..check }.with(Status::Error, cause_of(run))
    }
}

pub fn has_stopped(run: &StepRun) -> bool {
    !matches!(run.ending, Ending::Finished | Ending::Saved { .. } | Ending::Skipped(_))
}

/// Whether both runs ended in the same error, ignoring ids, line numbers and paths.
pub fn is_same_error(one: &StepRun, other: &StepRun) -> bool {
    let plain = |run| regex!(r"\S*[0-9/]\S*").replace_all(&cause_of(run), "").into_owned();
    has_stopped(other) && plain(one) == plain(other)
}

fn cause_of(run: &StepRun) -> String {
    match &run.ending {
        Ending::Raised(raised) if run.reads_input && raised.kind == "EOFError" => UNANSWERED.into(),
        Ending::Raised(raised) => raised.as_line(raised.short_kind()),
        Ending::Failed { cause, .. } | Ending::Broken { cause, .. } | Ending::Stopped(cause) => {
            cause.clone()
        }
        _ => "it stopped".into(),
    }
}
