//! Everything that a lesson promises, as one list. The report has one check for each item.

use super::Entry;
use crate::course::{Claim, Fact, Statement};
use crate::page::{Block, Step};

/// A number is the item's place among the lesson's steps, facts or claims, and so in its record.
#[derive(Clone, Copy)]
pub enum Promise<'a> {
    /// The code runs, and prints its block if it has one.
    Step(usize, &'a Step),
    Unpaired(&'a Block, &'a str),
    Fact(usize, &'a Fact),
    Statement(usize, &'a Claim, &'a Statement),
}

impl Entry {
    /// Code and output in the page's order, then the facts, then the statements of the prose.
    pub fn promises(&self) -> Vec<Promise<'_>> {
        let page = &self.page;
        let mut shown = Vec::new();
        for (index, step) in page.steps.iter().enumerate() {
            let line = step.written_block().map_or(step.line, |block| block.span.line);
            shown.push((line, Promise::Step(index, step)));
        }
        for (block, reason) in &page.unpaired {
            shown.push((block.span.line, Promise::Unpaired(block, reason)));
        }
        shown.sort_by_key(|(line, _)| *line);

        let mut stated = Vec::new();
        for (index, claim) in self.claims.iter().enumerate() {
            for statement in &claim.statements {
                let line = page.find_phrase(&statement.anchor).or(claim.line);
                stated.push((line, Promise::Statement(index, claim, statement)));
            }
        }
        stated.sort_by_key(|(line, _)| *line);

        let facts = self.facts.iter().enumerate().map(|(index, fact)| Promise::Fact(index, fact));
        let shown = shown.into_iter().map(|(_, promise)| promise);
        shown.chain(facts).chain(stated.into_iter().map(|(_, promise)| promise)).collect()
    }
}
