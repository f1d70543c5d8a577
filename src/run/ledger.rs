//! Gathers the records of a run, and keeps the cache in step with them.

use std::collections::{HashMap, HashSet};

use super::cache::{Cache, Recalled};
use super::examine::Examined;
use super::keys;
use super::shared::SharedRun;
use crate::course::Entry;
use crate::record::{Ending, LessonRecord, Observation, Recorded, StepRun};

pub struct Ledger<'a> {
    shared: &'a SharedRun<'a>,
    cache: Option<&'a Cache>,
    /// The record of each reported node. A record is complete once it has no experiment left to run.
    lessons: HashMap<usize, Examined>,
    /// The nodes whose steps come from the cache.
    cached: HashSet<usize>,
    /// The nodes whose records lack something, since the run was halted.
    cut_short: HashSet<usize>,
    /// The working folder of each node that was left on disk.
    pub kept: HashMap<usize, String>,
}

impl<'a> Ledger<'a> {
    pub fn new(shared: &'a SharedRun<'a>, cache: Option<&'a Cache>) -> Self {
        let (lessons, cached, cut_short, kept) = Default::default();
        Self { shared, cache, lessons, cached, cut_short, kept }
    }

    /// What is known of a node without running it.
    pub fn recall(&self, index: usize) -> Option<Recalled> {
        let (entry, node) = (self.shared.entry(index), &self.shared.graph.nodes[index]);
        if let Some(lack) = self.shared.lack_of(index) {
            return Some(Recalled::All(skipped(entry, &lack)));
        }
        let cache = self.cache_for(index)?;
        cache.recall(&node.key, entry, node.is_reported.then(|| self.questions(index)))
    }

    /// Accepts a recalled record as the node's result, with nothing run.
    pub fn take_over(&mut self, index: usize, record: LessonRecord) {
        let node = &self.shared.graph.nodes[index];
        self.cached.insert(index);
        if node.is_reported {
            self.shared.request.progress.finished_one();
            let is_cached = self.shared.lack_of(index).is_none();
            self.lessons.insert(index, Examined { record, is_cached, experiments: Vec::new() });
        }
    }

    pub fn add(&mut self, node: usize, lesson: Examined) {
        if lesson.is_cached {
            self.cached.insert(node);
        }
        self.lessons.insert(node, lesson);
        self.settle(node);
    }

    pub fn answer(&mut self, node: usize, claim: usize, observation: Observation) {
        if let Some(lesson) = self.lessons.get_mut(&node) {
            lesson.record.claims[claim] = observation;
            lesson.experiments.retain(|&other| other != claim);
            self.settle(node);
        }
    }

    /// Keeps the `runs` of the steps that were done before the run was halted.
    pub fn add_cut_short(&mut self, node: usize, runs: &[StepRun], cause: &str) {
        let mut record = skipped(self.shared.entry(node), cause);
        record.steps.splice(..runs.len(), runs.iter().cloned());
        self.cut_short.insert(node);
        self.lessons.insert(node, Examined { record, is_cached: false, experiments: Vec::new() });
    }

    /// After a halt, gives each lesson that did not run a skipped record, and marks unfinished records
    /// as cut short.
    pub fn fill_in(&mut self, cause: &str) {
        for (index, node) in self.shared.graph.nodes.iter().enumerate() {
            match self.lessons.get(&index) {
                None if node.is_reported => self.add_cut_short(index, &[], cause),
                Some(lesson) if !lesson.experiments.is_empty() => _ = self.cut_short.insert(index),
                _ => {}
            }
        }
    }

    /// Stores the record of a lesson that is not reported.
    pub fn add_unreported(&self, node: usize, record: &LessonRecord) {
        self.store(node, record, false);
    }

    /// Takes the record of a lesson that ran again to rebuild its state. Its steps replace the cached ones.
    pub fn add_replayed(&mut self, node: usize, record: LessonRecord) {
        let Some(cache) = self.cache_for(node) else { return };
        let (key, was_cached) = (&self.shared.graph.nodes[node].key, self.cached.remove(&node));
        if was_cached && let Some(lesson) = self.lessons.get_mut(&node) {
            lesson.record.steps.clone_from(&record.steps);
            lesson.record.root.clone_from(&record.root);
        }
        if !self.shared.is_sound(Some(node)) {
            cache.remove(key);
        } else if was_cached {
            cache.replace_steps(key, self.shared.entry(node), record);
        }
    }

    /// Counts a lesson as finished and stores its record, if no experiment is left to run.
    fn settle(&self, node: usize) {
        let (entry, lesson) = (self.shared.entry(node), &self.lessons[&node]);
        if lesson.experiments.is_empty() {
            self.shared.request.progress.finished_one();
            let is_answered = !lesson.record.has_broken_experiment(entry)
                && lesson.record.silent_server().is_none();
            self.store(node, &lesson.record, is_answered);
        }
    }

    fn store(&self, node: usize, record: &LessonRecord, is_answered: bool) {
        let Some(cache) = self.cache_for(node) else { return };
        let key = &self.shared.graph.nodes[node].key;
        // A crash may come from a slow machine or a network, so neither it nor a later lesson is cached.
        if self.shared.is_sound(Some(node)) {
            let questions = is_answered.then(|| self.questions(node));
            cache.put(key, self.shared.entry(node), record, questions);
        } else {
            cache.remove(key);
        }
    }

    fn questions(&self, node: usize) -> blake3::Hash {
        keys::of_questions(self.shared.entry(node), self.shared.request.options.claims)
    }

    fn cache_for(&self, node: usize) -> Option<&'a Cache> {
        if self.shared.graph.nodes[node].is_repeatable { self.cache } else { None }
    }

    pub fn take_records(&mut self) -> Vec<Recorded> {
        let recorded = |(node, lesson): (usize, Examined)| Recorded {
            entry: self.shared.graph.nodes[node].entry,
            engine: self.shared.request.engine.kind(),
            environment: None,
            with: Vec::new(),
            python: None,
            is_cached: lesson.is_cached,
            is_cut_short: self.cut_short.contains(&node),
            kept: self.kept.remove(&node),
            record: lesson.record,
        };
        self.lessons.drain().map(recorded).collect()
    }
}

/// The record of a lesson of which nothing ran.
pub fn skipped(entry: &Entry, reason: &str) -> LessonRecord {
    let observations = |count| vec![Observation::Skipped(reason.into()); count];
    LessonRecord {
        steps: vec![StepRun::ended(Ending::Skipped(reason.into())); entry.page.steps.len()],
        facts: observations(entry.facts.len()),
        claims: observations(entry.claims.len()),
        ..Default::default()
    }
}
