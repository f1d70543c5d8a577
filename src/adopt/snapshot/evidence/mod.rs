//! Finds values that can vary even if all sampled runs agree, since those runs are few, and share a
//! machine and a day.

mod calendar;
mod dated_columns;
mod machine;
mod order;
mod route;
mod sizes;

use std::ops::Range;

use chrono::{DateTime, Utc};

pub use route::Route;

use super::sampling::SampleRun;
use crate::expect::varying::{Found, Moment, Shape, ValueType, find};
use crate::page::{Language, Step};
use crate::run::Witness;
use crate::text::regex;

/// The range and the type of a value in a line that the run generated, such as an id or a time.
pub type Made = (Range<usize>, ValueType);

/// What is known about one run of a lesson, besides its output.
pub struct RunEvidence<'a> {
    pub route: &'a Route<'a>,
    witness: Witness<'a>,
    /// When the run started, and when it ended.
    moments: [DateTime<Utc>; 2],
    /// The sizes of the files that have ids or paths in them.
    varying_sizes: &'a [u64],
    /// The cells of the lesson's own tables that do not vary.
    lasting_cells: Vec<&'a str>,
    /// Some table's data or delete files have values that vary, and so may vary in size.
    has_varying_files: bool,
}

impl<'a> RunEvidence<'a> {
    pub fn new(route: &'a Route, sample: &'a SampleRun) -> Self {
        let (record, no_folder) = (&sample.record, regex!(r"[^\s\S]"));
        let tables = record.aftermath.iter().flat_map(|aftermath| &aftermath.tables);
        let (mut lasting_cells, mut has_varying_files) = (Vec::new(), route.has_varying_files);
        for table in tables.flat_map(|table| &table.description) {
            has_varying_files |= sizes::tells_of_deletes(&table.files);
            for (_, print) in &table.rows {
                has_varying_files |= print.columns.iter().any(|column| column.is_left_out);
                let cells = print.kept.iter().flat_map(|row| row.iter().zip(&print.columns));
                let held = cells.filter(|(_, column)| !column.is_left_out);
                lasting_cells.extend(held.map(|(cell, _)| cell.as_str()));
            }
        }
        Self {
            route,
            witness: Witness::new(
                &route.entry.page.steps,
                sample.lifetime,
                no_folder,
                &record.root,
            ),
            moments: [sample.lifetime.0.into(), sample.lifetime.1.into()],
            varying_sizes: record.aftermath.as_ref().map_or(&[], |it| &it.varying_sizes),
            lasting_cells,
            has_varying_files,
        }
    }

    /// The values of `line` that this run made, in order and with no overlap.
    ///
    /// `place` is the index of the step that printed the line. `is_alone` says that it printed no other line.
    pub fn made_values(&self, line: &str, place: Option<usize>, is_alone: bool) -> Vec<Made> {
        let blank = Step::new(Language::Python, String::new(), 1);
        let step = place.and_then(|it| self.route.entry.page.steps.get(it)).unwrap_or(&blank);
        let mut shaped = find(line, &[]);
        // `Dec 30 05:20` has no year, and is most often part of a longer date.
        shaped.retain(|it| {
            it.shape != Shape::Time || Moment::parse(&line[it.range.clone()]).is_some()
        });

        let mut all: Vec<Made> = Vec::new();
        for (shape, word) in
            place.iter().flat_map(|&it| self.witness.timed_values(line, &shaped, it))
        {
            let start = word.as_ptr().addr() - line.as_ptr().addr();
            // If several lines hold only a number, there is no telling which of them the timer printed.
            if is_alone || line[..start].contains(char::is_alphabetic) {
                all.push((start..start + word.len(), shape.value_type()));
            }
        }
        for found in &shaped {
            all.extend(
                self.type_of_shaped(found, line, step).map(|kind| (found.range.clone(), kind)),
            );
        }
        let unshaped = [
            self.current_dates_and_times(line, step),
            self.calendar_numbers(line, step),
            self.sizes(line, step),
            machine::values(line, step),
        ];
        let is_free = |(range, _): &Made| {
            let mut others = shaped.iter().filter(|it| it.shape != Shape::Folder);
            others.all(|Found { range: other, .. }| {
                let is_covered = range.start <= other.start && other.end < range.end;
                is_covered || other.end <= range.start || range.end <= other.start
            })
        };
        all.extend(unshaped.into_iter().flatten().filter(is_free));
        all.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        all.dedup_by(|(later, _), (kept, _)| later.start < kept.end);
        all
    }
}

/// The words between a number that starts at `start` and the number before it.
fn label_before(line: &str, start: usize) -> &str {
    const LONGEST: usize = 200;
    let before = &line[line.floor_char_boundary(start.saturating_sub(LONGEST))..start];
    before.rsplit(|c: char| c.is_ascii_digit()).next().unwrap_or("").trim()
}
