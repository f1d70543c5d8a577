//! Makes a lesson's whole record: its steps, its facts, and the experiments of its claims.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Result, bail};

use super::aftermath::{TableMarks, aftermath, marks};
use super::evidence::may_vary;
use super::ledger::skipped;
use super::observe::{Examination, Observer, inventory};
use super::shared::{RunRequest, State};
use super::trial::run_tests;
use super::worker::Worker;
use super::{Folders, Tables};
use crate::course::{Aspect, Claim, Digests, Entry, Probe, Purpose, digests};
use crate::engine::{Halted, Workbench};
use crate::page::{Exercise, Step, Test};
use crate::record::{Ending, EngineKind, LessonRecord, Observation, StepRun};

pub struct Examined {
    pub record: LessonRecord,
    /// The steps did not run, and come from the cache.
    pub is_cached: bool,
    /// The indexes of the claims whose Python has yet to run.
    pub experiments: Vec<usize>,
}

/// Runs a node's lesson, unless its `stored` steps can be reused, and then observes its facts and claims.
pub fn lesson(worker: &mut Worker, node: usize, stored: Option<LessonRecord>) -> Result<Examined> {
    let shared = worker.shared;
    let RunRequest { engine, options, preview, .. } = shared.request;
    let (entry, parent) = (shared.entry(node), shared.graph.nodes[node].parent);
    // Saving the state for a claim would stop the services, so with services the claims wait until the
    // chain has ended.
    let runs_claims_next = options.claims == super::Claims::Tested
        && engine.kind() == EngineKind::Script
        && !entry.settings.has_services();
    let runs_before = |claim: &Claim| claim.runs_before && matches!(claim.probe, Probe::Python(_));
    let compares_files = entry.facts.iter().any(|fact| fact.aspect == Aspect::EarlierFiles);
    let reads_tables = options.tables != Tables::Unread
        && entry.snapshot.is_some()
        && engine.kind() == EngineKind::Script;
    let needs_a_run = compares_files
        || reads_tables
        || entry.facts.iter().any(|fact| fact.is_midway)
        || entry.page.steps.iter().any(may_vary)
        || entry.settings.has_services();
    let (midway, mut before) = (RefCell::new(HashMap::new()), Digests::new());
    let marks_before: RefCell<Option<TableMarks>> = RefCell::default();
    let (mut record, is_cached) = match stored {
        Some(stored) if !needs_a_run && worker.restore(Some(node))? => (stored, true),
        _ => {
            worker.reach(parent)?;
            if compares_files {
                before = digests(&worker.bench.work());
            }
            if runs_claims_next && entry.claims.iter().any(runs_before) {
                worker.save(parent)?;
            }
            let record = worker.run_lesson(node, &|runs, bench| {
                let observer = Observer::new(entry, engine, bench, Digests::new(), None);
                if reads_tables && runs.is_empty() {
                    marks_before.replace(Some(
                        observer.all_tables().map(|it| marks(&it)).unwrap_or_default(),
                    ));
                }
                midway.borrow_mut().extend(observer.facts_before(runs.len()));
            })?;
            (record, false)
        }
    };

    if let Some(lack) = shared.lack_of(node) {
        record = LessonRecord { steps: record.steps, root: record.root, ..skipped(entry, &lack) };
        return Ok(Examined { record, is_cached, experiments: Vec::new() });
    }
    let observer = Observer::new(entry, engine, &worker.bench, before, shared.blocker_of(node));
    (record.facts, record.claims) = (observer.facts(midway.take()), Vec::new());
    record.choices = observer.choices();
    if let Some(before) = marks_before.take() {
        let tables = observer.all_tables();
        record.aftermath = Some(aftermath(entry, &worker.bench, tables, &before, options.tables)?);
    }
    if options.folders == Folders::Inventoried {
        record.inventory = inventory(entry, &worker.bench);
    }
    if let Some(preview) = preview {
        preview(entry, &record);
    }
    let mut experiments = Vec::new();
    for (claim, examination) in
        observer.claims(options.claims, shared.crash_of(node)).into_iter().enumerate()
    {
        record.claims.push(match examination {
            Examination::Done(observation) => observation,
            Examination::NeedsRun => {
                experiments.push(claim);
                Observation::Skipped("its experiment did not run".into())
            }
        });
    }
    if let Err(error) = worker.bench.check_running(&entry.id) {
        return Err(Halted::after(error, &entry.id, record.steps));
    }

    if !is_cached {
        worker.keep(node)?;
    }
    if runs_claims_next && !experiments.is_empty() {
        worker.save(Some(node))?;
    }
    Ok(Examined { record, is_cached, experiments })
}

/// Runs a claim's Python as one step, on its own copy of the state.
pub fn experiment(worker: &mut Worker, node: usize, claim: usize) -> Result<Observation> {
    let (entry, state) = (worker.shared.entry(node), worker.shared.state_for(node, claim));
    let (engine, claim) = (worker.shared.request.engine, &entry.claims[claim]);
    let Some(step) = claim.step() else { bail!("this claim has no Python to run") };
    if entry.settings.has_services() {
        worker.reach(state)?;
        worker.save(state)?;
    }
    if let Purpose::Unsolved(exercise) = claim.purpose {
        return try_unsolved(worker, state, entry, &entry.page.exercises[exercise], &step.code);
    }
    let source = if claim.line.is_some() { &entry.page.name } else { "<claim>" };
    let steps = [step];
    let has_error = |runs: &[StepRun]| runs.iter().any(|run| is_unforeseen(claim, run));
    let mut runs = worker.confirmed(state, has_error, |bench, start| {
        engine.run_steps(entry, source, &steps, bench, start)
    })?;
    let mut run = runs.pop().unwrap_or_default();
    if let Some(lack) = worker.shared.graph.nodes[node].job.lack_shown_by(&run) {
        run.ending = Ending::Skipped(format!("it {lack}"));
    }
    Ok(Observation::Ran(run.into()))
}

/// Runs the lesson with `code` as the exercise's solution, and then the tests. Returns the run of the
/// first test that fails, or of the last test if all pass.
fn try_unsolved(
    worker: &mut Worker,
    state: State,
    entry: &Entry,
    exercise: &Exercise,
    code: &str,
) -> Result<Observation> {
    if entry.settings.has_outside_server() {
        return Ok(Observation::Skipped(
            "the lesson cannot start over on an outside server".into(),
        ));
    }
    let (engine, mut steps) = (worker.shared.request.engine, entry.page.steps.clone());
    exercise.solve_with(code, &mut steps);
    let tests: Vec<Step> = exercise.tests.iter().map(Test::step).collect();
    let attempt = |bench: &mut Workbench, start| {
        bench.copy_data(entry)?;
        engine.run_steps(entry, &entry.page.name, &steps, bench, start)?;
        run_tests(engine, entry, &tests, bench, start, |run| run.ending != Ending::Finished)
    };
    let mut runs = worker.confirmed(state, |_| false, attempt)?;
    Ok(Observation::Ran(runs.pop().unwrap_or_default().into()))
}

/// Whether a claim's Python ended in an error that its author did not foresee, and so that forking may have caused.
fn is_unforeseen(claim: &Claim, run: &StepRun) -> bool {
    let Ending::Raised(raised) = &run.ending else { return run.ending != Ending::Finished };
    !claim.foreseen_errors.iter().any(|kind| raised.ancestry.contains(kind))
}
