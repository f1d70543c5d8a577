//! A student for tests, who follows lessons and makes their declared mistakes.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};

use super::{Engine, entry};
use crate::course::{Course, Entry, Session};
use crate::engine::{self, Engine as _, Native, Script, ScriptOptions, Start, Workbench};
use crate::panics::locked;
use crate::progress::Progress;
use crate::record::Ending;

/// A simulated student, who does lessons in a temp folder. The folder is removed when this value is dropped.
pub struct Student {
    course: Course,
    engine: Engine,
    bench: Workbench,
}

impl Student {
    /// With [`Engine::Script`], the student runs each page's code, and otherwise each lesson's module.
    /// `prefix` is the start of the temp folder's name.
    pub fn new(course: &Course, engine: Engine, prefix: &str) -> Result<Self> {
        let mut bench = Workbench::new(prefix, false)?;
        if engine == Engine::Script && course.settings()?.sandbox {
            bench = bench.confined();
        }
        Ok(Self { course: course.clone(), engine, bench })
    }

    /// The student's working folder.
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
