//! Decides whether a whole block matches.

use std::collections::{HashMap, VecDeque};

use super::output::{Line, clean, split_lines, without_blank_ends};
use super::pattern::{Labels, Pattern, squeeze};
use super::{Dots, Spacing, Strictness};

/// How often a label may be tried with another value. Past it the block does not match.
const LABEL_RETRIES: usize = 10_000;

/// An expected block.
pub struct Expected<'a> {
    pub patterns: Vec<Pattern>,
    /// Blank lines before the first pattern.
    pub skipped: usize,
    pub strictness: &'a Strictness,
}

impl<'a> Expected<'a> {
    pub fn parse(text: &str, strictness: &'a Strictness) -> Self {
        let lines: Vec<_> = split_lines(text).map(clean).collect();
        let kept = without_blank_ends(&lines, |line| line.is_empty());
        let patterns =
            lines[kept.clone()].iter().map(|line| Pattern::parse(line, strictness)).collect();
        Self { patterns, skipped: kept.start, strictness }
    }

    pub fn is_only_wildcards(&self) -> bool {
        !self.patterns.is_empty() && self.patterns.iter().all(Pattern::says_nothing)
    }

    /// A label that some placeholder is to differ from, and that none has.
    pub fn unknown_label(&self) -> Option<&String> {
        let tokens = || self.patterns.iter().flat_map(|pattern| &pattern.tokens);
        tokens()
            .flat_map(|token| token.unlike())
            .find(|label| tokens().all(|token| token.label() != Some(label)))
    }

    pub fn matches(&self, actual: &[Line]) -> bool {
        if self.strictness.any_order {
            self.matches_in_any_order(actual)
        } else {
            self.matches_in_order(actual)
        }
    }

    /// Whether it matches where the page lets spaces or `...` stand for a line break.
    pub fn matches_as_one_line(&self, actual: &[Line]) -> bool {
        let joint = match (self.strictness.spacing, self.strictness.dots) {
            (Spacing::Reflowed, _) => " ",
            (_, Dots::AcrossLines) => "\n",
            _ => return false,
        };
        let page: Vec<&str> = self.patterns.iter().map(|pattern| pattern.source.as_str()).collect();
        let printed: Vec<&str> = actual.iter().map(|line| line.text.as_ref()).collect();
        Pattern::parse(&page.join(joint), self.strictness).fits_text(&printed.join(joint))
    }

    /// The runs of lines between gaps are placed left to right. The leftmost place is always
    /// the best, unless it gave a label its value: only those places are tried again.
    fn matches_in_order(&self, actual: &[Line]) -> bool {
        let runs: Vec<&[Pattern]> = self.patterns.split(Pattern::is_gap).collect();
        let mut retries: Vec<(usize, usize, Labels)> = vec![(0, 0, Labels::new())];
        for _ in 0..LABEL_RETRIES {
            let Some((mut index, mut from, mut labels)) = retries.pop() else { break };
            while let Some(run) = runs.get(index) {
                let Some(last_start) = actual.len().checked_sub(run.len()) else { break };
                let earliest = if index + 1 == runs.len() { from.max(last_start) } else { from };
                let latest = if index == 0 { 0 } else { last_start };
                let Some((start, bound)) = place(run, actual, earliest..=latest, &labels) else {
                    break;
                };
                if let Some(bound) = bound.filter(|bound| bound.len() > labels.len()) {
                    retries.push((index, start + 1, std::mem::replace(&mut labels, bound)));
                }
                (index, from) = (index + 1, start + run.len());
            }
            if index == runs.len() {
                return true;
            }
        }
        false
    }

    fn matches_in_any_order(&self, actual: &[Line]) -> bool {
        let partners = self.partners(actual);
        let mut labels = Labels::new();
        let all_found = self.patterns.iter().zip(&partners).all(|(pattern, partner)| {
            pattern.is_gap()
                || partner.is_some_and(|line| pattern.matches(&actual[line], &mut labels))
        });
        let has_gap = self.patterns.iter().any(Pattern::is_gap);
        all_found && (has_gap || self.patterns.len() == actual.len())
    }

    /// Gives as many patterns as possible a line of their own, in any order.
    pub fn partners(&self, actual: &[Line]) -> Vec<Option<usize>> {
        let mut by_text: HashMap<String, VecDeque<usize>> = HashMap::new();
        for (index, line) in actual.iter().enumerate() {
            let text = if self.strictness.is_loose() {
                squeeze(&line.text)
            } else {
                line.text.to_string()
            };
            by_text.entry(text).or_default().push_back(index);
        }
        let mut partners: Vec<Option<usize>> = (self.patterns.iter())
            .map(|pattern| by_text.get_mut(pattern.literal()?)?.pop_front())
            .collect();
        let mut free: Vec<usize> = by_text.into_values().flatten().collect();
        free.sort_unstable();
        let mut pairing = Pairing { free: free.into(), taken: Vec::new() };
        for (index, pattern) in self.patterns.iter().enumerate() {
            if partners[index].is_none() && !pattern.is_gap() {
                pairing.seat(index, &|pattern, line| self.patterns[pattern].fits(&actual[line]));
            }
        }
        for (pattern, line) in pairing.taken {
            partners[pattern] = Some(line);
        }
        partners
    }
}

/// The first of `starts` where `run` matches, with the labels after it if the run has any.
fn place(
    run: &[Pattern],
    actual: &[Line],
    starts: std::ops::RangeInclusive<usize>,
    labels: &Labels,
) -> Option<(usize, Option<Labels>)> {
    let has_labels = run.iter().any(Pattern::has_labels);
    // The line that failed last is tried first, so repetitive output costs one check per place.
    let mut suspect = 0;
    for start in starts {
        if run.get(suspect).is_some_and(|pattern| !pattern.fits(&actual[start + suspect])) {
            continue;
        }
        let mut bound = if has_labels { labels.clone() } else { Labels::new() };
        match run
            .iter()
            .zip(&actual[start..])
            .position(|(pattern, line)| !pattern.matches(line, &mut bound))
        {
            Some(failed) => suspect = failed,
            None => return Some((start, has_labels.then_some(bound))),
        }
    }
    None
}

/// A maximum bipartite matching of patterns to lines, grown by augmenting paths.
struct Pairing {
    free: VecDeque<usize>,
    /// Pattern and line.
    taken: Vec<(usize, usize)>,
}

impl Pairing {
    fn seat(&mut self, newcomer: usize, fits: &dyn Fn(usize, usize) -> bool) {
        // For each seat reached, the seat whose pattern would move to it; `None` is the newcomer.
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
