//! The search for the causes of one course's false checks, from the cheapest step to the most expensive.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::culprit::TurningPoint;
use super::finding::Cause;
use super::lab::Lab;
use super::question::CheckOutcome;
use super::search::OutcomeSeries;
use super::timeline::TimelineIndex;
use crate::record::{PYTHON, Versions};
use crate::text::{count, some_of};

pub struct Inquiry<'a, 'b> {
    pub lab: Lab<'a>,
    /// The indexes of the questions that have no cause yet.
    pub open: BTreeSet<usize>,
    pub causes: &'b mut BTreeMap<usize, Cause>,
}

impl Inquiry<'_, '_> {
    /// `installed` has the versions of all packages that were installed in today's run.
    pub fn carry_out(&mut self, installed: &Versions) -> Result<()> {
        let is_spare = |name: &String| !self.lab.history.today.contains_key(name);
        let is_whole =
            self.lab.history.today.iter().all(|(name, it)| installed.get(name) == Some(it));
        let is_ready_made =
            self.lab.setting.options.script.python.is_some() || self.lab.history.today.len() == 1;
        if !is_whole || (is_ready_made && installed.keys().any(is_spare)) {
            self.rule_out_other_packages()?;
        }
        self.try_stops(OutcomeSeries::next_change, 0)?;
        self.explain_turns()?;
        self.rule_out_chance()?;
        for direction in [1, 0] {
            self.try_stops(OutcomeSeries::next_change_or_untried, direction)?;
            self.explain_turns()?;
        }
        self.try_other_pythons()?;
        for question in self.open.clone() {
            self.close(question, self.never_true(question));
        }
        Ok(())
    }

    fn close(&mut self, question: usize, cause: Cause) {
        self.open.remove(&question);
        self.causes.insert(question, cause);
    }

    /// Closes the questions whose outcome changes when only the requirements are installed. The search
    /// installs nothing else, so it could not explain them.
    fn rule_out_other_packages(&mut self) -> Result<()> {
        let today = self.lab.history.today.clone();
        let mut outcomes = self.lab.run(&today, &self.open)?;
        outcomes.retain(|&question, outcome| self.lab.known(question, &today) != Some(outcome));
        if outcomes.is_empty() {
            return Ok(());
        }
        let again = self.lab.setting.run(&outcomes.keys().copied().collect(), None)?;
        self.lab.runs += 1;
        for question in outcomes.into_keys() {
            let first =
                self.lab.known(question, &today).cloned().unwrap_or(CheckOutcome::NotJudged);
            let cause = Cause::of_two_runs(&first, &self.lab.setting.outcome(question, &again));
            let advice = "it comes out otherwise with the course's requirements alone; name what the lesson uses under `requirements` in course.toml, or with --with";
            self.close(question, cause.unwrap_or(Cause::Unknown(advice.into())));
        }
        Ok(())
    }

    /// For each open question, tries the stops that `next` picks. `direction` is 0 for the past and 1
    /// for later releases. Each run also answers the other open questions, unless a stop nearer to
    /// today has ended their search.
    fn try_stops(
        &mut self,
        next: impl Fn(&OutcomeSeries) -> Option<usize>,
        direction: usize,
    ) -> Result<()> {
        let stops = self.lab.history.timeline.directions()[direction].clone();
        for &question in &self.open {
            while let Some(at) = next(&self.lab.series(question, &stops)) {
                let gains = |other: &&usize| {
                    let series = self.lab.series(**other, &stops);
                    !series.0[..at]
                        .iter()
                        .flatten()
                        .any(|it| matches!(it, CheckOutcome::Holds | CheckOutcome::TooEarly))
                };
                self.lab.visit(stops[at], self.open.iter().filter(gains).copied().collect())?;
            }
        }
        Ok(())
    }

    /// Explains each check that holds at some stop.
    fn explain_turns(&mut self) -> Result<()> {
        let bracket = |question: usize| -> Option<(TimelineIndex, TimelineIndex)> {
            self.lab.history.timeline.directions().iter().find_map(|stops| {
                let series = self.lab.series(question, stops);
                series.good().map(|good| (stops[series.bad_before(good)], stops[good]))
            })
        };
        let mut by_bracket: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
        for &question in &self.open {
            bracket(question).map(|it| by_bracket.entry(it).or_default().insert(question));
        }
        for ((bad, good), company) in by_bracket {
            let mut turns = Vec::new();
            for &question in &company {
                let turn = self.lab.narrow(question, bad, good, &company)?;
                turns.push((question, self.lab.isolate(question, turn, &company)?));
            }
            self.confirm(turns)?;
        }
        Ok(())
    }

    fn confirm(&mut self, turns: Vec<(usize, TurningPoint)>) -> Result<()> {
        let mut by_turn: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
        for (question, TurningPoint { good, bad }) in turns {
            by_turn.entry((good, bad)).or_default().insert(question);
        }
        for ((good, bad), asked) in by_turn {
            for (question, cause) in self.lab.confirm(&TurningPoint { good, bad }, &asked)? {
                self.close(question, cause);
            }
        }
        Ok(())
    }

    /// Runs today's versions again, and closes the questions whose output varies. No release can make
    /// such output true, so searching further would be wasted.
    fn rule_out_chance(&mut self) -> Result<()> {
        let today = self.lab.history.today.clone();
        if self.open.is_empty() {
            return Ok(());
        }
        for (question, again) in self.lab.run(&today, &self.open)? {
            let first = self.lab.known(question, &today);
            if let Some(cause) = first.and_then(|first| Cause::of_two_runs(first, &again)) {
                self.close(question, cause);
            }
        }
        Ok(())
    }

    /// Tries today's packages on the other Pythons, since Python's own releases change messages and
    /// output too.
    fn try_other_pythons(&mut self) -> Result<()> {
        let base = self.lab.history.trials.base;
        let (mut older, newer): (Vec<_>, _) =
            self.lab.history.trials.other_pythons().into_iter().partition(|it| *it < base);
        older.reverse();
        for outwards in [older, newer] {
            let mut nearer = self.lab.history.today.clone();
            for minor in outwards {
                let Some(versions) = self.lab.history.today_on(minor) else { break };
                if self.open.is_empty() {
                    break;
                }
                self.lab.learn(&versions, self.open.clone())?;
                let turns = |it: &&usize| {
                    self.lab.known(**it, &versions) == Some(&CheckOutcome::Holds)
                        && self.lab.known(**it, &nearer).and_then(CheckOutcome::words).is_some()
                };
                let turn = |&question: &usize| {
                    (question, TurningPoint { good: versions.clone(), bad: nearer.clone() })
                };
                self.confirm(self.open.iter().filter(turns).map(turn).collect())?;
                nearer = versions;
            }
        }
        Ok(())
    }

    /// The cause for a question that no release explains: `NeverTrue` if the runs prove it, or else
    /// `Unknown`.
    fn never_true(&self, question: usize) -> Cause {
        let (timeline, today) = (&self.lab.history.timeline, &self.lab.history.today);
        let tried = Vec::from_iter(self.lab.tried(question));
        let fault = self.lab.known(question, today).map(std::mem::discriminant);
        // A crash does not show whether a block was true.
        let is_judged = |outcome: &CheckOutcome| {
            matches!(outcome, CheckOutcome::Wrong(_))
                || Some(std::mem::discriminant(outcome)) == fault
        };
        let [past, _] = timeline.directions();
        let series = self.lab.series(question, &past).0;
        let earliest =
            series.iter().rposition(|it| it.as_ref().is_some_and(is_judged)).unwrap_or(0);
        let was_stopped = series.iter().flatten().any(|it| {
            matches!(
                it,
                CheckOutcome::NotJudged | CheckOutcome::Crashes(_) | CheckOutcome::TooEarly
            )
        });
        let judged = tried.iter().filter(|it| is_judged(it.1)).count();
        let is_of_the_past =
            |at: usize| self.lab.history.known(past[at]).flatten().is_some_and(|it| it != today);
        if let Some((versions, _)) = tried.iter().find(|it| *it.1 == CheckOutcome::Holds) {
            Cause::Unknown(format!(
                "it holds on Python {}, and was not judged on the next",
                versions[PYTHON]
            ))
        } else if !timeline.undated.is_empty() {
            let names = some_of(&Vec::from_iter(timeline.undated.keys()), 6);
            Cause::Unknown(format!(
                "the index gives no upload times for {names}, so no other release was tried"
            ))
        } else if was_stopped && !is_of_the_past(earliest) && past.len() > 1 {
            Cause::Unknown("the lesson could not be judged with any earlier releases: they do not install, or it crashes".into())
        } else {
            let since = timeline
                .day(past[earliest])
                .map(|day| format!(", back to {day}"))
                .unwrap_or_default();
            let which = if timeline.is_tried_one_by_one() {
                "each stable release"
            } else {
                "each feature release of the main packages"
            };
            let others = match tried.len() - judged {
                0 => String::new(),
                others => format!("; {others} more did not install or run"),
            };
            Cause::NeverTrue(format!(
                "it is false with {which}{since} ({} of versions{others})",
                count(judged, "set")
            ))
        }
    }
}
