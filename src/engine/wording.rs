//! What an engine may ask of the page when a step goes wrong: where, and whether the page means it.
//!
//! This is no part of a [`Job`](super::Job), so that an edit to prose or to a block runs nothing.
//! In return, a record that tells of an error is stored only for the page's exact text.

use crate::course::Entry;
use crate::page::Step;
use crate::record::StepRun;

#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub lesson: &'a str,
    pub page: &'a str,
    /// The name that tracebacks give the steps' source.
    pub source: &'a str,
    /// The lines of the shell steps that were seen to ask. Each gets a terminal, and its block's answers.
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

    /// Where a step is, and how its code starts.
    pub fn title_of(self, index: usize) -> String {
        let step = &self.steps[index];
        let mut lines = step.code.lines().map(str::trim);
        let first = lines.find(|line| line.starts_with(|c| !"#%-".contains(c))).unwrap_or("");
        // Its folders would leave no room on a terminal's one line.
        let file = self.source.rsplit(['/', '\\']).next().unwrap_or(self.source);
        format!("{file}:{}: {first:.60}", self.entry.page.line_in_file(step.line))
    }

    pub fn step(self, index: usize) -> StepWording<'a> {
        StepWording(&self.steps[index])
    }
}

impl<'a> StepWording<'a> {
    /// The block, for the answers that it shows. A run that used one is never reused.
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
