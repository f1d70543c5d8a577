//! One engine's pass over a plan: cached results first, then independent families side by side.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::cache::Cache;
use super::family::{Family, Pass};
use super::tree::Tree;
use super::{Observer, Options};
use crate::course::Plan;
use crate::engine::{Engine, Workbench};
use crate::progress::Progress;
use crate::report::{Check, Status};

/// The benches that outlive a pass, by the page that their family starts with.
pub type Benches = HashMap<String, Workbench>;

pub struct Judged {
    /// The lesson's place in the plan.
    pub entry: usize,
    pub checks: Vec<Check>,
    pub is_cached: bool,
    pub kept: Option<String>,
}

pub fn run(
    plan: &Plan,
    engine: &dyn Engine,
    options: &Options,
    progress: &Progress,
    observer: Option<&Observer>,
    benches: &mut Benches,
) -> Result<Vec<Judged>> {
    // The native engine takes less time than finding out whether it needs to run.
    let cache = Cache::open().filter(|_| options.cache && !options.keep && engine.runs_python());
    let tree =
        Tree::new(plan, engine, (cache.is_some() || options.keeps_states).then(|| salt(options)));
    let pass = Pass { plan, tree: &tree, engine, options, progress, observer };

    let (mut judged, mut jobs) = (Vec::new(), Vec::new());
    for family in tree.families() {
        let mut wanted = Vec::new();
        for (index, node) in family
            .iter()
            .map(|&index| (index, &tree.nodes[index]))
            .filter(|(_, node)| node.is_reported)
        {
            match cache.as_ref().and_then(|cache| cache.get(&node.key)) {
                Some(checks) => {
                    progress.finished_one();
                    judged.push(Judged { entry: node.entry, checks, is_cached: true, kept: None });
                }
                None => wanted.push(index),
            }
        }
        if !wanted.is_empty() {
            let root = plan.entries[tree.nodes[family[0]].entry].page.name.clone();
            jobs.push((benches.remove(&root), root, wanted));
        }
    }

    let (workers, has_work) = (options.jobs.min(jobs.len()), !jobs.is_empty());
    let (jobs, benches) = (Mutex::new(jobs.into_iter()), Mutex::new(benches));
    let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || -> Result<Vec<Judged>> {
        let mut judged = Vec::new();
        while let Some((bench, root, wanted)) = next_job() {
            let mut bench =
                bench.map_or_else(|| Workbench::new(&options.prefix, options.keep), Ok)?;
            judged.extend(run_family(pass, &mut bench, &wanted, cache.as_ref())?);
            if options.keeps_states {
                let current: HashSet<_> = tree.nodes.iter().map(|node| node.key).collect();
                bench.forget(|state| !current.contains(state));
                benches.lock().unwrap_or_else(PoisonError::into_inner).insert(root, bench);
            }
        }
        Ok(judged)
    };
    let results: Vec<_> = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..workers).map(|_| scope.spawn(work)).collect();
        let own = work();
        helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain([own])
            .collect()
    });
    for result in results {
        judged.extend(result?);
    }
    cache.iter().filter(|_| has_work).for_each(Cache::trim);
    Ok(judged)
}

fn run_family(
    pass: Pass,
    bench: &mut Workbench,
    wanted: &[usize],
    cache: Option<&Cache>,
) -> Result<Vec<Judged>> {
    let (results, had_error) = Family::new(pass, bench).run(wanted)?;
    let kept = pass.options.keep.then(|| bench.work().display().to_string());
    if pass.options.keep {
        bench.forget(|_| true);
    }
    let finish = |(&node, checks): (&usize, Vec<Check>)| {
        let node = &pass.tree.nodes[node];
        // An error may come from a slow machine or a network, and so may what follows from it.
        let is_lasting = !checks
            .iter()
            .any(|check| check.status == Status::Error || (had_error && check.status.fails(false)));
        cache.iter().filter(|_| is_lasting).for_each(|cache| cache.put(&node.key, &checks));
        Judged { entry: node.entry, checks, is_cached: false, kept: kept.clone() }
    };
    Ok(wanted.iter().zip(results).map(finish).collect())
}

/// What every result depends on: the harness itself, and which checks it makes.
fn salt(options: &Options) -> blake3::Hash {
    let mut key = blake3::Hasher::new();
    key.update(env!("CARGO_PKG_VERSION").as_bytes()).update(&[u8::from(options.claims)]);
    match std::env::current_exe() {
        Ok(harness) => crate::files::stamp(&mut key, &harness),
        Err(_) => _ = key.update(uuid::Uuid::new_v4().as_bytes()),
    }
    key.finalize()
}
