//! What one step printed, and how it ended.

use serde::{Deserialize, Serialize};

use crate::expect::rich::Display;
use crate::expect::varying::Varying;
use crate::expect::{Output, Strictness, TRACEBACK, arrange, sql_error};
use crate::page::{Block, CommentValue, Language, Says, Step};
use crate::text::regex;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepRun {
    pub output: Output,
    /// The output of the steps just before this one that have no block of their own.
    pub unshown: String,
    /// The value of a last line that is a bare expression.
    pub echo: Option<String>,
    /// One item for each time that a statement with a value in its comment ran.
    pub watched: Vec<Watched>,
    pub displays: Vec<Display>,
    /// The values in the output that this run made, and that another run would not repeat.
    pub varying: Vec<Varying>,
    /// The example values in the step's code that were replaced before it ran: the page's value,
    /// and this run's.
    pub copied: Vec<(String, String)>,
    /// The output of each `ls` that a terminal would show in columns.
    pub listings: Vec<String>,
    /// Stderr, with locations in the files that ran rewritten as lines of the page.
    pub stderr: String,
    /// Stderr as a student would see it.
    pub raw_stderr: String,
    pub ending: Ending,
    /// Python's stack when the step raised or was interrupted, the outermost frame first.
    pub frames: Vec<Frame>,
    /// `$?` after a shell step. It is 1 after a `grep` that found nothing, which is no crash.
    pub status: i32,
    /// The step read from the keyboard, and got nothing, or a line that may not be meant as an answer.
    pub reads_input: bool,
    /// The step asked for input, and was given an answer that its block shows.
    pub was_answered: bool,
    /// Each prompt of Python's `input`, with the answer that was typed.
    pub answers: Vec<(String, String)>,
    /// The step read without a prompt, so a line of its block was typed as input. That line may
    /// really be false output.
    pub has_guessed_answer: bool,
    pub is_forked: bool,
    pub ran_on_windows: bool,
    /// The step was skipped because there is no bash.
    pub lacked_bash: bool,
    /// The step lacked bash, and may have changed files or variables if it had run.
    pub is_left_undone: bool,
    /// The step's process died or was killed, so the steps after it start in a new process.
    pub ends_session: bool,
    /// A remark for the report, which changes no verdict.
    pub note: Option<String>,
    /// A command failed without affecting the exit status, as inside a pipeline. `update` refuses
    /// such output.
    pub is_suspect: bool,
    /// Where and how a nested command failed, although the command around it may have succeeded.
    pub inner_failure: Option<String>,
    /// When the step ran, in milliseconds since 1970.
    pub ran_ms: std::ops::Range<i64>,
}

/// Starts the cause of a step that was [stopped](Ending::Stopped) at its time limit.
pub const TIMED_OUT: &str = "it timed out";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    #[default]
    Finished,
    Raised(Exception),
    /// The step exited with an error status.
    Failed {
        cause: String,
        line: Option<usize>,
    },
    /// The step names a command that does not exist, or is not valid shell.
    Broken {
        cause: String,
        line: Option<usize>,
    },
    /// The step hit a limit, its process died, or it could not start. A page can never intend this ending.
    Stopped(String),
    Skipped(String),
    Blocked(String),
    /// The step's code was saved as a file, which the step at index `run_by` runs.
    Saved {
        run_by: usize,
    },
    /// Code with no block, whose work the lesson's module does.
    LeftToModule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exception {
    /// The exception's type, with its module unless the type is built in.
    pub kind: String,
    /// The names of the type and of its base classes, without their modules.
    pub ancestry: Vec<String>,
    pub message: String,
    /// The innermost line of the page in the traceback.
    pub line: Option<usize>,
    /// The outermost line of the page in the traceback, which is the top-level statement that raised.
    pub statement_line: Option<usize>,
}

/// One frame of a traceback.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    /// The file's path as the code sees it.
    pub file: String,
    pub line: usize,
    /// The matching line of the page, if the file was saved from one of the run's steps.
    pub step_line: Option<usize>,
}

/// One execution of a statement whose comment gives a value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watched {
    /// Id of the comment that makes the promise.
    pub id: usize,
    /// What the step printed between the previous watched statement and this one.
    pub before: String,
    pub printed: String,
    /// The `repr` and the `str` of the statement's value, if it has a value.
    pub values: Vec<String>,
    /// What else a comment may be about: the list that a method changed, or an array's shape.
    pub aside: Option<String>,
    /// The statement ran too often, so its later executions were not recorded.
    pub is_cut_off: bool,
}

/// An ending that the page did not intend.
pub struct Crash {
    pub cause: String,
    pub line: usize,
}

impl StepRun {
    pub fn ended(ending: Ending) -> Self {
        Self { ending, ..Self::default() }
    }

    pub fn has_succeeded(&self) -> bool {
        self.ending == Ending::Finished && self.status == 0
    }

    /// Whether the step tried to read from the keyboard. Without a terminal, opening `/dev/tty`
    /// fails before any read, so that attempt shows only in stderr.
    pub fn wanted_a_key(&self) -> bool {
        self.reads_input || self.stderr.contains("/dev/tty")
    }

    /// Whether the step failed because nobody typed anything.
    pub fn lacked_input(&self, step: &Step) -> bool {
        self.reads_input && self.ending != Ending::Finished && !self.is_error_shown(step)
    }

    /// The error messages of an SQL step that failed, worded as by the client that its block shows.
    pub fn sql_errors(&self, step: &Step) -> Option<Vec<String>> {
        if step.language != Language::Sql || !matches!(self.ending, Ending::Failed { .. }) {
            return None;
        }
        let block = step.block.as_ref()?;
        Some(sql_error::worded_as_on(&block.text, &self.raw_stderr, &step.code))
    }

    /// Whether the step's block has the message that it failed with.
    pub fn is_error_shown(&self, step: &Step) -> bool {
        let Some(block) = &step.block else { return false };
        let strictness = Strictness { spacing: step.marks.spacing, ..Strictness::default() };
        let shows = |line: &str| arrange::shows_line(&block.text, line, &strictness);
        match &self.ending {
            Ending::Raised(raised) => [raised.short_kind(), &raised.kind]
                .iter()
                .any(|kind| raised.as_line(kind).lines().next().is_some_and(shows)),
            _ if let Some(errors) = self.sql_errors(step) => {
                errors.concat().lines().next().is_some_and(shows)
            }
            Ending::Failed { .. } | Ending::Broken { .. } => {
                let is_merged = self.raw_stderr.is_empty() && step.code.contains("2>&1");
                let complaints = if is_merged { self.output.text() } else { &self.raw_stderr };
                complaints.trim_end().lines().next_back().is_some_and(shows)
            }
            _ => false,
        }
    }

    /// Whether the step showed an image, HTML or the like, although its recorded block has none.
    pub fn has_new_drawing(&self, block: &Block) -> bool {
        block.is_recorded
            && !block.has_drawings
            && self.displays.iter().any(|display| display.is_drawing())
    }

    /// The failure of a nested command in a step that finished, unless the page allows the step to
    /// fail or shows the message.
    pub fn hidden_failure(&self, step: &Step) -> Option<&str> {
        let message = self.raw_stderr.trim_end().lines().next_back().zip(step.block.as_ref());
        let is_shown = message.is_some_and(|(line, block)| {
            arrange::shows_line(&block.text, line, &Strictness::default())
        });
        let counts = self.ending == Ending::Finished && !step.may_fail() && !is_shown;
        if counts { self.inner_failure.as_deref() } else { None }
    }

    /// Whether the block has the traceback of an exception that the step caught and printed.
    pub fn shows_caught_traceback(&self, step: &Step) -> bool {
        self.ending == Ending::Finished
            && step.block.as_ref().is_some_and(|block| block.text.contains(TRACEBACK))
            && (self.raw_stderr.contains(TRACEBACK) || self.output.text().contains(TRACEBACK))
    }

    /// Whether the step was stopped at the limit on its time, its output or its memory.
    pub fn has_hit_a_limit(&self) -> bool {
        matches!(&self.ending, Ending::Stopped(cause) if regex!("^it .*(?:timed out|limit of)").is_match(cause))
    }

    /// Whether the step's own code is not valid in its language.
    pub fn is_syntax_error(&self, step: &Step) -> bool {
        let of_sql = regex!(r"(?i)syntax.error|Parse(?:r Error|Exception)");
        match &self.ending {
            // Code that is compiled while the step runs, as by `eval`, fails inside a traceback.
            Ending::Raised(raised) if step.language == Language::Python => {
                raised.ancestry.iter().any(|kind| kind == "SyntaxError")
                    && !self.stderr.contains(TRACEBACK)
            }
            Ending::Broken { cause, .. } => !cause.ends_with("command not found"),
            Ending::Failed { cause, .. } => {
                step.language == Language::Sql && of_sql.is_match(cause)
            }
            _ => false,
        }
    }

    /// The undefined name that made the step fail: a variable, or the connection of an SQL step.
    pub fn undefined_name(&self) -> Option<&str> {
        let message = match &self.ending {
            Ending::Raised(raised) if raised.kind == "NameError" => &raised.message,
            Ending::Failed { cause, .. } => cause,
            _ => return None,
        };
        let lacks = regex!(r"^(?:name '|no Python step before .* the connection `)(\w+)");
        Some(lacks.captures(message)?.get(1)?.as_str())
    }

    pub fn crash(&self, step: &Step) -> Option<Crash> {
        let (cause, line) = match &self.ending {
            Ending::Stopped(cause) => (cause.clone(), None),
            Ending::Finished => return None,
            _ if self.reads_input || self.is_error_shown(step) => return None,
            Ending::Raised(raised) if step.values.iter().any(|it| raised.is_named_by(it, step)) => {
                return None;
            }
            Ending::Broken { cause, line } => (cause.clone(), *line),
            Ending::Raised(raised) if !step.may_fail() => {
                (raised.as_line(raised.short_kind()), raised.line)
            }
            Ending::Failed { cause, line } if !step.may_fail() => (cause.clone(), *line),
            _ => return None,
        };
        Some(Crash { cause, line: line.unwrap_or(step.line) })
    }
}

impl Exception {
    pub fn short_kind(&self) -> &str {
        self.kind.rsplit('.').next().unwrap_or(&self.kind)
    }

    /// Whether a comment of `step` promises an exception of this type from the statement that raised it.
    pub fn is_named_by(&self, comment: &CommentValue, step: &Step) -> bool {
        let kind = comment.text.split(':').next().and_then(|kind| kind.rsplit('.').next());
        let first = comment.statement.map_or(step.line, |(row, _)| step.line_of(row));
        let is_named = self.ancestry.iter().any(|name| Some(name.as_str()) == kind);
        (comment.says == Says::Errs || (comment.says == Says::Raises && is_named))
            && self.statement_line.is_some_and(|line| (first..=comment.line).contains(&line))
    }

    /// `kind: message`, as the last line of a traceback has it.
    pub fn as_line(&self, kind: &str) -> String {
        if self.message.is_empty() { kind.to_string() } else { format!("{kind}: {}", self.message) }
    }
}
