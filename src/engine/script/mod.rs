//! The script engine: the page's own Python and shell, with the user's rights or in a sandbox.

mod environment;
mod fingerprint;
mod installation;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};

pub use installation::Installation;

use super::lang::PageRun;
use super::launch::{Launcher, ProcessEnv, Sandbox, SandboxPlan, Secrets, Server, Services};
use super::{Engine, Pause, Start, Workbench};
use crate::course::requirements::{anchored, merge_requirements};
use crate::course::{Entry, Probe, SqlEngine};
use crate::page::{Language, Step};
use crate::progress::Progress;
use crate::record::{EngineKind, StepRun};

const USUAL_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptOptions {
    pub python: Option<PathBuf>,
    /// Requirements that replace the course's.
    pub with: Vec<String>,
    pub timeout: Option<Duration>,
    pub never_forks: bool,
    pub is_sandboxed: bool,
}

/// Whether a service's job runs this, and not a person who waits for it.
pub fn is_in_ci() -> bool {
    std::env::var_os("CI").is_some_and(|value| !value.is_empty())
}

pub struct Script {
    pub options: ScriptOptions,
    progress: Progress,
    runtimes: HashMap<Needs, Runtime>,
    programs: fingerprint::Programs,
}

/// Lessons with the same needs share an interpreter and a fork server.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Needs {
    requirements: Vec<String>,
    /// Packages that lessoncheck needs to run the page, which its author need not name.
    tools: Vec<&'static str>,
    preload: Vec<String>,
    variables: Vec<String>,
}

struct Runtime {
    installation: Installation,
    fingerprint: OnceLock<blake3::Hash>,
    /// What scripts are forked from outside a sandbox, and the folder that it runs in.
    parent: OnceLock<Option<(Server, Workbench)>>,
}

impl Script {
    pub fn new(options: ScriptOptions, progress: Progress) -> Self {
        Self { options, progress, runtimes: HashMap::new(), programs: Default::default() }
    }

    /// Finds or builds the Python that these lessons need.
    pub fn prepare<'a>(&mut self, entries: impl Iterator<Item = &'a Entry>) -> Result<()> {
        if self.options.is_sandboxed {
            Sandbox::find_bubblewrap()?;
        }
        self.programs = Default::default();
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
                environment::provide(&base, &needs.requirements, None, &self.progress)?
            };
            let packages = installation.packages();
            let missing: Vec<String> = needs
                .tools
                .iter()
                .filter(|tool| !packages.contains_key(**tool))
                .map(|tool| tool.to_string())
                .collect();
            let installation = match missing.as_slice() {
                [] => installation,
                [tool, ..] if is_ready_made && self.options.python.is_some() => bail!(
                    "{} needs {tool}, which {} lacks; install it there",
                    entry.page.name,
                    installation.executable.display()
                ),
                _ => environment::provide(&base, &missing, Some(&installation), &self.progress)?,
            };
            self.runtimes.insert(
                needs,
                Runtime { installation, fingerprint: OnceLock::new(), parent: OnceLock::new() },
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
        let (course, here) = (entry.settings.root.as_path(), Path::new("."));
        let from = |folders: &[&Path], list: &[String]| -> Vec<String> {
            list.iter().map(|requirement| anchored(requirement, folders)).collect()
        };
        let requirements = merge_requirements(
            &from(&[course, here], &python.requirements),
            &from(&[here, course], &self.options.with),
        );
        let uses_python = |step: &Step| {
            step.marks.skip.is_none()
                && (step.language != Language::Shell || step.code.contains("python"))
        };
        let is_needed = !requirements.is_empty()
            || self.options.python.is_some()
            || self.options.is_sandboxed
            || entry.settings.services().any(|(_, service)| service.run.contains("python"))
            || entry.page.steps.iter().any(uses_python)
            || entry.claims.iter().any(|claim| matches!(claim.probe, Probe::Python(_)));
        let has_sql = entry.page.steps.iter().any(|step| step.language == Language::Sql);
        let on_duckdb =
            has_sql && entry.sql().is_some_and(|sql| sql.engine == Some(SqlEngine::Duckdb));
        let tools = [("ipython", entry.page.is_notebook()), ("duckdb", on_duckdb)];
        let tools =
            tools.into_iter().filter_map(|(tool, is_needed)| is_needed.then_some(tool)).collect();
        // A forked error is run again from a copy of the state, for which a service would have to stop.
        let never_forks = self.options.never_forks || is_in_ci() || entry.settings.has_services();
        let mut preload: Vec<String> =
            if never_forks { Vec::new() } else { python.preload.clone().unwrap_or_default() };
        if entry.page.is_notebook() && !preload.is_empty() {
            preload.push("IPython.core.interactiveshell".into());
        }
        is_needed.then(|| Needs {
            requirements,
            tools,
            preload,
            variables: entry.settings.pass_env.clone(),
        })
    }

    fn parent<'a>(&self, needs: &Needs, runtime: &'a Runtime) -> Option<&'a Server> {
        let start = || {
            let bench = Workbench::new("lessoncheck-", false).ok()?;
            let python = ProcessEnv::new(&bench, &needs.variables, Some(&runtime.installation))
                .command(&runtime.installation.executable);
            let server = Server::start(python, &needs.preload, None).ok()?;
            self.warn_of_preload(needs, &server);
            Some((server, bench))
        };
        if needs.preload.is_empty() {
            return None;
        }
        runtime.parent.get_or_init(start).as_ref().map(|(server, _)| server)
    }

    fn warn_of_preload(&self, needs: &Needs, server: &Server) {
        if !server.missing.is_empty() {
            let names = server.missing.join(", ");
            self.progress
                .say(&format!("warning: left out of `preload`, as it cannot be imported: {names}"));
        }
        if server.modules.is_empty() && server.missing != needs.preload {
            self.progress.say("warning: a module under `preload` prints as it loads, so every script starts afresh");
        }
    }

    /// Takes the bench's sandbox, or starts one if that is not the kind that `entry` needs.
    fn sandbox(&self, entry: &Entry, env: &ProcessEnv, bench: &mut Workbench) -> Result<Sandbox> {
        let runtime = self.needs(entry).and_then(|needs| self.runtimes.get_key_value(&needs));
        let (needs, runtime) = runtime.context("no Python was set up for the sandbox")?;
        let plan = SandboxPlan {
            python: runtime.installation.executable.clone(),
            python_files: runtime.installation.files(),
            version: runtime.fingerprint.get().copied(),
            programs: fingerprint::programs_in(
                entry.settings.services().map(|(_, it)| it.run.as_str()),
            ),
            preload: needs.preload.clone(),
            variables: needs.variables.clone(),
            course: entry.settings.root.clone(),
            allowed: entry.settings.sandbox_allows.clone(),
        };
        if let Some(sandbox) = bench.sandbox.take_if(|sandbox| sandbox.plan == plan) {
            return Ok(sandbox);
        }
        bench.stop_services()?;
        bench.sandbox = None;
        let sandbox = Sandbox::start(plan, env, bench)?;
        self.warn_of_preload(needs, &sandbox.server);
        Ok(sandbox)
    }

    fn timeout(&self, entry: &Entry) -> Duration {
        let of_course = entry
            .settings
            .timeout
            .as_ref()
            .map(|seconds| Duration::from_secs_f64(*seconds.get_ref()));
        self.options.timeout.or(of_course).unwrap_or(USUAL_TIMEOUT)
    }

    /// Runs `steps` in place of the page's own. Tracebacks call their file `source`.
    pub fn run_steps(
        &self,
        entry: &Entry,
        source: &str,
        steps: &[Step],
        bench: &mut Workbench,
        start: Start,
        pause: Option<&Pause>,
    ) -> Result<Vec<StepRun>> {
        let runtime = self.needs(entry).and_then(|needs| self.runtimes.get_key_value(&needs));
        let installation = runtime.map(|(_, runtime)| &runtime.installation);
        let mut env = ProcessEnv::new(bench, &entry.settings.pass_env, installation);
        env.secrets = Secrets::new(&entry.settings.secrets())?;
        let sandbox = bench.is_confined().then(|| self.sandbox(entry, &env, bench)).transpose()?;
        let confining = sandbox.as_ref().map(|sandbox| &sandbox.server);
        let may_fork =
            start == Start::Quick && steps.iter().any(|step| step.language == Language::Python);
        let parent = match runtime {
            Some((needs, runtime)) if may_fork => confining.or_else(|| self.parent(needs, runtime)),
            _ => None,
        };
        let python = installation.map(|python| python.executable.as_path());
        let launcher = Launcher { env, python, parent, sandbox: confining };
        if entry.settings.has_services() && bench.services.is_none() {
            let (folder, timeout) = (&bench.real.root, self.timeout(entry));
            bench.services = Some(Services::start(&entry.settings, &launcher, folder, timeout)?);
        }
        let runs =
            PageRun { entry, source, steps, bench, launcher, timeout: self.timeout(entry), pause }
                .run()?;
        // Nothing of the page may be running while its folder is read or copied.
        bench.sandbox = sandbox.filter(|sandbox| sandbox.server.sweep().is_ok());
        bench.check_services(entry)?;
        Ok(runs)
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
        let mut step = Step::new(Language::Python, code.into(), line.unwrap_or(1));
        step.is_claim = true;
        self.run_steps(entry, source, &[step], bench, start, None)
    }
}

impl Engine for Script {
    fn kind(&self) -> EngineKind {
        EngineKind::Script
    }

    fn run(
        &self,
        entry: &Entry,
        bench: &mut Workbench,
        start: Start,
        pause: &Pause,
    ) -> Result<Vec<StepRun>> {
        self.run_steps(entry, &entry.page.name, &entry.page.steps, bench, start, Some(pause))
    }

    fn python(&self) -> Option<&Script> {
        Some(self)
    }

    fn is_confined(&self) -> bool {
        self.options.is_sandboxed
    }

    fn warm_up(&self, entry: &Entry, bench: &mut Workbench) -> Result<()> {
        self.run_steps(entry, "", &[], bench, Start::Quick, None).map(drop)
    }

    fn patience(&self, entry: &Entry) -> Duration {
        self.timeout(entry)
    }

    fn may_fork(&self, entry: &Entry) -> bool {
        self.needs(entry).is_some_and(|needs| !needs.preload.is_empty())
    }

    fn fingerprint(&self, entry: &Entry, key: &mut blake3::Hasher) {
        let way = (self.timeout(entry), self.may_fork(entry), self.options.is_sandboxed);
        key.update(format!("{way:?}").as_bytes());
        if let Some(runtime) = self.needs(entry).and_then(|needs| self.runtimes.get(&needs)) {
            key.update(
                runtime.fingerprint.get_or_init(|| runtime.installation.fingerprint()).as_bytes(),
            );
        }
        fingerprint::add_variables(entry, key);
        self.programs.add_those_of(entry, key);
    }
}
