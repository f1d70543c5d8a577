//! How a paragraph or a heading between code and its block affects their pairing.

use super::state::{NO_FENCE, Pairing};
use crate::page::promise::language::Language;
use crate::page::promise::leftover::{Looks, Unjudged};
use crate::page::promise::step::CommentValue;
use crate::page::reading::part::{Kind, Part};
use crate::page::reading::role::context::GapAbove;
use crate::page::reading::words::sentences;
use crate::page::reading::{recognize, role};

impl Pairing<'_> {
    pub fn pass_text(&mut self, node: &Part) {
        let is_awaited = self.awaited().is_some();
        let is_value_due = is_awaited
            && (self.gap == GapAbove::Nothing
                || (self.gap == GapAbove::Prose && sentences::points_ahead(&self.prose)));
        self.prose.clone_from(&node.text);
        (self.prose_line, self.foretold) = (node.span.line, None);
        match node.kind {
            Kind::Heading(_) => {
                self.report_announcements();
                if !self.outputs.is_empty() {
                    self.settle();
                }

                self.gap = GapAbove::Break;
            }
            Kind::LeadIn(lead_in) => {
                // "Output:" under a heading or in a tab of that name is one announcement.
                let repeats = matches!(self.gap, GapAbove::LeadIn(_));
                if repeats && let Some(earlier) = self.announcements.pop() {
                    self.accounted.push(earlier.extent());
                }
                self.gap = GapAbove::LeadIn(lead_in);
                self.announcements.push(node.clone());
            }
            _ => {
                self.take_promised_exception(node);
                let is_output = || {
                    self.announcers.quotes_output(&node.text)
                        || (is_value_due && sentences::is_bare_value(&node.text))
                };
                if is_awaited && self.gap != GapAbove::Break && is_output() {
                    self.announcements.push(node.clone());
                } else if self.states_a_result(node) {
                    self.page.unjudged.push(Unjudged::new(
                        Looks::LikeOutput,
                        &node.whole_block(),
                        NO_FENCE,
                    ));
                    self.accounted.push(node.extent());
                } else if self.announcers.foretells_output(&node.text) {
                    self.foretold = Some(node.clone());
                }
                // After a block, prose is about something else, unless it announces another.
                let is_over =
                    !self.outputs.is_empty() || self.ends_session || self.gap == GapAbove::Break;
                self.gap = if is_over { GapAbove::Break } else { GapAbove::Prose };
            }
        }
    }

    pub fn states_a_result(&self, paragraph: &Part) -> bool {
        role::states_a_result(&paragraph.text, &self.context(false))
    }

    /// Records the exception, if the paragraph right under some Python says that the code raises one.
    fn take_promised_exception(&mut self, node: &Part) {
        let is_python = self.awaited().is_some_and(|step| step.language == Language::Python);
        if let Some(exception) = sentences::promised_exception(&node.text)
            && is_python
            && self.gap == GapAbove::Nothing
            && let Some(step) = self.waiting.last().map(|&index| &mut self.page.steps[index])
            && !recognize::ends_in_a_definition(&step.code)
        {
            step.values.push(CommentValue::raised_by_the_step(node.span.line, exception));
        }
    }
}
