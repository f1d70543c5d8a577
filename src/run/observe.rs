//! Looks into the working folder that a lesson left: its facts, and the claims that only read.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::Result;

use super::Claims;
use crate::course::{Claim, Digests, Entry, Fact, Probe, digests};
use crate::engine::{Engine, Secrets, Workbench};
use crate::files::Mount;
use crate::record::{EngineKind, Inventory, NO_CLAIMS, Observation};
use crate::warehouse::Warehouse;
use crate::warehouse::remote::Remote;

pub struct Observer<'a> {
    entry: &'a Entry,
    engine: &'a dyn Engine,
    folder: PathBuf,
    mounts: Vec<Mount>,
    tunnels: Option<BTreeMap<u16, PathBuf>>,
    /// The digests of the files that the lesson started from.
    before: Digests,
    /// The observation that every fact and claim gets, if the lesson did not run.
    undone: Option<Observation>,
    warehouse: OnceCell<Result<Warehouse>>,
    secrets: OnceCell<Result<Secrets>>,
}

/// The result of examining a claim without running any code.
pub enum Examination {
    Done(Observation),
    /// The claim's Python has to run.
    NeedsRun,
}

impl<'a> Observer<'a> {
    /// `blocker` is the crash of a prerequisite, which kept the lesson from running.
    pub fn new(
        entry: &'a Entry,
        engine: &'a dyn Engine,
        bench: &Workbench,
        before: Digests,
        blocker: Option<String>,
    ) -> Self {
        let refusal = engine.refusal(entry).map(|reason| Observation::Skipped(reason.into()));
        let undone = blocker.map(Observation::Blocked).or(refusal);
        Self {
            entry,
            engine,
            folder: bench.work(),
            mounts: bench.mounts(),
            tunnels: bench.tunnels(entry),
            before,
            undone,
            warehouse: OnceCell::new(),
            secrets: OnceCell::new(),
        }
    }

    /// Observes every fact. `midway` has the facts that were observed while the page ran, by their index.
    pub fn facts(&self, mut midway: HashMap<usize, Observation>) -> Vec<Observation> {
        let unreached = || {
            Observation::Skipped(
                "the lesson's module does not stop at this line; --engine script judges it".into(),
            )
        };
        let observe = |(index, fact): (usize, &Fact)| match fact.is_midway {
            true => midway.remove(&index).or(self.undone.clone()).unwrap_or_else(unreached),
            false => self.fact(fact),
        };
        self.entry.facts.iter().enumerate().map(observe).collect()
    }

    /// Observes the facts that the page states between the step at `next` and the step before it.
    pub fn facts_before(&self, next: usize) -> impl Iterator<Item = (usize, Observation)> {
        let facts = self.entry.facts.iter().enumerate();
        facts
            .filter(move |(_, fact)| self.entry.step_after(fact) == Some(next))
            .map(|(index, fact)| (index, self.fact(fact)))
    }

    pub fn choices(&self) -> BTreeMap<String, String> {
        let Some(Ok(warehouse)) = self.warehouse.get() else { return BTreeMap::new() };
        let tables = self.entry.facts.iter().filter_map(|fact| fact.table.as_ref());
        tables.filter_map(|table| Some((table.clone(), warehouse.choice_for(table)?))).collect()
    }

    /// Examines every claim. If the lesson had a `crash`, the claims that need Python are blocked.
    pub fn claims(self, wanted: Claims, crash: Option<String>) -> Vec<Examination> {
        let undone = self.undone.clone().or(crash.map(Observation::Blocked));
        self.entry.claims.iter().map(|claim| self.claim(claim, wanted, &undone)).collect()
    }

    fn claim(&self, claim: &Claim, wanted: Claims, undone: &Option<Observation>) -> Examination {
        let skipped = |reason: &str| Observation::Skipped(reason.into());
        Examination::Done(match (&claim.probe, undone) {
            _ if wanted == Claims::Skipped => skipped(NO_CLAIMS),
            _ if !claim.is_stated_on(&self.entry.page) => {
                Observation::Unreadable("its words are gone".into())
            }
            (Probe::Python(_), _) if self.engine.kind() == EngineKind::Native => {
                skipped("it is about what Python does; --engine script judges it")
            }
            (Probe::Python(_), Some(undone)) => undone.clone(),
            (Probe::Python(_), None) => return Examination::NeedsRun,
            (Probe::Fact(fact), _) => self.fact(fact),
        })
    }

    fn remote(&self) -> Result<Option<Remote>> {
        Ok(self.entry.settings.remote()?.map(|remote| Remote {
            tunnels: self.tunnels.clone(),
            timeout: remote.timeout.min(self.engine.patience(self.entry)),
            ..remote
        }))
    }

    /// Every table that the lesson's folders or servers hold, in whichever catalog.
    pub fn all_tables(&self) -> Result<Warehouse> {
        let remote = self.remote()?.map(|remote| Remote { has_neighbours: true, ..remote });
        Warehouse::search(&self.folder, &self.mounts, None, remote.as_ref().map(|it| (it, None)))
    }

    /// The tables that the lesson's facts and claims are about.
    pub fn open(&self) -> Result<Warehouse> {
        let remote = self.remote()?;
        let of_claims = self.entry.claims.iter().filter_map(|claim| match &claim.probe {
            Probe::Fact(fact) => Some(fact),
            Probe::Python(_) => None,
        });
        let tables: Option<Vec<&str>> =
            self.entry.facts.iter().chain(of_claims).map(|fact| fact.table.as_deref()).collect();
        let remote = remote.as_ref().map(|remote| (remote, tables.as_deref()));
        Warehouse::open_mounted(&self.folder, &self.mounts, self.entry.settings.layout(), remote)
    }

    fn fact(&self, fact: &Fact) -> Observation {
        if let Some(undone) = &self.undone {
            return undone.clone();
        }
        let mut observation = match self.warehouse.get_or_init(|| self.open()) {
            Ok(warehouse) => Observation::from(&fact.judge(warehouse, &self.before)),
            Err(error) => error.into(),
        };
        // A step may have written a secret into a table, or into its properties.
        if let Some(text) = observation.text_mut() {
            match self.secrets.get_or_init(|| Secrets::new(&self.entry.settings.secrets())) {
                Ok(secrets) => *text = secrets.hidden(text),
                Err(error) => return error.into(),
            }
        }
        observation
    }
}

pub fn inventory(entry: &Entry, bench: &Workbench) -> Inventory {
    let folder = &bench.work();
    let mut found =
        Inventory { files: digests(folder).into_keys().collect(), ..Default::default() };
    if let Ok(warehouse) =
        Warehouse::open_mounted(folder, &bench.mounts(), entry.settings.layout(), None)
    {
        let tables = warehouse.tables().iter().filter_map(|row| warehouse.table(&row.name()).ok());
        for snapshot in tables.flat_map(|table| table.snapshots()) {
            found.snapshot_ids.push(snapshot.id);
            found.snapshot_times_ms.push(snapshot.timestamp_ms);
        }
    }
    // An expired snapshot is gone from the metadata, but its id is still in the name of its manifest list.
    let named_id = |path: &String| path.rsplit_once("/snap-")?.1.split('-').next()?.parse().ok();
    found.snapshot_ids.extend(found.files.iter().filter_map(named_id).collect::<Vec<i64>>());
    found
}
