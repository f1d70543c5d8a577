//! One engine's work on a plan: cached records first, then independent chains side by side.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::cache::Cache;
use super::chain::Chain;
use super::graph::Graph;
use super::{Claims, Folders, Options, Preview, Results};
use crate::course::Plan;
use crate::engine::{Engine, Workbench};
use crate::progress::Progress;
use crate::record::{EngineKind, LessonRecord, Recorded};

/// The benches that outlive a run, by the page that their chain starts with.
pub type Benches = HashMap<String, Workbench>;

pub struct Schedule<'a> {
    pub plan: &'a Plan,
    pub graph: Graph,
    pub engine: &'a dyn Engine,
    pub options: &'a Options,
    pub progress: &'a Progress,
    pub preview: Option<&'a Preview>,
    cache: Option<Cache>,
    /// Benches whose chain is done, and whose sandbox is worth another.
    spare: Mutex<Vec<Workbench>>,
}

/// The nodes of one chain that have to run.
struct Job {
    first_page: String,
    bench: Option<Workbench>,
    nodes: Vec<usize>,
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
        let cache = if uses_cache { Cache::open() } else { None };
        let needs_keys = cache.is_some() || options.folders == Folders::Reused;
        let graph = Graph::new(plan, engine, needs_keys.then(|| salt(options)));
        Self { plan, graph, engine, options, progress, preview, cache, spare: Mutex::default() }
    }

    pub fn run(&self, benches: &mut Benches) -> Result<Vec<Recorded>> {
        let (mut recorded, mut jobs) = (Vec::new(), Vec::new());
        for chain in self.graph.chains() {
            let mut nodes = Vec::new();
            for &node in chain.iter().filter(|&&node| self.graph.nodes[node].is_reported) {
                match self.cache.as_ref().and_then(|cache| cache.get(&self.graph.nodes[node].key)) {
                    Some(record) => {
                        self.progress.finished_one();
                        recorded.push(Recorded { is_cached: true, ..self.recorded(node, record) });
                    }
                    None => nodes.push(node),
                }
            }
            if !nodes.is_empty() {
                let first_page = &self.plan.entries[self.graph.nodes[chain[0]].entry].page.name;
                let bench = benches.remove(first_page);
                jobs.push(Job { first_page: first_page.clone(), bench, nodes });
            }
        }
        if jobs.is_empty() {
            return Ok(recorded);
        }
        for done in side_by_side(jobs, self.options.jobs, |job| self.run_job(job)) {
            let (job, lessons) = done?;
            recorded.extend(lessons);
            if let Some(bench) = job.bench {
                benches.insert(job.first_page, bench);
            }
        }
        if let Some(cache) = &self.cache {
            cache.trim();
        }
        Ok(recorded)
    }

    /// The job comes back with its bench if that is to be used again.
    fn run_job(&self, mut job: Job) -> Result<(Job, Vec<Recorded>)> {
        let is_kept = self.options.folders == Folders::LeftOnDisk;
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let new_bench = || self.engine.bench(&self.options.prefix, is_kept);
        let mut bench = job.bench.take().or_else(|| spare().pop()).map_or_else(new_bench, Ok)?;
        let mut chain = Chain::new(self, &mut bench);
        let mut lessons = Vec::new();
        for &node in &job.nodes {
            let record = chain.record(node)?;
            // A crash may come from a slow machine or a network, and so may what follows from it.
            if let Some(cache) = &self.cache
                && chain.is_sound(node)
                && !record.has_broken_experiment(&self.plan.entries[self.graph.nodes[node].entry])
            {
                cache.put(&self.graph.nodes[node].key, &record);
            }
            lessons.push(self.recorded(node, record));
            self.progress.finished_one();
        }
        chain.finish(job.nodes.last().copied())?;

        if is_kept {
            bench.tidy();
            for lesson in &mut lessons {
                lesson.kept = Some(bench.work().display().to_string());
            }
        } else if self.options.folders == Folders::Reused {
            let current: HashSet<_> = self.graph.nodes.iter().map(|node| node.key).collect();
            bench.forget(|state| !current.contains(state));
            job.bench = Some(bench);
        } else if bench.is_confined() {
            bench.tidy();
            spare().push(bench);
        }
        Ok((job, lessons))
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

/// Does every job, on at most `threads` threads, of which the caller's is one.
fn side_by_side<J: Send, R: Send>(
    jobs: Vec<J>,
    threads: usize,
    work: impl Fn(J) -> R + Sync,
) -> Vec<R> {
    let threads = threads.min(jobs.len());
    let jobs = Mutex::new(jobs.into_iter());
    let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker = || std::iter::from_fn(next_job).map(&work).collect::<Vec<R>>();
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
        let mut results = worker();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

/// What every record depends on: the harness itself, and what it looks into.
fn salt(options: &Options) -> blake3::Hash {
    let mut key = blake3::Hasher::new();
    key.update(env!("CARGO_PKG_VERSION").as_bytes());
    key.update(&[u8::from(options.claims == Claims::Tested)]);
    match std::env::current_exe() {
        Ok(harness) => crate::stamp::file(&mut key, &harness),
        Err(_) => _ = key.update(uuid::Uuid::new_v4().as_bytes()),
    }
    key.finalize()
}
