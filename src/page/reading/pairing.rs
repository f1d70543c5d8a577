//! Pairs code with the blocks that follow it, and puts everything else on one of the page's lists.

use std::ops::RangeInclusive;

use super::omissions::{self, CommentPrompt, HAS_BLANKS};
use super::part::{Kind, LeadIn, Part};
use super::role::context::{Context, Gap, NO_CODE, Role, TAGGED};
use super::session::{self, Command};
use super::words::{Announcers, sentences};
use super::{recognize, role};
use crate::expect::ShownException;
use crate::page::promise::contents::Contents;
use crate::page::promise::flaw::Parsed;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::{Looks, NotRun, Unjudged};
use crate::page::promise::marks::Marks;
use crate::page::promise::step::{Block, CommentValue, Step, Why};
use crate::text::{dedent, regex};

pub const NO_FENCE: &str =
    "this output is not in a block of its own; put it in a fence to have it compared";

pub struct Pairing<'a> {
    pub page: &'a mut Contents,
    pub announcers: &'a Announcers,
    /// The lines of everything that is on one of the page's lists.
    pub accounted: Vec<RangeInclusive<usize>>,
    pub comment_prompts: Vec<CommentPrompt>,
    /// The steps since the last block that have none.
    waiting: Vec<usize>,
    /// The blocks since the last code.
    outputs: Vec<(Block, Marks)>,
    gap: Gap,
    /// The paragraph right before the next node.
    prose: String,
    /// Words that promise output, which no block has followed yet.
    announcements: Vec<Part>,
    /// A paragraph that quotes what the next code prints.
    foretold: Option<Part>,
    /// The waiting step ends a session that shows output, so any prose parts it from a block.
    ends_session: bool,
}

impl<'a> Pairing<'a> {
    pub fn new(page: &'a mut Contents, announcers: &'a Announcers) -> Self {
        let (accounted, waiting, outputs, prose, announcements, ends_session) = Default::default();
        Self {
            page,
            announcers,
            accounted,
            comment_prompts: Vec::new(),
            waiting,
            outputs,
            gap: Gap::Break,
            prose,
            announcements,
            foretold: None,
            ends_session,
        }
    }

    fn awaited(&self) -> Option<&Step> {
        let last = if self.outputs.is_empty() { self.waiting.last() } else { None };
        last.map(|&index| &self.page.steps[index])
    }

    pub fn pass_text(&mut self, node: &Part) {
        let is_awaited = self.awaited().is_some();
        let is_value_due = is_awaited
            && (self.gap == Gap::Nothing
                || (self.gap == Gap::Prose && sentences::points_ahead(&self.prose)));
        self.prose.clone_from(&node.text);
        self.foretold = None;
        match node.kind {
            Kind::Heading(_) => {
                self.report_announcements();
                if !self.outputs.is_empty() {
                    self.settle();
                }

                self.gap = Gap::Break;
            }
            Kind::LeadIn(lead_in) => {
                // "Output:" under a heading or in a tab of that name is one announcement.
                let repeats = matches!(self.gap, Gap::LeadIn(_));
                if repeats && let Some(earlier) = self.announcements.pop() {
                    self.accounted.push(earlier.extent());
                }
                self.gap = Gap::LeadIn(lead_in);
                self.announcements.push(node.clone());
            }
            _ => {
                self.take_promised_exception(node);
                let is_output = || {
                    self.announcers.quotes_output(&node.text)
                        || (is_value_due && sentences::is_bare_value(&node.text))
                };
                if is_awaited && self.gap != Gap::Break && is_output() {
                    self.announcements.push(node.clone());
                } else if self.announcers.foretells_output(&node.text) {
                    self.foretold = Some(node.clone());
                }
                // After a block, prose is about something else, unless it announces another.
                let is_over =
                    !self.outputs.is_empty() || self.ends_session || self.gap == Gap::Break;
                self.gap = if is_over { Gap::Break } else { Gap::Prose };
            }
        }
    }

    /// The paragraph right under some Python may say that it raises.
    fn take_promised_exception(&mut self, node: &Part) {
        let is_python = self.awaited().is_some_and(|step| step.language == Language::Python);
        if let Some(exception) = sentences::promised_exception(&node.text)
            && is_python
            && self.gap == Gap::Nothing
            && let Some(step) = self.waiting.last().map(|&index| &mut self.page.steps[index])
            && !recognize::ends_in_a_definition(&step.code)
        {
            step.values.push(CommentValue::raised_by_the_step(node.span.line, exception));
        }
    }

    /// Takes a node that is not text. `next` is the node after it.
    pub fn take(&mut self, node: &Part, marks: &Marks, next: Option<&Part>) -> Parsed<()> {
        if node.kind == Kind::OutputOrHeading {
            if let Some((block, _)) = self.outputs.last_mut() {
                block.maybe_more = Some((node.span.line, node.text.clone()));
            }
            self.pass_text(&Part { kind: Kind::Heading(2), ..node.clone() });
            return Ok(());
        }
        let is_before_output = next.is_some_and(|next| match next.kind {
            Kind::LeadIn(lead_in) => {
                lead_in == LeadIn::Sure || node.kind != Kind::Code(Language::Python)
            }
            _ => next.kind == Kind::Output,
        });
        let role = role::of(node, &self.context(is_before_output));
        let mut marks = marks.clone();
        marks.merge(&node.marks);
        match role {
            Role::Prose => {
                self.pass_text(&Part { kind: Kind::Prose, ..node.clone() });
                return Ok(());
            }
            Role::Code(language, why) => {
                self.name_script_saved_for(node);
                self.start_code();
                let step = self.code_step(node, language, dedent(&node.text), &marks)?;
                let has_comments = step.code.contains('#');
                self.announcements.extend(self.foretold.take().filter(|_| !has_comments));
                self.wait(Step { why, ..step });
            }
            Role::Cell => {
                self.report_announcements();
                self.settle();
                let step = Step {
                    block: node
                        .stored
                        .clone()
                        .map(|block| Block { why: "the cell stores it", ..block }),
                    why: "it is a code cell",
                    ..Step::new(Language::Python, node.text.clone(), node.span.line)
                };
                self.accounted
                    .extend(step.block.as_ref().map(|block| block.span.line..=block.last_line()));
                self.page.steps.push(self.placed(step, node, &marks));
                self.gap = Gap::Break;
            }
            Role::Session => self.take_session(node, &marks)?,
            Role::Block(why) => {
                self.answer_announcements();
                let is_announced = match (&node.kind, self.gap) {
                    (Kind::Output, _) | (_, Gap::LeadIn(_)) => true,
                    (Kind::Table, _) => false,
                    (_, gap) => gap == Gap::Prose && sentences::hints_at_output(&self.prose),
                };
                let is_guessed =
                    !is_announced && (self.gap == Gap::Prose || node.kind != Kind::Untagged);
                let block = without_labels(node, self.awaited());
                self.outputs.push((
                    Block {
                        why,
                        is_guessed,
                        is_announced,
                        is_markup: node.kind == Kind::Table,
                        ..block
                    },
                    marks,
                ));
                self.gap = Gap::Nothing;
            }
            Role::Unjudged(looks, reason) => {
                if looks == Looks::LikeCode && !matches!(self.gap, Gap::LeadIn(_)) {
                    self.start_code();
                } else {
                    self.answer_announcements();
                }
                self.page.unjudged.push(Unjudged::new(looks, &node.whole_block(), &reason));
                if looks == Looks::LikeCode {
                    // The output that follows a query or a program in another language is its own.
                    self.settle();
                    self.gap = Gap::Nothing;
                } else if matches!(self.gap, Gap::LeadIn(_)) || node.kind.parts_nothing() {
                    // It is what was announced, and what follows is not.
                    self.gap = Gap::Prose;
                }
            }
            Role::Exercise => {
                self.finish();
                self.leave(node, HAS_BLANKS);
                self.page.omissions.push(omissions::of_blanks(&dedent(&node.text), node.span.line));
            }
            Role::Illustration(reason) => {
                if matches!(node.kind, Kind::Code(_) | Kind::Settings(_)) {
                    self.report_announcements();
                    self.settle();
                }
                self.leave(node, &reason);
            }
        }
        self.accounted.push(node.extent());
        self.prose.clear();
        self.foretold = None;
        Ok(())
    }

    /// Whether a table of the page's markup is output, and not part of the prose.
    pub fn takes_table(&self, table: &Part) -> bool {
        matches!(role::of(table, &self.context(false)), Role::Block(_))
    }

    pub fn is_output_due(&self) -> bool {
        self.context(false).is_output_due()
    }

    fn context(&self, is_before_output: bool) -> Context<'_> {
        let Self { announcers, gap, .. } = *self;
        Context { announcers, step: self.awaited(), gap, prose: &self.prose, is_before_output }
    }

    /// Adds a step that readers do not see. It takes no block, and parts none from its code.
    pub fn hide(&mut self, step: Step, why: Why) {
        self.page.steps.push(Step { hidden: true, why, ..step });
    }

    /// Puts a node on the list of illustrations.
    pub fn leave(&mut self, node: &Part, reason: &str) {
        self.page.not_run.push(NotRun { line: node.span.line, reason: reason.into() });
        self.accounted.push(node.extent());
    }

    /// The same for a node that the author marked, with the words that announce it.
    pub fn ignore(&mut self, node: &Part) {
        self.answer_announcements();
        self.leave(node, "marked `ignore`");
        if matches!(self.gap, Gap::LeadIn(_)) {
            self.gap = Gap::Prose;
        }
    }

    /// Takes a node of a tab that is not chosen. What follows the tabs pairs with the chosen one's code.
    pub fn pass_over(&mut self, node: &Part, tab: &str) {
        let reason = format!("it is in the tab `{tab}`, and `tabs` in course.toml chooses another");
        let looks = match node.kind {
            Kind::Code(_) | Kind::Hidden(_) | Kind::Session | Kind::Foreign(_) => Looks::LikeCode,
            Kind::Settings(_) | Kind::Illustration(_) => return self.leave(node, &reason),
            Kind::Comment if node.text.contains("lessoncheck:") => Looks::LikeCode,
            Kind::Comment | Kind::Wrapper | Kind::Image | Kind::Element { .. } => {
                return self.accounted.push(node.extent());
            }
            _ if node.kind.is_text() => return self.accounted.push(node.extent()),
            _ => Looks::LikeOutput,
        };
        self.page.unjudged.push(Unjudged::new(looks, &node.whole_block(), &reason));
        self.accounted.push(node.extent());
    }

    fn start_code(&mut self) {
        // "That gives:" and a section called "Output" may just as well lead to code.
        if matches!(self.gap, Gap::LeadIn(LeadIn::Likely | LeadIn::Heading)) {
            self.accounted.extend(self.announcements.pop().map(|node| node.extent()));
        }
        self.report_announcements();
        if !self.outputs.is_empty() {
            self.settle();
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

    fn placed(&self, mut step: Step, node: &Part, marks: &Marks) -> Step {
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

    fn take_session(&mut self, node: &Part, marks: &Marks) -> Parsed<()> {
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
    fn name_script_saved_for(&mut self, node: &Part) {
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

    fn wait(&mut self, step: Step) {
        self.waiting.push(self.page.steps.len());
        self.page.steps.push(step);
        (self.gap, self.ends_session) = (Gap::Nothing, false);
    }

    fn answer_announcements(&mut self) {
        self.accounted.extend(self.announcements.drain(..).map(|node| node.extent()));
    }

    /// With no code to be about, only what the backstop finds is reported.
    fn report_announcements(&mut self) {
        let is_awaited = self.awaited().is_some();
        for node in std::mem::take(&mut self.announcements) {
            if is_awaited {
                self.page.unjudged.push(Unjudged::new(
                    Looks::LikeOutput,
                    &node.whole_block(),
                    NO_FENCE,
                ));
            }
            if is_awaited || node.kind == Kind::LeadIn(LeadIn::Heading) {
                self.accounted.push(node.extent());
            }
        }
    }

    pub fn finish(&mut self) {
        self.report_announcements();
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
                None => {
                    // An error in a block of its own, under the output, is still no crash.
                    if let Some(&last) = waiting.last()
                        && ShownException::parse(&block.text).is_some()
                    {
                        self.page.steps[last].marks.may_fail = true;
                    }
                    self.page.unjudged.push(Unjudged::new(Looks::LikeOutput, &block, NO_CODE));
                }
            }
        }
    }
}

/// A fence as a block, without the caption or the last words that an editor put around the output.
fn without_labels(node: &Part, step: Option<&Step>) -> Block {
    let lines: Vec<&str> = node.text.lines().collect();
    let is_added = |line: &str, label: &regex::Regex, word: &str| {
        label.is_match(line) && step.is_some_and(|step| !step.code.to_lowercase().contains(word))
    };
    let caption = regex!(r"(?i)^(?:\[secondary_label .*\]|[-=#* ]*output[-=*: ]*)$");
    let ending = regex!(r"^Process finished with exit code 0$");
    let (start, end) = match lines.as_slice() {
        [first, .., last] => (
            usize::from(is_added(first, caption, "output")),
            lines.len() - usize::from(is_added(last, ending, "finished")),
        ),
        _ => (0, lines.len()),
    };
    node.block(node.span.line + start, &lines[start..end])
}
