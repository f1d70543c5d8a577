//! Runs the lessons that share a working folder, each from the state that it is meant to start from.

use std::collections::HashMap;

use anyhow::Result;

use super::claims::{judge_statement, statements};
use super::known::acknowledge_all;
use super::steps::judge_steps;
use super::tree::Tree;
use super::{Observer, Options};
use crate::course::{Aspect, Claim, Digests, Entry, Fact, Plan, Probe, digests};
use crate::engine::{Ending, Engine, Start, StepRun, Workbench};
use crate::progress::Progress;
use crate::report::{Check, Status};
use crate::warehouse::Warehouse;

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
        let crash = checks.iter().find(|check| check.status == Status::Error);
        let blocker = blocker.or(crash.map(|check| {
            format!(
                "{} had an error at {}:{}: {}",
                entry.id,
                entry.page.name,
                check.focus().unwrap_or(1),
                check.headline()
            )
        }));
        match &blocker {
            Some(reason) => self.broken.insert(node.entry, reason.clone()),
            None => self.broken.remove(&node.entry),
        };
        if node.children.len() > 1 || options.keeps_states || entry.claims.iter().any(probes) {
            self.bench.save(node.key)?;
        }
        if is_judged {
            observer.iter().for_each(|observe| observe(entry, &runs, self.bench));
            let unjudged = match blocker {
                Some(reason) => Some((Status::Blocked, reason)),
                None if entry.module.is_none() && !engine.runs_python() => Some((
                    Status::Skipped,
                    "this lesson has no Rust module; --engine script judges it".into(),
                )),
                None => None,
            };
            checks.extend(self.judge_state(index, entry, &before, unjudged)?);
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

    /// The lesson's facts and claims. With `unjudged`, each gets that status and reason.
    fn judge_state(
        &mut self,
        index: usize,
        entry: &Entry,
        before: &Digests,
        unjudged: Option<(Status, String)>,
    ) -> Result<Vec<Check>> {
        let Pass { tree, engine, options, .. } = self.pass;
        let (warehouse, work) = (std::cell::OnceCell::new(), self.bench.work());
        let judge_fact = |check: Check, fact: &Fact| match (
            &unjudged,
            warehouse.get_or_init(|| Warehouse::open(&work, entry.settings.layout())),
        ) {
            (Some((status, reason)), _) => check.with(*status, reason),
            (None, Ok(warehouse)) => check.found(&fact.judge(warehouse, before)),
            (None, Err(error)) => check.with(Status::Fail, format!("{error:#}")),
        };
        let facts: Vec<Check> =
            entry.facts.iter().map(|fact| judge_fact(Check::about(fact), fact)).collect();

        // Claims that only read come first: the others change the working folder.
        let mut claims = Vec::new();
        let mut experiments = Vec::new();
        for claim in &entry.claims {
            let is_stated =
                claim.statements.iter().all(|(anchor, _)| entry.page.find_phrase(anchor).is_some());
            let left_out = match &claim.probe {
                _ if !is_stated => Some((
                    Status::Skipped,
                    "the prose no longer has these words; remove the claim or change its anchor"
                        .into(),
                )),
                _ if !options.claims => Some((Status::Skipped, "--no-claims was given".into())),
                Probe::Python(_) if !engine.runs_python() => Some((
                    Status::Skipped,
                    "it is about what Python does; --engine script judges it".into(),
                )),
                _ => unjudged.clone(),
            };
            match (left_out, &claim.probe) {
                (Some((status, reason)), _) => claims
                    .extend(statements(entry, claim).map(|(check, _)| check.with(status, &reason))),
                (None, Probe::Fact(fact)) => claims
                    .extend(statements(entry, claim).map(|(check, _)| judge_fact(check, fact))),
                (None, Probe::Python(code)) => experiments.push((claim, code)),
            }
        }
        for (claim, code) in experiments {
            let state = if claim.runs_before { tree.nodes[index].parent } else { Some(index) };
            let run = self
                .believable(state, |bench, start| {
                    engine.probe(entry, code, claim.line, bench, start)
                })?
                .pop()
                .unwrap_or_default();
            claims.extend(
                statements(entry, claim)
                    .map(|(check, outcome)| judge_statement(entry, check, outcome, &run)),
            );
        }
        claims.sort_by_key(|check| check.line);
        Ok([facts, claims].concat())
    }
}
