//! Records what is false today as `known`, and removes the entries that no longer apply.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use toml_edit::{Table, value};

use super::drafts::Drafts;
use super::settings_file::SettingsFile;
use crate::course::{Acknowledgement, Course, Entry, Orphan, Plan, Reading};
use crate::engine::ScriptOptions;
use crate::judge::{self, covered, names};
use crate::progress::Progress;
use crate::record::{EngineKind, LessonRecord};
use crate::report::{Check, CheckKind, Status};
use crate::run::{Options, Runner};
use crate::text::count;

pub struct Acknowledging {
    pub reason: String,
    pub skips_crashes: bool,
    pub python: ScriptOptions,
}

/// What was done, and what still fails the gate. Each is one line.
#[derive(Default)]
pub struct Outcome {
    changes: Vec<String>,
    left: Vec<String>,
    compares_nothing: bool,
    /// How many blocks, facts and claims there are, and how many of them hold.
    promised: usize,
    holding: usize,
}

/// Nothing is written until every run has been made, so an error leaves each file as it was.
pub fn acknowledge(
    course: &Course,
    targets: &[PathBuf],
    request: &Acknowledging,
) -> Result<Outcome> {
    ensure!(!request.reason.trim().is_empty(), "--reason is empty");
    let script = ScriptOptions { never_forks: true, ..request.python.clone() };
    let mut runner = Runner::new(
        Options { script, ..Options::new(&[EngineKind::Script]) },
        Progress::on_stderr(),
    );
    let (mut outcome, mut drafts) = (Outcome::default(), Drafts::default());
    loop {
        let plan = plan_without_orphans(course, targets, request, &mut drafts, &mut outcome)?;
        ensure!(
            plan.selected().all(|entry| entry.path.is_some()),
            "`acknowledge` needs the path of a page or a folder"
        );
        let run = runner.run(&plan)?;
        let lessons: Vec<_> = run
            .lessons
            .iter()
            .map(|lesson| (&plan.entries[lesson.entry], &lesson.record))
            .collect();
        let changes_before = outcome.changes.len();
        if request.skips_crashes {
            for (entry, record) in &lessons {
                skip_crashes(
                    entry,
                    record,
                    drafts.of_lesson(entry, &plan)?,
                    request,
                    &mut outcome,
                )?;
            }
        }
        // With a step gone, those after it may do something else.
        if outcome.changes.len() > changes_before {
            continue;
        }
        record_known(&lessons, &plan, &mut drafts, request, &mut outcome)?;
        drafts.save()?;
        outcome.compares_nothing = !plan.selected().any(Entry::has_something_to_compare);
        return Ok(outcome);
    }
}

/// An entry for a page or a step that is gone keeps the plan from being made at all.
fn plan_without_orphans(
    course: &Course,
    targets: &[PathBuf],
    request: &Acknowledging,
    drafts: &mut Drafts,
    outcome: &mut Outcome,
) -> Result<Plan> {
    loop {
        let reading = Reading {
            is_sandboxed: request.python.is_sandboxed,
            drafts: drafts.texts(),
            trusted: None,
        };
        let orphan = match Plan::read(course, targets, &reading)
            .map_err(anyhow::Error::downcast::<Orphan>)
        {
            Ok(plan) => return Ok(plan),
            Err(Ok(orphan)) => orphan,
            Err(Err(error)) => return Err(error),
        };
        drafts.open(&orphan.file)?.remove(orphan.key, orphan.place)?;
        outcome.changes.push(format!("removed  {}", orphan.cause));
    }
}

fn skip_crashes(
    entry: &Entry,
    record: &LessonRecord,
    file: &mut SettingsFile,
    request: &Acknowledging,
    outcome: &mut Outcome,
) -> Result<()> {
    let mut so_far = entry.clone();
    for (place, (step, run)) in entry.page.steps.iter().zip(&record.steps).enumerate() {
        let Some(crash) = run.crash(step) else { continue };
        // All of its code, so that any edit to the step ends the entry.
        let by_code =
            Acknowledgement { code: Some(step.code.clone()), whole: true, ..Default::default() };
        let own = Some(by_code).filter(|skip| so_far.step_named_by(skip) == Some(place));
        let own =
            own.unwrap_or(Acknowledgement { line: Some(step.line), ..Acknowledgement::default() });
        ensure!(
            so_far.step_named_by(&own) == Some(place),
            "{}:{}: this step can only be skipped with a `skip` comment",
            entry.page.name,
            step.line
        );
        file.add("skip", as_table(entry, &own, request))?;
        so_far.page.steps[place].marks.skip = Some(request.reason.clone());
        let cause = crash.cause.lines().next().unwrap_or("");
        outcome.changes.push(format!(
            "skipped  {}:{}: {cause}",
            entry.page.name,
            entry.page.line_in_file(crash.line)
        ));
    }
    Ok(())
}

fn record_known(
    lessons: &[(&Entry, &LessonRecord)],
    plan: &Plan,
    drafts: &mut Drafts,
    request: &Acknowledging,
    outcome: &mut Outcome,
) -> Result<()> {
    let mut stale: Vec<(usize, &Entry)> = Vec::new();
    for &(entry, record) in lessons {
        let checks = judge::checks(&Entry { known: Vec::new(), ..entry.clone() }, record);
        if let Some(check) = checks.iter().find(|check| check.is_unanswered) {
            bail!("the tables could not be read, so nothing was changed: {}", check.headline());
        }
        let place_of = |check: &Check| {
            format!(
                "{}:{}: {}",
                entry.page.name,
                entry.page.line_in_file(check.focus().unwrap_or(1)),
                check.headline()
            )
        };
        for check in checks.iter().filter(|check| check.kind != CheckKind::Step) {
            outcome.promised += 1;
            outcome.holding += usize::from(check.status == Status::Pass);
        }
        let mut is_covered = vec![false; checks.len()];
        for (known, places) in entry.known.iter().zip(covered(&entry.known, &checks)) {
            if places.iter().any(|&place| checks[place].status != Status::Pass) {
                places.iter().for_each(|&place| is_covered[place] = true);
            } else {
                stale.extend(
                    entry
                        .settings
                        .known
                        .iter()
                        .position(|it| it.get_ref().place == known.place)
                        .map(|place| (place, entry)),
                );
                outcome.changes.push(format!("removed  {}: it no longer applies", known.place));
            }
        }
        for (check, is_covered) in
            checks.iter().zip(is_covered).filter(|(check, _)| check.status.fails(false))
        {
            if check.status != Status::Fail || check.is_stale || check.is_gone {
                outcome.left.push(place_of(check));
            } else if !is_covered {
                let known = naming(check, &checks);
                drafts.of_lesson(entry, plan)?.add("known", as_table(entry, &known, request))?;
                outcome.changes.push(format!("known    {}", place_of(check)));
            }
        }
    }
    stale.sort_by_key(|(place, _)| std::cmp::Reverse(*place));
    stale
        .into_iter()
        .try_for_each(|(place, entry)| drafts.of_lesson(entry, plan)?.remove("known", place))
}

/// An entry for `check` alone. It holds a block's whole text, so that a second fault in the same
/// block is not covered too, and a line of the code, so that the same text under other code is not.
fn naming(check: &Check, all: &[Check]) -> Acknowledgement {
    let text = match (check.kind, &check.name) {
        (CheckKind::Claim, Some(anchor)) => anchor,
        _ => &check.expected,
    };
    let by_text = Acknowledgement {
        whole: true,
        text: Some(text.clone()).filter(|text| !text.trim().is_empty()),
        fact: (check.kind == CheckKind::Fact).then(|| check.label()),
        ..Default::default()
    };
    if matches!(check.kind, CheckKind::Fact | CheckKind::Claim) {
        return by_text;
    }
    // The last line is most often the one that prints.
    let lines = check.code.iter().flat_map(|code| code.lines().rev().map(str::trim));
    let entries = lines
        .filter(|line| line.contains(char::is_alphanumeric))
        .map(|line| Acknowledgement { code: Some(line.into()), ..by_text.clone() })
        .filter(|known| names(known, check));
    let narrowest = entries.min_by_key(|known| all.iter().filter(|it| names(known, it)).count());
    narrowest.unwrap_or(Acknowledgement { line: check.line, ..Default::default() })
}

fn as_table(entry: &Entry, known: &Acknowledgement, request: &Acknowledging) -> Table {
    let mut table = Table::from_iter([("lesson", value(&entry.id))]);
    table.extend(known.line.map(|line| ("line", value(line as i64))));
    for (key, text) in [("fact", &known.fact), ("code", &known.code), ("text", &known.text)] {
        table.extend(text.as_ref().map(|text| (key, value(text))));
    }
    table.extend(known.whole.then(|| ("whole", value(true))));
    table.insert("reason", value(&request.reason));
    table
}

impl Outcome {
    /// Whether `verify` would now pass.
    pub fn is_green(&self) -> bool {
        self.left.is_empty() && !self.compares_nothing
    }

    pub fn text(&self) -> String {
        let mut lines = self.changes.clone();
        lines.extend(self.left.iter().map(|left| format!("left     {left}")));
        lines.push(match self.left.len() {
            0 if self.changes.is_empty() => "nothing to change".into(),
            0 => format!("made {} to course.toml", count(self.changes.len(), "change")),
            left => format!("`verify` still fails on {}. Mend those, or record the steps that crash with --skip-crashes", count(left, "check")),
        });
        if self.compares_nothing {
            lines.push("`verify` still fails: no block, fact or claim is left to compare".into());
        } else if self.promised > 3 && self.holding * 2 < self.promised {
            lines.push(format!("warning: the gate guards only {} of {} blocks, facts and claims. If lessons lack what earlier ones make, mend `order` or `data` in course.toml first", self.holding, self.promised));
        }
        lines.iter().map(|line| crate::text::inert_line(line) + "\n").collect()
    }
}
