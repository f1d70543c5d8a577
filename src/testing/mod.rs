//! For a course's own tests: run one lesson, or act as a student.
//!
//! Nothing here panics or writes a snapshot; the test that calls it does.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};

pub use crate::record::EngineKind as Engine;

use crate::course::{Course, Entry, Plan, Session};
use crate::engine::{self, Engine as _, Native, Script, ScriptOptions, Start, Workbench};
use crate::expect::redact;
use crate::judge;
use crate::panics::locked;

use crate::progress::Progress;
use crate::record::{Ending, LessonRecord, StepRun};
use crate::report::{CheckKind, Format, Status};
use crate::run::{Folders, Options, Runner};

/// One lesson, run and judged.
pub struct LessonRun {
    failure: Option<String>,
    transcripts: Vec<String>,
    tree: String,
    entry: Entry,
    record: LessonRecord,
}

impl LessonRun {
    /// Runs lesson `id` after its prerequisites. Pages in the folder `pages` replace the course's own.
    pub fn new(course: &Course, id: &str, engine: Engine, pages: Option<&Path>) -> Result<Self> {
        if let Some(folder) = pages {
            let plan = Plan::new(course, &[folder])?;
            ensure!(
                plan.selected().any(|entry| entry.module.is_some()),
                "{} holds no page of this course",
                folder.display()
            );
        }
        let plan =
            Plan::new(course, &pages.into_iter().chain([Path::new(id)]).collect::<Vec<_>>())?;
        let run_with = |runner: &mut Runner| -> Result<_> {
            let run = runner.run(&plan)?;
            Ok((judge::report(&plan, &run, false, &runner.options), run))
        };
        let options = Options { folders: Folders::Inventoried, ..Options::new(&[engine]) };
        let new = || Runner::new(options, Progress::default());
        // One runner for all script runs, so that a test binary loads the heavy packages once.
        static SHARED: Mutex<Option<Runner>> = Mutex::new(None);
        let (report, mut run) = match engine {
            Engine::Native => run_with(&mut new())?,
            Engine::Script => run_with(locked(&SHARED).get_or_insert_with(new))?,
        };
        let lesson = run.lessons.pop().context("the lesson did not run")?;
        let run = Self::from_record(&plan.entries[lesson.entry], lesson.record)?;
        let text = anstream::adapter::strip_str(&report.render(Format::Text)?).to_string();
        // The script engine can judge all facts and claims, so one that it skips is guarded by nothing.
        let mut checks = report.lessons.iter().flat_map(|lesson| &lesson.checks);
        let is_unguarded = engine == Engine::Script
            && run.entry.path.is_none()
            && checks.any(|check| {
                matches!(check.kind, CheckKind::Fact | CheckKind::Claim)
                    && check.status == Status::Skipped
            });
        let failure = if is_unguarded {
            Some(format!("{text}\nThe script engine skipped a fact or a claim of {id}."))
        } else {
            (report.fails() || !report.compared_anything()).then_some(text)
        };
        Ok(Self { failure, ..run })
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
        })
    }

    /// The report, if a block, fact or claim is false, or if the script engine skipped a fact or a
    /// claim of the course's own page. Check this before any snapshot.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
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

    /// Whether every block of `page`, an edit of the lesson's own, is wholly proved by this run.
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

/// Someone who does lessons in a temp folder, which goes when they do.
pub struct Student {
    course: Course,
    engine: Engine,
    bench: Workbench,
}

impl Student {
    /// With [`Engine::Script`] they type each page's code. `prefix` starts their folder's path.
    pub fn new(course: &Course, engine: Engine, prefix: &str) -> Result<Self> {
        let mut bench = Workbench::new(prefix, false)?;
        if engine == Engine::Script && course.settings()?.sandbox {
            bench = bench.confined();
        }
        Ok(Self { course: course.clone(), engine, bench })
    }

    /// Their folder.
    pub fn folder(&self) -> PathBuf {
        self.bench.work()
    }

    /// Does one lesson, on whatever the folder holds.
    pub fn follow(&mut self, id: &str) -> Result<()> {
        self.run(&entry(&self.course, id)?)
    }

    /// Does one lesson with the declared mistake whose diagnosis is `code`.
    pub fn make_mistake(&mut self, id: &str, code: &str) -> Result<()> {
        let mut entry = entry(&self.course, id)?;
        let mistake = self
            .course
            .find(id)?
            .mistakes
            .iter()
            .find(|mistake| mistake.code == code)
            .context("the lesson declares no such mistake")?;
        if self.engine == Engine::Native {
            return engine::perform(
                &mistake.action,
                &mut Session::new(&self.folder(), &self.folder(), entry.settings.layout()),
            );
        }
        ensure!(
            !mistake.edits.is_empty(),
            "the mistake {code} of {id} says nothing of the page's code; add `typed`"
        );
        for (right, wrong) in &mistake.edits {
            let step = entry
                .page
                .steps
                .iter_mut()
                .find(|step| step.code.contains(right))
                .with_context(|| format!("the page of {id} has no code `{right}`"))?;
            step.code = step.code.replacen(right, wrong, 1);
        }
        self.run(&entry)
    }

    fn run(&mut self, entry: &Entry) -> Result<()> {
        let (page, steps) = (&entry.page.name, &entry.page.steps);
        let runs = match self.engine {
            Engine::Native => {
                Native.run_steps(entry, page, steps, &mut self.bench, Start::Fresh)?
            }
            Engine::Script => {
                static SHARED: Mutex<Option<Script>> = Mutex::new(None);
                let mut shared = locked(&SHARED);
                let script = shared.get_or_insert_with(|| {
                    Script::new(ScriptOptions::default(), Progress::default())
                });
                script.options.is_sandboxed = self.bench.is_confined();
                script.prepare([entry].into_iter())?;
                script.run_steps(entry, page, steps, &mut self.bench, Start::Quick)?
            }
        };
        match runs.iter().find(|run| {
            !matches!(
                run.ending,
                Ending::Finished | Ending::LeftToModule | Ending::Saved { .. } | Ending::Skipped(_)
            )
        }) {
            Some(run) => bail!("{} stopped: {:?}\n{}", entry.id, run.ending, run.stderr),
            None => Ok(()),
        }
    }
}

/// Each declared mistake, as its lesson's id and its diagnosis code.
pub fn mistakes(course: &Course) -> Vec<(&str, &str)> {
    course
        .lessons
        .iter()
        .flat_map(|lesson| {
            lesson.mistakes.iter().map(|mistake| (lesson.id.as_str(), mistake.code.as_str()))
        })
        .collect()
}

/// The interpreter for the course's requirements, changed by `with`. It is built if need be.
pub fn python(course: &Course, with: &[&str]) -> Result<PathBuf> {
    let entry = entry(course, course.ids().first().context("the course has no lessons")?)?;
    let options = ScriptOptions {
        with: with.iter().map(|pin| pin.to_string()).collect(),
        ..ScriptOptions::default()
    };
    let mut script = Script::new(options, Progress::default());
    script.prepare([&entry].into_iter())?;
    Ok(script.installation(&entry).context("the course needs no Python")?.0.executable.clone())
}

fn entry(course: &Course, id: &str) -> Result<Entry> {
    Plan::new(course, &[id])?.selected().next().cloned().context("the lesson is not in the plan")
}
