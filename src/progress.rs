//! Progress and warnings on stderr: a bar on a terminal, plain lines elsewhere.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::text::{inert, inert_line};

/// A run that is over sooner shows no progress.
const QUIET_START: Duration = Duration::from_millis(500);

/// With no bar, a step is logged once it has run this long, and again every `BETWEEN_SIGNS_OF_LIFE`.
const SLOW_STEP: Duration = Duration::from_secs(1);
const BETWEEN_SIGNS_OF_LIFE: Duration = Duration::from_secs(30);

/// A step counts as running until this is dropped.
pub struct RunningStep {
    _end: Option<mpsc::Sender<()>>,
}

#[derive(Clone, Default)]
pub struct Progress {
    /// When the progress began. `None` turns all output off.
    started: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn on_stderr() -> Self {
        Self { started: Some(Instant::now()), bar: None }
    }

    /// A copy that counts up to `total` lessons. Its bar is removed when its last clone is dropped.
    pub fn counting(&self, total: usize) -> Self {
        let is_live = self.started.is_some()
            && std::io::stderr().is_terminal()
            && std::env::var("TERM").as_deref() != Ok("dumb");
        let mut bar = None;
        if is_live
            && let Ok(style) = ProgressStyle::with_template(
                "{spinner} [{bar:24}] {pos}/{len} {elapsed} {wide_msg}",
            )
        {
            let live = ProgressBar::new(total as u64).with_style(style.progress_chars("=> "));
            live.enable_steady_tick(Duration::from_millis(120));
            bar = Some(live);
        }
        Self { started: self.started.map(|_| Instant::now()), bar }
    }

    /// Prints a permanent line, above the bar if there is one.
    pub fn say(&self, line: &str) {
        let write = || _ = writeln!(std::io::stderr(), "{}", inert(line));
        match &self.bar {
            _ if self.started.is_none() => {}
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    pub fn starting(&self, lesson: &str) {
        match &self.bar {
            Some(bar) => bar.set_message(inert(lesson)),
            None if self.started.is_some_and(|start| start.elapsed() > QUIET_START) => {
                self.say(&format!("running {lesson}"))
            }
            None => {}
        }
    }

    pub fn running(&self, step: impl Fn() -> String) -> RunningStep {
        if let Some(bar) = &self.bar {
            bar.set_message(inert_line(&step()));
        }
        if self.bar.is_some() || self.started.is_none() {
            return RunningStep { _end: None };
        }
        let ((end, ended), progress, step) = (mpsc::channel(), self.clone(), inert_line(&step()));
        let watch = move || {
            let (start, mut wait) = (Instant::now(), SLOW_STEP);
            while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                progress.say(&format!("running {step} ({} s so far)", start.elapsed().as_secs()));
                wait = BETWEEN_SIGNS_OF_LIFE;
            }
        };
        RunningStep { _end: std::thread::Builder::new().spawn(watch).ok().map(|_| end) }
    }

    pub fn finished_one(&self) {
        if let Some(bar) = &self.bar {
            bar.inc(1);
        }
    }
}
