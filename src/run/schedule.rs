//! One engine's work on a plan: what the cache has is taken from there, and the rest runs side by side.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::cache::Cache;
use super::chain::Chain;
use super::graph::Graph;
use super::queue::Queue;
use super::states::States;
use super::task::{Handover, Recalled, Task};
use super::{Claims, Folders, Options, Preview, Results, keys};
use crate::cleanup::TempFolder;
use crate::course::{Entry, Plan, Probe};
use crate::engine::{Engine, Workbench};
use crate::panics::locked;
use crate::progress::Progress;
use crate::record::{EngineKind, LessonRecord, Observation, Recorded};

/// Each sandbox takes about a second to load its packages, which more than these do not win back.
const MOST_SANDBOXES_OF_A_CHAIN: usize = 4;

/// The benches that outlive a run, by the page that their chain starts with.
pub type Benches = Mutex<HashMap<String, Workbench>>;

pub struct Schedule<'a> {
    pub plan: &'a Plan,
    pub graph: Graph,
    pub engine: &'a dyn Engine,
    pub options: &'a Options,
    pub progress: &'a Progress,
    pub preview: Option<&'a Preview>,
    pub states: Option<States>,
    cache: Option<Cache>,
    /// Benches whose task is done, and whose sandbox is worth another.
    spare: Mutex<Vec<Workbench>>,
    /// By node.
    lessons: Mutex<HashMap<usize, Lesson>>,
}

struct Lesson {
    recorded: Recorded,
    is_sound: bool,
    /// Its claims whose Python has yet to run.
    experiments: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(
        plan: &'a Plan,
        engine: &'a dyn Engine,
        options: &'a Options,
        progress: &'a Progress,
        preview: Option<&'a Preview>,
    ) -> Self {
        // The native engine takes less time than finding out whether it needs to run.
        let uses_cache = options.results == Results::Cached
            && options.folders != Folders::LeftOnDisk
            && engine.kind() == EngineKind::Script;
        let (cache, states) =
            if uses_cache { (Cache::open(), States::open()) } else { (None, None) };
        let needs_keys = cache.is_some() || options.folders == Folders::Reused;
        let graph = Graph::new(plan, engine, needs_keys.then(|| keys::of_harness(plan)));
        let (spare, lessons) = Default::default();
        Self { plan, graph, engine, options, progress, preview, states, cache, spare, lessons }
    }

    pub fn entry(&self, node: usize) -> &'a Entry {
        &self.plan.entries[self.graph.nodes[node].entry]
    }

    pub fn run(self, benches: &Benches) -> Result<Vec<Recorded>> {
        let (mut tasks, mut forks) = (Vec::new(), Vec::new());
        for chain in self.graph.chains() {
            let nodes: Vec<_> = chain.iter().map(|&node| (node, self.recall(node))).collect();
            if nodes.iter().all(|(_, recalled)| recalled.is_all()) {
                for (node, recalled) in nodes {
                    self.take_over(node, recalled);
                }
                continue;
            }
            let unrun = nodes.iter().filter(|(_, recalled)| !recalled.is_all());
            forks.extend(unrun.map(|(node, _)| *node).filter(|&node| self.has_work_to_share(node)));
            tasks.push(Task::Lessons { start: None, nodes });
        }
        let wanted = tasks.len().max(if forks.is_empty() { 0 } else { MOST_SANDBOXES_OF_A_CHAIN });
        let threads = if self.has_ports_in_common() { 1 } else { self.options.jobs.min(wanted) };
        if let Some(&node) =
            forks.first().filter(|&&node| !self.entry(node).settings.has_services())
        {
            let idle = threads.saturating_sub(tasks.len());
            tasks.extend((0..idle).map(|_| Task::WarmUp { entry: self.graph.nodes[node].entry }));
        }
        if !tasks.is_empty() {
            let queue = Queue::new(tasks);
            queue.work(threads, |task| self.perform(task, &queue, benches))?;
            self.cache.iter().for_each(Cache::trim);
            self.states.iter().for_each(States::trim);
        }
        Ok(locked(&self.lessons).drain().map(|(_, lesson)| lesson.recorded).collect())
    }

    fn recall(&self, node: usize) -> Recalled {
        let cache = self.cache.as_ref().filter(|_| self.graph.nodes[node].is_repeatable);
        let (entry, node) = (self.entry(node), &self.graph.nodes[node]);
        let questions = node.is_reported.then(|| keys::of_questions(entry, self.options.claims));
        cache.map_or(Recalled::Nothing, |cache| cache.recall(&node.key, entry, questions))
    }

    /// Whether two lessons at once would meet on one server.
    fn has_ports_in_common(&self) -> bool {
        (0..self.graph.nodes.len()).map(|node| &self.entry(node).settings).any(|settings| {
            let is_apart = self.engine.is_confined() && !settings.sandbox_allows.network;
            !is_apart && (settings.has_services() || settings.has_outside_server())
        })
    }

    /// Whether what follows a node may run on other benches.
    fn can_share(&self, node: usize) -> bool {
        let allowed = &self.entry(node).settings.sandbox_allows;
        self.engine.is_confined()
            && self.options.jobs > 1
            && self.options.folders == Folders::Removed
            && (!allowed.network && allowed.write.is_empty())
    }

    fn has_work_to_share(&self, node: usize) -> bool {
        let own = &self.graph.nodes[node];
        let has_experiments =
            self.entry(node).claims.iter().any(|claim| matches!(claim.probe, Probe::Python(_)));
        let is_tested = own.is_reported && self.options.claims == Claims::Tested;
        let has_siblings =
            own.parent.is_some_and(|parent| self.graph.nodes[parent].children.len() > 1);
        self.can_share(node) && (has_siblings || (is_tested && has_experiments))
    }

    fn perform(&self, task: Task, queue: &Queue<Task>, benches: &Benches) -> Result<()> {
        let first_page = match &task {
            Task::Lessons { nodes, .. } => {
                nodes.first().map_or("", |(node, _)| &self.entry(*node).page.name)
            }
            _ => "",
        };
        let kept = locked(benches).remove(first_page).or_else(|| locked(&self.spare).pop());
        let mut bench = kept.map_or_else(|| self.new_bench(first_page), Ok)?;
        let mut done = Vec::new();
        match task {
            Task::WarmUp { entry } => self.engine.warm_up(&self.plan.entries[entry], &mut bench)?,
            Task::Experiment { start, node, claim } => {
                let observation =
                    Chain::new(self, &mut bench, Some(start)).experiment(node, claim)?;
                self.answer(node, claim, observation);
            }
            Task::Lessons { start, nodes } => {
                let mut chain = Chain::new(self, &mut bench, start);
                done = self.follow(&mut chain, nodes.into(), queue)?;
                chain.finish(done.last().copied())?;
            }
        }

        if self.options.folders == Folders::Reused {
            bench.stop_services()?;
            bench.forget(|state| {
                self.graph.nodes.iter().all(|node| node.key != *state || !node.is_repeatable)
            });
            locked(benches).insert(first_page.into(), bench);
            return Ok(());
        }
        if self.options.folders == Folders::LeftOnDisk {
            bench.stop_services()?;
            for (_, lesson) in
                locked(&self.lessons).iter_mut().filter(|(node, _)| done.contains(node))
            {
                lesson.recorded.kept = Some(bench.work().display().to_string());
            }
        }
        bench.tidy();
        if bench.is_confined() && self.options.folders != Folders::LeftOnDisk {
            locked(&self.spare).push(bench);
        }
        Ok(())
    }

    fn new_bench(&self, first_page: &str) -> Result<Workbench> {
        let (prefix, is_kept) = (&self.options.prefix, self.options.folders == Folders::LeftOnDisk);
        if self.engine.is_confined() {
            return Ok(Workbench::new(prefix, is_kept)?.confined());
        }
        // Stored states are for the usual name, which another run may be using.
        let name = self.states.as_ref().map(|states| states.bench_name(prefix, first_page));
        match name.and_then(|name| TempFolder::named(&std::env::temp_dir(), &name).ok()) {
            Some(folder) => Ok(Workbench::within(folder)?.repeatable()),
            None => Workbench::new(prefix, is_kept),
        }
    }

    /// Records the nodes in turn, but for those that it hands over. Returns the ones that it did.
    fn follow(
        &self,
        chain: &mut Chain,
        mut nodes: VecDeque<(usize, Recalled)>,
        queue: &Queue<Task>,
    ) -> Result<Vec<usize>> {
        let (mut done, mut waiting) = (Vec::new(), Vec::new());
        while let Some((node, recalled)) = nodes.pop_front() {
            let follows_a_crash =
                self.graph.nodes[node].parent.is_some_and(|up| !chain.is_sound(up));
            let experiments = match recalled {
                Recalled::All(_) if !follows_a_crash => {
                    chain.skip(node);
                    self.take_over(node, recalled);
                    Vec::new()
                }
                Recalled::Steps(record) if !follows_a_crash => {
                    self.record(chain, node, Some(record))?
                }
                _ => self.record(chain, node, None)?,
            };
            if self.entry(node).settings.has_services() {
                waiting.push((node, experiments));
            } else {
                self.experiment(chain, node, experiments, queue)?;
            }
            done.push(node);
            if self.can_share(node) {
                self.share_siblings(chain, node, &mut nodes, queue)?;
            }
        }
        for (node, experiments) in waiting {
            self.experiment(chain, node, experiments, queue)?;
        }
        Ok(done)
    }

    /// Of a node's children that have work to do, keeps the first and hands the others over.
    fn share_siblings(
        &self,
        chain: &mut Chain,
        node: usize,
        nodes: &mut VecDeque<(usize, Recalled)>,
        queue: &Queue<Task>,
    ) -> Result<()> {
        let (mut place, mut has_own, mut start) = (0, false, None::<Arc<Handover>>);
        for &child in &self.graph.nodes[node].children {
            let branch = place..place + 1 + self.graph.nodes[child].descendants;
            let has_work = nodes.range(branch.clone()).any(|(_, recalled)| !recalled.is_all());
            if has_work && has_own {
                let start =
                    start.insert(start.clone().map_or_else(|| chain.hand_over(Some(node)), Ok)?);
                queue.push(Task::Lessons {
                    start: Some(start.clone()),
                    nodes: nodes.drain(branch).collect(),
                });
            } else {
                (place, has_own) = (branch.end, has_own || has_work);
            }
        }
        Ok(())
    }

    /// Returns the claims whose Python has yet to run.
    fn record(
        &self,
        chain: &mut Chain,
        node: usize,
        stored: Option<LessonRecord>,
    ) -> Result<Vec<usize>> {
        let (entry, own) = (self.entry(node), &self.graph.nodes[node]);
        if !own.is_reported {
            let record = chain.pass_through(node)?;
            if let Some(cache) =
                self.cache.as_ref().filter(|_| own.is_repeatable && chain.is_sound(node))
            {
                cache.put(&own.key, entry, &record, None);
            }
            return Ok(Vec::new());
        }
        let (record, is_cached, experiments) = chain.record(node, stored)?;
        let lesson = Lesson {
            recorded: Recorded { is_cached, ..self.recorded(node, record) },
            is_sound: chain.is_sound(node),
            experiments: experiments.len(),
        };
        self.settle(node, locked(&self.lessons).entry(node).insert_entry(lesson).get());
        Ok(experiments)
    }

    /// Runs a node's claims, or hands them over.
    fn experiment(
        &self,
        chain: &mut Chain,
        node: usize,
        claims: Vec<usize>,
        queue: &Queue<Task>,
    ) -> Result<()> {
        let (entry, own) = (self.entry(node), &self.graph.nodes[node]);
        let mut starts: HashMap<Option<usize>, Arc<Handover>> = HashMap::new();
        for claim in claims {
            if !self.can_share(node) {
                self.answer(node, claim, chain.experiment(node, claim)?);
                continue;
            }
            let state = if entry.claims[claim].runs_before { own.parent } else { Some(node) };
            let start = starts.remove(&state).map_or_else(|| chain.hand_over(state), Ok)?;
            starts.insert(state, start.clone());
            queue.push(Task::Experiment { start, node, claim });
        }
        chain.release(own.parent);
        Ok(())
    }

    fn answer(&self, node: usize, claim: usize, observation: Observation) {
        if let Some(lesson) = locked(&self.lessons).get_mut(&node) {
            lesson.recorded.record.claims[claim] = observation;
            lesson.experiments -= 1;
            self.settle(node, lesson);
        }
    }

    /// Counts a lesson as finished and stores its record, once all of it is there.
    fn settle(&self, node: usize, lesson: &Lesson) {
        if lesson.experiments > 0 {
            return;
        }
        self.progress.finished_one();
        let (entry, node, record) =
            (self.entry(node), &self.graph.nodes[node], &lesson.recorded.record);
        // A crash may come from a slow machine or a network, and so may what follows from it.
        if let Some(cache) = self.cache.as_ref().filter(|_| node.is_repeatable && lesson.is_sound) {
            let is_answered =
                !record.has_broken_experiment(entry) && !record.has_silent_server(entry);
            cache.put(
                &node.key,
                entry,
                record,
                is_answered.then(|| keys::of_questions(entry, self.options.claims)),
            );
        }
    }

    /// Reports a record just as the cache has it.
    fn take_over(&self, node: usize, recalled: Recalled) {
        if let Recalled::All(record) = recalled
            && self.graph.nodes[node].is_reported
        {
            self.progress.finished_one();
            let recorded = Recorded { is_cached: true, ..self.recorded(node, record) };
            locked(&self.lessons).insert(node, Lesson { recorded, is_sound: true, experiments: 0 });
        }
    }

    fn recorded(&self, node: usize, record: LessonRecord) -> Recorded {
        Recorded {
            entry: self.graph.nodes[node].entry,
            engine: self.engine.kind(),
            environment: None,
            with: Vec::new(),
            is_cached: false,
            kept: None,
            record,
        }
    }
}
