//! Builds a snapshot that all sampled runs of one lesson fit.

use std::collections::BTreeMap;

use super::evidence::{Route, RunEvidence};
use super::fields::{self, FieldText};
use super::masks::Labeller;
use super::sampling::SampleRun;
use crate::expect::varying::ValueType;
use crate::judge;
use crate::judge::snapshot::{Observations, Observed};
use crate::snapshot::{Field, Item, Key, LessonSnapshot, Piece, Section, Subject, Verdict};
use crate::text::inert_line;

/// The observations of one check or table, one for each run. A table may be missing from some runs.
type Twins<'a> = Vec<Option<&'a Observed>>;

/// The check or table that a section of the snapshot belongs to.
pub struct About {
    /// The index among the lesson's checks, or among its tables.
    pub place: usize,
    pub line: Option<usize>,
}

pub fn of(route: &Route, samples: &[SampleRun]) -> (LessonSnapshot, Vec<About>) {
    let entry = route.entry;
    let observe = |sample: &SampleRun| {
        Observations::of(entry, &sample.record, &judge::judged(entry, &sample.record), None)
    };
    let runs: Vec<Observations> = samples.iter().map(observe).collect();
    let evidence: Vec<RunEvidence> = samples.iter().map(|it| RunEvidence::new(route, it)).collect();
    let mut labeller = Labeller::default();
    let (mut sections, mut subjects) = (Vec::new(), Vec::new());
    for twins in twins(&runs) {
        if let Some(first) = twins.iter().flatten().find(|seen| seen.is_held()) {
            sections.push(section(first, &twins, route, &evidence, &mut labeller));
            subjects.push(About { place: first.place, line: first.line });
        }
    }
    let fewest = |kind: usize| runs.iter().filter_map(|run| run.judged[kind]).min().unwrap_or(0);
    (
        LessonSnapshot {
            lesson: inert_line(&entry.id),
            sections,
            judged: [0, 1, 2].map(fewest),
            ..Default::default()
        },
        subjects,
    )
}

fn twins(runs: &[Observations]) -> Vec<Twins<'_>> {
    let is_table = |seen: &&Observed| seen.subject == Subject::Table;
    let tables = |run: &Observations| run.sections.iter().filter(is_table).count();
    // A table's name may vary, as with a date in it. So tables are paired by position if all runs have
    // equally many.
    let goes_by_place = runs.windows(2).all(|pair| tables(&pair[0]) == tables(&pair[1]));
    let mut all: BTreeMap<(bool, usize, &str), Twins> = BTreeMap::new();
    for (number, run) in runs.iter().enumerate() {
        for seen in &run.sections {
            let key = match is_table(&seen) {
                true if !goes_by_place => (true, 0, seen.title.as_str()),
                is_table => (is_table, seen.place, ""),
            };
            all.entry(key).or_insert_with(|| vec![None; runs.len()])[number] = Some(seen);
        }
    }
    all.into_values().collect()
}

/// Builds the section for one check or table. `first` is the first of `twins` that the snapshot must record.
fn section(
    first: &Observed,
    twins: &Twins,
    route: &Route,
    evidence: &[RunEvidence],
    labeller: &mut Labeller,
) -> Section {
    let printed = |text: &dyn Fn(&Observed) -> &str| -> Vec<FieldText> {
        let each = twins.iter().zip(evidence);
        each.map(|(seen, evidence)| FieldText {
            text: seen.map_or("", text).into(),
            evidence,
            step: first.step,
        })
        .collect()
    };
    let mut keys: Vec<Key> = Vec::new();
    for seen in twins.iter().flatten() {
        keys.extend(seen.fields.keys().filter(|key| !seen.proved.contains(key)));
    }
    keys.sort();
    keys.dedup();
    let old = route.entry.held_to().into_iter().flat_map(|snapshot| &snapshot.sections);
    let old = old.clone().find(|it| it.subject == first.subject && it.title == first.title);
    // A false block may pass in some runs by chance. Its verdict is then taken from the runs that failed.
    let is_false_at_times =
        twins.iter().flatten().all(|it| matches!(it.verdict, None | Some(Verdict::False)));
    let mut field = |key: Key| {
        let mut runs = printed(&|seen| seen.text(key));
        if key == Key::Verdict && is_false_at_times {
            runs.retain(|run| !run.text.is_empty());
        }
        hand_edited_field(old, key, &runs).unwrap_or_else(|| fields::of(key, &runs, labeller))
    };
    let fields = keys.into_iter().map(&mut field).collect();
    let title = match first.subject {
        Subject::Table => {
            let mut names = printed(&|seen| &seen.title);
            names.retain(|name| !name.text.is_empty());
            fields::of(Key::Property, &names, labeller).items.iter().map(Item::to_string).collect()
        }
        _ => first.title.clone(),
    };
    Section { subject: first.subject, title, known: None, reason: first.reason.clone(), fields }
}

/// The old snapshot's field, if its author wrote an `<any>` into it and all runs still fit it.
fn hand_edited_field(old: Option<&Section>, key: Key, runs: &[FieldText]) -> Option<Field> {
    let mut field = old?.field(key)?.clone();
    let has_any =
        field.lines().flat_map(|line| line.masks()).any(|(kind, _)| kind == ValueType::Any);
    // The field's labels were numbered for the old snapshot, so they are dropped.
    for item in &mut field.items {
        if let Item::Line(line) = item {
            line.0.iter_mut().for_each(Piece::drop_label);
        }
    }
    (has_any && runs.iter().all(|run| field.fits(&run.text))).then_some(field)
}
