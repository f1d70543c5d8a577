//! Runs lessons on one set of versions after another, and remembers how each check came out.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};

use super::history::History;
use super::question::{CheckOutcome, Question, Verdicts};
use super::search::OutcomeSeries;
use super::timeline::TimelineIndex;
use crate::cleanup::is_interrupted;
use crate::course::Plan;
use crate::engine::{AsOf, ScriptOptions};
use crate::progress::Progress;
use crate::record::{PYTHON, Versions};
use crate::report::CheckKind;
use crate::run::{Claims, Options, Runner};
use crate::text::{count, some_of};

/// What every run has in common.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub plan: &'a Plan,
    pub options: &'a Options,
    pub questions: &'a [Question],
    pub progress: &'a Progress,
}

pub struct Lab<'a> {
    pub setting: Setting<'a>,
    pub history: History,
    /// The outcomes so far, by the set of versions and then by the index of the question.
    outcomes: HashMap<Versions, HashMap<usize, CheckOutcome>>,
    pub uninstallable: HashSet<Versions>,
    pub runs: usize,
}

impl Setting<'_> {
    /// Runs the lessons of the `asked` questions: on `python`, or else as `verify` would.
    pub fn run(&self, asked: &BTreeSet<usize>, python: Option<&Path>) -> Result<Vec<Verdicts>> {
        let questions = || asked.iter().map(|&place| &self.questions[place]);
        let (mut plan, mut options) = (self.plan.clone(), self.options.clone());
        for (place, entry) in plan.entries.iter_mut().enumerate() {
            entry.is_selected = questions().any(|it| it.entry == place);
        }
        if questions().all(|it| !matches!(it.check.kind, CheckKind::Claim | CheckKind::Test)) {
            options.claims = Claims::Skipped;
        }
        if let Some(python) = python {
            let (python, with) = (Some(python.into()), Vec::new());
            options.script =
                ScriptOptions { python, with, as_of: AsOf::OfTheCourse, ..options.script };
        }
        let run = Runner::new(options.clone(), Progress::default()).run(&plan)?;
        Ok(Verdicts::of(&plan, &run, &options))
    }

    pub fn outcome(&self, question: usize, run: &[Verdicts]) -> CheckOutcome {
        let question = &self.questions[question];
        let lesson = run.iter().find(|it| it.entry == question.entry);
        lesson.map_or(CheckOutcome::NotJudged, |it| {
            question.outcome(&self.plan.entries[it.entry], it)
        })
    }
}

impl<'a> Lab<'a> {
    /// `today` is the run that found the checks false.
    pub fn new(setting: Setting<'a>, history: History, today: &[Verdicts]) -> Self {
        let known =
            (0..setting.questions.len()).map(|it| (it, setting.outcome(it, today))).collect();
        let outcomes = HashMap::from([(history.today.clone(), known)]);
        Self { setting, history, outcomes, uninstallable: HashSet::new(), runs: 0 }
    }

    pub fn known(&self, question: usize, versions: &Versions) -> Option<&CheckOutcome> {
        self.outcomes.get(versions)?.get(&question)
    }

    /// Each set of versions that `question` was run on, with its outcome.
    pub fn tried(&self, question: usize) -> impl Iterator<Item = (&Versions, &CheckOutcome)> {
        self.outcomes
            .iter()
            .filter_map(move |(versions, all)| Some((versions, all.get(&question)?)))
    }

    /// The known outcomes of `question` at `moments`.
    pub fn series(&self, question: usize, moments: &[TimelineIndex]) -> OutcomeSeries {
        let outcome = |&moment: &TimelineIndex| {
            let known = self.history.known(moment)?.map(|versions| self.known(question, versions));
            Some(match known.unwrap_or(Some(&CheckOutcome::NotJudged))? {
                CheckOutcome::Crashes(_) | CheckOutcome::NotJudged
                    if self.history.timeline.is_before_a_main_package(moment) =>
                {
                    CheckOutcome::TooEarly
                }
                outcome => outcome.clone(),
            })
        };
        OutcomeSeries(moments.iter().map(outcome).collect())
    }

    /// Finds out how the `asked` questions come out at `moment`.
    pub fn visit(&mut self, moment: TimelineIndex, asked: BTreeSet<usize>) -> Result<()> {
        match self.history.at(moment)? {
            Some(versions) => self.learn(&versions, asked),
            None => ensure_not_interrupted(),
        }
    }

    /// Runs those of the `asked` questions whose outcome on `versions` is not known yet, and stores the
    /// outcomes.
    pub fn learn(&mut self, versions: &Versions, mut asked: BTreeSet<usize>) -> Result<()> {
        asked.retain(|&question| self.known(question, versions).is_none());
        if !asked.is_empty() {
            let outcomes = self.run(versions, &asked)?;
            self.outcomes.entry(versions.clone()).or_default().extend(outcomes);
        }
        Ok(())
    }

    /// Installs `versions` and runs the `asked` questions, even if their outcomes are known. The
    /// outcomes are returned, and not stored.
    pub fn run(
        &mut self,
        versions: &Versions,
        asked: &BTreeSet<usize>,
    ) -> Result<HashMap<usize, CheckOutcome>> {
        let installed = match self.uninstallable.contains(versions) {
            true => None,
            false => self.history.trials.install(versions).ok(),
        };
        ensure_not_interrupted()?;
        let Some(python) = installed else {
            self.history.trials.check_the_index()?;
            self.uninstallable.insert(versions.clone());
            self.setting
                .progress
                .say(&format!("stepping over {}: it does not install", self.describe(versions)));
            return Ok(asked.iter().map(|&it| (it, CheckOutcome::NotJudged)).collect());
        };
        self.runs += 1;
        self.setting.progress.say(&format!(
            "run {} with {}, for {}",
            self.runs + 1,
            self.describe(versions),
            count(asked.len(), "check")
        ));
        // Old releases may keep a service or a kernel from starting. The checks then count as not judged.
        let run = self.setting.run(asked, Some(&python)).unwrap_or_default();
        ensure_not_interrupted()?;
        Ok(asked.iter().map(|&it| (it, self.setting.outcome(it, &run))).collect())
    }

    /// Says how `versions` differ from today's. Python comes first, then the packages that the course names.
    fn describe(&self, versions: &Versions) -> String {
        let mut others =
            Vec::from_iter(versions.iter().filter(|it| self.history.today.get(it.0) != Some(it.1)));
        others.sort_by_key(|it| (it.0 != PYTHON, !self.history.timeline.names(it.0)));
        let others =
            Vec::from_iter(others.iter().map(|(name, version)| format!("{name} {version}")));
        match others.is_empty() {
            true if *versions == self.history.today => "today's versions".into(),
            true => "fewer packages".into(),
            false => some_of(&others, 3),
        }
    }
}

fn ensure_not_interrupted() -> Result<()> {
    ensure!(!is_interrupted(), "the search was interrupted");
    Ok(())
}
