//! The `snapshot` and `acknowledge` commands. Only `acknowledge` records checks that fail.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::drafts::Drafts;
use super::entries::{self, Moved};
use super::outcome::RecordingOutcome;
use super::snapshot::{Sampled, Sampler};
use super::snapshot_files::SnapshotFiles;
use crate::course::{Course, Entry, Orphan, Plan, PlanOptions};
use crate::engine::ScriptOptions;
use crate::judge::snapshot::{guards_anything, why_unguarded};
use crate::progress::Progress;
use crate::report::{Check, Status};
use crate::snapshot::{Key, LessonSnapshot, Subject, Verdict};
use crate::text::{count, program_name};

const USUAL_FOLDER: &str = "snapshots";

#[derive(Default)]
pub struct Recording {
    /// The reason for accepting failed checks. Without a reason, a lesson that has a new fault keeps
    /// its old snapshot.
    pub reason: Option<String>,
    /// A step that is stopped at a limit gets a `skip` entry, so that no run waits for it again.
    pub skips_endless_steps: bool,
    pub is_dry_run: bool,
    pub python: ScriptOptions,
}

struct Recorder<'a> {
    request: &'a Recording,
    drafts: Drafts,
    moved: Moved,
    /// The pages whose course gets its `snapshots` key from this command.
    first_timers: HashSet<String>,
    outcome: RecordingOutcome,
}

/// Nothing is written until every run has been made, so an error leaves each file as it was.
pub fn record(
    course: &Course,
    targets: &[PathBuf],
    request: &Recording,
) -> Result<RecordingOutcome> {
    ensure!(request.reason.as_ref().is_none_or(|it| !it.trim().is_empty()), "--reason is empty");
    let outcome = RecordingOutcome::new(request.is_dry_run);
    let mut recorder = Recorder {
        request,
        drafts: Drafts::default(),
        moved: Moved::default(),
        first_timers: HashSet::new(),
        outcome,
    };
    // An edit to course.toml may change which lessons there are and what they do, so start over after
    // each edit.
    loop {
        let plan = recorder.plan(course, targets)?;
        let before = recorder.drafts.texts();
        recorder.edit_before_a_run(&plan)?;
        if recorder.drafts.texts() != before {
            continue;
        }
        SnapshotFiles::check(&plan, &recorder.first_timers)?;
        let mut sampler = Sampler::new(&plan, &request.python, Progress::on_stderr());
        sampler.run()?;
        recorder.edit_after_a_run(&plan, &sampler)?;
        if recorder.drafts.texts() == before {
            return recorder.finish(&plan, sampler);
        }
    }
}

impl Recorder<'_> {
    /// Reads the plan with the unsaved edits. An entry whose page or step is gone makes that fail, so
    /// `acknowledge` removes such an entry and tries again.
    fn plan(&mut self, course: &Course, targets: &[PathBuf]) -> Result<Plan> {
        let (is_sandboxed, acknowledges) =
            (self.request.python.is_sandboxed, self.request.reason.is_some());
        let mut plan = loop {
            let reading = PlanOptions { is_sandboxed, drafts: self.drafts.texts(), trusted: None };
            let orphan: Orphan = match Plan::read(course, targets, &reading) {
                Err(error) if acknowledges => error.downcast()?,
                plan => break plan?,
            };
            self.drafts.open(&orphan.file)?.remove(orphan.key, orphan.place)?;
            self.outcome.say("removed", orphan.cause);
        };
        ensure!(
            plan.selected().all(|entry| entry.path.is_some()),
            "this needs the path of a page or a folder: the bundled lessons are compiled in"
        );
        for entry in plan.entries.iter_mut().filter(|entry| entry.is_selected) {
            entry.is_known_to_crash |= acknowledges;
        }
        Ok(plan)
    }

    fn edit_before_a_run(&mut self, plan: &Plan) -> Result<()> {
        for entry in plan.selected().filter(|entry| entry.snapshot.is_none()) {
            self.drafts.of_lesson(entry, plan)?.set("snapshots", USUAL_FOLDER);
            self.first_timers.insert(entry.page.name.clone());
        }
        if self.request.reason.is_some() {
            self.moved.take_from(plan, &mut self.drafts, &mut self.outcome)?;
        }
        Ok(())
    }

    fn edit_after_a_run(&mut self, plan: &Plan, sampler: &Sampler) -> Result<()> {
        let Some(reason) = self.request.reason.as_deref() else { return Ok(()) };
        let lessons = sampler.lessons.iter();
        let lessons: Vec<_> = lessons
            .filter_map(|(&place, it)| Some((&plan.entries[place], &it.samples.first()?.record)))
            .collect();
        entries::remove_stale(&lessons, plan, &mut self.drafts, &mut self.outcome)?;
        let given = self.request.skips_endless_steps.then_some(reason);
        for &lesson in &lessons {
            let file = self.drafts.of_lesson(lesson.0, plan)?;
            entries::skip_endless_steps(lesson, given, &self.moved, file, &mut self.outcome)?;
        }
        Ok(())
    }

    fn finish(mut self, plan: &Plan, mut sampler: Sampler) -> Result<RecordingOutcome> {
        loop {
            let refused = sampler.lessons.iter().filter(|(_, lesson)| self.refuses(lesson));
            Vec::from_iter(refused.map(|(&place, _)| place))
                .into_iter()
                .for_each(|it| sampler.give_up(it));
            if sampler.is_done() {
                break;
            }
            sampler.run()?;
        }
        let mut files = SnapshotFiles::default();
        let mut has_run = false;
        for (&place, lesson) in &sampler.lessons {
            let entry = &plan.entries[place];
            has_run |= lesson.samples.iter().any(|it| guards_anything(&lesson.draft, &it.record));
            self.list_what_is_left(entry, lesson);
            if !self.refuses(lesson) && lesson.is_steady {
                files.add(entry, self.with_reasons(entry, lesson));
            }
        }
        self.outcome.compares_nothing = !has_run && self.outcome.left == 0;
        self.advise(plan, &sampler);
        files.save(plan, &self.drafts, self.request, &mut self.outcome)?;
        Ok(self.outcome)
    }

    /// Whether `check` still fails after this command, because no reason was given or it cannot be
    /// acknowledged.
    fn is_left(&self, check: &Check) -> bool {
        let is_beyond_help =
            check.is_stale || check.is_gone || check.is_blocked_by_a_prerequisite();
        check.fails(false) && (self.request.reason.is_none() || is_beyond_help)
    }

    /// Whether the lesson keeps its old snapshot.
    fn refuses(&self, lesson: &Sampled) -> bool {
        let mut left = lesson.faults.values().filter(|check| self.is_left(check));
        left.any(|check| self.request.reason.is_none() || check.is_blocked_by_a_prerequisite())
    }

    fn list_what_is_left(&mut self, entry: &Entry, lesson: &Sampled) {
        let mut left: Vec<&Check> = lesson
            .faults
            .values()
            .filter(|it| self.is_left(it) && it.blocked_by.is_none())
            .collect();
        left.dedup_by(|one, other| one.status == Status::Blocked && one.reason == other.reason);
        left.into_iter().for_each(|check| self.outcome.leave(located_headline(check, entry)));
        if !lesson.is_steady && !self.refuses(lesson) {
            let name = &entry.page.name;
            self.outcome.leave(format!("{name}: run after run it varied in a new way, so it has no snapshot; seed or `skip` what varies"));
        }
    }

    /// The draft, with a reason for each fault that nothing else acknowledges.
    fn with_reasons(&mut self, entry: &Entry, lesson: &Sampled) -> LessonSnapshot {
        let mut snapshot =
            LessonSnapshot { recorded_with: lesson.versions.clone(), ..lesson.draft.clone() };
        for (section, about) in snapshot.sections.iter_mut().zip(&lesson.subjects) {
            if let Some(why) = why_unguarded(section) {
                let line = entry.page.line_in_file(about.line.unwrap_or(1));
                self.outcome.say("unguarded", format!("{}:{line}: {why}", entry.page.name));
            }
            if section.subject == Subject::Table {
                continue;
            }
            let fault = lesson.faults.get(&about.place);
            let Some(check) = fault.filter(|it| it.status != Status::Blocked && !self.is_left(it))
            else {
                continue;
            };
            if check.status == Status::Known {
                // A reason from the page or course.toml is not copied into the snapshot, so that
                // removing it there takes effect.
                section.known =
                    if section.reason.is_none() { check.acknowledged.clone() } else { None };
                continue;
            }
            section.known =
                self.moved.reason_for(entry, check).map(Into::into).or(self.request.reason.clone());
            let blocks = section.lines(Key::Blocks).map(|checks| format!("; it blocks {checks}"));
            let text = located_headline(check, entry) + &blocks.collect::<String>();
            match section.verdict() {
                Some(Verdict::False) => self.outcome.say("known", text),
                Some(Verdict::SyntaxError) => {
                    self.outcome.say("syntax", text + " (wrong on every machine)")
                }
                _ => self.outcome.say("crash", text),
            }
        }
        snapshot
    }

    fn advise(&mut self, plan: &Plan, sampler: &Sampler) {
        let advice = &mut self.outcome.advice;
        let left = count(self.outcome.left, "check");
        advice.extend((self.outcome.left > 0).then(|| match self.request.reason {
            None => format!("{left} failed, and a snapshot accepts nothing false. Mend the pages, or record the faults with `{} acknowledge`", program_name()),
            Some(_) => format!("`verify` still fails on {left}, which cannot be acknowledged"),
        }));
        let faults = || sampler.lessons.values().flat_map(|lesson| lesson.faults.values());
        let unrun =
            faults().filter(|it| matches!(it.status, Status::Error | Status::Blocked)).count();
        let all: usize =
            sampler.lessons.keys().map(|&place| plan.entries[place].promises().len()).sum();
        if self.request.reason.is_some() && all > 3 && unrun * 2 > all {
            advice.push(format!("warning: {unrun} of {all} checks crash or are blocked, so the gate guards only the rest. If lessons lack what earlier ones make, mend `order` or `data` in course.toml first"));
        }
        let lacks_one = |entry: &&Entry| {
            !entry.is_selected && entry.snapshot.is_some() && entry.held_to().is_none()
        };
        let others: Vec<&str> =
            plan.entries.iter().filter(lacks_one).map(|it| it.id.as_str()).collect();
        if !others.is_empty() {
            advice.push(format!("note: these lessons of the course have no snapshot yet, so `verify` fails them: {}", crate::text::some_of(&others, 12)));
        }
    }
}

fn located_headline(check: &Check, entry: &Entry) -> String {
    let line = entry.page.line_in_file(check.focus().unwrap_or(1));
    format!("{}:{line}: {}", entry.page.name, check.headline())
}
