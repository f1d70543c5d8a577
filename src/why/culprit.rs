//! Narrows a range of moments down to the one release that turns a check false.

use std::collections::BTreeSet;

use anyhow::Result;

use super::finding::{Cause, Culprit};
use super::lab::Lab;
use super::question::CheckOutcome;
use super::timeline::{TimelineIndex, is_stable};
use crate::record::{PYTHON, Versions};
use crate::syntax::chance;
use crate::text::some_of;

/// The usual number of runs for one check. The runs that the search has not used go to repeating its result.
const USUAL_RUNS: usize = 10;
const FEWEST_REPEATS: usize = 2;
/// The fewest repeats for code that draws random numbers, which may pass or fail twice by chance.
const REPEATS_AGAINST_CHANCE: usize = 8;
/// Moments that were not judged can hide the turn. Their untried neighbours are all tried only if the
/// good and the bad moment are at most this far apart.
const LONGEST_STRETCH: usize = 16;

/// Two sets of versions: the check holds with one, and is false with the other.
pub struct TurningPoint {
    pub good: Versions,
    pub bad: Versions,
}

impl Lab<'_> {
    /// Bisects the releases between the stops `bad` and `good`. `company` are the questions that turn
    /// between the same two stops, which each run answers too.
    pub fn narrow(
        &mut self,
        question: usize,
        bad: TimelineIndex,
        good: TimelineIndex,
        company: &BTreeSet<usize>,
    ) -> Result<TurningPoint> {
        let between = |bad: TimelineIndex, good: TimelineIndex| -> Vec<TimelineIndex> {
            if good < bad { (good..=bad).rev().collect() } else { (bad..=good).collect() }
        };
        // Most checks are turned by a release of a main package. Such releases are few, so try them first.
        let mut likeliest = between(bad, good);
        likeliest.retain(|it| {
            [bad, good].contains(it) || self.history.timeline.is_next_to_a_main_release(*it)
        });
        let (bad, good) = self.bisect(question, &likeliest, company)?;
        let (bad, good) = self.bisect(question, &between(bad, good), company)?;
        let [good, bad] =
            [self.history.at(good)?, self.history.at(bad)?].map(Option::unwrap_or_default);
        Ok(TurningPoint { good, bad })
    }

    /// The check is false at the first of `moments`, and holds at the last. Returns the closest pair of
    /// moments of which the same is true, as `(bad, good)`.
    fn bisect(
        &mut self,
        question: usize,
        moments: &[TimelineIndex],
        company: &BTreeSet<usize>,
    ) -> Result<(TimelineIndex, TimelineIndex)> {
        loop {
            let series = self.series(question, moments);
            let good = series.good().unwrap_or(moments.len() - 1);
            let bad = series.bad_before(good);
            let untried = if good - bad <= LONGEST_STRETCH {
                (bad..good).find(|&at| series.0[at].is_none())
            } else {
                None
            };
            match series.next_change().or(untried) {
                Some(next) => self.visit(moments[next], company.clone())?,
                None => return Ok((moments[bad], moments[good])),
            }
        }
    }

    /// Changes one package at a time from the good versions to the bad, until the check turns.
    ///
    /// Returns the narrowed turn. It still differs in several packages if no single one turns the check.
    pub fn isolate(
        &mut self,
        question: usize,
        TurningPoint { mut good, bad }: TurningPoint,
        company: &BTreeSet<usize>,
    ) -> Result<TurningPoint> {
        let fault = self.known(question, &bad).cloned();
        'progress: while changed(&good, &bad).len() > 1 {
            for package in changed(&good, &bad) {
                // A release may need packages that were not there before.
                let mut step: Versions = bad.clone().into_iter().chain(good.clone()).collect();
                step.insert(package.clone(), bad[&package].clone());
                self.learn(&step, company.clone())?;
                match self.known(question, &step) {
                    Some(CheckOutcome::Holds) => {
                        good = step;
                        continue 'progress;
                    }
                    // Require the same fault: a different one would come from incompatible releases.
                    outcome if outcome == fault.as_ref() => {
                        return Ok(TurningPoint { good, bad: step });
                    }
                    _ => {}
                }
            }
            break;
        }
        Ok(TurningPoint { good, bad })
    }

    /// Runs the good and the bad versions again, since output that varies can look like a turn. Returns
    /// a cause for each of the `asked` questions, which all have this `turn`.
    pub fn confirm(
        &mut self,
        turn: &TurningPoint,
        asked: &BTreeSet<usize>,
    ) -> Result<Vec<(usize, Cause)>> {
        let draws = |&question: &usize| {
            let entry = &self.setting.plan.entries[self.setting.questions[question].entry];
            let any_code =
                |holds: fn(&str) -> bool| entry.page.steps.iter().any(|it| holds(&it.code));
            any_code(chance::draws) && !any_code(chance::seeds) && entry.settings.seed.is_none()
        };
        let so_far = asked.iter().map(|&it| self.tried(it).count()).max().unwrap_or(0);
        let fewest = if asked.iter().any(draws) { REPEATS_AGAINST_CHANCE } else { FEWEST_REPEATS };
        let (mut steady, mut causes) = (asked.clone(), Vec::new());
        // Each side runs twice in a row, to catch output that alternates from run to run.
        let sides = [&turn.good, &turn.good, &turn.bad, &turn.bad].into_iter().cycle();
        for side in sides.take(USUAL_RUNS.saturating_sub(so_far).max(fewest)) {
            for (question, outcome) in self.run(side, &steady)? {
                if (outcome == CheckOutcome::Holds) != (*side == turn.good) {
                    steady.remove(&question);
                    causes.push((question, Cause::UNSTEADY));
                }
            }
            if steady.is_empty() {
                break;
            }
        }
        for question in steady {
            causes.push((question, self.cause_of(question, turn)?));
        }
        Ok(causes)
    }

    fn cause_of(
        &mut self,
        question: usize,
        TurningPoint { good, bad }: &TurningPoint,
    ) -> Result<Cause> {
        let changes = changed(good, bad);
        let [package] = &changes[..] else {
            let each =
                Vec::from_iter(changes.iter().map(|it| format!("{it} {} → {}", good[it], bad[it])));
            return Ok(Cause::Unknown(match each.is_empty() {
                true => "it turns false when a package is added or dropped, and no version changes"
                    .into(),
                false => format!(
                    "it turns false with {}, which cannot be tried apart",
                    some_of(&each, 6)
                ),
            }));
        };
        let has_changed_again =
            self.known(question, bad) != self.known(question, &self.history.today);
        let [good, bad] = [good, bad].map(|side| side[package].clone());
        let mut ends = [good.parse()?, bad.parse()?];
        let is_newer = ends[0] > ends[1];
        ends.sort();
        let releases =
            if package == PYTHON { &[] } else { self.history.trials.releases(package)? };
        let between = releases
            .iter()
            .filter(|it| is_stable(it) && ends[0] < it.version && it.version < ends[1]);
        let later = releases.iter().find(|it| it.version == ends[1]);
        Ok(Cause::Release(Culprit {
            package: package.clone(),
            good,
            bad,
            released: later.and_then(|it| it.time).map(|it| it.date_naive()),
            stepped_over: between.map(|it| it.version.to_string()).collect(),
            is_newer,
            has_changed_again,
        }))
    }
}

/// The packages whose version differs between `good` and `bad`, of those that both have. Python comes
/// last, since any package may depend on its version.
fn changed(good: &Versions, bad: &Versions) -> Vec<String> {
    let differs = |name: &&String| bad.get(*name).is_some_and(|version| *version != good[*name]);
    let mut names = Vec::from_iter(good.keys().filter(differs).cloned());
    names.sort_by_key(|name| name == PYTHON);
    names
}
