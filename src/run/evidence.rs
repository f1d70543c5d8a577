//! Finds the values in a lesson's output that its run made: ids, times, temp paths and the like.
//!
//! A shape alone is no evidence, since a constant can have any.

use std::cell::LazyCell;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Utc};
use regex::Regex;

use crate::course::Entry;
use crate::engine::Workbench;
use crate::expect::varying::{Shape, Varying, candidates, seconds};
use crate::page::Step;
use crate::record::{Ending, StepRun};
use crate::text::regex;

/// A file's time comes from a coarser clock than this program's.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// Notes each value for which there is evidence. `earlier` are the same steps in another run.
///
/// Returns whether a second run could tell more about a value that the page has otherwise.
pub fn note_varying(
    entry: &Entry,
    runs: &mut [StepRun],
    earlier: &[StepRun],
    bench: &Workbench,
    folders: &Regex,
) -> bool {
    let new_files = LazyCell::new(|| names_of_new_files(bench));
    let lifetime =
        DateTime::<Utc>::from(bench.created).timestamp() - 1..=Utc::now().timestamp() + 1;
    let days =
        [bench.created.into(), Utc::now()].map(|time: DateTime<Utc>| time.format("%F").to_string());
    let clock = regex!(r"(?i)today\(|now\(|current_date");
    let asks_the_clock = entry.page.steps.iter().any(|step| clock.is_match(&step.code));
    let mut is_in_doubt = false;
    for (index, (step, run)) in entry.page.steps.iter().zip(runs).enumerate() {
        let Some(block) = step.written_block() else { continue };
        let text = printed(run);
        let (values, typed) = (candidates(&text, folders), candidates(&block.text, folders));
        let twins =
            earlier.get(index).map(|twin| candidates(&printed(twin), folders)).unwrap_or_default();
        let differs = |place: usize| twins.len() == values.len() && twins[place] != values[place];
        // Two short times can come out the same by chance.
        let timings =
            regex!(r"(?m)^(?:CPU times|Wall time): .*|^.* per loop \(mean .*").find_iter(&text);
        let timed: Vec<Varying> =
            timings.flat_map(|line| candidates(line.as_str(), folders)).collect();
        for (place, value) in values.iter().enumerate() {
            let is_made = match value.shape {
                Shape::Folder => folders.is_match(&value.text),
                Shape::Duration => timed.contains(value),
                Shape::Date => asks_the_clock && days.contains(&value.text),
                _ if seconds(value.shape, &value.text).is_some_and(|it| lifetime.contains(&it)) => {
                    true
                }
                Shape::Uuid | Shape::Number => {
                    value.text.len() > 13 && new_files.contains(&value.text)
                }
                Shape::Time | Shape::Address => false,
            };
            if (is_made || differs(place)) && !run.varying.contains(value) {
                run.varying.push(value.clone());
            }
            let is_typed = |it: &Varying| it.shape == value.shape && !text.contains(&it.text);
            is_in_doubt |= !is_made && value.shape != Shape::Date && typed.iter().any(is_typed);
        }
    }
    is_in_doubt
}

fn printed(run: &StepRun) -> String {
    let message =
        if let Ending::Raised(raised) = &run.ending { raised.message.as_str() } else { "" };
    format!("{}\n{message}", run.output.text())
}

/// Iceberg names its files after snapshots and commits. Copied data keeps its old time.
fn names_of_new_files(bench: &Workbench) -> String {
    let is_new = |time: SystemTime| time + CLOCK_TICK >= bench.created;
    let files = bench
        .state_mounts()
        .into_iter()
        .flat_map(|mount| walkdir::WalkDir::new(mount.real))
        .flatten();
    let new = files.filter(|file| {
        file.file_type().is_file()
            && file.metadata().is_ok_and(|it| it.modified().is_ok_and(is_new))
    });
    let is_icebergs = |file: &walkdir::DirEntry| {
        file.path().parent().is_some_and(|folder| folder.ends_with("metadata"))
    };
    new.filter(is_icebergs).map(|file| file.file_name().display().to_string() + "/").collect()
}

/// A page in Markdown has placeholders for such values, and is only told when it has an id typed out.
pub fn may_vary(step: &Step) -> bool {
    let has_id =
        |text: &str| text.split(|c: char| !c.is_ascii_hexdigit()).any(|word| word.len() >= 12);
    step.written_block().is_some_and(|block| step.is_cell || has_id(&block.text))
}
