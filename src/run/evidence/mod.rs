//! Finds the values in a lesson's output that its run made: ids, times, temp paths and the like.
//!
//! A shape alone is no evidence, since a constant can have any.

mod clock;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Utc};
use regex::Regex;

use crate::course::Entry;
use crate::engine::Workbench;
use crate::expect::varying::{
    Evidence, Found, Moment, SHORTEST_RANDOM_ID, Shape, Varying, bare_durations, cut_paths, find,
    is_cut_path_of,
};
use crate::page::Step;
use crate::record::{Ending, StepRun};
use crate::text::regex;
use clock::ClockUse;

/// The tolerance for file times, which come from a coarser clock than `SystemTime::now`.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// What is known of a lesson's run, besides its output.
pub struct Witness<'a> {
    code: String,
    pub clock: ClockUse<'a>,
    /// When the run started and ended, in seconds since 1970.
    lifetime: (i64, i64),
    folders: &'a Regex,
    /// The folder that holds all the run's folders.
    root: String,
}

/// Adds to each run the values for which there is evidence that they vary. `earlier` has the same steps
/// from another run, or is empty.
///
/// Returns whether a second run could help: some value lacks evidence, and the page shows a different
/// value of the same shape.
pub fn note_varying(
    entry: &Entry,
    runs: &mut [StepRun],
    earlier: &[StepRun],
    bench: &Workbench,
    folders: &Regex,
) -> bool {
    let steps = &entry.page.steps;
    let witness =
        Witness::new(steps, (bench.created, SystemTime::now()), folders, bench.seen_root());
    let ids_of_files = LazyCell::new(|| ids_of_new_files(bench));
    let mut is_in_doubt = false;
    for (index, (step, run)) in steps.iter().zip(runs).enumerate() {
        let Some(block) = step.written_block() else { continue };
        let (text, twin) = (printed(run), earlier.get(index).map(printed).unwrap_or_default());
        let (values, twins) = (witness.values_of(&text), witness.values_of(&twin));
        let own: HashSet<&str> = values.iter().map(|value| &text[value.range.clone()]).collect();
        let mut typed = find(&block.text, &[]);
        typed.retain(|value| !own.contains(&block.text[value.range.clone()]));
        let typed_shapes: HashSet<Shape> = typed.iter().map(|value| value.shape).collect();
        let timed = witness.timed_values(&text, &values, index);
        run.varying.extend(timed.iter().map(|&(shape, word)| Varying {
            shape,
            text: word.into(),
            evidence: Evidence::Made,
        }));
        let mut noted: HashSet<&str> = timed.iter().map(|(_, word)| *word).collect();
        for (place, value) in values.iter().enumerate() {
            let word = &text[value.range.clone()];
            let is_id = matches!(value.shape, Shape::Uuid | Shape::Id);
            let may_be_random = match value.shape {
                Shape::Id => word.len() >= SHORTEST_RANDOM_ID,
                Shape::Epoch => witness.clock.is_read,
                _ => true,
            };
            let differs = twins.len() == values.len() && twin[twins[place].range.clone()] != *word;
            let evidence = match witness.evidence_for(value, &text, step) {
                None if is_id && ids_of_files.contains(word) => Some(Evidence::Made),
                None | Some(Evidence::Arithmetic) if differs && may_be_random => {
                    Some(Evidence::Made)
                }
                evidence => evidence,
            };
            is_in_doubt |= matches!(evidence, None | Some(Evidence::Arithmetic))
                && !noted.contains(word)
                && value.shape != Shape::Date
                && typed_shapes.contains(&value.shape);
            if let Some(evidence) = evidence
                && noted.insert(word)
            {
                let is_time = value.shape == Shape::Id && evidence == Evidence::Now;
                let shape = if is_time { Shape::Epoch } else { value.shape };
                run.varying.push(Varying { shape, text: word.into(), evidence });
            }
        }
    }
    is_in_doubt
}

impl<'a> Witness<'a> {
    /// `lifetime` is when the run started and ended. `root` holds the folders that `folders` matches.
    pub fn new(
        steps: &'a [Step],
        lifetime: (SystemTime, SystemTime),
        folders: &'a Regex,
        root: &Path,
    ) -> Self {
        let seconds = |time| DateTime::<Utc>::from(time).timestamp();
        Self {
            code: steps.iter().map(|step| step.code.as_str()).collect::<Vec<_>>().join("\n"),
            clock: ClockUse::of(steps),
            lifetime: (seconds(lifetime.0) - 1, seconds(lifetime.1) + 1),
            folders,
            root: root.display().to_string(),
        }
    }

    fn values_of(&self, text: &str) -> Vec<Found> {
        // A name under `tmp` that the code spells out is a constant, so only the path above it varies.
        let made_up = |folder: &'_ str| match folder.rsplit_once(['/', '\\']) {
            Some((parent, name)) if parent.ends_with("tmp") && self.code.contains(name) => {
                parent.len()
            }
            _ => folder.len(),
        };
        let folders =
            self.folders.find_iter(text).map(|found| &found.as_str()[..made_up(found.as_str())]);
        let folders =
            folders.chain(cut_paths(text).filter(|path| is_cut_path_of(&self.root, path)));
        find(text, &Vec::from_iter(folders.collect::<HashSet<_>>()))
    }

    /// The durations in `text` that follow a label after which the step with the index `place` prints a
    /// timer.
    pub fn timed_values<'t>(
        &self,
        text: &'t str,
        values: &[Found],
        place: usize,
    ) -> Vec<(Shape, &'t str)> {
        if !self.clock.is_read {
            return Vec::new();
        }
        let with_units = values.iter().filter(|value| value.shape == Shape::Duration).cloned();
        let mut by_label: HashMap<&str, Vec<(Shape, &str)>> = HashMap::new();
        for Found { shape, range } in with_units.chain(bare_durations(text, values)) {
            let before =
                text[..range.start].rsplit(|c: char| c == '\n' || c.is_ascii_digit()).next();
            by_label.entry(before.unwrap_or("").trim()).or_default().push((shape, &text[range]));
        }
        // Of several values with no words before them, nothing tells which one is the timer's.
        by_label.retain(|label, values| {
            (label.contains(char::is_alphabetic) || values.len() == 1)
                && self.clock.prints_a_timer_after(label, place)
        });
        by_label.into_values().flatten().collect()
    }

    /// The evidence from a single run that `value` varies. `text` is what `step` printed.
    pub fn evidence_for(&self, value: &Found, text: &str, step: &Step) -> Option<Evidence> {
        let word = &text[value.range.clone()];
        let before = &text
            [text.floor_char_boundary(value.range.start.saturating_sub(200))..value.range.start];
        let before = before.rsplit('\n').next().unwrap_or(before);
        let is_timing = || {
            let after = &text[value.range.start..text.floor_char_boundary(value.range.end + 80)];
            self.code.contains("%time")
                && (regex!(r"^(?:CPU times|Wall time): ").is_match(before)
                    || regex!(r"\A[^\n]* loops? each\)").is_match(after))
        };
        let is_made = match value.shape {
            Shape::Folder => self.folders.is_match(word) || is_cut_path_of(&self.root, word),
            Shape::Loops => is_timing() && !regex!(r"%timeit[^\n]* -\w*n").is_match(&step.code),
            Shape::Duration => is_timing(),
            Shape::Address => before.ends_with(" at "),
            Shape::Time | Shape::Date | Shape::Epoch | Shape::Id => {
                return self.time_evidence(value, word, step);
            }
            Shape::Uuid | Shape::IdAsFloat | Shape::BareDuration => false,
        };
        let is_spelled_out = value.shape != Shape::Folder && self.code.contains(word);
        (is_made && !is_spelled_out).then_some(Evidence::Made)
    }

    fn time_evidence(&self, value: &Found, word: &str, step: &Step) -> Option<Evidence> {
        let moment = Moment::parse(word)?;
        let year = regex!("[0-9]{4,}").find(word)?.as_str();
        // Any page may name today's date as a constant.
        let is_by_chance = moment.is_date()
            && (!self.clock.is_read || self.code.contains(word) || step.code.contains(year));
        if moment.is_within(self.lifetime.0, self.lifetime.1) && !is_by_chance {
            return Some(Evidence::Now);
        }
        let is_worked_out = value.shape != Shape::Id
            && self.clock.has_arithmetic
            && self.clock.is_used_by(&step.code)
            && !step.code.contains(year);
        is_worked_out.then_some(Evidence::Arithmetic)
    }
}

fn printed(run: &StepRun) -> String {
    let message =
        if let Ending::Raised(raised) = &run.ending { raised.message.as_str() } else { "" };
    format!("{}\n{message}", run.output.text())
}

/// The ids in the names of the Iceberg metadata files that this run wrote, which are named after
/// snapshots and commits. Copied data keeps its old time, and so is left out.
fn ids_of_new_files(bench: &Workbench) -> HashSet<String> {
    let is_new = |time: SystemTime| time + CLOCK_TICK >= bench.created;
    let files = bench
        .state_mounts()
        .into_iter()
        .flat_map(|mount| walkdir::WalkDir::new(mount.real))
        .flatten();
    let is_icebergs = |file: &walkdir::DirEntry| {
        // MinIO keeps each object as a folder.
        file.path().parent().is_some_and(|folder| folder.ends_with("metadata"))
            && (file.file_type().is_file() || file.path().join("xl.meta").is_file())
            && file.metadata().is_ok_and(|it| it.modified().is_ok_and(is_new))
    };
    let ids_in = |name: String| -> Vec<String> {
        find(&name, &[]).into_iter().map(|id| name[id.range].into()).collect()
    };
    files
        .filter(is_icebergs)
        .flat_map(|file| ids_in(file.file_name().display().to_string()))
        .collect()
}

/// Whether to look for varying values in a step's output: the step allows example values, or its block
/// has a literal id. In the second case, the evidence serves to advise a placeholder.
pub fn may_vary(step: &Step) -> bool {
    let has_id =
        |text: &str| text.split(|c: char| !c.is_ascii_hexdigit()).any(|word| word.len() >= 12);
    step.written_block().is_some_and(|block| step.has_example_values || has_id(&block.text))
}
