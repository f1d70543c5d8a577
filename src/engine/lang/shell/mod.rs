//! One bash process, which runs a page's shell steps and keeps their folder and variables.

mod file_words;
mod reply;
mod statuses;

use anyhow::{Context, Result};

use super::python::point_at_pages;
use super::{Interpreter, LEFT_CHILDREN, PageRun, notes, prelude};
use crate::engine::JobStep;
use crate::engine::launch::{
    Captured, Keyboard, Process, SHELL_COMPLAINT, SHELL_FAILURES, describe_exit, take_from_shell,
};
use crate::engine::wording::StepWording;
use crate::expect::Output;
use crate::files::with_slashes;
use crate::page::Language;
use crate::record::{Ending, StepRun};
use crate::text::regex;
use file_words::resolve_in_shell;
use reply::{Reply, inner_failure, with_plain_traces};

const LOOP: &str = include_str!("shell.bash");
const SHOWS_THE_HARNESS: &str =
    "it prints the shell's own functions, traps or variables, and lessoncheck has added to those";
const TYPIST: &str = include_str!("typist.py");

pub struct ShellInterpreter {
    bash: Option<Bash>,
    last_step: Option<usize>,
    /// The step that started the latest background job.
    job_step: Option<usize>,
    /// The status that the previous bash ended with, which becomes `$?` in the next bash.
    last_status: i32,
}

struct Bash {
    process: Process,
    steps_sent: usize,
    last: Reply,
    is_gone: bool,
}

/// What a step did besides printing.
struct Effects {
    started_job: bool,
    left_children: bool,
}

impl ShellInterpreter {
    pub fn new(steps: &[JobStep]) -> Self {
        let is_run = |step: &JobStep| step.language == Language::Shell && step.skip.is_none();
        Self {
            bash: None,
            last_step: steps.iter().rposition(is_run),
            job_step: None,
            last_status: 0,
        }
    }

    /// Runs a step in the page's bash, or in a new one if that has ended.
    fn send(
        &mut self,
        step: &JobStep,
        wording: StepWording,
        is_last: bool,
        page: &mut PageRun,
    ) -> Result<(StepRun, Effects)> {
        let mut bash = self.bash.take().map_or_else(|| Bash::start(self.last_status, page), Ok)?;
        let done = bash.run(step, wording, is_last, page)?;
        page.launcher.env.follow_shell(page.bench);
        self.last_status = bash.last.status;
        self.bash = Some(bash).filter(|bash| !bash.is_gone);
        Ok(done)
    }
}

impl Interpreter for ShellInterpreter {
    fn takes(&self, step: &JobStep) -> bool {
        step.language == Language::Shell
    }

    fn prepare(&mut self, _: usize, page: &mut PageRun) -> Result<()> {
        let preludes = prelude::written_in(page.job, Language::Shell);
        prelude::run_each(preludes, |step, wording| Ok(self.send(step, wording, false, page)?.0))
    }

    fn run(
        &mut self,
        index: usize,
        step: &JobStep,
        page: &mut PageRun,
        earlier: &mut [StepRun],
    ) -> Result<StepRun> {
        if page.job.lacks_bash {
            let reason = format!("it needs bash; {}", crate::platform::HOW_TO_GET_BASH);
            let is_left_undone = !crate::syntax::shell::only_looks(&step.code);
            return Ok(StepRun {
                lacked_bash: true,
                is_left_undone,
                ..StepRun::ended(Ending::Skipped(reason))
            });
        }
        let wording = page.wording.step(index);
        let (mut run, effects) = self.send(step, wording, Some(index) == self.last_step, page)?;
        if effects.started_job {
            self.job_step = Some(index);
        }
        if effects.left_children {
            let culprit = self.job_step.take().and_then(|step| earlier.get_mut(step));
            culprit.unwrap_or(&mut run).note = Some(LEFT_CHILDREN.into());
        }
        Ok(run)
    }
}

impl Bash {
    fn start(last_status: i32, page: &PageRun) -> Result<Self> {
        // The loop is sourced from a file because bash 3.2 forgets which file it is running after it
        // calls a function that `-c` defined.
        write_for_bash("loop", LOOP, page)?;
        let folder = with_slashes(&page.bench.seen.harness);
        let process = page
            .launcher
            .bash(&format!(r#"__lessoncheck_last={last_status}; source "$1/loop""#), &folder)?;
        Ok(Self { process, steps_sent: 0, last: Reply::default(), is_gone: false })
    }

    fn run(
        &mut self,
        step: &JobStep,
        wording: StepWording,
        is_last: bool,
        page: &PageRun,
    ) -> Result<(StepRun, Effects)> {
        let bench = &*page.bench;
        let code = resolve_in_shell(&step.code, &page.job.placeholders);
        let watched = statuses::watch(&code, step.has_written_block);
        let file = format!("{}{}\n", self.last.restoring_for(&code), watched.code);
        write_for_bash("step", &file, page)?;
        self.steps_sent += 1;
        let greeting = if self.steps_sent == 1 {
            format!("{}\n{}\n", self.process.marker(), self.process.note_token())
        } else {
            String::new()
        };
        let kind = match (is_last, step.prompted && step.has_block) {
            (false, _) => "step",
            (true, false) => "last",
            (true, true) => "last-prompt",
        };
        let python = typists_python(wording, page)?;
        let request = format!("{greeting}{kind} {python}\n");
        let keyboard = Keyboard::watch(bench)?;
        let captured = self.process.exchange(request.into_bytes(), is_last, page.job.timeout);
        self.is_gone = captured.is_process_gone();

        let own_name = format!("{}: line ", with_slashes(&bench.seen.harness.join("step")));
        let stderr =
            String::from_utf8_lossy(&with_plain_traces(&captured.stderr)).replace(&own_name, "\0");
        // These errors are found by their message. A missing command inside a pipeline leaves no
        // failing status, and a syntax error ends the file without running a command.
        let complaint =
            regex!(r"\x00([0-9]+): (.*: command not found|syntax error.*|unexpected EOF.*)")
                .captures(&stderr);
        let on_page = |line: &str| {
            line.parse::<usize>()
                .ok()
                .filter(|&line| line > 0)
                .map(|line| wording.line_of(line - 1))
        };
        let reply = Reply::read(captured.reply.as_deref().unwrap_or(""));
        let Reply { first_failure, status, .. } = reply;
        let is_answer = status == 1 && watched.ends_in_question;
        let failure = if first_failure == 0 && !is_answer { status } else { first_failure };
        let failed_line = on_page(&reply.failed_line);
        let failures = take_from_shell(bench, SHELL_FAILURES).unwrap_or_default();
        let inner_failure = inner_failure(
            &self.process.secrets.hidden(&failures),
            self.steps_sent,
            &watched.may_fail,
        )
        .map(|(line, cause)| {
            format!(
                "inside a function or a subshell at line {}, {cause}",
                wording.line_of(line.saturating_sub(1))
            )
        });
        let has_complaint = complaint.is_some();
        let ending = match (take_from_shell(bench, SHELL_COMPLAINT), complaint) {
            (Some(cause), _) => Ending::Stopped(self.process.secrets.hidden(cause.trim())),
            (_, Some(complaint)) if captured.limit.is_none() => {
                Ending::Broken { cause: complaint[2].to_string(), line: on_page(&complaint[1]) }
            }
            _ => ending(&captured, failure, failed_line),
        };

        let shell_name = if step.is_login_shell { "-bash" } else { "bash" };
        let raw_stderr = regex!(r"\x00[0-9]+").replace_all(&stderr, shell_name).into_owned();
        let stderr = regex!(r"\x00([0-9]+)").replace_all(&stderr, |found: &regex::Captures| {
            format!("{}:{}", page.wording.page, on_page(&found[1]).unwrap_or(wording.line()))
        });
        let started_job = reply.job.is_some() && reply.job != self.last.job;
        self.last = reply;
        self.last.status = match captured.exit {
            // Under `-c`, an error such as `${name:?}` ends bash with status 127. In a terminal, the
            // status is 1.
            Some(127) if !has_complaint => 1,
            exit => exit.map_or(status, i32::abs),
        };
        let stderr = point_at_pages(&stderr, page.wording.page, bench).0;
        let is_complaint = |line: &&str| {
            line.ends_with("No such file or directory") || line.starts_with("Traceback (most")
        };
        let note = match (&ending, stderr.lines().find(is_complaint)) {
            (Ending::Finished, Some(line)) => Some(format!("a command complained: {line}")),
            _ => None,
        };
        let notes::Split {
            printed,
            watched: listings,
            was_answered,
            is_unanswered,
            is_guessed,
            ..
        } = notes::split(&with_plain_traces(&captured.stdout), &self.process);
        let reads_input = is_unanswered || keyboard.was_read(&raw_stderr);
        let output = Output::from_bytes(&printed);
        let shows_the_harness =
            [output.text(), &stderr].iter().any(|text| text.contains("__lessoncheck"));
        let ending = if shows_the_harness && ending == Ending::Finished {
            Ending::Skipped(SHOWS_THE_HARNESS.into())
        } else {
            ending
        };
        let run = StepRun {
            output,
            listings: listings.into_iter().map(|listing| listing.printed).collect(),
            raw_stderr,
            status,
            reads_input,
            was_answered,
            has_guessed_answer: is_guessed,
            ends_session: self.is_gone && !is_last,
            is_suspect: note.is_some(),
            inner_failure,
            note,
            stderr,
            ..StepRun::ended(ending)
        };
        Ok((run, Effects { started_job, left_children: captured.left_children }))
    }
}

/// Writes `typist.py` and the step's block for bash, and returns the Python to run the typist with.
/// Returns an empty string if the step gets no typed answers.
fn typists_python(wording: StepWording, page: &PageRun) -> Result<String> {
    if !page.wording.asking.contains(&wording.line()) {
        return Ok(String::new());
    }
    write_for_bash("typist", TYPIST, page)?;
    write_for_bash("transcript", wording.transcript(), page)?;
    Ok(page.launcher.python.map_or("python3".into(), with_slashes))
}

fn write_for_bash(name: &str, text: &str, page: &PageRun) -> Result<()> {
    std::fs::write(page.bench.real.harness.join(name), text)
        .context("cannot write to the working folder")
}

fn ending(captured: &Captured, status: i32, line: Option<usize>) -> Ending {
    match (&captured.limit, if status == 0 { captured.exit.unwrap_or(0) } else { status }) {
        (Some(limit), _) => Ending::Stopped(limit.clone()),
        (_, 0) => Ending::Finished,
        (_, code @ ..0) => Ending::Stopped(describe_exit(code)),
        (_, code) => Ending::Failed { cause: format!("a command exited with status {code}"), line },
    }
}
