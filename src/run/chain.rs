//! Runs the lessons that share a working folder, each from the state that it is meant to start from.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::Folders;
use super::evidence::{may_vary, note_varying};
use super::observe::{Examination, Observer, inventory};
use super::schedule::Schedule;
use super::states::States;
use super::task::{Crashes, Handover};
use crate::cleanup::TempFolder;
use crate::course::{Aspect, Claim, Digests, Entry, Outcome, Probe, digests};
use crate::engine::{Pause, Start, Workbench};
use crate::record::{Ending, LessonRecord, Observation, StepRun};

/// A node of the graph, or `None` for the empty folder.
type State = Option<usize>;

pub struct Chain<'a> {
    schedule: &'a Schedule<'a>,
    bench: &'a mut Workbench,
    /// What is in the working folder, unless something has changed it since.
    current: Option<State>,
    start: Option<Arc<Handover>>,
    crashes: Crashes,
}

impl<'a> Chain<'a> {
    pub fn new(
        schedule: &'a Schedule<'a>,
        bench: &'a mut Workbench,
        start: Option<Arc<Handover>>,
    ) -> Self {
        let crashes = start.as_ref().map(|start| start.crashes.clone()).unwrap_or_default();
        Self { schedule, bench, current: None, start, crashes }
    }

    /// Runs a node's lesson, unless its `stored` steps will do, and looks into its facts and claims.
    ///
    /// Returns the record, whether its steps are the stored ones, and the claims whose Python has yet to run.
    pub fn record(
        &mut self,
        node: usize,
        stored: Option<LessonRecord>,
    ) -> Result<(LessonRecord, bool, Vec<usize>)> {
        let Schedule { graph, engine, options, preview, .. } = self.schedule;
        let (entry, parent) = (self.schedule.entry(node), graph.nodes[node].parent);
        // A copy would stop the services, so their claims wait until the chain has ended.
        let is_run_next =
            |claim: &&Claim| self.runs_python_for(claim) && !entry.settings.has_services();
        let experiments = || entry.claims.iter().filter(is_run_next);
        let (needs_end, needs_start) =
            (experiments().next().is_some(), experiments().any(|claim| claim.runs_before));
        let compares_files = entry.facts.iter().any(|fact| fact.aspect == Aspect::EarlierFiles);
        let needs_a_run = compares_files
            || entry.facts.iter().any(|fact| fact.is_midway)
            || entry.page.steps.iter().any(may_vary)
            || entry.settings.has_services();
        let (midway, mut before) = (RefCell::new(HashMap::new()), Digests::new());
        let (mut record, is_stored) = match stored {
            Some(stored) if !needs_a_run && self.fetch(Some(node))? => (stored, true),
            _ => {
                self.reach(parent)?;
                if compares_files {
                    before = digests(&self.bench.work());
                }
                if needs_start {
                    self.save(parent)?;
                }
                let record = self.run_lesson(node, &|runs, bench| {
                    let so_far = LessonRecord { steps: runs.to_vec(), ..Default::default() };
                    let observer =
                        Observer::new(entry, *engine, bench, Digests::new(), blame(entry, &so_far));
                    midway.borrow_mut().extend(observer.facts_before(runs.len()));
                })?;
                (record, false)
            }
        };

        let blocker = self.crashes.broken.get(&graph.nodes[node].entry).cloned();
        let observer = Observer::new(entry, *engine, self.bench, before, blocker);
        (record.facts, record.claims) = (observer.facts(midway.take()), Vec::new());
        record.choices = observer.choices();
        if options.folders == Folders::Inventoried {
            record.inventory = inventory(entry, self.bench);
        }
        if let Some(preview) = preview {
            preview(entry, &record);
        }
        let mut experiments = Vec::new();
        for (claim, examination) in observer.claims(options.claims).into_iter().enumerate() {
            record.claims.push(match examination {
                Examination::Done(observation) => observation,
                Examination::NeedsRun => {
                    experiments.push(claim);
                    Observation::Skipped("its experiment did not run".into())
                }
            });
        }
        self.bench.check_services(entry)?;

        if needs_end {
            self.save(Some(node))?;
        }
        if !is_stored {
            self.keep(node)?;
        }
        Ok((record, is_stored, experiments))
    }

    /// Runs a lesson only for the state that it leaves.
    pub fn pass_through(&mut self, node: usize) -> Result<LessonRecord> {
        let parent = self.schedule.graph.nodes[node].parent;
        self.reach(parent)?;
        let record = self.run_lesson(node, &|_, _| ())?;
        self.keep(node)?;
        self.release(parent);
        Ok(record)
    }

    /// Passes over a node whose stored record shows no crash.
    pub fn skip(&mut self, node: usize) {
        self.crashes.broken.remove(&self.schedule.graph.nodes[node].entry);
    }

    /// Whether a node and all that led to it ran without a crash.
    pub fn is_sound(&self, node: usize) -> bool {
        !self.crashes.unsound.contains(&node)
    }

    pub fn hand_over(&mut self, node: State) -> Result<Arc<Handover>> {
        self.reach(node)?;
        let folder = TempFolder::new(&std::env::temp_dir(), &self.schedule.options.prefix, false)?;
        let state = self.bench.export(folder.path())?;
        Ok(Arc::new(Handover { node, folder, state, crashes: self.crashes.clone() }))
    }

    /// Leaves the bench as the options want it. `last` is the node that was recorded last.
    pub fn finish(mut self, last: State) -> Result<()> {
        if self.schedule.options.folders == Folders::LeftOnDisk {
            self.reach(last)?;
        }
        // A later run must meet a crash again, and not start from the state that it left.
        if !self.crashes.unsound.is_empty() {
            self.bench.forget(|_| true);
        }
        Ok(())
    }

    fn runs_python_for(&self, claim: &Claim) -> bool {
        self.schedule.options.claims == super::Claims::Tested
            && self.schedule.engine.python().is_some()
            && matches!(claim.probe, Probe::Python(_))
    }

    /// Puts `state` into the working folder, running the lessons whose states are not at hand.
    fn reach(&mut self, state: State) -> Result<()> {
        let (mut missing, mut at) = (Vec::new(), state);
        while !self.fetch(at)?
            && let Some(node) = at
        {
            missing.push(node);
            at = self.schedule.graph.nodes[node].parent;
        }
        missing.into_iter().rev().try_for_each(|node| self.pass_through(node).map(drop))
    }

    /// Puts `state` into the working folder if there is a copy of it. Returns whether there is.
    fn fetch(&mut self, state: State) -> Result<bool> {
        let key = state.map(|node| &self.schedule.graph.nodes[node].key);
        match (key, self.start.clone().filter(|start| start.node == state)) {
            _ if self.current == Some(state) => {}
            (None, _) => self.bench.clear()?,
            (_, Some(start)) => self.bench.import(start.folder.path(), &start.state)?,
            (Some(key), _) if self.bench.has(key) => self.bench.restore(key)?,
            (Some(key), _) => {
                let states = state.and_then(|node| self.states_for(node));
                let Some(states) = states.filter(|states| states.has(key, self.bench)) else {
                    return Ok(false);
                };
                self.current = None;
                if !states.restore(key, self.bench) {
                    return Ok(false);
                }
            }
        }
        self.current = Some(state);
        Ok(true)
    }

    /// Where a node's state may be kept between runs.
    fn states_for(&self, node: usize) -> Option<&'a States> {
        let may_be_kept = self.schedule.graph.nodes[node].is_storable
            && self.bench.has_the_usual_paths
            && self.is_sound(node);
        self.schedule.states.as_ref().filter(|_| may_be_kept)
    }

    /// Saves the working folder, which holds `state`.
    fn save(&mut self, state: State) -> Result<()> {
        state.map_or(Ok(()), |node| self.bench.save(self.schedule.graph.nodes[node].key))
    }

    /// Saves the state that a node has just left, for the lessons and the runs that will want it.
    fn keep(&mut self, node: usize) -> Result<()> {
        let own = &self.schedule.graph.nodes[node];
        if let Some(states) = self.states_for(node) {
            states.put(&own.key, self.bench);
        }
        let is_reused = self.schedule.options.folders == Folders::Reused
            && !self.schedule.entry(node).settings.has_services();
        if own.children.len() > 1 || is_reused { self.save(Some(node)) } else { Ok(()) }
    }

    /// Drops the saved copy of a state once its only child has run.
    pub fn release(&mut self, state: State) {
        let Some(node) = state.map(|node| &self.schedule.graph.nodes[node]) else { return };
        if node.children.len() == 1 && self.schedule.options.folders != Folders::Reused {
            self.bench.forget(|saved| *saved == node.key);
        }
    }

    /// Runs one lesson's steps on its parent's state, which is in the working folder.
    fn run_lesson(&mut self, index: usize, pause: &Pause) -> Result<LessonRecord> {
        let Schedule { graph, engine, progress, .. } = self.schedule;
        let (node, entry) = (&graph.nodes[index], self.schedule.entry(index));
        progress.starting(&format!("{} ({})", entry.id, engine.kind()));
        // A copy of an earlier run's state would no longer go with this run's record.
        self.bench.forget(|saved| *saved == node.key);
        let has_varying = node.is_reported && entry.page.steps.iter().any(may_vary);
        let may_run_twice =
            has_varying && engine.python().is_some() && !entry.settings.has_outside_server();
        // A second run is rare, and a copy would stop the services: their lessons are replayed for one.
        if engine.may_fork(entry) || (may_run_twice && !entry.settings.has_services()) {
            self.save(node.parent)?;
        }
        let blocker =
            entry.after.iter().find_map(|parent| self.crashes.broken.get(parent)).cloned();
        let has_error = |runs: &[StepRun]| {
            entry.page.steps.iter().zip(runs).any(|(step, run)| run.crash(step).is_some())
        };
        let work = |bench: &mut Workbench, start| {
            bench.copy_data(entry)?;
            engine.run(entry, bench, start, pause)
        };
        let steps = match &blocker {
            Some(reason) => {
                vec![StepRun::ended(Ending::Blocked(reason.clone())); entry.page.steps.len()]
            }
            None => self.confirmed(node.parent, has_error, work)?,
        };
        let mut record =
            LessonRecord { steps, root: self.bench.seen_root().into(), ..Default::default() };
        if has_varying {
            let folders = record.path_pattern()?;
            if note_varying(entry, &mut record.steps, &[], self.bench, &folders) && may_run_twice {
                let second = self.confirmed(node.parent, has_error, work)?;
                let first = std::mem::replace(&mut record.steps, second);
                note_varying(entry, &mut record.steps, &first, self.bench, &folders);
            }
        }
        self.current = Some(Some(index));

        let cause = blocker.or_else(|| blame(entry, &record));
        if cause.is_some() || node.parent.is_some_and(|up| !self.is_sound(up)) {
            self.crashes.unsound.insert(index);
        }
        match cause {
            Some(cause) => self.crashes.broken.insert(node.entry, cause),
            None => self.crashes.broken.remove(&node.entry),
        };
        Ok(record)
    }

    /// Does `work` on a state, and again in fresh processes if forking may be why it failed.
    fn confirmed(
        &mut self,
        state: State,
        has_error: impl Fn(&[StepRun]) -> bool,
        work: impl Fn(&mut Workbench, Start) -> Result<Vec<StepRun>>,
    ) -> Result<Vec<StepRun>> {
        let mut runs = Vec::new();
        for start in [Start::Quick, Start::Fresh] {
            self.reach(state)?;
            self.current = None;
            runs = work(self.bench, start)?;
            if !(runs.iter().any(|run| run.is_forked) && has_error(&runs)) {
                break;
            }
        }
        Ok(runs)
    }

    /// Runs a claim's Python on its own copy of the state.
    pub fn experiment(&mut self, node: usize, claim: usize) -> Result<Observation> {
        let (entry, schedule) = (self.schedule.entry(node), self.schedule);
        let claim = &entry.claims[claim];
        let state = if claim.runs_before { schedule.graph.nodes[node].parent } else { Some(node) };
        let (Some(python), Probe::Python(code)) = (schedule.engine.python(), &claim.probe) else {
            bail!("the {} engine has no Python to run for this claim", schedule.engine.kind())
        };
        if entry.settings.has_services() {
            self.reach(state)?;
            self.save(state)?;
        }
        let has_error = |runs: &[StepRun]| runs.iter().any(|run| is_unforeseen(claim, run));
        let mut runs = self.confirmed(state, has_error, |bench, start| {
            python.experiment(entry, code, claim.line, bench, start)
        })?;
        Ok(Observation::Ran(runs.pop().unwrap_or_default().into()))
    }
}

/// Why nothing can build on a lesson, if it crashed.
fn blame(entry: &Entry, record: &LessonRecord) -> Option<String> {
    record.crash(entry).map(|place| format!("{} had an error at {place}", entry.id))
}

/// Whether a claim's Python ended in an error that none of its statements speaks of.
fn is_unforeseen(claim: &Claim, run: &StepRun) -> bool {
    let Ending::Raised(raised) = &run.ending else { return run.ending != Ending::Finished };
    !claim.statements.iter().any(|statement| {
        matches!(&statement.outcome, Outcome::Raises(kind) if raised.ancestry.contains(kind))
    })
}
