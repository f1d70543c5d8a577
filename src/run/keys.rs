//! The cache keys of records and states. Prose is not part of them, and neither are most blocks.

use blake3::{Hash, Hasher};

use super::Claims;
use super::evidence::may_vary;
use crate::course::{Entry, Fact, Plan, Probe};
use crate::record::{Ending, LessonRecord};
use crate::snapshot::Subject;

/// The BLAKE3 hash of any hashable value. Unlike a 64-bit hash, it cannot collide by chance.
pub fn of(value: impl std::hash::Hash) -> Hash {
    struct Long(Hasher);
    impl std::hash::Hasher for Long {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        fn finish(&self) -> u64 {
            self.0.finalize().as_bytes()[..8].iter().fold(0, |sum, &it| sum << 8 | u64::from(it))
        }
    }
    let mut key = Long(Hasher::new());
    value.hash(&mut key);
    key.0.finalize()
}

/// The part of every key that covers lessoncheck's own executable, and the shape of the chains that
/// have services, which decides where those restart.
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

/// The hash of the page's text, if the record has an error or a note. Such a record also depends on
/// line numbers, and on whether the page expects the error.
pub fn of_wording(entry: &Entry, record: &LessonRecord) -> Option<Hash> {
    let is_plain = entry.page.steps.iter().zip(&record.steps).all(|(step, run)| {
        let is_quiet = run.note.is_none() && !run.stderr.contains(&entry.page.name);
        step.marks.skip.is_some()
            || (is_quiet && matches!(run.ending, Ending::Finished | Ending::Saved { .. }))
    });
    let blocks = || {
        Vec::from_iter(entry.page.steps.iter().map(|step| step.block.as_ref().map(|it| &it.text)))
    };
    (!is_plain).then(|| of((&entry.page.source, blocks())))
}

/// The hash of all that is observed besides the steps' output: facts, claims, tables, and values that
/// may vary.
pub fn of_questions(entry: &Entry, wanted: Claims) -> Hash {
    let declared: Vec<&String> = entry.page.facts.iter().map(|hidden| &hidden.toml).collect();
    let facts: Vec<_> =
        entry.facts.iter().map(|fact| (&fact.name, entry.step_after(fact))).collect();
    let claims: Vec<_> = (entry.claims.iter())
        .map(|claim| {
            let (Probe::Python(probe) | Probe::Fact(Fact { name: probe, .. })) = &claim.probe;
            let outcomes: Vec<_> = claim.statements.iter().map(|it| &it.outcome).collect();
            let is_stated = claim.is_stated_on(&entry.page);
            (probe, outcomes, claim.purpose, claim.runs_before, is_stated, wanted)
        })
        .collect();
    let blocks: Vec<_> = entry
        .page
        .steps
        .iter()
        .map(|step| if may_vary(step) { step.block.as_ref().map(|it| &it.text) } else { None })
        .collect();
    let servers =
        entry.settings.remote().ok().flatten().map(|it| (it.catalog, it.others, it.properties));
    let tables = (entry.settings.layout(), servers);
    // The snapshot decides which columns are left out, and has the digests that locate a changed row.
    let sections = entry.held_to().map_or(&[][..], |snapshot| &snapshot.sections);
    let held: Vec<_> =
        sections.iter().filter(|section| section.subject == Subject::Table).collect();
    of(format!("{:?}", (declared, facts, claims, blocks, tables, held)))
}
