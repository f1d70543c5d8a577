//! Parts that take no place in the pairing: those that are marked, hidden or in another tab.

use super::state::Pairing;
use crate::page::promise::leftover::{Looks, NotRun, Unjudged};
use crate::page::promise::step::{Step, Why};
use crate::page::reading::part::{Kind, Part};
use crate::page::reading::role::context::Gap;

impl Pairing<'_> {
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
}
