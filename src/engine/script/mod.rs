//! The script engine: the page's own Python and shell, with the user's rights. It is no sandbox.

mod environment;
mod installation;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;

pub use installation::Installation;

use super::lang::PageRun;
use super::launch::{ForkServer, Launcher, ProcessEnv, passed_variables};
use super::{Engine, Start, Workbench};
use crate::course::{Entry, Probe, merge_requirements};
use crate::page::{Language, Step};
use crate::progress::Progress;
use crate::record::{EngineKind, StepRun};

const USUAL_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Default)]
pub struct ScriptOptions {
    pub python: Option<PathBuf>,
    /// Requirements that replace the course's.
    pub with: Vec<String>,
    pub timeout: Option<Duration>,
    pub never_forks: bool,
}

pub struct Script {
    pub options: ScriptOptions,
    progress: Progress,
    runtimes: HashMap<Needs, Runtime>,
}

/// Lessons with the same needs share an interpreter and a fork server.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Needs {
    requirements: Vec<String>,
    preload: Vec<String>,
    variables: Vec<String>,
}

struct Runtime {
    installation: Installation,
    fingerprint: OnceLock<blake3::Hash>,
    server: OnceLock<Option<ForkServer>>,
}

impl Script {
    pub fn new(options: ScriptOptions, progress: Progress) -> Self {
        Self { options, progress, runtimes: HashMap::new() }
    }

    /// Finds or builds the Python that these lessons need.
    pub fn prepare<'a>(&mut self, entries: impl Iterator<Item = &'a Entry>) -> Result<()> {
        // Packages may have changed since the last run, and a fork server would still hold the old ones.
        self.runtimes.retain(|_, runtime| {
            runtime
                .fingerprint
                .get()
                .is_none_or(|known| *known == runtime.installation.fingerprint())
        });
        for entry in entries {
            let Some(needs) = self.needs(entry).filter(|needs| !self.runtimes.contains_key(needs))
            else {
                continue;
            };
            let base = Installation::find(self.options.python.as_deref())?;
            let is_ready_made = needs.requirements.is_empty()
                || (self.options.python.is_some() && self.options.with.is_empty());
            let installation = if is_ready_made {
                Installation::describe(&base)?
            } else {
                environment::provide(&base, &needs.requirements, &self.progress)?
            };
            self.runtimes.insert(
                needs,
                Runtime { installation, fingerprint: OnceLock::new(), server: OnceLock::new() },
            );
        }
        Ok(())
    }

    /// The interpreter that runs `entry`, and the requirements that it was chosen for.
    pub fn installation(&self, entry: &Entry) -> Option<(&Installation, &[String])> {
        let (needs, runtime) = self.runtimes.get_key_value(&self.needs(entry)?)?;
        Some((&runtime.installation, &needs.requirements))
    }

    fn needs(&self, entry: &Entry) -> Option<Needs> {
        let python = &entry.settings.python;
        let requirements = merge_requirements(&python.requirements, &self.options.with);
        let uses_python = |step: &Step| {
            step.marks.skip.is_none()
                && (step.language == Language::Python || step.code.contains("python"))
        };
        let is_needed = !requirements.is_empty()
            || entry.page.steps.iter().any(uses_python)
            || entry.claims.iter().any(|claim| matches!(claim.probe, Probe::Python(_)));
        let preload = if self.options.never_forks {
            Vec::new()
        } else {
            python.preload.clone().unwrap_or_default()
        };
        is_needed.then(|| Needs {
            requirements,
            preload,
            variables: entry.settings.pass_env.clone(),
        })
    }

    fn server<'a>(&self, needs: &Needs, runtime: &'a Runtime) -> Option<&'a ForkServer> {
        let start = || {
            let bench = Workbench::new("lessoncheck-", false).ok()?;
            let python = ProcessEnv::new(&bench, &needs.variables, Some(&runtime.installation))
                .command(&runtime.installation.executable);
            let server = ForkServer::start(python, &needs.preload, bench)?;
            if server.modules().is_none() {
                self.progress.say("warning: a module under `preload` cannot be imported, so every script starts afresh");
            }
            Some(server)
        };
        if needs.preload.is_empty() { None } else { runtime.server.get_or_init(start).as_ref() }
    }

    fn timeout(&self, entry: &Entry) -> Duration {
        let of_course = entry
            .settings
            .timeout
            .as_ref()
            .map(|seconds| Duration::from_secs_f64(*seconds.get_ref()));
        self.options.timeout.or(of_course).unwrap_or(USUAL_TIMEOUT)
    }

    fn run_steps(
        &self,
        entry: &Entry,
        source: &str,
        steps: &[Step],
        bench: &mut Workbench,
        start: Start,
    ) -> Result<Vec<StepRun>> {
        let runtime = self.needs(entry).and_then(|needs| self.runtimes.get_key_value(&needs));
        let installation = runtime.map(|(_, runtime)| &runtime.installation);
        let may_fork =
            start == Start::Quick && steps.iter().any(|step| step.language == Language::Python);
        let fork_server = match runtime {
            Some((needs, runtime)) if may_fork => self.server(needs, runtime),
            _ => None,
        };
        let launcher = Launcher {
            env: ProcessEnv::new(bench, &entry.settings.pass_env, installation),
            python: installation.map(|python| python.executable.as_path()),
            fork_server,
        };
        PageRun { entry, source, steps, bench, launcher, timeout: self.timeout(entry) }.run()
    }

    /// Runs a claim's Python as one step, which is at `line` of the page if it is on the page at all.
    pub fn experiment(
        &self,
        entry: &Entry,
        code: &str,
        line: Option<usize>,
        bench: &mut Workbench,
        start: Start,
    ) -> Result<Vec<StepRun>> {
        let source = if line.is_some() { &entry.page.name } else { "<claim>" };
        let step = Step::new(Language::Python, code.into(), line.unwrap_or(1));
        self.run_steps(entry, source, &[step], bench, start)
    }
}

impl Engine for Script {
    fn kind(&self) -> EngineKind {
        EngineKind::Script
    }

    fn run(&self, entry: &Entry, bench: &mut Workbench, start: Start) -> Result<Vec<StepRun>> {
        self.run_steps(entry, &entry.page.name, &entry.page.steps, bench, start)
    }

    fn python(&self) -> Option<&Script> {
        Some(self)
    }

    fn may_fork(&self, entry: &Entry) -> bool {
        self.needs(entry).is_some_and(|needs| !needs.preload.is_empty())
    }

    fn fingerprint(&self, entry: &Entry, key: &mut blake3::Hasher) {
        let variables = passed_variables(&entry.settings.pass_env);
        key.update(
            format!("{variables:?} {:?} {}", self.timeout(entry), self.options.never_forks)
                .as_bytes(),
        );
        if let Some(runtime) = self.needs(entry).and_then(|needs| self.runtimes.get(&needs)) {
            key.update(
                runtime.fingerprint.get_or_init(|| runtime.installation.fingerprint()).as_bytes(),
            );
        }
        let import_paths = variables
            .get("PYTHONPATH")
            .into_iter()
            .flat_map(std::env::split_paths)
            .filter(|folder| folder.is_absolute());
        import_paths.for_each(|folder| crate::files::stamp_tree(key, &folder));
        // Any word of code that runs commands may be a program, whose next version prints something else.
        let runs_commands = |step: &&Step| {
            step.language == Language::Shell
                || ["subprocess", "system(", "popen("].iter().any(|word| step.code.contains(word))
        };
        let commands =
            entry.page.steps.iter().filter(runs_commands).flat_map(|step| ["bash", &step.code]);
        let words: std::collections::BTreeSet<&str> = commands
            .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)))
            .collect();
        words
            .iter()
            .filter_map(|word| which::which(word).ok())
            .for_each(|program| crate::files::stamp(key, &program));
    }
}
