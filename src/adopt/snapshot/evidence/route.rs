//! What the code of a lesson and of its ancestors shows about which values may vary.

use super::{calendar, sizes};
use crate::course::{Entry, Plan};
use crate::page::{Language, Step};
use crate::snapshot::{Key, LessonSnapshot, Section};
use crate::syntax::chance;
use crate::text::regex;

pub struct Route<'a> {
    pub entry: &'a Entry,
    /// The steps of the lesson's ancestors and then its own, without the skipped steps.
    steps: Vec<&'a Step>,
    pub(super) reads_the_calendar: bool,
    pub(super) counts_days: bool,
    /// The data or delete files of an earlier lesson's table have values that vary.
    pub(super) has_varying_files: bool,
    /// The listed rows of the earlier lessons' tables, without what varies.
    pub(super) lasting_rows: String,
}

impl<'a> Route<'a> {
    /// `place` is the lesson's index in the plan. `earlier` are the draft snapshots of its ancestors.
    pub fn new(plan: &'a Plan, place: usize, earlier: &[&LessonSnapshot]) -> Self {
        let lessons = plan.route_to(place).into_iter().chain([place]);
        let steps = lessons.flat_map(|lesson| &plan.entries[lesson].page.steps);
        let steps: Vec<&Step> = steps.filter(|step| step.marks.skip.is_none()).collect();
        let sections = || earlier.iter().flat_map(|draft| &draft.sections);
        let has_varying_files = sections().any(|section| {
            section.field(Key::Varies).is_some()
                || section.lines(Key::Files).any(|files| sizes::tells_of_deletes(&files))
        });
        Self {
            entry: &plan.entries[place],
            reads_the_calendar: steps.iter().any(|step| calendar::is_read_by(&step.code)),
            counts_days: steps.iter().any(|step| calendar::counts_days(&step.code)),
            steps,
            has_varying_files,
            lasting_rows: sections().flat_map(|section| section.lines(Key::Row)).collect(),
        }
    }

    pub(super) fn any_code(&self, test: impl Fn(&str) -> bool) -> bool {
        self.steps.iter().any(|step| test(&step.code))
    }

    /// Whether the code has `value` as a constant. A date may also be written as `2026, 8, 3`.
    pub(super) fn has_constant(&self, value: &str) -> bool {
        let date = regex!("^([0-9]{4})-0?([0-9]+)-0?([0-9]+)$").captures(value);
        let as_numbers = date.map(|date| format!("({},{},{}", &date[1], &date[2], &date[3]));
        self.any_code(|code| {
            let has_numbers = |numbers: &String| {
                let dense = code.replace(' ', "");
                dense.contains(&format!("{numbers})")) || dense.contains(&format!("{numbers},"))
            };
            code.contains(value) || as_numbers.as_ref().is_some_and(has_numbers)
        })
    }

    /// How many runs in a row must fit a draft. With ten, a fair coin toss goes unnoticed about once in
    /// 2,000 times.
    pub fn quiet_runs_for(&self, draft: &LessonSnapshot) -> usize {
        // polars and DuckDB give groups in the order that their threads finish in.
        let groups = regex!(r"\.group_by\(|\.unique\(|(?i:group\s+by)");
        let is_unordered = |section: &Section| {
            section.fields.iter().any(|it| it.layout.any_order.is_some_and(|ends| ends != (0, 0)))
        };
        if draft.sections.iter().any(is_unordered)
            || self
                .steps
                .iter()
                .any(|it| it.language == Language::Python && groups.is_match(&it.code))
        {
            return 10;
        }
        match (self.any_code(chance::draws), self.any_code(chance::seeds)) {
            (true, false) => 10,
            // The code may seed one generator and draw from another.
            (true, true) => 4,
            _ if draft.sections.iter().any(Section::has_masks) => 2,
            _ => 1,
        }
    }
}
