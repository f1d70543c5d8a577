//! The roles that a part can have, and what stands around the part.

use super::printing::{may_print, only_defines, prints};
use crate::page::promise::language::Language;
use crate::page::promise::leftover::Looks;
use crate::page::promise::step::{Step, Why};
use crate::page::reading::part::LeadIn;
use crate::page::reading::words::{Announcers, sentences};
use crate::syntax::names::{Names, is_builtin};
use crate::text::has_word;

/// A name is looked for in at most this many earlier steps, so that a long page stays quick to read.
const MOST_SEARCHED: usize = 200;

pub const NO_CODE: &str =
    "no Python or shell code comes right before this block; mark it `ignore` if it is not output";
pub const TOO_FAR: &str =
    "text or a heading parts it from the code; put \"Output:\" above it to have it compared";

pub const TAGGED: Why = "it is tagged as code";
pub const ANNOUNCED: Why = "the words above it announce output";
pub const POINTED_AT: Why = "the sentence above it speaks of output";
pub const ADJACENT: Why = "it comes right after code that may print";

pub enum Role {
    Code(Language, Why),
    /// Untagged text that reads as Python. It may be an illustration that cannot run.
    LikelyPython,
    Cell,
    Session,
    Block(Why),
    /// A block whose code is inline in the sentence above it.
    BlockOf(InlineCode),
    Prose,
    Unjudged(Looks, String),
    Illustration(String),
    /// Code with blanks for the reader to fill in.
    Exercise,
}

pub struct InlineCode {
    pub language: Language,
    pub code: String,
    /// The row of the code in its paragraph, counted from 0.
    pub row: usize,
    /// The sentence is about running the code, so a crash is the page's fault.
    pub is_sure: bool,
}

/// What separates a part from the last code or block.
#[derive(Clone, Copy, PartialEq)]
pub enum GapAbove {
    Nothing,
    LeadIn(LeadIn),
    Prose,
    /// A heading, or prose after a block: what follows is about something else.
    Break,
}

pub struct Context<'a> {
    pub announcers: &'a Announcers,
    /// The last step, unless it has its block already.
    pub step: Option<&'a Step>,
    /// All the steps so far.
    pub earlier: &'a [Step],
    pub gap: GapAbove,
    /// The paragraph right before the node.
    pub prose: &'a str,
    /// A lead-in or a block comes right after the node.
    pub is_before_output: bool,
}

impl Context<'_> {
    /// The role of a block, unless the prose suggests that it is the output of code that is in no fence.
    pub fn block(&self, why: Why) -> Role {
        let mut calls = self.prose.split('`').skip(1).step_by(2).filter(|code| code.ends_with(')'));
        match self.step {
            Some(_) if sentences::supposes_a_change(self.prose) => unjudged(
                "it is the output of code that the reader is to change; put that code in a fence to have it run",
            ),
            Some(step)
                if calls.any(|call| {
                    let is_another =
                        call.contains('.') && !step.code.contains(call.trim_end_matches(')'));
                    only_defines(step) || (is_another && !prints(step))
                }) =>
            {
                unjudged(
                    "it may be the output of code in the prose; put that code in a fence to have it run",
                )
            }
            _ => Role::Block(why),
        }
    }

    /// Whether a reader expects output here. After code that prints, a final colon in the prose is enough, so
    /// this works in any human language.
    pub fn is_output_due(&self) -> bool {
        let step = self.step.filter(|step| !only_defines(step));
        match self.gap {
            GapAbove::LeadIn(LeadIn::Heading) => self.step.is_some(),
            GapAbove::LeadIn(_) => true,
            GapAbove::Nothing => step.is_some_and(may_print),
            GapAbove::Prose if sentences::points_at_output(self.prose) => {
                step.is_some_and(may_print)
            }
            GapAbove::Prose => {
                sentences::points_ahead(self.prose)
                    && !sentences::is_about_input(self.prose)
                    && step.is_some_and(prints)
            }
            GapAbove::Break => false,
        }
    }

    /// Whether `name` is a builtin, or is bound by an earlier Python step.
    pub fn knows(&self, name: &str) -> bool {
        let python = self
            .earlier
            .iter()
            .rev()
            .take(MOST_SEARCHED)
            .filter(|step| step.language == Language::Python);
        let may_bind = |step: &&Step| has_word(&step.code, name) || step.code.contains("import *");
        let binds = |step: &Step| {
            Names::of(&step.code).bound.iter().any(|it| it.name == name || it.name == "*")
        };
        is_builtin(name) || python.filter(may_bind).any(binds)
    }

    /// Whether the name is that of a function, a class or a module of the page.
    pub fn defines(&self, name: &str) -> bool {
        let starts = ["def", "class", "import"].map(|keyword| format!("{keyword} {name}"));
        let mut steps = self.earlier.iter().rev().take(MOST_SEARCHED);
        steps.any(|step| starts.iter().any(|start| has_word(&step.code, start)))
    }

    pub fn too_far(&self) -> Role {
        unjudged(if self.step.is_some() { TOO_FAR } else { NO_CODE })
    }
}

pub fn unjudged(reason: &str) -> Role {
    Role::Unjudged(Looks::LikeOutput, reason.into())
}
