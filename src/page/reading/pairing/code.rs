//! Turns code into steps, and gives them the file names that the page mentions.

use super::state::Pairing;
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::language::Language;
use crate::page::promise::marks::Marks;
use crate::page::promise::step::{Step, Why};
use crate::page::reading::part::{Kind, Part};
use crate::page::reading::role::context::GapAbove;
use crate::page::reading::session::{self, SessionCommand};
use crate::page::reading::words::sentences;
use crate::page::reading::{recognize, results, sketches};
use crate::text::dedent;

/// The most words in one shell fence. Each word takes over a hundred bytes once it is parsed.
const MOST_SHELL_WORDS: usize = 500_000;

impl Pairing<'_> {
    pub(super) fn take_code(
        &mut self,
        node: &Part,
        language: Language,
        marks: &Marks,
        why: Why,
    ) -> Parsed<()> {
        if language == Language::Shell
            && node.text.split_whitespace().nth(MOST_SHELL_WORDS).is_some()
        {
            return flaw(
                node.span.line,
                "this shell code is longer than the limit of 500,000 words",
            );
        }
        self.name_script_saved_for(node);
        self.start_code();
        let mut step = self.code_step(node, language, dedent(&node.text), marks)?;
        if step.marks.doubt.is_none() {
            step.marks.doubt = sketches::doubt_about(&step.code, language, &self.prose);
        }
        let results =
            if step.file.is_none() { results::find(&node.text, language) } else { Vec::new() };
        if results.is_empty() {
            if let Some(paragraph) = self.foretold.take()
                && !step.code.contains('#')
            {
                self.announcements.push(paragraph);
            }
            self.wait(Step { why, ..step });
        } else {
            self.add_steps_of(node, results::steps(node, language, results), marks, why);
        }
        Ok(())
    }

    /// Adds an exercise's solution as a step. The directive makes the fence code, whatever it looks like.
    pub fn take_solution(&mut self, step: Step, node: &Part, marks: &Marks) {
        self.start_code();
        self.accounted.push(node.extent());
        self.accounted.extend(node.stored.as_ref().map(|it| it.span.line..=it.last_line()));
        self.prose.clear();
        self.foretold = None;
        let mut step = self.placed(step, node, marks);
        step.marks.merge(&node.marks);
        if step.written_block().is_some() {
            self.settle();
            self.page.steps.push(step);
            self.gap = GapAbove::Break;
        } else {
            self.wait(step);
        }
    }

    fn code_step(
        &self,
        node: &Part,
        language: Language,
        code: String,
        marks: &Marks,
    ) -> Parsed<Step> {
        let title =
            node.title.as_deref().filter(|title| title.ends_with(".py") && !title.contains(' '));
        let name =
            title.or(recognize::file_name(&node.text)).or(sentences::file_to_save(&self.prose));
        Ok(self.placed(Step::named(language, code, node.span.line, name)?, node, marks))
    }

    pub(super) fn placed(&self, mut step: Step, node: &Part, marks: &Marks) -> Step {
        step.marks.merge(marks);
        step.margin = node.span.margin.len();
        if node.kernel.is_some() {
            (step.language, step.kernel) = (Language::Other, node.kernel.clone());
        }
        if node.span.is_included {
            (step.line, step.is_included) = (node.span.line, true);
        }
        step
    }

    pub(super) fn take_session(&mut self, node: &Part, marks: &Marks) -> Parsed<()> {
        let session = session::read(node)?;
        if matches!(self.gap, GapAbove::LeadIn(_)) {
            self.name_script(session.commands.first().and_then(SessionCommand::script));
            self.answer_announcements();
        }
        self.name_script_saved_for(node);
        self.start_code();
        if let Some(code) = session.code_before {
            let step = self.code_step(node, Language::Python, code, marks)?;
            self.page.steps.push(Step { why: "it is Python above the first prompt", ..step });
        }
        self.page.unjudged.extend(session.unjudged);
        self.page.not_run.extend(session.not_run);
        self.comment_prompts.extend(session.comment_prompts);
        self.add_steps_of(node, session::steps(session.commands), marks, "it is typed at a prompt");
        Ok(())
    }

    /// Adds the steps that share a fence. The last may still take a block from below.
    fn add_steps_of(&mut self, node: &Part, steps: Vec<Step>, marks: &Marks, why: Why) {
        let count = steps.len();
        let shows_output = count > 1 || steps.iter().any(|step| step.written_block().is_some());
        if shows_output {
            self.settle();
        }
        for (number, step) in (1..).zip(steps) {
            let session = shows_output.then_some(node.span.line);
            let step = self.placed(Step { session, why, ..step }, node, marks);
            if number == count && step.written_block().is_none() {
                self.wait(step);
            } else {
                self.page.steps.push(step);
                self.gap = GapAbove::Break;
            }
        }
        self.ends_session = shows_output;
    }

    /// Applies "Save this as `a.py` and run it:" to the code above, if `node` is the command that runs the
    /// file.
    pub(super) fn name_script_saved_for(&mut self, node: &Part) {
        let runs =
            |file: &&str| node.kind != Kind::Code(Language::Python) && node.text.contains(*file);
        let file = sentences::saves_code_above(&self.prose).filter(runs).map(str::to_string);
        if self.gap != GapAbove::Break {
            self.name_script(file);
        }
    }

    /// Gives `file` as the name to the unnamed Python just above, as `python a.py` under "Output:" implies.
    fn name_script(&mut self, file: Option<String>) {
        let Some(file) = file else { return };
        let is_saved = self.page.steps.iter().any(|step| step.file.as_ref() == Some(&file));
        let is_unnamed = |step: &Step| {
            step.language == Language::Python && step.file.is_none() && !step.prompted
        };
        if !is_saved && crate::files::stays_inside(&file) && self.awaited().is_some_and(is_unnamed)
        {
            self.page.steps[self.waiting[self.waiting.len() - 1]].file = Some(file);
        }
    }
}
