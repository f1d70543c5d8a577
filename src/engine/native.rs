//! The native engine: the lesson's Rust module does the worked example.

use anyhow::{Result, bail};

use super::job::Module;
use super::{Engine, Job, Onlooker, Start, Wording, Workbench};
use crate::course::{Action, Entry, Session};
use crate::page::Step;
use crate::record::{Ending, EngineKind, StepRun};
use crate::text::count;

const NO_MODULE: &str = "this lesson has no Rust module; --engine script judges it";

pub struct Native;

impl Native {
    /// Fails unless the page has exactly one written block for each step of its Rust module.
    pub fn check_fit(entry: &Entry) -> Result<()> {
        let lines: Vec<String> = entry
            .page
            .steps
            .iter()
            .filter_map(|step| Some(step.written_block()?.span.line.to_string()))
            .collect();
        match &entry.module {
            Some(module) if module.steps.len() != lines.len() => bail!(
                "{}:{}: the page has {} (at lines: {}), but the module of {} has {}; make them agree, or use --engine script",
                entry.page.name,
                lines.get(module.steps.len()).or(lines.last()).map_or("1", String::as_str),
                count(lines.len(), "expected block"),
                crate::text::some_of(&lines, 20),
                entry.id,
                count(module.steps.len(), "step"),
            ),
            _ => Ok(()),
        }
    }
}

/// Runs a course's own code, which may panic.
pub fn perform(action: &Action, session: &mut Session) -> Result<()> {
    crate::panics::catch(|| action(session))
}

impl Engine for Native {
    fn kind(&self) -> EngineKind {
        EngineKind::Native
    }

    fn job(&self, entry: &Entry, steps: &[Step]) -> Job {
        let (module, layout) = (entry.module.clone().map(Module), entry.settings.layout().cloned());
        Job { module, layout, ..Job::new(entry, steps) }
    }

    fn run(
        &self,
        job: &Job,
        wording: Wording,
        bench: &mut Workbench,
        _: Start,
        Onlooker { pause, .. }: Onlooker,
    ) -> Result<Vec<StepRun>> {
        let Some(Module(module)) = &job.module else {
            return Ok(vec![StepRun::ended(Ending::Skipped(NO_MODULE.into())); job.steps.len()]);
        };
        let mut session = Session::new(&bench.work(), bench.seen_work(), job.layout.as_ref());
        let (mut actions, mut failed_at) = (module.steps.iter(), None);
        let mut runs = Vec::new();
        // The module does the work of a step with no block only together with the next step that has
        // one. A pause right after such a step is left out, since the tables would not show its work
        // yet.
        let pause_if_level = |runs: &[StepRun]| {
            if job.pauses.contains(&runs.len())
                && runs.last().is_none_or(|last| last.ending != Ending::LeftToModule)
            {
                pause(runs, bench);
            }
        };
        for (index, step) in job.steps.iter().enumerate() {
            pause_if_level(&runs);
            let Some(action) = (if step.has_written_block { actions.next() } else { None }) else {
                runs.push(StepRun::ended(Ending::LeftToModule));
                continue;
            };
            // A skipped step still runs here: the module's later steps and facts build on it.
            let ending =
                match (failed_at, failed_at.is_none().then(|| perform(action, &mut session))) {
                    (Some(line), _) => {
                        Ending::Blocked(format!("the step at line {line} had an error"))
                    }
                    (_, Some(Err(error))) => {
                        failed_at = Some(wording.step(index).line());
                        Ending::Stopped(format!("the module's step failed: {error:#}"))
                    }
                    _ => step.skip.clone().map_or(Ending::Finished, Ending::Skipped),
                };
            runs.push(StepRun { output: session.take_output(), ..StepRun::ended(ending) });
        }
        pause_if_level(&runs);
        Ok(runs)
    }

    fn refusal(&self, entry: &Entry) -> Option<&'static str> {
        entry.module.is_none().then_some(NO_MODULE)
    }
}
