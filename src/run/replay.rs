//! Brings a bench to the state that one lesson starts from.

use anyhow::{Result, bail};

use super::graph::Graph;
use super::shared::{RunRequest, SharedRun};
use super::states::States;
use super::worker::Worker;
use super::{Options, keys};
use crate::course::Plan;
use crate::engine::{Engine, Workbench};
use crate::progress::Progress;

/// Runs the lessons before the one at the index `place`, as `verify` would, and copies in that lesson's data.
///
/// Fails if one of those lessons has a crash that is not acknowledged.
pub fn replay(
    mut plan: Plan,
    place: usize,
    engine: &dyn Engine,
    bench: Workbench,
) -> Result<Workbench> {
    for (index, entry) in plan.entries.iter_mut().enumerate() {
        entry.is_selected = index == place;
    }
    let (options, progress) = (Options::new(&[engine.kind()]), Progress::default());
    let request =
        RunRequest { plan: &plan, engine, options: &options, progress: &progress, preview: None };
    let graph = Graph::new(&plan, engine, |index, _| keys::of(index));
    let start = graph.nodes.iter().find(|node| node.is_reported).and_then(|node| node.parent);
    let states = States::new(&options.prefix, None)?;
    let shared = SharedRun::new(request, graph, &states);
    let mut worker = Worker::new(&shared, bench);
    worker.reach(start)?;
    for (node, record) in &worker.replayed {
        let entry = shared.entry(*node);
        if let Some(cause) = record.new_crash(entry).or_else(|| shared.lack_of(*node)) {
            bail!("the code of lesson {} has an error: {cause}", entry.id);
        }
    }
    worker.bench.copy_data(&plan.entries[place])?;
    Ok(worker.bench)
}
