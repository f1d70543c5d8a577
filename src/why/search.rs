//! Which moment to try next, given how a check came out at others. It runs nothing itself.

use std::mem::discriminant;

use super::question::CheckOutcome;

/// A check's outcome at each of a series of moments, which starts at its false end, usually today. An
/// outcome is `None` where the moment has not been tried.
pub struct OutcomeSeries(pub Vec<Option<CheckOutcome>>);

/// A range of untried moments: between two that were tried, or beyond the last that was tried.
struct UntriedRange<'a> {
    moments: std::ops::Range<usize>,
    nearer: &'a CheckOutcome,
    farther: Option<&'a CheckOutcome>,
}

impl OutcomeSeries {
    /// The index of the first moment at which the check holds.
    pub fn good(&self) -> Option<usize> {
        self.0.iter().position(|it| *it == Some(CheckOutcome::Holds))
    }

    /// The index of the last moment before `good` at which the check is false.
    pub fn bad_before(&self, good: usize) -> usize {
        self.0[..good]
            .iter()
            .rposition(|it| it.as_ref().and_then(CheckOutcome::words).is_some())
            .unwrap_or(0)
    }

    /// The middle of the nearest gap whose two ends have different outcomes, or whose far end is open.
    /// The check may have held in any such gap, and the time that matters is the one nearest to today.
    pub fn next_change(&self) -> Option<usize> {
        // Output that prints the version differs in every release. Then only the kind of outcome is compared.
        let words = Vec::from_iter(self.0.iter().flatten().filter_map(CheckOutcome::words));
        let is_always_new = words.len() >= 3
            && std::collections::HashSet::<_>::from_iter(&words).len() == words.len();
        let changes = |gap: &UntriedRange| {
            gap.farther.is_none_or(|farther| match is_always_new {
                true => discriminant(farther) != discriminant(gap.nearer),
                false => farther != gap.nearer,
            })
        };
        self.gaps().into_iter().find(changes).map(|gap| middle(&gap))
    }

    /// Like [`Self::next_change`], but goes on through the other gaps until the check holds somewhere.
    pub fn next_change_or_untried(&self) -> Option<usize> {
        match self.next_change() {
            None if self.good().is_none() => self.next_untried(),
            next => next,
        }
    }

    /// The middle of the widest gap, for a check that may have held only for a while.
    fn next_untried(&self) -> Option<usize> {
        self.gaps().iter().rev().max_by_key(|gap| gap.moments.len()).map(middle)
    }

    /// The gaps up to the nearest moment at which the check holds, or which is too early.
    fn gaps(&self) -> Vec<UntriedRange<'_>> {
        let mut tried =
            self.0.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?))).peekable();
        let mut gaps = Vec::new();
        while let Some((at, nearer)) =
            tried.next_if(|it| !matches!(it.1, CheckOutcome::Holds | CheckOutcome::TooEarly))
        {
            let (end, farther) = tried.peek().map_or((self.0.len(), None), |it| (it.0, Some(it.1)));
            gaps.push(UntriedRange { moments: at + 1..end, nearer, farther });
        }
        gaps.retain(|gap| !gap.moments.is_empty());
        gaps
    }
}

fn middle(gap: &UntriedRange) -> usize {
    gap.moments.start + gap.moments.len() / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Searches `length` moments. Returns the first at which the check holds, and how many were tried.
    fn search(length: usize, outcome: impl Fn(usize) -> CheckOutcome) -> (Option<usize>, usize) {
        let mut series = OutcomeSeries(vec![None; length]);
        let mut next = Some(0);
        while let Some(at) = next {
            series.0[at] = Some(outcome(at));
            next = series.next_change_or_untried();
        }
        (series.good(), series.0.iter().flatten().count())
    }

    #[test]
    fn one_release_among_64_takes_six_tries_beside_today() {
        for good in 1..64 {
            let since = |words: String, at| {
                if at >= good { CheckOutcome::Holds } else { CheckOutcome::Wrong(words) }
            };
            let (found, tries) = search(64, |at| since(String::new(), at));
            assert!(found == Some(good) && tries <= 7, "{good}: {tries}");
            let (found, tries) = search(64, |at| since(at.to_string(), at));
            assert!(found == Some(good) && tries <= 8, "{good}: {tries}");
        }
    }

    #[test]
    fn the_last_time_that_it_held_is_found_past_other_faults_and_in_a_single_release() {
        let mended = |at| match at {
            0..10 => CheckOutcome::Wrong("today".into()),
            12..40 => CheckOutcome::Crashes("earlier".into()),
            _ => CheckOutcome::Holds,
        };
        assert_eq!(search(64, mended).0, Some(10));
        let once =
            |at| if at == 37 { CheckOutcome::Holds } else { CheckOutcome::Wrong(String::new()) };
        assert_eq!(search(64, once).0, Some(37));
        assert_eq!(search(64, |_| CheckOutcome::Wrong(String::new())), (None, 64));
    }
}
