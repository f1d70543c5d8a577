//! Fills in the sections of `facts` that an author left empty. A fact that is written never changes.

use crate::course::{Aspect, Entry};
use crate::expect::NewLine;
use crate::page::{Block, Span};
use crate::record::Observation;

/// For each empty section, its heading as a block, and the lines to replace that block with. `runs` has
/// the observed facts of each of the two runs.
pub fn filled_sections(entry: &Entry, runs: [&[Observation]; 2]) -> Vec<(Block, Vec<NewLine>)> {
    let page = entry.page.lines();
    let fill = |index: usize, line: usize| {
        let [Observation::Found(first), Observation::Found(second)] =
            [runs[0].get(index)?, runs[1].get(index)?]
        else {
            return None;
        };
        let (margin, heading) = page.get(line - 1)?.split_at(page.get(line - 1)?.find('[')?);
        // Keep only the facts on which both runs agree. A sum of random numbers, for example, is not a fact.
        let lasting =
            first.actual.lines().filter(|fact| second.actual.lines().any(|same| same == *fact));
        let facts = lasting.map(|fact| NewLine { kept: None, text: fact.into() });
        let lines = std::iter::once(NewLine { kept: Some(0), text: heading.into() }).chain(facts);
        let span = Span { line, margin: margin.into(), ..Span::default() };
        Some((Block { text: heading.into(), span, ..Block::default() }, lines.collect()))
    };
    let blanks = entry.facts.iter().enumerate().filter(|(_, fact)| fact.aspect == Aspect::Blank);
    blanks.filter_map(|(index, fact)| fill(index, fact.line?)).collect()
}
