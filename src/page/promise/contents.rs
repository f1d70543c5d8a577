//! All that the reading of one page finds.

use std::collections::BTreeSet;

use super::exercise::Exercise;
use super::flaw::{Parsed, flaw};
use super::hidden::{HiddenClaim, HiddenFacts};
use super::leftover::{NotRun, Omission, Unjudged};
use super::step::Step;

/// The limit on a page's steps, values in comments, and parts that are not run, taken together. Each takes
/// about a kilobyte, so this keeps the largest page within twenty times its size in memory.
pub const MOST_ITEMS: usize = 150_000;

pub fn too_many_items<T>(line: usize) -> Parsed<T> {
    flaw(
        line,
        "the page has more than the limit of 150,000 steps and other fences; split it into lessons",
    )
}

#[derive(Default)]
pub struct PageContents {
    pub steps: Vec<Step>,
    pub unjudged: Vec<Unjudged>,
    pub not_run: Vec<NotRun>,
    pub omissions: Vec<Omission>,
    pub facts: Vec<HiddenFacts>,
    pub claims: Vec<HiddenClaim>,
    pub exercises: Vec<Exercise>,
    /// The keys of `[replace]` that occur in the page's code or output.
    pub replaced: BTreeSet<String>,
}

impl PageContents {
    /// The number of items that count towards [`MOST_ITEMS`], except for values in comments, which are found
    /// last.
    pub fn count(&self) -> usize {
        self.steps.len() + self.unjudged.len() + self.not_run.len()
    }
}
