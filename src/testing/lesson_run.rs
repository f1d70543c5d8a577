//! One lesson of a course, run for a test.

use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};

use super::Engine;
use crate::adopt::Sampler;
use crate::course::{Course, Entry, Plan};
use crate::engine::ScriptOptions;
use crate::expect::redact;
use crate::judge;
use crate::panics::locked;
use crate::progress::Progress;
use crate::record::{LessonRecord, StepRun};
use crate::report::{Check, CheckKind, ReportFormat, Status};
use crate::run::{Folders, Options, Runner, Tables};

/// One lesson, run and judged.
pub struct LessonRun {
    failure: Option<String>,
    transcripts: Vec<String>,
    tree: String,
    entry: Entry,
    record: LessonRecord,
    plan: Plan,
    /// The ways in which the run differs from the lesson's snapshot.
    changes: Vec<Check>,
}

impl LessonRun {
    /// Runs lesson `id` after its prerequisites. Pages in the folder `pages` replace the course's own.
    pub fn new(course: &Course, id: &str, engine: Engine, pages: Option<&Path>) -> Result<Self> {
        Self::with_snapshots(course, id, engine, pages, None)
    }

    /// Like [`Self::new`]. With `snapshots`, the run is also compared with the lesson's snapshot in
    /// that folder.
    pub(super) fn with_snapshots(
        course: &Course,
        id: &str,
        engine: Engine,
        pages: Option<&Path>,
        snapshots: Option<&Path>,
    ) -> Result<Self> {
        if let Some(folder) = pages {
            let plan = Plan::new(course, &[folder])?;
            ensure!(
                plan.selected().any(|entry| entry.module.is_some()),
                "{} holds no page of this course",
                folder.display()
            );
        }
        let mut plan =
            Plan::new(course, &pages.into_iter().chain([Path::new(id)]).collect::<Vec<_>>())?;
        if let Some(folder) = snapshots {
            plan.entries.iter_mut().for_each(|entry| entry.keep_snapshot_in(folder));
        }
        let run_with = |runner: &mut Runner| -> Result<_> {
            let run = runner.run(&plan)?;
            Ok((judge::report(&plan, &run, false, &runner.options), run))
        };
        let options = Options {
            folders: Folders::Inventoried,
            tables: Tables::Read,
            ..Options::new(&[engine])
        };
        let new = || Runner::new(options, Progress::default());
        // One runner for all script runs, so that a test binary loads the heavy packages once.
        static SHARED: Mutex<Option<Runner>> = Mutex::new(None);
        let (mut report, mut run) = match engine {
            Engine::Native => run_with(&mut new())?,
            Engine::Script => run_with(locked(&SHARED).get_or_insert_with(new))?,
        };
        let lesson = run.lessons.pop().context("the lesson did not run")?;
        let mut run = Self::from_record(&plan.entries[lesson.entry], lesson.record)?;
        // Differences from the snapshot are taken out of the report: insta shows them, and accepts them.
        if snapshots.is_some() {
            for lesson in &mut report.lessons {
                let is_change =
                    |it: &mut Check| it.kind == CheckKind::Snapshot && it.status == Status::Fail;
                run.changes.extend(lesson.checks.extract_if(.., is_change));
            }
        }
        let text = anstream::adapter::strip_str(&report.render(ReportFormat::Text)?).to_string();
        // The script engine can judge every fact and claim, so nothing else would test one that it skips.
        let mut checks = report.lessons.iter().flat_map(|lesson| &lesson.checks);
        let is_unguarded = engine == Engine::Script
            && run.entry.path.is_none()
            && checks.any(|check| check.kind.is_named() && check.status == Status::Skipped);
        let failure = if is_unguarded {
            Some(format!("{text}\nThe script engine skipped a fact or a claim of {id}."))
        } else {
            (report.fails() || (!report.compared_anything() && run.changes.is_empty()))
                .then_some(text)
        };
        Ok(Self { failure, plan, ..run })
    }

    fn from_record(entry: &Entry, record: LessonRecord) -> Result<Self> {
        let (folders, left) = (record.path_pattern()?, &record.inventory);
        let redact =
            |text: &str| redact(text, &folders, &left.snapshot_ids, &left.snapshot_times_ms);
        let mut paths: Vec<String> = left.files.iter().map(|path| redact(path)).collect();
        paths.sort();
        let steps = entry.page.steps.iter().zip(&record.steps);
        let printed = steps.filter(|(step, _)| step.written_block().is_some());
        let transcript = |run: &StepRun| {
            let text = redact(&run.output.shown());
            let mut lines: Vec<&str> = text.lines().collect();
            if run.output.listing().is_some() {
                lines.sort_unstable();
            }
            crate::text::inert(&lines.join("\n"))
        };
        let transcripts = printed.map(|(_, run)| transcript(run)).collect();
        Ok(Self {
            failure: None,
            transcripts,
            tree: paths.join("\n"),
            entry: entry.clone(),
            record,
            plan: Plan::default(),
            changes: Vec::new(),
        })
    }

    /// The report, if a block, fact or claim is false, or if the script engine skipped a fact or a
    /// claim of the course's own page. Check this before any snapshot.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// The text to give to insta: the stored snapshot if the run matches it, or else the snapshot that
    /// the `snapshot` command would write.
    pub(super) fn snapshot(&self) -> Result<String> {
        let stored = self.entry.held_to().map(ToString::to_string);
        if self.changes.is_empty()
            && let Some(text) = stored
        {
            return Ok(text);
        }
        let changes = self.changes.iter().map(|check| check.headline_at(&self.entry.page.name));
        let changes = changes.collect::<Vec<_>>().join("\n");
        eprintln!("{}", crate::text::inert(&changes));
        let mut sampler = Sampler::new(&self.plan, &ScriptOptions::default(), Progress::default());
        while !sampler.is_done() {
            sampler.run()?;
        }
        let (_, lesson) = sampler.lessons.pop_last().context("the lesson did not run")?;
        let text = lesson.draft.to_string();
        if lesson.faults.values().any(|check| check.fails(false))
            || !lesson.is_steady
            || Some(&text) == stored.as_ref()
        {
            bail!("the lesson does not do the same on every run:\n{changes}");
        }
        Ok(text)
    }

    /// What each step printed, without the values that change from run to run.
    pub fn transcripts(&self) -> &[String] {
        &self.transcripts
    }

    /// The working folder's files, one to a line, redacted as the transcripts are.
    pub fn tree(&self) -> &str {
        &self.tree
    }

    /// The text of the page that was checked.
    pub fn page(&self) -> &str {
        &self.entry.page.source
    }

    /// Whether this run wholly proves every block of `page`, which is an edited text of the lesson's page.
    pub fn proves(&self, page: &str) -> bool {
        let Ok(page) = self.entry.page.edited(page) else { return false };
        let checks =
            judge::checks(&Entry { page, known: Vec::new(), ..self.entry.clone() }, &self.record);
        checks.iter().all(|check| match check.kind {
            CheckKind::Block => check.status == Status::Pass,
            CheckKind::Step => check.status != Status::Fail,
            _ => true,
        })
    }
}
