//! Everything that a lesson promises, as one list. The report has one check for each item.

use super::Entry;
use crate::course::{Claim, Fact, ProseStatement};
use crate::page::{CommentValue, Step, Unjudged};

/// One promise of a lesson. Each `usize` is an index among the lesson's steps, facts or claims, which
/// is also the index of the result in the lesson's record.
#[derive(Clone, Copy)]
pub enum Promise<'a> {
    /// The code runs, and prints its block if it has one.
    Step(usize, &'a Step),
    /// A comment in that step's code gives a value.
    Value(usize, &'a Step, &'a CommentValue),
    Unjudged(&'a Unjudged),
    Fact(usize, &'a Fact),
    Statement(usize, &'a Claim, &'a ProseStatement),
}

impl<'a> Promise<'a> {
    /// The step whose code or block makes this promise.
    pub fn step(&self) -> Option<&'a Step> {
        match *self {
            Self::Step(_, step) | Self::Value(_, step, _) => Some(step),
            _ => None,
        }
    }
}

impl Entry {
    /// Code and output in the page's order, then the facts, then the statements of the prose.
    pub fn promises(&self) -> Vec<Promise<'_>> {
        let page = &self.page;
        let mut shown = Vec::new();
        for (index, step) in page.steps.iter().enumerate() {
            let line = step.reported_line();
            shown.push((line, Promise::Step(index, step)));
            shown.extend(
                step.values.iter().map(|value| (value.line, Promise::Value(index, step, value))),
            );
        }
        shown.extend(page.unjudged.iter().map(|item| (item.line, Promise::Unjudged(item))));
        shown.sort_by_key(|(line, _)| *line);

        let mut stated = Vec::new();
        for (index, claim) in self.claims.iter().enumerate() {
            for statement in &claim.statements {
                let line = claim.line_of(statement, page);
                stated.push((line, Promise::Statement(index, claim, statement)));
            }
        }
        stated.sort_by_key(|(line, _)| *line);

        let facts = self.facts.iter().enumerate().map(|(index, fact)| Promise::Fact(index, fact));
        let shown = shown.into_iter().map(|(_, promise)| promise);
        shown.chain(facts).chain(stated.into_iter().map(|(_, promise)| promise)).collect()
    }
}
