//! Pairs code with the blocks that follow it. What looks like a promise and finds no code is kept,
//! so that it is reported and never dropped.

use super::directive::{Marks, dedent};
use super::{Block, Language, NotRun, Page, Parsed, Step, flaw, lead_in, prompts, recognize};
use crate::page::format::{Node, NodeKind};

const NO_CODE: &str = "no Python or shell code comes right before this block";
const TOO_FAR: &str =
    "text or a heading parts it from the code; put \"Output:\" above it to have it compared";
const NO_FENCE: &str = "this output is not in a block of its own, so it cannot be compared";

pub struct Pairing<'a> {
    pub page: &'a mut Page,
    /// The steps since the last block that have none.
    waiting: Vec<usize>,
    /// The blocks since the last code.
    outputs: Vec<(Block, Marks)>,
    /// An untagged fence here would be the code's output.
    is_near: bool,
    /// A lead-in that no block has followed yet.
    promise: Option<Block>,
    /// The file that the last sentence says to save the next code as.
    file: Option<String>,
}

impl<'a> Pairing<'a> {
    pub fn new(page: &'a mut Page) -> Self {
        Self {
            page,
            waiting: Vec::new(),
            outputs: Vec::new(),
            is_near: false,
            promise: None,
            file: None,
        }
    }

    pub fn pass_text(&mut self, node: &Node) {
        self.file = lead_in::file_to_save(&node.text).map(str::to_string);
        let is_awaited = !self.waiting.is_empty() && self.outputs.is_empty();
        match node.kind {
            NodeKind::Heading(_) => {
                self.report_broken_promise();
                if !self.outputs.is_empty() {
                    self.settle();
                }
                self.is_near = false;
            }
            NodeKind::LeadIn { is_sure } => {
                self.is_near = true;
                self.promise = (is_sure && is_awaited).then(|| node.whole_block());
            }
            _ if is_awaited && lead_in::has_inline_output(&node.text) => {
                self.promise = Some(node.whole_block())
            }
            // After a block, prose is about something else, unless it announces another.
            _ => self.is_near &= self.outputs.is_empty(),
        }
    }

    pub fn take(&mut self, node: &Node, marks: &Marks) -> Parsed<()> {
        if matches!(node.kind, NodeKind::Code { .. }) {
            self.report_broken_promise();
        }
        let (file, _) = (self.file.take(), self.promise.take());
        if matches!(node.kind, NodeKind::Code { .. } | NodeKind::Session(_))
            && !self.outputs.is_empty()
        {
            self.settle();
        }
        let lists_folders = self
            .waiting
            .last()
            .is_some_and(|&step| self.page.steps[step].language == Language::Shell);
        match &node.kind {
            NodeKind::Code { language, title } => {
                let name =
                    title.as_deref().or(recognize::file_name(&node.text)).or(file.as_deref());
                self.wait(new_step(*language, dedent(&node.text), node.span.line, name, marks)?);
            }
            NodeKind::Session(language) => self.take_session(node, *language, marks)?,
            NodeKind::Untagged
                if recognize::is_tree(&node.text) && !(self.is_near && lists_folders) =>
            {
                self.leave(node.span.line, "a folder tree");
            }
            NodeKind::Untagged if !self.is_near => {
                self.page.unpaired.push((
                    node.whole_block(),
                    if self.waiting.is_empty() { NO_CODE } else { TOO_FAR }.into(),
                ));
            }
            NodeKind::Output | NodeKind::Untagged => {
                self.outputs.push((node.whole_block(), marks.clone()))
            }
            NodeKind::Foreign(what) => {
                self.leave(node.span.line, &format!("{what} is neither Python nor shell"));
                // The output that follows a query or a program in another language is its own.
                if !matches!(what.as_str(), "mermaid" | "json" | "folder tree" | "indented text") {
                    self.settle();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn take_session(&mut self, node: &Node, language: Language, marks: &Marks) -> Parsed<()> {
        let commands = prompts::commands(node, language);
        let is_silent = commands
            .iter()
            .all(|command| command.block.implied && command.marks == Marks::default());
        // With no output under any prompt, the commands are one step, and the next block is theirs.
        if let Some(first) = commands.first().filter(|_| is_silent) {
            let mut lines: Vec<&str> = Vec::new();
            for command in &commands {
                lines.resize(command.line - first.line, "");
                lines.extend(command.code.split('\n'));
            }
            let step = new_step(language, lines.join("\n"), first.line, None, marks)?;
            let silence = commands
                .last()
                .map(|last| last.block.clone())
                .filter(|_| language == Language::Python);
            self.wait(Step { prompted: true, file: None, block: silence, ..step });
            return Ok(());
        }
        self.settle();
        for mut command in commands {
            command.marks.merge(marks);
            let step = Step::new(language, command.code, command.line);
            self.page.steps.push(Step {
                prompted: true,
                marks: command.marks,
                block: Some(command.block),
                ..step
            });
        }
        Ok(())
    }

    fn wait(&mut self, step: Step) {
        self.waiting.push(self.page.steps.len());
        self.page.steps.push(step);
        self.is_near = true;
    }

    pub fn leave(&mut self, line: usize, reason: &str) {
        self.promise = None;
        self.page.not_run.push(NotRun { line, reason: reason.to_string() });
    }

    fn report_broken_promise(&mut self) {
        self.page.unpaired.extend(self.promise.take().map(|promise| (promise, NO_FENCE.into())));
    }

    pub fn finish(&mut self) {
        self.report_broken_promise();
        self.settle();
    }

    /// Gives the blocks, in order, to the last steps before them.
    fn settle(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        let mut owners = waiting[waiting.len().saturating_sub(self.outputs.len())..].iter();
        for (block, marks) in self.outputs.drain(..) {
            match owners.next() {
                Some(&owner) => {
                    self.page.steps[owner].block = Some(block);
                    self.page.steps[owner].marks.merge(&marks);
                }
                None => self.page.unpaired.push((block, NO_CODE.into())),
            }
        }
    }
}

pub fn new_step(
    language: Language,
    code: String,
    line: usize,
    title: Option<&str>,
    marks: &Marks,
) -> Parsed<Step> {
    let file =
        title.or_else(|| recognize::file_name(&code)).filter(|_| language == Language::Python);
    if let Some(name) = file.filter(|name| !crate::files::stays_inside(name)) {
        return flaw(line, format!("the file name `{name}` leads out of the lesson's folder"));
    }
    let file = file.map(str::to_string);
    Ok(Step { file, marks: marks.clone(), ..Step::new(language, code, line) })
}
