//! Runs a plan on the engines, and records what happened. Nothing here gives a verdict.

mod aftermath;
mod benches;
mod cache;
mod evidence;
mod examine;
mod graph;
mod keys;
mod ledger;
pub mod observe;
mod options;
mod queue;
mod replay;
mod schedule;
mod shared;
mod side_by_side;
mod states;
mod stored_states;
mod stores;
mod target;
mod trial;
mod worker;

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use anyhow::Result;

pub use evidence::{Witness, note_varying};
pub use options::{Claims, Environments, Folders, Options, Results, Tables};
pub use queue::Queue;
pub use replay::replay;
pub use trial::run_tests;

use crate::course::{Entry, Plan};
use crate::engine::{AsOf, Engine, Halted, Native, Script, ScriptOptions};
use crate::progress::Progress;
use crate::record::{EngineKind, Environment, LessonRecord, PlanRecord, Recorded};
use shared::RunRequest;
use stores::Stores;
use target::Target;

/// Sees a lesson's steps and facts as soon as they are done, ahead of its claims.
pub type Preview = dyn Fn(&Entry, &LessonRecord) + Send + Sync;

/// Holds what is worth keeping from one run to the next: warm interpreters and saved states.
pub struct Runner {
    pub options: Options,
    pub preview: Option<Box<Preview>>,
    progress: Progress,
    /// The script engine of each environment, by the environment's name.
    scripts: HashMap<Option<String>, Script>,
    stores: HashMap<(EngineKind, Option<String>), Stores>,
}

impl Runner {
    pub fn new(options: Options, progress: Progress) -> Self {
        Self { options, preview: None, progress, scripts: HashMap::new(), stores: HashMap::new() }
    }

    pub fn run(&mut self, plan: &Plan) -> Result<PlanRecord> {
        match self.run_until_halted(plan)? {
            (_, Some(halted)) => Err(halted.into()),
            (record, None) => Ok(record),
        }
    }

    /// Like [`Self::run`], but after an interrupt or the death of a service it still returns what was
    /// recorded.
    pub fn run_until_halted(&mut self, plan: &Plan) -> Result<(PlanRecord, Option<Halted>)> {
        let needed: Vec<&Entry> = plan.needed().iter().map(|&index| &plan.entries[index]).collect();
        let is_for_snapshots = self.options.tables != Tables::Unread;
        let mut record = PlanRecord { is_for_snapshots, ..PlanRecord::default() };
        // Everything that can be refused is refused before anything runs.
        let targets = Target::all(plan, &self.options)?;
        needed.iter().try_for_each(|entry| entry.settings.remote().map(drop))?;
        for target in &targets {
            match target.engine {
                EngineKind::Native => needed.iter().copied().try_for_each(Native::check_fit)?,
                EngineKind::Script => record.environments.extend(self.prepare(target, &needed)?),
            }
        }

        record.notes.extend(record.environments.iter().filter_map(Environment::age));
        let is_dated = |entry: &&Entry| {
            matches!(self.options.script.as_of, AsOf::Day(_))
                || entry.settings.python.as_of.is_some()
        };
        if needed.iter().any(is_dated)
            && record.environments.iter().any(|it| it.as_of.is_none() && it.name.is_none())
        {
            record.notes.insert("`as-of` has no effect on a Python that is used as it is: one that --python names, or that of a course with no requirements".into());
        }
        if self.options.engines.contains(&EngineKind::Script) && self.is_sandboxed(&needed) {
            record.notes.extend(needed.iter().filter_map(|it| it.settings.sandbox_openings()));
        }

        let progress = self.progress.counting(plan.selected().count() * targets.len());
        let mut halted = None;
        for target in targets {
            let engine: &dyn Engine = match target.engine {
                EngineKind::Native => &Native,
                EngineKind::Script => &self.scripts[&target.environment],
            };
            let name = (target.engine, target.environment.clone());
            let stores = self.stores.remove(&name).map_or_else(|| self.open_stores(&target), Ok)?;
            let (options, preview) = (&self.options, self.preview.as_deref());
            let request = RunRequest { plan, engine, options, progress: &progress, preview };
            let done = schedule::run(request, &stores);
            if options.folders == Folders::Reused {
                self.stores.insert(name, stores);
            }
            let script = match target.engine {
                EngineKind::Native => None,
                EngineKind::Script => self.scripts.get(&target.environment),
            };
            let lessons;
            (lessons, halted) = done?;
            record.lessons.extend(lessons.into_iter().map(|lesson| Recorded {
                environment: target.environment.clone(),
                with: target.with.clone(),
                python: script.and_then(|it| it.environment(&plan.entries[lesson.entry])),
                ..lesson
            }));
            if halted.is_some() {
                break;
            }
        }
        record.lessons.sort_by_key(|lesson| lesson.entry);
        Ok((record, halted))
    }

    fn open_stores(&self, target: &Target) -> Result<Stores> {
        // The native engine has no cache, since running it is faster than computing the keys.
        let cache_folder = match target.engine {
            EngineKind::Native => None,
            EngineKind::Script => crate::files::cache_folder().ok(),
        };
        Stores::open(cache_folder.as_deref(), &self.options)
    }

    /// Lessons that share a run may share a folder, so all are confined if one asks for it.
    fn is_sandboxed(&self, entries: &[&Entry]) -> bool {
        self.options.script.is_sandboxed || entries.iter().any(|entry| entry.settings.sandbox)
    }

    /// Gets the Pythons of one environment ready, and describes them.
    fn prepare(&mut self, target: &Target, entries: &[&Entry]) -> Result<Vec<Environment>> {
        let options = ScriptOptions {
            with: target.with.clone(),
            as_of: target.as_of,
            resolves_again: self.options.environments == Environments::Matrix,
            is_sandboxed: self.is_sandboxed(entries),
            ..self.options.script.clone()
        };
        let script =
            self.scripts.remove(&target.environment).filter(|warm| warm.options == options);
        if script.is_none() {
            self.stores.remove(&(target.engine, target.environment.clone()));
        }
        let script = self
            .scripts
            .entry(target.environment.clone())
            .or_insert(script.unwrap_or_else(|| Script::new(options, self.progress.clone())));
        script.prepare_what_it_can(entries)?;

        let mut described: Vec<Environment> = Vec::new();
        for used in entries.iter().filter_map(|entry| script.environment(entry)) {
            let used = Environment { name: target.environment.clone(), ..(*used).clone() };
            if !described.contains(&used) {
                described.push(used);
            }
        }
        Ok(described)
    }
}
