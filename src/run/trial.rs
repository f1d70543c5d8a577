//! Runs the tests of an exercise, each on its own copy of the state.

use anyhow::Result;

use crate::cleanup::TempFolder;
use crate::course::Entry;
use crate::engine::{Engine, Start, Workbench};
use crate::page::Step;
use crate::record::StepRun;

/// Runs `tests` on the bench's current state, and stops after the first run for which `is_last` is true.
pub fn run_tests(
    engine: &dyn Engine,
    entry: &Entry,
    tests: &[Step],
    bench: &mut Workbench,
    start: Start,
    is_last: impl Fn(&StepRun) -> bool,
) -> Result<Vec<StepRun>> {
    let copy = TempFolder::new(&std::env::temp_dir(), "lessoncheck-", false)?;
    let state = (tests.len() > 1).then(|| bench.export(copy.path())).transpose()?;
    let mut runs: Vec<StepRun> = Vec::new();
    for test in tests.chunks(1) {
        match (runs.last(), &state) {
            (Some(run), _) if is_last(run) => break,
            (Some(_), Some(state)) => bench.import(copy.path(), state)?,
            _ => {}
        }
        runs.extend(engine.run_steps(entry, &entry.page.name, test, bench, start)?);
    }
    Ok(runs)
}
