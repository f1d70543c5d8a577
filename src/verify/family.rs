//! Runs the lessons that share a working folder, each from the state that it is meant to start from.

use std::collections::HashMap;

use anyhow::Result;

use super::claims::judge_experiment;
use super::known::acknowledge_all;
use super::state::{Experiment, State};
use super::steps::judge_steps;
use super::tree::Tree;
use super::{Observer, Options};
use crate::course::{Aspect, Claim, Digests, Entry, Plan, Probe, digests};
use crate::engine::{Ending, Engine, Start, StepRun, Workbench};
use crate::progress::Progress;
use crate::report::{Check, Status};

/// What all families of one pass share.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub plan: &'a Plan,
    pub tree: &'a Tree,
    pub engine: &'a dyn Engine,
    pub options: &'a Options,
    pub progress: &'a Progress,
    pub observer: Option<&'a Observer<'a>>,
}

pub struct Family<'a> {
    pass: Pass<'a>,
    bench: &'a mut Workbench,
    /// The node whose state is in the working folder; `Some(None)` for the empty state.
    current: Option<Option<usize>>,
    /// Why nothing can build on a lesson, by its place in the plan.
    broken: HashMap<usize, String>,
}

impl<'a> Family<'a> {
    pub fn new(pass: Pass<'a>, bench: &'a mut Workbench) -> Self {
        Self { pass, bench, current: None, broken: HashMap::new() }
    }

    /// Judges the `wanted` nodes, which come parents first. Also says whether any lesson crashed.
    pub fn run(mut self, wanted: &[usize]) -> Result<(Vec<Vec<Check>>, bool)> {
        let tree = self.pass.tree;
        let mut results = Vec::new();
        for &node in wanted {
            let is_at_hand = |node: &usize| {
                self.current == Some(Some(*node)) || self.bench.has(&tree.nodes[*node].key)
            };
            let missing: Vec<usize> = tree
                .upwards(tree.nodes[node].parent)
                .take_while(|node| !is_at_hand(node))
                .collect();
            for &prerequisite in missing.iter().rev() {
                self.advance(prerequisite, false)?;
            }
            results.push(self.advance(node, true)?);
            self.pass.progress.finished_one();
        }
        if self.pass.options.keep {
            self.enter(wanted.last().copied())?;
        }
        // A later run must meet an error again, and not start from the state that it left.
        if !self.broken.is_empty() {
            self.bench.forget(|_| true);
        }
        Ok((results, !self.broken.is_empty()))
    }

    /// Puts a node's state into the working folder.
    fn enter(&mut self, node: Option<usize>) -> Result<()> {
        if self.current != Some(node) {
            node.map_or_else(
                || self.bench.clear(),
                |node| self.bench.restore(&self.pass.tree.nodes[node].key),
            )?;
            self.current = Some(node);
        }
        Ok(())
    }

    /// Runs one lesson on its parent's state. Facts and claims are judged only if it `is_judged`.
    fn advance(&mut self, index: usize, is_judged: bool) -> Result<Vec<Check>> {
        let Pass { plan, tree, engine, options, progress, observer } = self.pass;
        let (node, entry) = (&tree.nodes[index], &plan.entries[tree.nodes[index].entry]);
        progress.starting(&format!("{} ({})", entry.id, engine.kind()));
        let probes = |claim: &Claim| {
            is_judged
                && options.claims
                && engine.runs_python()
                && matches!(claim.probe, Probe::Python(_))
        };
        self.enter(node.parent)?;
        if let Some(parent) = node.parent.filter(|_| {
            engine.takes_shortcuts(entry)
                || entry.claims.iter().any(|claim| probes(claim) && claim.runs_before)
        }) {
            self.bench.save(tree.nodes[parent].key)?;
        }
        let compares =
            is_judged && entry.facts.iter().any(|fact| fact.aspect == Aspect::EarlierFiles);
        let before = if compares { digests(&self.bench.work()) } else { Digests::new() };

        let blocker = entry.after.iter().find_map(|parent| self.broken.get(parent)).cloned();
        let runs = match &blocker {
            Some(reason) => {
                vec![
                    StepRun { ending: Ending::Blocked(reason.clone()), ..StepRun::default() };
                    entry.page.steps.len()
                ]
            }
            None => self.believable(node.parent, |bench, start| {
                bench.copy_data(entry).and_then(|()| engine.run(entry, bench, start))
            })?,
        };
        self.current = Some(Some(index));
        let mut checks = judge_steps(entry, &runs);
        let blocker = blocker.or_else(|| crash(entry, &checks));
        match &blocker {
            Some(reason) => self.broken.insert(node.entry, reason.clone()),
            None => self.broken.remove(&node.entry),
        };
        if node.children.len() > 1 || options.keeps_states || entry.claims.iter().any(probes) {
            self.bench.save(node.key)?;
        }
        if is_judged {
            observer.iter().for_each(|observe| observe(entry, &runs, self.bench));
            let has_python = engine.runs_python();
            let state = State::new(entry, self.bench.work(), before, blocker, has_python);
            checks.extend(state.judge_facts());
            if options.tells_early {
                progress.say(&first_verdict(entry, checks.clone()));
            }
            // Claims that only read come first: the others change the working folder.
            let (mut claims, experiments) = state.judge_claims(options.claims);
            claims.extend(self.experiment(index, entry, experiments)?);
            claims.sort_by_key(|check| check.line);
            checks.extend(claims);
            acknowledge_all(&mut checks, &entry.known, engine.runs_python());
        }
        if let Some(parent) = node
            .parent
            .map(|parent| &tree.nodes[parent])
            .filter(|parent| parent.children.len() == 1 && !options.keeps_states)
        {
            self.bench.forget(|state| *state == parent.key);
        }
        Ok(checks)
    }

    /// Does `work` on a node's state, and again in fresh processes if forking may be why it failed.
    fn believable(
        &mut self,
        state: Option<usize>,
        work: impl Fn(&mut Workbench, Start) -> Result<Vec<StepRun>>,
    ) -> Result<Vec<StepRun>> {
        let mut runs = Vec::new();
        for start in [Start::Quick, Start::Fresh] {
            self.enter(state)?;
            self.current = None;
            runs = work(self.bench, start)?;
            if !runs.iter().any(|run| run.is_doubtful) {
                break;
            }
        }
        Ok(runs)
    }

    /// Runs the claims' Python, each on its own copy of the state.
    fn experiment(
        &mut self,
        index: usize,
        entry: &Entry,
        experiments: Vec<Experiment>,
    ) -> Result<Vec<Check>> {
        let Pass { tree, engine, .. } = self.pass;
        let mut checks = Vec::new();
        for (claim, code) in experiments {
            let state = if claim.runs_before { tree.nodes[index].parent } else { Some(index) };
            let mut runs = self.believable(state, |bench, start| {
                engine.probe(entry, code, claim.line, bench, start)
            })?;
            checks.extend(judge_experiment(entry, claim, &runs.pop().unwrap_or_default()));
        }
        Ok(checks)
    }
}

/// Why nothing can build on a lesson with these checks, if one of them crashed.
fn crash(entry: &Entry, checks: &[Check]) -> Option<String> {
    let check = checks.iter().find(|check| check.status == Status::Error)?;
    Some(format!("{} had an error at {}", entry.id, check.headline_at(&entry.page.name)))
}

/// A lesson's verdict in one line, for an author who waits while the rest runs.
fn first_verdict(entry: &Entry, mut checks: Vec<Check>) -> String {
    acknowledge_all(&mut checks, &entry.known, false);
    let fault = checks
        .iter()
        .find(|check| check.status.fails(false))
        .map(|check| format!(": {}", check.headline_at(&entry.page.name)));
    let status = Status::of_all(&checks);
    format!("{}: blocks and facts: {status}{}", entry.id, fault.unwrap_or_default())
}
