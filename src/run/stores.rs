//! What one engine keeps from one lesson to the next, and from one run to the next.

use std::path::Path;

use anyhow::Result;

use super::benches::Benches;
use super::cache::Cache;
use super::graph::Graph;
use super::shared::RunRequest;
use super::states::States;
use super::stored_states::StoredStates;
use super::{Folders, Options, Results, keys};

pub struct Stores {
    pub benches: Benches,
    pub states: States,
    cache: Option<Cache>,
    /// Whether records are read from the cache and written to it. If not, a run only invalidates its
    /// pages' records.
    uses_cache: bool,
}

impl Stores {
    pub fn open(cache_folder: Option<&Path>, options: &Options) -> Result<Self> {
        let uses_cache =
            options.results == Results::Cached && options.folders != Folders::LeftOnDisk;
        let stored = if uses_cache { cache_folder.map(StoredStates::within) } else { None };
        Ok(Self {
            benches: Benches::default(),
            states: States::new(&options.prefix, stored)?,
            cache: cache_folder.map(Cache::within),
            uses_cache,
        })
    }

    pub fn cache(&self) -> Option<&Cache> {
        if self.uses_cache { self.cache.as_ref() } else { None }
    }

    /// The graph of a run that is about to start, with the keys that these stores need.
    pub fn begin(&self, request: RunRequest) -> Graph {
        let RunRequest { plan, engine, options, .. } = request;
        // This run's results will be newer than the cache's, so invalidate those first, in case the run
        // is killed.
        if let Some(cache) = &self.cache
            && !self.uses_cache
        {
            plan.needed().iter().for_each(|&index| cache.outdate(&plan.entries[index]));
        }
        // Hashing a job reads many files. Keys that last for only one run just have to tell the nodes apart.
        if self.cache().is_none() && options.folders != Folders::Reused {
            return Graph::new(plan, engine, |index, _| keys::of(index));
        }
        let harness = keys::of_harness(plan);
        Graph::new(plan, engine, |index, job| {
            let entry = &plan.entries[index];
            let page = (&entry.id, &entry.page.name, self.cache().map(|cache| cache.salt(entry)));
            keys::of((harness, page, job))
        })
    }

    pub fn trim(&self) {
        self.cache().iter().for_each(|cache| cache.trim());
        self.states.stored.iter().for_each(StoredStates::trim);
    }
}
