//! Parts that are not paired: illustrations, and parts that are ignored, hidden or in a tab that is not run.

use super::state::Pairing;
use crate::page::promise::leftover::{Looks, NotRun, Unjudged};
use crate::page::promise::step::{Step, Why};
use crate::page::reading::part::{Kind, Part};
use crate::page::reading::role::context::GapAbove;

impl Pairing<'_> {
    /// Adds a step that readers do not see. It takes no block, and does not separate other code from its
    /// block.
    pub fn hide(&mut self, step: Step, why: Why) {
        self.page.steps.push(Step { hidden: true, why, ..step });
    }

    /// Puts a node on the list of illustrations.
    pub fn leave(&mut self, node: &Part, reason: &str) {
        self.page.not_run.push(NotRun { line: node.span.line, reason: reason.into() });
        self.accounted.push(node.extent());
    }

    /// Lists a part that is marked `ignore` as an illustration, and dismisses the words that announced it.
    pub fn ignore(&mut self, node: &Part) {
        self.answer_announcements();
        self.leave(node, "marked `ignore`");
        if matches!(self.gap, GapAbove::LeadIn(_)) {
            self.gap = GapAbove::Prose;
        }
    }

    /// Takes a part in a tab that is not run. Output after the tabs still pairs with the chosen tab's code.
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
