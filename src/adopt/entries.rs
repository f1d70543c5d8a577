//! What `acknowledge` does with the `known` and `skip` entries of `course.toml`.

use anyhow::{Result, ensure};
use toml_edit::{Table, value};

use super::drafts::Drafts;
use super::outcome::RecordingOutcome;
use crate::course::{Acknowledgement, Entry, Plan, id};
use crate::judge::{self, covered, names};
use crate::page::Step;
use crate::record::LessonRecord;
use crate::report::{Check, Status};

/// The entries that were moved from `course.toml` into snapshots, each with the name of its lesson's page.
#[derive(Default)]
pub struct Moved {
    known: Vec<(String, Acknowledgement)>,
    skips: Vec<(String, Acknowledgement)>,
}

impl Moved {
    /// Removes from `course.toml` and remembers the entries with `whole = true`, which marks an entry
    /// that `acknowledge` wrote.
    pub fn take_from(
        &mut self,
        plan: &Plan,
        drafts: &mut Drafts,
        outcome: &mut RecordingOutcome,
    ) -> Result<()> {
        let mut all = Vec::new();
        for entry in plan.selected() {
            let lists = [
                ("known", &entry.settings.known, &mut self.known),
                ("skip", &entry.settings.skip, &mut self.skips),
            ];
            for (key, list, moved) in lists {
                for (place, own) in list.iter().map(|it| it.get_ref()).enumerate() {
                    if own.whole && id::same(&own.lesson, &entry.id) {
                        moved.push((entry.page.name.clone(), own.clone()));
                        all.push((place, key, entry));
                        outcome.say(
                            "moved",
                            format!("{}: the snapshot takes over this `{key}` entry", own.place),
                        );
                    }
                }
            }
        }
        remove(all, plan, drafts)
    }

    /// The reason of the moved entry that covered `check`, if there was one.
    pub fn reason_for(&self, entry: &Entry, check: &Check) -> Option<&str> {
        let mut known = self.known.iter().filter(|(page, _)| *page == entry.page.name);
        let step = entry.page.steps.iter().find(|step| Some(step.line) == check.step_line);
        let known =
            known.find(|(_, known)| names(known, check)).map(|(_, known)| known.reason.as_str());
        known.or_else(|| self.reason_to_skip(entry, step?))
    }

    fn reason_to_skip(&self, entry: &Entry, step: &Step) -> Option<&str> {
        let is_its = |(page, skip): &&(String, Acknowledgement)| {
            *page == entry.page.name && skip.code.as_ref() == Some(&step.code)
        };
        Some(&self.skips.iter().find(is_its)?.1.reason)
    }
}

fn remove(mut all: Vec<(usize, &str, &Entry)>, plan: &Plan, drafts: &mut Drafts) -> Result<()> {
    all.sort_by_key(|(place, ..)| std::cmp::Reverse(*place));
    all.into_iter()
        .try_for_each(|(place, key, entry)| drafts.of_lesson(entry, plan)?.remove(key, place))
}

/// Removes the `known` entries whose check holds, or is gone.
pub fn remove_stale(
    lessons: &[(&Entry, &LessonRecord)],
    plan: &Plan,
    drafts: &mut Drafts,
    outcome: &mut RecordingOutcome,
) -> Result<()> {
    let mut stale = Vec::new();
    for &(entry, record) in lessons.iter().filter(|(entry, _)| !entry.known.is_empty()) {
        let unacknowledged = Entry { known: Vec::new(), ..entry.clone() };
        let checks = judge::judged(&unacknowledged, record).checks;
        for (known, places) in entry.known.iter().zip(covered(&entry.known, &checks)) {
            if places.iter().all(|&place| checks[place].status == Status::Pass) {
                let place = entry.settings.known.iter().position(|it| it.get_ref() == known);
                stale.extend(place.map(|place| (place, "known", entry)));
                outcome.say("removed", format!("{}: it no longer applies", known.place));
            }
        }
    }
    remove(stale, plan, drafts)
}

/// Adds a `skip` entry for each step that was stopped at a limit. The reason comes from the step's
/// moved entry, or else from `given`. A step with neither gets no entry.
pub fn skip_endless_steps(
    (entry, record): (&Entry, &LessonRecord),
    given: Option<&str>,
    moved: &Moved,
    file: &mut super::settings_file::SettingsFile,
    outcome: &mut RecordingOutcome,
) -> Result<()> {
    for (place, (step, run)) in entry.page.steps.iter().zip(&record.steps).enumerate() {
        if !run.has_hit_a_limit() {
            continue;
        }
        let Some(reason) = moved.reason_to_skip(entry, step).or(given) else { continue };
        let by_code = Acknowledgement { code: Some(step.code.clone()), ..Default::default() };
        let by_line = Acknowledgement { line: Some(step.line), ..Default::default() };
        let own = if entry.step_named_by(&by_code) == Some(place) { by_code } else { by_line };
        let at = format!("{}:{}", entry.page.name, entry.page.line_in_file(step.line));
        ensure!(
            entry.step_named_by(&own) == Some(place),
            "{at}: this step can only be skipped with a `skip` comment"
        );
        let mut table = Table::from_iter([("lesson", value(&entry.id))]);
        table.extend(own.line.map(|line| ("line", value(line as i64))));
        table.extend(own.code.map(|code| ("code", value(code))));
        table.insert("reason", value(reason));
        file.add("skip", table)?;
        outcome.say("skipped", format!("{at}: it runs until it is stopped"));
    }
    Ok(())
}
