//! Decides whether a whole block matches.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use super::lines::ComparedLines;
use super::pattern::{Labels, Pattern, squeeze};
use super::{Dots, Spacing, Strictness};

/// The limit on backtracking to give labels other values. Past it, the block counts as not matching.
const LABEL_RETRIES: usize = 10_000;

/// An expected block.
pub struct Expected<'a> {
    pub patterns: Vec<Pattern>,
    /// The block's lines, one for each pattern.
    pub lines: ComparedLines<'a>,
    pub strictness: &'a Strictness,
}

impl<'a> Expected<'a> {
    pub fn parse(text: &'a str, strictness: &'a Strictness) -> Self {
        let lines = ComparedLines::new(text, &[]);
        let patterns = lines.iter().map(|line| Pattern::parse(line.text, strictness)).collect();
        Self { patterns, lines, strictness }
    }

    /// How many blank lines come before the first pattern.
    pub fn skipped(&self) -> usize {
        self.lines.blank_ends.0
    }

    pub fn is_only_wildcards(&self) -> bool {
        !self.patterns.is_empty() && self.patterns.iter().all(Pattern::says_nothing)
    }

    /// A label that a placeholder must differ from, as `b` in `<uuid:a!b>`, but that no placeholder defines.
    pub fn unknown_label(&self) -> Option<&String> {
        let tokens = || self.patterns.iter().flat_map(|pattern| &pattern.tokens);
        tokens()
            .flat_map(|token| token.unlike())
            .find(|label| tokens().all(|token| token.label() != Some(label)))
    }

    /// For each pattern, the range of output lines that it matches. `None` if the block does not match.
    pub fn pair_with(&self, actual: &ComparedLines) -> Option<Vec<Range<usize>>> {
        if !self.patterns.iter().any(Pattern::is_gap) && self.patterns.len() != actual.len() {
            None
        } else if self.strictness.any_order {
            self.pair_in_any_order(actual)
        } else {
            self.pair_in_order(actual)
        }
    }

    /// The whole block as one pattern, if that matches `actual` and the page lets spaces or `...`
    /// stand for a line break.
    pub fn as_one_pattern_for(&self, actual: &ComparedLines) -> Option<Pattern> {
        if self.strictness.spacing != Spacing::Reflowed && self.strictness.dots != Dots::AcrossLines
        {
            return None;
        }
        let pattern = Pattern::parse(self.lines.joined(0..self.lines.len()), self.strictness);
        pattern.fits_text(actual.joined(0..actual.len())).then_some(pattern)
    }

    /// Splits the patterns at each `...` line, and matches each run of patterns at its earliest position.
    ///
    /// A later position can only help if the run gave a label its value, so only such runs are retried.
    fn pair_in_order(&self, actual: &ComparedLines) -> Option<Vec<Range<usize>>> {
        let runs: Vec<&[Pattern]> = self.patterns.split(Pattern::is_gap).collect();
        let mut retries: Vec<(usize, usize, Labels)> = vec![(0, 0, Labels::new())];
        let mut starts = Vec::new();
        for _ in 0..LABEL_RETRIES {
            let (retried, mut from, mut labels) = retries.pop()?;
            starts.truncate(retried);
            for (index, run) in runs.iter().enumerate().skip(retried) {
                let Some(last_start) = actual.len().checked_sub(run.len()) else { break };
                let earliest = if index + 1 == runs.len() { from.max(last_start) } else { from };
                let latest = if index == 0 { 0 } else { last_start };
                let Some((start, bound)) = place(run, actual, earliest..=latest, &labels) else {
                    break;
                };
                if let Some(bound) = bound.filter(|bound| bound.len() > labels.len()) {
                    retries.push((index, start + 1, std::mem::replace(&mut labels, bound)));
                }
                starts.push(start);
                from = start + run.len();
            }
            if starts.len() == runs.len() {
                return Some(lines_of_runs(&runs, &starts));
            }
        }
        None
    }

    fn pair_in_any_order(&self, actual: &ComparedLines) -> Option<Vec<Range<usize>>> {
        let mut labels = Labels::new();
        let take = |(pattern, partner): (&Pattern, Option<usize>)| match partner {
            Some(line) => pattern.matches(&actual.get(line), &mut labels).then_some(line..line + 1),
            None => pattern.is_gap().then_some(0..0),
        };
        self.patterns.iter().zip(self.partners(actual)).map(take).collect()
    }

    /// For each pattern, the index of its output line, ignoring order. No line is used twice.
    pub fn partners(&self, actual: &ComparedLines) -> Vec<Option<usize>> {
        let mut by_text: HashMap<&str, VecDeque<usize>> = HashMap::new();
        for (index, pattern) in self.patterns.iter().enumerate() {
            if let Some(text) = pattern.literal() {
                by_text.entry(text).or_default().push_back(index);
            }
        }
        let (mut partners, mut free) = (vec![None; self.patterns.len()], VecDeque::new());
        for (index, line) in actual.iter().enumerate() {
            let squeezed = self.strictness.is_loose().then(|| squeeze(line.text));
            match by_text
                .get_mut(squeezed.as_deref().unwrap_or(line.text))
                .and_then(VecDeque::pop_front)
            {
                Some(pattern) => partners[pattern] = Some(index),
                None => free.push_back(index),
            }
        }
        let mut pairing = BipartiteMatching { free, taken: Vec::new() };
        for (index, pattern) in self.patterns.iter().enumerate() {
            if partners[index].is_none() && !pattern.is_gap() {
                pairing
                    .seat(index, &|pattern, line| self.patterns[pattern].fits(&actual.get(line)));
            }
        }
        for (pattern, line) in pairing.taken {
            partners[pattern] = Some(line);
        }
        partners
    }
}

/// The output lines of each pattern, given where each run starts. A gap gets the lines between two runs.
fn lines_of_runs(runs: &[&[Pattern]], starts: &[usize]) -> Vec<Range<usize>> {
    let mut taken = Vec::new();
    for (index, (run, &start)) in runs.iter().zip(starts).enumerate() {
        let end = start + run.len();
        taken.extend((start..end).map(|line| line..line + 1));
        taken.extend(starts.get(index + 1).map(|&next| end..next));
    }
    taken
}

/// The first of `starts` where `run` matches. If the run has labels, the updated `labels` come with it.
fn place(
    run: &[Pattern],
    actual: &ComparedLines,
    starts: std::ops::RangeInclusive<usize>,
    labels: &Labels,
) -> Option<(usize, Option<Labels>)> {
    let has_labels = run.iter().any(Pattern::has_labels);
    // The line that failed last is tried first, so repetitive output costs one check per place.
    let mut suspect = 0;
    for start in starts {
        if run.get(suspect).is_some_and(|pattern| !pattern.fits(&actual.get(start + suspect))) {
            continue;
        }
        let mut bound = if has_labels { labels.clone() } else { Labels::new() };
        match run
            .iter()
            .zip(start..)
            .position(|(pattern, line)| !pattern.matches(&actual.get(line), &mut bound))
        {
            Some(failed) => suspect = failed,
            None => return Some((start, has_labels.then_some(bound))),
        }
    }
    None
}

/// A maximum bipartite matching of patterns to lines, grown by augmenting paths.
struct BipartiteMatching {
    /// The lines that no pattern has yet.
    free: VecDeque<usize>,
    /// The pairs so far, as the index of a pattern and the index of its line.
    taken: Vec<(usize, usize)>,
}

impl BipartiteMatching {
    /// Gives the pattern `newcomer` a line if it can, by moving other patterns to other lines that they fit.
    fn seat(&mut self, newcomer: usize, fits: &dyn Fn(usize, usize) -> bool) {
        // A seat is an index into `taken`. For each seat reached, this has the seat whose pattern
        // would take its line; `None` is the newcomer.
        let mut wanted_by: HashMap<usize, Option<usize>> = HashMap::new();
        let mut queue = VecDeque::from([None]);
        while let Some(mover) = queue.pop_front() {
            let pattern = mover.map_or(newcomer, |seat: usize| self.taken[seat].0);
            let found = self.free.iter().position(|&line| fits(pattern, line));
            if let Some(mut line) = found.and_then(|position| self.free.remove(position)) {
                let mut moving = mover;
                while let Some(seat) = moving {
                    line = std::mem::replace(&mut self.taken[seat].1, line);
                    moving = wanted_by[&seat];
                }
                self.taken.push((newcomer, line));
                return;
            }
            if self.free.is_empty() {
                return;
            }
            for (seat, &(_, line)) in self.taken.iter().enumerate() {
                if !wanted_by.contains_key(&seat) && fits(pattern, line) {
                    wanted_by.insert(seat, mover);
                    queue.push_back(Some(seat));
                }
            }
        }
    }
}
