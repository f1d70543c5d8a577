//! What a stored record or state depends on. Prose is no part of it, and most blocks are none.

use std::fs::File;
use std::path::Path;

use blake3::{Hash, Hasher};

use super::Claims;
use super::evidence::may_vary;
use crate::course::{Entry, Fact, Plan, Probe};
use crate::engine::Engine;
use crate::files::leads_above;
use crate::page::Step;
use crate::record::{Ending, LessonRecord};

/// What every record depends on: the harness itself, and where it restarts services.
pub fn of_harness(plan: &Plan) -> Hash {
    let mut key = Hasher::new();
    key.update(env!("CARGO_PKG_VERSION").as_bytes());
    for entry in plan.needed().iter().map(|&place| &plan.entries[place]) {
        if entry.settings.has_services() {
            key.update(format!("{:?}", (&entry.id, Vec::from_iter(entry.parents()))).as_bytes());
        }
    }
    match std::env::current_exe() {
        Ok(harness) => crate::stamp::file(&mut key, &harness),
        Err(_) => _ = key.update(uuid::Uuid::new_v4().as_bytes()),
    }
    key.finalize()
}

/// All that decides what a lesson's steps do, besides the state that they start from.
pub fn of_work(entry: &Entry, engine: &dyn Engine, harness: Hash) -> Hasher {
    let mut key = Hasher::new();
    key.update(harness.as_bytes());
    for path in &entry.data {
        add_data(&mut key, &entry.settings.root.join(path));
    }
    let links = (entry.after.len(), entry.follows.is_some(), &entry.data, entry.sql());
    key.update(
        format!("{:?}", (&entry.id, &entry.page.name, links, entry.settings.conditions()))
            .as_bytes(),
    );
    // A function that asks may be called by any later step.
    let takes_input = entry.page.steps.iter().any(|step| step.code.contains("input("));
    for step in &entry.page.steps {
        add_step(&mut key, step, takes_input);
    }
    engine.fingerprint(entry, &mut key);
    key
}

fn add_step(key: &mut Hasher, step: &Step, takes_input: bool) {
    // The block says what is typed in, and under which name bash complains.
    let block = step.block.as_ref().map(|block| {
        (block.implied, takes_input.then_some(&block.text), block.text.contains("-bash: "))
    });
    let watched: Vec<_> = step.values.iter().map(|value| (value.id, value.statement)).collect();
    let manner = (step.language, step.prompted, step.is_cell, step.hidden, &step.marks.skip);
    key.update(format!("{:?}", (&step.code, &step.file, manner, block, watched)).as_bytes());
}

/// What else a record depends on if it tells of an error: where the code stands, and whether the
/// page means that error.
pub fn of_wording(entry: &Entry, record: &LessonRecord) -> Option<Hash> {
    let is_plain = entry.page.steps.iter().zip(&record.steps).all(|(step, run)| {
        let is_quiet = run.note.is_none() && !run.stderr.contains(&entry.page.name);
        step.marks.skip.is_some()
            || (is_quiet && matches!(run.ending, Ending::Finished | Ending::Saved { .. }))
    });
    let blocks = || {
        Vec::from_iter(entry.page.steps.iter().map(|step| step.block.as_ref().map(|it| &it.text)))
    };
    (!is_plain).then(|| blake3::hash(format!("{:?}", (&entry.page.source, blocks())).as_bytes()))
}

/// What is looked into beyond the steps' output: facts, claims, and values that may vary.
pub fn of_questions(entry: &Entry, wanted: Claims) -> Hash {
    let declared: Vec<&String> = entry.page.facts.iter().map(|hidden| &hidden.toml).collect();
    let facts: Vec<_> =
        entry.facts.iter().map(|fact| (&fact.name, entry.step_after(fact))).collect();
    let claims: Vec<_> = (entry.claims.iter())
        .map(|claim| {
            let (Probe::Python(probe) | Probe::Fact(Fact { name: probe, .. })) = &claim.probe;
            let outcomes: Vec<_> = claim.statements.iter().map(|it| &it.outcome).collect();
            (probe, outcomes, claim.runs_before, claim.is_stated_on(&entry.page), wanted)
        })
        .collect();
    let blocks: Vec<_> = entry
        .page
        .steps
        .iter()
        .map(|step| step.block.as_ref().filter(|_| may_vary(step)).map(|it| &it.text))
        .collect();
    blake3::hash(format!("{:?}", (declared, facts, claims, blocks)).as_bytes())
}

/// Adds what a copy of the data would hold: names, modes and bytes, with links followed.
fn add_data(key: &mut Hasher, data: &Path) {
    let entries = walkdir::WalkDir::new(data).follow_links(true).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(|entry| !leads_above(entry, data)).flatten() {
        let Ok(found) = entry.metadata() else { continue };
        let (name, mode) = (entry.path().strip_prefix(data), crate::platform::mode(&found));
        key.update(format!("{name:?} {mode}").as_bytes());
        if found.is_file()
            && let Ok(file) = File::open(entry.path())
        {
            let _ = key.update(&found.len().to_le_bytes()).update_reader(file);
        }
    }
}
