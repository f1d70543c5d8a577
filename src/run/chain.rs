//! Runs the lessons that share a working folder, each from the state that it is meant to start from.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Folders;
use super::evidence::note_varying;
use super::observe::{Examination, Observer, inventory};
use super::schedule::Schedule;
use crate::course::{Aspect, Claim, Digests, Entry, Outcome, Probe, digests};
use crate::engine::{Pause, Start, Workbench};
use crate::page::Step;
use crate::record::{Ending, LessonRecord, Observation, StepRun};

/// A node of the graph, or `None` for the empty folder.
type State = Option<usize>;

pub struct Chain<'a> {
    schedule: &'a Schedule<'a>,
    bench: &'a mut Workbench,
    /// What is in the working folder, unless something has changed it since.
    current: Option<State>,
    /// Why nothing can build on a lesson, by its place in the plan.
    broken: HashMap<usize, String>,
    /// The nodes that crashed, or that come after one that did.
    unsound: HashSet<usize>,
}

impl<'a> Chain<'a> {
    pub fn new(schedule: &'a Schedule<'a>, bench: &'a mut Workbench) -> Self {
        Self { schedule, bench, current: None, broken: HashMap::new(), unsound: HashSet::new() }
    }

    /// Runs a node's lesson, after those that lead to it, and looks into its facts and claims.
    pub fn record(&mut self, node: usize) -> Result<LessonRecord> {
        let Schedule { graph, engine, options, preview, .. } = self.schedule;
        let (entry, parent) = (self.entry(node), graph.nodes[node].parent);
        self.reach(parent)?;
        let compares_files = entry.facts.iter().any(|fact| fact.aspect == Aspect::EarlierFiles);
        let before = if compares_files { digests(&self.bench.work()) } else { Digests::new() };
        let experiments = || entry.claims.iter().filter(|claim| self.runs_python_for(claim));
        let (needs_end, needs_start) =
            (experiments().next().is_some(), experiments().any(|claim| claim.runs_before));
        if needs_start {
            self.save(parent)?;
        }

        let midway = RefCell::new(HashMap::new());
        let mut record = self.run_lesson(node, &|runs, bench| {
            let so_far = LessonRecord { steps: runs.to_vec(), ..Default::default() };
            let crash =
                so_far.crash(entry).map(|place| format!("{} had an error at {place}", entry.id));
            let observer = Observer::new(entry, *engine, bench, Digests::new(), crash);
            midway.borrow_mut().extend(observer.facts_before(runs.len()));
        })?;
        if needs_end {
            self.save(Some(node))?;
        }
        let blocker = self.broken.get(&graph.nodes[node].entry).cloned();
        let observer = Observer::new(entry, *engine, self.bench, before, blocker);
        record.facts = observer.facts(midway.take());
        record.choices = observer.choices();
        if options.folders == Folders::Inventoried {
            record.inventory = inventory(entry, self.bench);
        }
        if let Some(preview) = preview {
            preview(entry, &record);
        }
        // The claims that only read come first: the others change the working folder.
        for (claim, examination) in entry.claims.iter().zip(observer.claims(options.claims)) {
            record.claims.push(match examination {
                Examination::Done(observation) => observation,
                Examination::NeedsRun(code) => self.experiment(node, claim, code)?,
            });
        }
        self.release(parent);
        Ok(record)
    }

    /// Whether a node and all that led to it ran without a crash.
    pub fn is_sound(&self, node: usize) -> bool {
        !self.unsound.contains(&node)
    }

    /// Leaves the bench as the options want it. `last` is the node that was recorded last.
    pub fn finish(mut self, last: State) -> Result<()> {
        if self.schedule.options.folders == Folders::LeftOnDisk {
            self.enter(last)?;
        }
        // A later run must meet a crash again, and not start from the state that it left.
        if !self.unsound.is_empty() {
            self.bench.forget(|_| true);
        }
        Ok(())
    }

    fn entry(&self, node: usize) -> &'a Entry {
        &self.schedule.plan.entries[self.schedule.graph.nodes[node].entry]
    }

    fn runs_python_for(&self, claim: &Claim) -> bool {
        self.schedule.options.claims == super::Claims::Tested
            && self.schedule.engine.python().is_some()
            && matches!(claim.probe, Probe::Python(_))
    }

    /// Puts `state` into the working folder, running the lessons whose states are not at hand.
    fn reach(&mut self, state: State) -> Result<()> {
        let graph = &self.schedule.graph;
        let is_missing = |node: &usize| {
            self.current != Some(Some(*node)) && !self.bench.has(&graph.nodes[*node].key)
        };
        let missing: Vec<usize> = graph.upwards(state).take_while(is_missing).collect();
        for &node in missing.iter().rev() {
            self.run_lesson(node, &|_, _| ())?;
            self.release(graph.nodes[node].parent);
        }
        self.enter(state)
    }

    /// Puts a state that is at hand into the working folder.
    fn enter(&mut self, state: State) -> Result<()> {
        if self.current != Some(state) {
            match state {
                Some(node) => self.bench.restore(&self.schedule.graph.nodes[node].key)?,
                None => self.bench.clear()?,
            }
            self.current = Some(state);
        }
        Ok(())
    }

    /// Saves the working folder, which holds `state`.
    fn save(&mut self, state: State) -> Result<()> {
        state.map_or(Ok(()), |node| self.bench.save(self.schedule.graph.nodes[node].key))
    }

    /// Drops the saved copy of a state once its only child has run.
    fn release(&mut self, state: State) {
        let Some(node) = state.map(|node| &self.schedule.graph.nodes[node]) else { return };
        if node.children.len() == 1 && self.schedule.options.folders != Folders::Reused {
            self.bench.forget(|saved| *saved == node.key);
        }
    }

    /// Runs one lesson's steps on its parent's state.
    fn run_lesson(&mut self, index: usize, pause: &Pause) -> Result<LessonRecord> {
        let Schedule { graph, engine, options, progress, .. } = self.schedule;
        let (node, entry) = (&graph.nodes[index], self.entry(index));
        progress.starting(&format!("{} ({})", entry.id, engine.kind()));
        self.enter(node.parent)?;
        let may_run_twice =
            node.is_reported && entry.page.steps.iter().any(may_vary) && engine.python().is_some();
        if engine.may_fork(entry) || may_run_twice {
            self.save(node.parent)?;
        }
        let blocker = entry.after.iter().find_map(|parent| self.broken.get(parent)).cloned();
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
        if node.is_reported && entry.page.steps.iter().any(may_vary) {
            let folders = record.path_pattern()?;
            if note_varying(entry, &mut record.steps, &[], self.bench, &folders) && may_run_twice {
                let first = std::mem::replace(
                    &mut record.steps,
                    self.confirmed(node.parent, has_error, work)?,
                );
                note_varying(entry, &mut record.steps, &first, self.bench, &folders);
            }
        }
        self.current = Some(Some(index));

        let crash =
            record.crash(entry).map(|place| format!("{} had an error at {place}", entry.id));
        match blocker.or(crash) {
            Some(reason) => self.broken.insert(node.entry, reason),
            None => self.broken.remove(&node.entry),
        };
        if self.broken.contains_key(&node.entry) || node.parent.is_some_and(|up| !self.is_sound(up))
        {
            self.unsound.insert(index);
        }
        if node.children.len() > 1 || options.folders == Folders::Reused {
            self.save(Some(index))?;
        }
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
            self.enter(state)?;
            self.current = None;
            runs = work(self.bench, start)?;
            if !(runs.iter().any(|run| run.is_forked) && has_error(&runs)) {
                break;
            }
        }
        Ok(runs)
    }

    /// Runs a claim's Python on its own copy of the state.
    fn experiment(&mut self, node: usize, claim: &Claim, code: &str) -> Result<Observation> {
        let (entry, schedule) = (self.entry(node), self.schedule);
        let state = if claim.runs_before { schedule.graph.nodes[node].parent } else { Some(node) };
        let Some(python) = schedule.engine.python() else {
            anyhow::bail!("the {} engine runs no Python", schedule.engine.kind())
        };
        let has_error = |runs: &[StepRun]| runs.iter().any(|run| is_unforeseen(claim, run));
        let mut runs = self.confirmed(state, has_error, |bench, start| {
            python.experiment(entry, code, claim.line, bench, start)
        })?;
        Ok(Observation::Ran(runs.pop().unwrap_or_default().into()))
    }
}

/// Whether a claim's Python ended in an error that none of its statements speaks of.
fn is_unforeseen(claim: &Claim, run: &StepRun) -> bool {
    let Ending::Raised(raised) = &run.ending else { return run.ending != Ending::Finished };
    !claim.statements.iter().any(|statement| {
        matches!(&statement.outcome, Outcome::Raises(kind) if raised.ancestry.contains(kind))
    })
}

/// A page in Markdown has placeholders for such values, and is only told when it has an id typed out.
fn may_vary(step: &Step) -> bool {
    let has_id =
        |text: &str| text.split(|c: char| !c.is_ascii_hexdigit()).any(|word| word.len() >= 12);
    step.written_block().is_some_and(|block| step.is_cell || has_id(&block.text))
}
