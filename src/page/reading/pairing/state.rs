//! The steps that wait for a block, and the blocks that wait for a step.

use std::ops::RangeInclusive;

use crate::expect::ShownException;
use crate::page::promise::contents::PageContents;
use crate::page::promise::leftover::{Looks, Unjudged};
use crate::page::promise::marks::Marks;
use crate::page::promise::step::{Block, Step};
use crate::page::reading::omissions::CommentPrompt;
use crate::page::reading::part::{Kind, LeadIn, Part};
use crate::page::reading::role;
use crate::page::reading::role::context::{Context, GapAbove, NO_CODE, Role};
use crate::page::reading::words::Announcers;

pub const NO_FENCE: &str =
    "this output is not in a block of its own; put it in a fence to have it compared";

pub struct Pairing<'a> {
    pub page: &'a mut PageContents,
    pub announcers: &'a Announcers,
    /// The lines of everything that is on one of the page's lists.
    pub accounted: Vec<RangeInclusive<usize>>,
    pub comment_prompts: Vec<CommentPrompt>,
    /// The indices of the steps since the last block that have no block yet.
    pub(super) waiting: Vec<usize>,
    /// The blocks since the last code, which have not been given to a step yet.
    pub(super) outputs: Vec<(Block, Marks)>,
    pub(super) gap: GapAbove,
    /// The paragraph right before the next node.
    pub(super) prose: String,
    pub(super) prose_line: usize,
    /// Words that promise output, which no block has followed yet.
    pub(super) announcements: Vec<Part>,
    /// A paragraph that quotes what the next code prints.
    pub(super) foretold: Option<Part>,
    /// The waiting step is the last of a session that shows output, so a block after any prose is not its
    /// own.
    pub(super) ends_session: bool,
}

impl<'a> Pairing<'a> {
    pub fn new(page: &'a mut PageContents, announcers: &'a Announcers) -> Self {
        let (accounted, waiting, outputs, prose, announcements, ends_session) = Default::default();
        Self {
            page,
            announcers,
            accounted,
            comment_prompts: Vec::new(),
            waiting,
            outputs,
            gap: GapAbove::Break,
            prose,
            prose_line: 0,
            announcements,
            foretold: None,
            ends_session,
        }
    }

    /// The last waiting step, unless a block has followed it already.
    pub(super) fn awaited(&self) -> Option<&Step> {
        let last = if self.outputs.is_empty() { self.waiting.last() } else { None };
        last.map(|&index| &self.page.steps[index])
    }

    /// Whether a table of the page's markup is output, and not part of the prose.
    pub fn takes_table(&self, table: &Part) -> bool {
        matches!(role::of(table, &self.context(false)), Role::Block(_) | Role::BlockOf(_))
    }

    /// How many items are held in memory for the page so far, for checking against the page's limit.
    pub fn count(&self) -> usize {
        self.page.count()
            + self.outputs.len()
            + self.announcements.len()
            + self.comment_prompts.len()
    }

    pub fn is_output_due(&self) -> bool {
        self.context(false).is_output_due()
    }

    pub(super) fn context(&self, is_before_output: bool) -> Context<'_> {
        let Self { announcers, gap, .. } = *self;
        Context {
            announcers,
            step: self.awaited(),
            earlier: &self.page.steps,
            gap,
            prose: &self.prose,
            is_before_output,
        }
    }

    pub(super) fn start_code(&mut self) {
        // "That gives:" and a section called "Output" may just as well lead to code.
        if matches!(self.gap, GapAbove::LeadIn(LeadIn::Likely | LeadIn::Heading)) {
            self.accounted.extend(self.announcements.pop().map(|node| node.extent()));
        }
        self.report_announcements();
        if !self.outputs.is_empty() {
            self.settle();
        }
    }

    pub(super) fn wait(&mut self, step: Step) {
        self.waiting.push(self.page.steps.len());
        self.page.steps.push(step);
        (self.gap, self.ends_session) = (GapAbove::Nothing, false);
    }

    /// Marks the open announcements as accounted for, so that none is reported as lacking its block.
    pub(super) fn answer_announcements(&mut self) {
        self.accounted.extend(self.announcements.drain(..).map(|node| node.extent()));
    }

    /// Reports the announcements that no block followed. If no step is waiting for a block, they are left for
    /// the backstop to find.
    pub(super) fn report_announcements(&mut self) {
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

    /// Gives the collected blocks, in order, to the last of the waiting steps. Surplus blocks are not judged.
    pub(super) fn settle(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        let mut owners = waiting[waiting.len().saturating_sub(self.outputs.len())..].iter();
        for (block, marks) in self.outputs.drain(..) {
            match owners.next() {
                Some(&owner) => {
                    self.page.steps[owner].block = Some(block);
                    self.page.steps[owner].marks.merge(&marks);
                }
                None => {
                    // A surplus block that shows an exception still means that the last step may fail.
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
