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
    /// What the steps just before it printed, which had no block to show it in.
    pub unshown: String,
    /// The value of a last line that is a bare expression.
    pub echo: Option<String>,
    pub watched: Vec<Watched>,
    pub displays: Vec<Display>,
    /// The values in its output that this run made, and that another would not have.
    pub varying: Vec<Varying>,
    /// The values in its code that it ran without, each with the run's own that took its place.
    pub copied: Vec<(String, String)>,
    /// What each `ls` printed that a terminal would show in columns.
    pub listings: Vec<String>,
    /// With the page's lines in place of those of the files that ran.
    pub stderr: String,
    /// As a student would see it.
    pub raw_stderr: String,
    pub ending: Ending,
    /// Where Python was when it raised or was interrupted, the outermost first.
    pub frames: Vec<Frame>,
    /// `$?` after a shell step. It is 1 after a `grep` that found nothing, which is no crash.
    pub status: i32,
    /// It read from the keyboard, and got nothing, or a line that may not be meant as an answer.
    pub reads_input: bool,
    /// It asked, and got an answer that its block shows.
    pub was_answered: bool,
    /// What Python's `input` asked, each with what was typed.
    pub answers: Vec<(String, String)>,
    /// A line of its block was typed, which may as well be false output.
    pub has_guessed_answer: bool,
    pub is_forked: bool,
    pub ran_on_windows: bool,
    /// It is a shell step that would change files or variables, and was skipped because there is no bash.
    pub is_left_undone: bool,
    /// Its process died or was killed, so the steps after it start in a new one.
    pub ends_session: bool,
    /// Something worth telling that changes no verdict.
    pub note: Option<String>,
    /// A command failed where the shell does not say so, as inside a pipeline.
    pub is_suspect: bool,
    /// Where and how a command failed inside another, which may still have ended well.
    pub inner_failure: Option<String>,
    /// When it ran, in milliseconds since 1970.
    pub ran_ms: std::ops::Range<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    #[default]
    Finished,
    Raised(Exception),
    /// It exited with an error status.
    Failed {
        cause: String,
        line: Option<usize>,
    },
    /// It names a command that does not exist, or is not valid shell.
    Broken {
        cause: String,
        line: Option<usize>,
    },
    /// It hit a limit, crashed, or could not start. No page can mean that to happen.
    Stopped(String),
    Skipped(String),
    Blocked(String),
    /// Its code was saved as a file, which the step at this place runs.
    Saved {
        run_by: usize,
    },
    /// Code with no block, whose work the lesson's module does.
    LeftToModule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exception {
    /// Its type, with the module unless that is built in.
    pub kind: String,
    /// The plain names of its type and that type's ancestors.
    pub ancestry: Vec<String>,
    pub message: String,
    /// The innermost line of the page in its traceback.
    pub line: Option<usize>,
    /// The outermost one.
    pub statement_line: Option<usize>,
}

/// One place in a traceback.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    /// As the code sees it.
    pub file: String,
    pub line: usize,
    /// The line that its step gives it, if the file was saved from one of the run's steps.
    pub step_line: Option<usize>,
}

/// One time that a statement ran whose comment gives a value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watched {
    /// The comment's.
    pub id: usize,
    /// What the step printed since the watched statement before it.
    pub before: String,
    pub printed: String,
    /// The `repr` and the `str` of its value, if it has one.
    pub values: Vec<String>,
    /// What else a comment may be about: the list that a method changed, or an array's shape.
    pub aside: Option<String>,
    /// It ran too often for more to be recorded.
    pub is_cut_off: bool,
}

/// An ending that the page did not mean.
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

    /// Without a terminal, a read from `/dev/tty` fails before it begins.
    pub fn wanted_a_key(&self) -> bool {
        self.reads_input || self.stderr.contains("/dev/tty")
    }

    /// Whether it failed because nobody typed anything.
    pub fn lacked_input(&self, step: &Step) -> bool {
        self.reads_input && self.ending != Ending::Finished && !self.is_error_shown(step)
    }

    /// The messages of an SQL step that failed, each as the client that its block shows words it.
    pub fn sql_errors(&self, step: &Step) -> Option<Vec<String>> {
        let has_failed =
            step.language == Language::Sql && matches!(self.ending, Ending::Failed { .. });
        let block = step.block.as_ref().filter(|_| has_failed)?;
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

    /// Whether it showed an image or the like, where its recorded block has none.
    pub fn has_new_drawing(&self, block: &Block) -> bool {
        block.is_recorded
            && !block.has_drawings
            && self.displays.iter().any(|display| display.is_drawing())
    }

    /// A failure inside a command that ended well, unless the page allows for it or shows its message.
    pub fn hidden_failure(&self, step: &Step) -> Option<&str> {
        let message = self.raw_stderr.trim_end().lines().next_back().zip(step.block.as_ref());
        let is_shown = message.is_some_and(|(line, block)| {
            arrange::shows_line(&block.text, line, &Strictness::default())
        });
        let counts = self.ending == Ending::Finished && !step.may_fail() && !is_shown;
        self.inner_failure.as_deref().filter(|_| counts)
    }

    /// Whether the block has the traceback of an exception that the step caught and printed.
    pub fn shows_caught_traceback(&self, step: &Step) -> bool {
        self.ending == Ending::Finished
            && step.block.as_ref().is_some_and(|block| block.text.contains(TRACEBACK))
            && (self.raw_stderr.contains(TRACEBACK) || self.output.text().contains(TRACEBACK))
    }

    /// Whether it was stopped for its time, its output or its memory.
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

    /// The name that it failed for want of: a variable, or the connection of an SQL step.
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
