//! Runs a plan on the engines, and judges what they did.

mod cache;
mod claims;
mod family;
mod known;
mod pass;
mod state;
mod steps;
mod tree;
pub mod update;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};

pub use steps::judge_steps;

use crate::course::{Entry, Plan, merge_requirements, package_name};
use crate::engine::{Engine, EngineKind, Native, Script, ScriptOptions, StepRun, Workbench};
use crate::progress::Progress;
use crate::report::{Environment, LessonReport, Report, Status};
use crate::text::shell_word;
use pass::{Benches, Judged};

/// Sees each judged lesson's runs, while its working folder is as the lesson left it.
pub type Observer<'a> = dyn Fn(&Entry, &[StepRun], &Workbench) + Sync + 'a;

#[derive(Clone, Debug)]
pub struct Options {
    pub engines: Vec<EngineKind>,
    pub script: ScriptOptions,
    pub matrix: bool,
    pub strict: bool,
    pub claims: bool,
    pub cache: bool,
    pub jobs: usize,
    /// Leaves the working folders on disk.
    pub keep: bool,
    /// Saves the state after every lesson, so that the next run can start anywhere.
    pub keeps_states: bool,
    /// Says how each lesson's blocks and facts fared, ahead of its claims and of later lessons.
    pub tells_early: bool,
    /// Starts the name of each temp folder.
    pub prefix: String,
}

impl Options {
    pub fn new(engines: &[EngineKind]) -> Self {
        Self {
            engines: engines.to_vec(),
            script: ScriptOptions::default(),
            matrix: false,
            strict: false,
            claims: true,
            cache: false,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            keep: false,
            keeps_states: false,
            tells_early: false,
            prefix: "lessoncheck-".into(),
        }
    }
}

/// Holds what is worth keeping from one run to the next: warm interpreters and saved states.
pub struct Verifier {
    pub options: Options,
    progress: Progress,
    /// By the name of the environment.
    scripts: HashMap<Option<String>, Script>,
    benches: HashMap<(EngineKind, Option<String>), Benches>,
}

impl Verifier {
    pub fn new(options: Options, progress: Progress) -> Self {
        Self { options, progress, scripts: HashMap::new(), benches: HashMap::new() }
    }

    pub fn verify(&mut self, plan: &Plan, observer: Option<&Observer>) -> Result<Report> {
        let needed = || plan.needed().into_iter().map(|index| &plan.entries[index]);
        let mut report = Report { strict: self.options.strict, ..Report::default() };
        // Everything that can be refused is refused before anything runs.
        let mut passes: Vec<(EngineKind, Option<String>, Vec<String>)> = Vec::new();
        if self.options.engines.contains(&EngineKind::Native) {
            needed().try_for_each(Native::check_fit)?;
            passes.push((EngineKind::Native, None, Vec::new()));
        }
        if self.options.engines.contains(&EngineKind::Script) {
            for (name, with) in self.environments(plan)? {
                let options = ScriptOptions { with: with.clone(), ..self.options.script.clone() };
                let script =
                    self.scripts.remove(&name).filter(|script| script.options.with == with);
                let script = self.scripts.entry(name.clone()).or_insert(
                    script.unwrap_or_else(|| Script::new(options, self.progress.clone())),
                );
                script.prepare(needed())?;
                report.environments.extend(describe(script, name.as_ref(), needed()));
                passes.push((EngineKind::Script, name, with));
            }
        }

        let progress = self.progress.counting(plan.selected().count() * passes.len());
        let mut lessons: Vec<(usize, LessonReport)> = Vec::new();
        for (kind, name, with) in passes {
            let engine: &dyn Engine =
                if kind == EngineKind::Native { &Native } else { &self.scripts[&name] };
            let benches = self.benches.entry((kind, name.clone())).or_default();
            for judged in pass::run(plan, engine, &self.options, &progress, observer, benches)? {
                let entry = &plan.entries[judged.entry];
                lessons.push((
                    judged.entry,
                    lesson_report(
                        entry,
                        judged,
                        kind,
                        name.clone(),
                        rerun(entry, kind, &with, &self.options),
                    ),
                ));
            }
        }
        lessons.sort_by_key(|(entry, _)| *entry);
        report.lessons = lessons.into_iter().map(|(_, lesson)| lesson).collect();
        report.drift = report.find_drift();
        Ok(report)
    }

    /// Each environment to run, with the requirements that replace the course's.
    fn environments(&self, plan: &Plan) -> Result<BTreeMap<Option<String>, Vec<String>>> {
        let with = &self.options.script.with;
        if !self.options.matrix {
            return Ok(BTreeMap::from([(None, with.clone())]));
        }
        let named = plan.entries.iter().flat_map(|entry| &entry.settings.environments);
        let all: BTreeMap<_, _> = named
            .map(|(name, environment)| {
                (Some(name.clone()), merge_requirements(with, &environment.with))
            })
            .collect();
        ensure!(
            !all.is_empty(),
            "--matrix needs an [environments.NAME] section in course.toml for each environment"
        );
        Ok(all)
    }
}

fn describe<'a>(
    script: &Script,
    name: Option<&String>,
    entries: impl Iterator<Item = &'a Entry>,
) -> Vec<Environment> {
    let used: BTreeMap<&[String], _> = entries
        .filter_map(|entry| script.interpreter(entry))
        .map(|(python, needs)| (needs, python))
        .collect();
    (used.into_iter())
        .map(|(requirements, interpreter)| Environment {
            name: name.cloned(),
            python: interpreter.version.clone(),
            required: requirements
                .iter()
                .map(|requirement| package_name(requirement))
                .filter(|name| !name.is_empty())
                .collect(),
            packages: interpreter.packages(),
        })
        .collect()
}

fn lesson_report(
    entry: &Entry,
    judged: Judged,
    engine: EngineKind,
    environment: Option<String>,
    rerun: String,
) -> LessonReport {
    let Judged { mut checks, is_cached, kept, .. } = judged;
    let mut faults = checks
        .iter_mut()
        .filter(|check| matches!(check.status, Status::Fail | Status::Error))
        .peekable();
    let lines = if faults.peek().is_some() { entry.page.lines() } else { Vec::new() };
    for check in faults {
        check.excerpt = check
            .focus()
            .and_then(|line| lines.get(line.checked_sub(1)?))
            .map(|text| crate::text::clip(text, 400));
    }
    let (id, title, page) = (entry.id.clone(), entry.title().into(), entry.page.name.clone());
    LessonReport {
        id,
        title,
        page,
        engine,
        environment,
        status: Status::of_all(&checks),
        cached: is_cached,
        rerun,
        kept,
        checks,
    }
}

fn rerun(entry: &Entry, engine: EngineKind, with: &[String], options: &Options) -> String {
    let mut words: Vec<String> = [crate::text::program_name(), "verify".into()]
        .into_iter()
        .chain(entry.arguments.clone())
        .collect();
    words.extend(["--engine".into(), engine.to_string()]);
    if engine == EngineKind::Script {
        words.extend(
            options
                .script
                .python
                .iter()
                .flat_map(|python| ["--python".into(), python.display().to_string()]),
        );
        words.extend(with.iter().flat_map(|requirement| ["--with".into(), requirement.clone()]));
        words.extend(
            options
                .script
                .timeout
                .iter()
                .flat_map(|timeout| ["--timeout".into(), timeout.as_secs_f64().to_string()]),
        );
    }
    words.extend(options.strict.then(|| "--strict".into()));
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}
