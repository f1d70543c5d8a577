//! Makes steps of code, and gives them the names that the page does.

use super::state::Pairing;
use crate::page::promise::flaw::Parsed;
use crate::page::promise::language::Language;
use crate::page::promise::marks::Marks;
use crate::page::promise::step::{Block, Step};
use crate::page::reading::part::{Kind, Part};
use crate::page::reading::recognize;
use crate::page::reading::role::context::{Gap, TAGGED};
use crate::page::reading::session::{self, Command};
use crate::page::reading::words::sentences;

impl Pairing<'_> {
    pub(super) fn code_step(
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
        let session = session::read(node);
        if matches!(self.gap, Gap::LeadIn(_)) {
            self.name_script(session.commands.first().and_then(Command::script));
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
        let (steps, shows_output) = session::steps(session.commands);
        if shows_output {
            self.settle();
        }
        let count = steps.len();
        for (number, step) in (1..).zip(steps) {
            let session = shows_output.then_some(node.span.line);
            let (why, why_output) = match node.kind {
                Kind::Code(_) => (TAGGED, "it follows a statement in the same fence"),
                _ => ("it is typed at a prompt", "it is under the prompt"),
            };
            let block = step.block.map(|block| Block { why: why_output, ..block });
            let step = self.placed(Step { session, why, block, ..step }, node, marks);
            if number == count && step.written_block().is_none() {
                self.wait(step);
            } else {
                self.page.steps.push(step);
                self.gap = Gap::Break;
            }
        }
        self.ends_session = shows_output;
        Ok(())
    }

    /// "Save this as `a.py` and run it:" names the code above, if `node` is the command that does.
    pub(super) fn name_script_saved_for(&mut self, node: &Part) {
        let runs =
            |file: &&str| node.kind != Kind::Code(Language::Python) && node.text.contains(*file);
        let file = sentences::saves_code_above(&self.prose).filter(runs).map(str::to_string);
        if self.gap != Gap::Break {
            self.name_script(file);
        }
    }

    /// Gives the code just above a name, as `python a.py` under "Output:" does.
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
