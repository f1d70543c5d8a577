//! All that the reading of one page finds.

use std::collections::BTreeSet;

use super::hidden::{HiddenClaim, HiddenFacts};
use super::leftover::{NotRun, Omission, Unjudged};
use super::step::Step;

#[derive(Default)]
pub struct Contents {
    pub steps: Vec<Step>,
    pub unjudged: Vec<Unjudged>,
    pub not_run: Vec<NotRun>,
    pub omissions: Vec<Omission>,
    pub facts: Vec<HiddenFacts>,
    pub claims: Vec<HiddenClaim>,
    /// The texts under `[replace]` that the page has.
    pub replaced: BTreeSet<String>,
}
