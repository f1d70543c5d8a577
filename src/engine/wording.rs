//! What an engine may ask about the page when a step goes wrong: the step's line, and whether the page
//! expects the error.
//!
//! This is not part of a [`Job`](super::Job), so that editing prose or a block reruns nothing. In
//! return, a record that has an error is valid only for the page's exact text.

use crate::course::Entry;
use crate::page::Step;
use crate::record::StepRun;

#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub lesson: &'a str,
    pub page: &'a str,
    /// The name that tracebacks give the steps' source.
    pub source: &'a str,
    /// The lines of the shell steps that read input in an earlier run. Each gets a terminal, on which
    /// the answers in its block are typed.
    pub asking: &'a [usize],
    steps: &'a [Step],
    entry: &'a Entry,
}

#[derive(Clone, Copy)]
pub struct StepWording<'a>(pub &'a Step);

impl<'a> Wording<'a> {
    pub fn new(entry: &'a Entry, source: &'a str, steps: &'a [Step]) -> Self {
        Self { lesson: &entry.id, page: &entry.page.name, source, asking: &[], steps, entry }
    }

    pub fn of_page(entry: &'a Entry) -> Self {
        Self::new(entry, &entry.page.name, &entry.page.steps)
    }

    pub fn with_terminals_at(self, asking: &'a [usize]) -> Self {
        Self { asking, ..self }
    }

    /// A step's file, line and first line of code, for progress messages.
    pub fn title_of(self, index: usize) -> String {
        let step = &self.steps[index];
        let mut lines = step.code.lines().map(str::trim);
        let first = lines.find(|line| line.starts_with(|c| !"#%-".contains(c))).unwrap_or("");
        // Only the file's name is shown, so that the message fits on one line of a terminal.
        let file = self.source.rsplit(['/', '\\']).next().unwrap_or(self.source);
        format!("{file}:{}: {first:.60}", self.entry.page.line_in_file(step.line))
    }

    pub fn step(self, index: usize) -> StepWording<'a> {
        StepWording(&self.steps[index])
    }
}

impl<'a> StepWording<'a> {
    /// The block's text, from which typed answers are taken. A run that used an answer is never cached.
    pub fn transcript(self) -> &'a str {
        self.0.block.as_ref().map_or("", |block| &block.text)
    }

    pub fn is_recorded(self) -> bool {
        self.0.has_recorded_block()
    }

    pub fn line(self) -> usize {
        self.0.line
    }

    /// The page's line for a row of the code, which counts from 0. It is never past the step's end.
    pub fn line_of(self, row: usize) -> usize {
        self.0.line_of(row).min(self.0.last_line())
    }

    pub fn is_crash(self, run: &StepRun) -> bool {
        run.crash(self.0).is_some()
    }

    pub fn lacked_input(self, run: &StepRun) -> bool {
        run.lacked_input(self.0)
    }
}
