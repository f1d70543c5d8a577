//! The `why` command, which finds the release that made each check false.
//!
//! `timeline` puts the releases in order, `history` resolves the requirements at one moment of that
//! order, and `lab` runs the lessons on those versions. `search` picks the next moment to try,
//! `inquiry` orders the steps of the search, and `culprit` narrows the result to one release and
//! confirms it.

mod culprit;
mod finding;
mod history;
mod inquiry;
mod lab;
mod question;
mod search;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use chrono::NaiveDate;

pub use finding::Findings;

use crate::course::Plan;
use crate::engine::{ScriptOptions, require_uv};
use crate::progress::Progress;
use crate::record::{EngineKind, PlanRecord, Versions};
use crate::run::{Options, Runner, Tables};
use crate::text::count;
use finding::{Cause, ExplainedCheck};
use history::History;
use inquiry::Inquiry;
use lab::{Lab, Setting};
use question::Verdicts;

/// Finds the cause of each false check of `plan`. Releases from before `since` are not tried, except
/// those that were still the newest on that day.
pub fn explain(
    plan: &Plan,
    script: ScriptOptions,
    since: Option<NaiveDate>,
    progress: &Progress,
) -> Result<Findings> {
    require_uv("`why`")?;
    let options = Options { script, tables: Tables::Read, ..Options::new(&[EngineKind::Script]) };
    let record = Runner::new(options.clone(), progress.clone()).run(plan)?;
    let today = Verdicts::of(plan, &record, &options);
    let questions =
        Vec::from_iter(today.iter().flat_map(|it| it.questions(&plan.entries[it.entry])));
    let report = crate::judge::report(plan, &record, false, &options);
    ensure!(
        report.unanswered().is_none(),
        "the tables could not be read: {}",
        report.unanswered().unwrap_or("")
    );
    ensure!(
        !questions.is_empty() || report.compared_anything(),
        "no expected block, fact or claim was compared; `verify` says why"
    );
    progress.say(&format!("run 1 found {}", count(questions.len(), "false check")));

    let setting = Setting { plan, options: &options, questions: &questions, progress };
    let mut search = CauseSearch {
        setting,
        record: &record,
        today: &today,
        since,
        causes: BTreeMap::new(),
        runs: 1,
    };
    let mut stopped = None;
    let mut left = BTreeSet::from_iter(0..questions.len());
    let requirements =
        |question: usize| &plan.entries[questions[question].entry].settings.python.requirements;
    while let Some(&first) = left.first() {
        let of_one_course =
            left.extract_if(.., |&other| requirements(other) == requirements(first)).collect();
        if let Err(error) = search.find_causes(of_one_course) {
            stopped = Some(format!("{error:#}"));
            break;
        }
    }
    let unknown = Cause::Unknown("the search was stopped first".into());
    let findings = questions.iter().enumerate().map(|(place, question)| {
        ExplainedCheck::new(
            &plan.entries[question.entry],
            question,
            search.causes.get(&place).unwrap_or(&unknown),
        )
    });
    let blocked = today.iter().map(Verdicts::blocked).sum();
    Ok(Findings { causes: findings.collect(), runs: search.runs, blocked, stopped })
}

struct CauseSearch<'a> {
    setting: Setting<'a>,
    record: &'a PlanRecord,
    today: &'a [Verdicts],
    since: Option<NaiveDate>,
    /// The causes found so far, by the index of the question.
    causes: BTreeMap<usize, Cause>,
    runs: usize,
}

impl CauseSearch<'_> {
    /// Finds the causes of the `open` questions, whose lessons all have the same requirements.
    fn find_causes(&mut self, open: BTreeSet<usize>) -> Result<()> {
        let Setting { plan, options, questions, progress } = self.setting;
        let asked = BTreeSet::from_iter(open.iter().map(|&it| questions[it].entry));
        let route = asked.iter().flat_map(|&entry| plan.route_to(entry)).chain(asked.clone());
        let lessons = Vec::from_iter(route.map(|entry| &plan.entries[entry]));
        let ran = self.record.lessons.iter().filter(|it| asked.contains(&it.entry));
        let installed: Versions =
            ran.flat_map(|it| &it.python).flat_map(|it| it.all_versions()).collect();
        match History::of(&lessons, &installed, &options.script, self.since, progress) {
            Ok(Some(history)) => {
                let lab = Lab::new(self.setting, history, self.today);
                let mut inquiry = Inquiry { lab, open, causes: &mut self.causes };
                let ended = inquiry.carry_out(&installed);
                self.runs += inquiry.lab.runs;
                ended
            }
            Ok(None) => {
                self.run_again(&open)?;
                let evidence =
                    "it is false in the same way each time, and the lesson runs no Python";
                for question in open {
                    self.causes.entry(question).or_insert(Cause::NeverTrue(evidence.into()));
                }
                Ok(())
            }
            Err(error) => {
                self.run_again(&open).and(Err(error.context("the releases could not be looked up")))
            }
        }
    }

    /// With no other releases to try, a second run can still show that output varies.
    fn run_again(&mut self, open: &BTreeSet<usize>) -> Result<()> {
        let again = self.setting.run(open, None)?;
        self.runs += 1;
        for &question in open {
            let [first, second] =
                [self.today, &again].map(|run| self.setting.outcome(question, run));
            self.causes.extend(Cause::of_two_runs(&first, &second).map(|cause| (question, cause)));
        }
        Ok(())
    }
}
