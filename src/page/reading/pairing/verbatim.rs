//! Acts on the role of a part that is not text.

use super::state::Pairing;
use crate::page::promise::flaw::Parsed;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::{Looks, Unjudged};
use crate::page::promise::marks::{Doubt, Marks};
use crate::page::promise::step::{Block, MaybeMore, Step, Why};
use crate::page::reading::omissions::{self, HAS_BLANKS};
use crate::page::reading::part::{Kind, LeadIn, Part};
use crate::page::reading::role::context::{GapAbove, InlineCode, Role};
use crate::page::reading::words::{Announcers, sentences};
use crate::page::reading::{prompts, role};
use crate::text::dedent;

impl Pairing<'_> {
    /// Takes a node that is not text. `next` is the node after it.
    pub fn take(&mut self, node: &Part, marks: &Marks, next: Option<&Part>) -> Parsed<()> {
        if node.kind == Kind::OutputOrHeading {
            if let Some((block, _)) = self.outputs.last_mut() {
                block.maybe_more = Some(MaybeMore {
                    line: node.span.line,
                    text: node.text.clone(),
                    reads_as_prose: false,
                });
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
            Role::Code(language, why) => self.take_code(node, language, &marks, why)?,
            Role::LikelyPython => {
                marks.doubt.get_or_insert(Doubt::of_a_crash(
                    "it has no language, and does not run as Python",
                ));
                self.take_code(
                    node,
                    Language::Python,
                    &marks,
                    "it has no language, and reads as Python",
                )?;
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
                let step = self.placed(step, node, &marks);
                // A cell that stores nothing may have its output in the text below it.
                if step.written_block().is_none() {
                    self.wait(step);
                } else {
                    self.page.steps.push(step);
                }
                self.gap = GapAbove::Break;
            }
            Role::Session => self.take_session(node, &marks)?,
            Role::Block(why) => self.take_block(node, marks, why),
            Role::BlockOf(InlineCode { language, code, row, is_sure }) => {
                self.answer_announcements();
                self.settle();
                let mut step = Step::new(language, code, self.prose_line + row);
                step.marks.doubt = (!is_sure).then(|| {
                    Doubt::of_a_crash("the code in the sentence does not run as it stands")
                });
                let gap = self.gap;
                self.wait(Step {
                    is_inline: true,
                    why: "it is in the sentence that introduces a block",
                    ..step
                });
                self.gap = if gap == GapAbove::Break { GapAbove::Prose } else { gap };
                self.take_block(node, marks, "the sentence above it has its code");
            }
            Role::Unjudged(looks, reason) => {
                if looks == Looks::LikeCode && !matches!(self.gap, GapAbove::LeadIn(_)) {
                    self.start_code();
                } else {
                    self.answer_announcements();
                }
                self.page.unjudged.push(Unjudged::new(looks, &node.whole_block(), &reason));
                if looks == Looks::LikeCode {
                    // Output that follows code which is not run belongs to that code, and to no earlier step.
                    self.settle();
                    self.gap = GapAbove::Nothing;
                } else if matches!(self.gap, GapAbove::LeadIn(_)) || node.kind.is_transparent() {
                    // This part is the announced output, so the announcement does not apply to the next one.
                    self.gap = GapAbove::Prose;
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

    fn take_block(&mut self, node: &Part, marks: Marks, why: Why) {
        self.answer_announcements();
        let is_announced = match (&node.kind, self.gap) {
            (Kind::Output, _) | (_, GapAbove::LeadIn(_)) => true,
            (Kind::Table, _) => false,
            (_, gap) => gap == GapAbove::Prose && sentences::hints_at_output(&self.prose),
        };
        let is_guessed =
            !is_announced && (self.gap == GapAbove::Prose || node.kind != Kind::Untagged);
        let block = without_labels(node, self.awaited(), self.announcers);
        self.outputs.push((
            Block {
                why,
                is_guessed,
                is_weakly_guessed: is_guessed && self.gap == GapAbove::Prose,
                is_announced,
                is_markup: node.kind == Kind::Table,
                ..block
            },
            marks,
        ));
        self.gap = GapAbove::Nothing;
    }
}

/// A fence as a block, without a caption such as "Output" on its first line, or an IDE's "Process finished"
/// on its last.
fn without_labels(node: &Part, step: Option<&Step>, announcers: &Announcers) -> Block {
    let lines: Vec<&str> = node.text.lines().collect();
    let is_added = |word: &str| {
        let has_it = |line: &str| {
            !prompts::is_comment_or_blank(line)
                && line.to_lowercase().contains(&word.to_lowercase())
        };
        step.is_some_and(|step| !step.code.lines().any(has_it))
    };
    let is_caption = |line: &str| {
        let words = line.trim_matches(|c: char| !c.is_alphanumeric());
        (announcers.is_sure(words) && is_added(words))
            || (line.starts_with("[secondary_label ") && is_added("output"))
    };
    let (start, end) = match lines.as_slice() {
        [first, .., last] => (
            usize::from(is_caption(first)),
            lines.len()
                - usize::from(*last == "Process finished with exit code 0" && is_added("finished")),
        ),
        _ => (0, lines.len()),
    };
    node.block(node.span.line + start, &lines[start..end])
}
