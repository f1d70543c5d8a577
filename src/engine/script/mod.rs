//! The script engine: the page's own Python and shell, with the user's rights or in a sandbox.

mod kernels;
mod missing;
mod needs;
mod programs;
mod runtime;
mod tools;

use std::collections::HashMap;
use std::collections::hash_map::Entry::Vacant;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::NaiveDate;

pub use needs::Needs;
pub use programs::Programs;
pub use runtime::Runtime;
pub use tools::ProvidedTools;

use super::environment::Installation;
use super::lang::PageRun;
use super::launch::{
    Launcher, ProcessEnv, Sandbox, SandboxPlan, Secrets, Services, passed_variables,
};
use super::{Engine, Job, Onlooker, Start, Wording, Workbench};
use crate::course::Entry;
use crate::course::requirements::Requirements;
use crate::page::{Language, Step};
use crate::platform;
use crate::progress::Progress;
use crate::record::{EngineKind, Environment, StepRun};
use crate::syntax::shell;
use crate::warehouse::remote::is_loopback;
use tools::Wants;

const USUAL_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptOptions {
    pub python: Option<PathBuf>,
    /// Requirements that replace the course's.
    pub with: Vec<String>,
    pub as_of: AsOf,
    /// A cached environment is used only if the index has no newer releases for it.
    pub resolves_again: bool,
    pub timeout: Option<Duration>,
    pub never_forks: bool,
    pub is_sandboxed: bool,
    /// If bash is missing, shell steps are skipped instead of failing the run. A command that stores
    /// its results must not set this.
    pub may_lack_bash: bool,
    /// Results may come from the cache, and so may the description of a Python that has not changed.
    pub is_cached: bool,
}

/// The last day whose releases count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AsOf {
    #[default]
    OfTheCourse,
    Day(NaiveDate),
    Today,
}

pub struct Script {
    pub options: ScriptOptions,
    progress: Progress,
    runtimes: HashMap<Needs, Arc<Runtime>>,
    tools: HashMap<Wants, ProvidedTools>,
    known_pythons: programs::KnownPythons,
    lacks_bash: bool,
}

impl ScriptOptions {
    /// Whether the Python that these options select can run the lessons without installing anything.
    pub fn has_all_for(&self, entries: &[&Entry]) -> bool {
        let python = Installation::find(self.python.as_deref());
        python.and_then(|program| Installation::describe(&program)).is_ok_and(|python| {
            let mut needs = entries.iter().filter_map(|entry| Needs::of(entry, self));
            needs.all(|needs| missing::is_nothing(&needs, &python))
        })
    }
}

impl Script {
    pub fn new(options: ScriptOptions, progress: Progress) -> Self {
        Self {
            lacks_bash: options.may_lack_bash && platform::find_bash().is_none(),
            options,
            progress,
            runtimes: HashMap::new(),
            tools: HashMap::new(),
            known_pythons: Default::default(),
        }
    }

    /// Finds or builds the Python that these lessons need, and fails unless it can run them all.
    pub fn prepare<'a>(&mut self, entries: impl Iterator<Item = &'a Entry>) -> Result<()> {
        let entries: Vec<&Entry> = entries.collect();
        self.prepare_what_it_can(&entries)?;
        for entry in entries {
            if let Some(lack) = self.runtime(entry).and_then(|(_, it)| it.lack.as_ref()) {
                bail!("{} {lack}", entry.page.name);
            }
            // A later lesson does not depend on a command that only looks.
            self.require_bash_for(entry, |code| !shell::only_looks(code))?;
        }
        Ok(())
    }

    /// Fails if a shell step of `entry` would be skipped for lack of bash, and its code `is_needed`.
    pub fn require_bash_for(&self, entry: &Entry, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        let needs_bash = |step: &Step| {
            step.language == Language::Shell && step.marks.skip.is_none() && is_needed(&step.code)
        };
        if self.lacks_bash && entry.page.steps.iter().any(needs_bash) {
            bail!("lesson {} needs bash; {}", entry.id, platform::HOW_TO_GET_BASH);
        }
        Ok(())
    }

    /// Like [`Self::prepare`], but a lesson that the user's own Python cannot run is no error. Its job
    /// gets a [`Job::lack`].
    pub fn prepare_what_it_can(&mut self, entries: &[&Entry]) -> Result<()> {
        if self.options.is_sandboxed {
            Sandbox::find_bubblewrap()?;
        }
        Requirements::of_packages(&self.options.with, &[])?;
        if let AsOf::Day(_) = self.options.as_of {
            super::require_uv("--as-of")?;
        }
        self.tools.clear();
        for entry in entries {
            if let Vacant(place) = self.tools.entry(Wants::of(&entry.settings)) {
                let tools = ProvidedTools::provide(place.key(), &self.progress)?;
                place.insert(tools);
            }
        }
        self.known_pythons = Default::default();
        self.runtimes.retain(|_, runtime| runtime.is_current());
        for needs in entries.iter().filter_map(|entry| Needs::of(entry, &self.options)) {
            if let Vacant(place) = self.runtimes.entry(needs) {
                let runtime = Runtime::provide(place.key(), &self.options, &self.progress)?;
                place.insert(runtime.into());
            }
        }
        Ok(())
    }

    /// The interpreter that runs `entry`.
    pub fn installation(&self, entry: &Entry) -> Option<&Installation> {
        Some(&self.runtime(entry)?.1.installation)
    }

    /// The Python environment that runs `entry`, as a report describes it.
    pub fn environment(&self, entry: &Entry) -> Option<Arc<Environment>> {
        Some(self.runtime(entry)?.1.description.clone())
    }

    fn runtime(&self, entry: &Entry) -> Option<(&Needs, &Arc<Runtime>)> {
        self.runtimes.get_key_value(&Needs::of(entry, &self.options)?)
    }

    /// Takes the bench's sandbox, or starts one if that is not the kind that `job` needs.
    fn sandbox(&self, job: &Job, env: &ProcessEnv, bench: &mut Workbench) -> Result<Sandbox> {
        let runtime = job.python.as_ref().context("no Python was set up for the sandbox")?;
        let plan = SandboxPlan {
            python: runtime.installation.executable.clone(),
            python_files: runtime.installation.files(),
            version: runtime.fingerprint.get().copied(),
            programs: [
                job.programs.of_services(),
                job.tools.files.clone(),
                runtime.kernel_files.clone(),
            ]
            .concat(),
            host_names: job.host_names(),
            preload: runtime.preload.clone(),
            variables: job.variables.clone(),
            course: job.data.course.clone(),
            allowed: job.allowed.clone(),
        };
        if let Some(sandbox) = bench.sandbox.take_if(|sandbox| sandbox.plan == plan) {
            return Ok(sandbox);
        }
        bench.stop_services()?;
        bench.sandbox = None;
        let sandbox = Sandbox::start(plan, env, bench)?;
        runtime.warn_of_preload(&sandbox.server, &self.progress);
        Ok(sandbox)
    }
}

impl Engine for Script {
    fn kind(&self) -> EngineKind {
        EngineKind::Script
    }

    fn job(&self, entry: &Entry, steps: &[Step]) -> Job {
        let settings = &entry.settings;
        let servers = settings.remote().into_iter().flatten().flat_map(|it| it.addresses());
        let mut job = Job {
            python: self.runtime(entry).map(|(_, runtime)| runtime.clone()),
            variables: passed_variables(&settings.pass_env),
            env: settings
                .env
                .iter()
                .map(|(name, it)| (name.clone(), it.get_ref().clone()))
                .collect(),
            seed: settings.seed,
            lacks_bash: self.lacks_bash,
            tools: self.tools.get(&Wants::of(settings)).cloned().unwrap_or_default(),
            placeholders: settings.compiled_placeholders.clone(),
            preludes: entry.preludes.clone(),
            secrets: settings.secrets(),
            timeout: self.patience(entry),
            sql: entry.sql().cloned(),
            shows_every_query: entry.snapshot.is_some(),
            services: settings.services().map(|(name, it)| (name.clone(), it.clone())).collect(),
            table_ports: servers
                .filter(is_loopback)
                .filter_map(|it| it.port_or_known_default())
                .collect(),
            is_sandboxed: self.options.is_sandboxed,
            allowed: settings.sandbox_allows.clone(),
            ..Job::new(entry, steps)
        };
        job.programs = Programs::of(&job, self.known_pythons.clone());
        job
    }

    fn run(
        &self,
        job: &Job,
        wording: Wording,
        bench: &mut Workbench,
        start: Start,
        onlooker: Onlooker,
    ) -> Result<Vec<StepRun>> {
        let installation = job.python.as_ref().map(|runtime| &runtime.installation);
        let mut env = ProcessEnv::new(bench, &job.variables, installation);
        env.secrets = Secrets::new(&job.secrets)?;
        let sandbox = bench.is_confined().then(|| self.sandbox(job, &env, bench)).transpose()?;
        let confining = sandbox.as_ref().map(|sandbox| &sandbox.server);
        let may_fork =
            start == Start::Quick && job.steps.iter().any(|step| step.language == Language::Python);
        let parent = match &job.python {
            Some(runtime) if may_fork => {
                confining.or_else(|| runtime.parent(&job.variables, &self.progress))
            }
            _ => None,
        };
        let python = installation.map(|python| python.executable.as_path());
        job.tools.variables.iter().for_each(|(name, value)| env.export(name, value));
        if job.store().is_some() {
            env.stay_off_the_cloud();
        }
        // The course's variables are added only after the sandbox has started, since bubblewrap itself
        // runs unconfined and would obey `LD_PRELOAD`.
        env.export_all(&job.env);
        let mut launcher = Launcher { env, python, parent, sandbox: confining };
        if !job.services.is_empty() && bench.services.is_none() {
            bench.services = Some(Services::start(job, &launcher, bench)?);
        }
        let mut calls = Vec::from_iter(job.seed.map(|seed| format!("seed({seed})")));
        calls.extend(job.store().map(|_| "stay_off_the_cloud()".into()));
        if !calls.is_empty() {
            let written = launcher.env.start_python_with(&calls, bench);
            written.context("cannot write to the working folder")?;
        }
        let runs = PageRun { job, wording, bench, launcher, onlooker }.run()?;
        // Nothing of the page may be running while its folder is read or copied.
        bench.sandbox = sandbox.filter(|sandbox| sandbox.server.sweep().is_ok());
        Ok(runs)
    }

    fn is_confined(&self) -> bool {
        self.options.is_sandboxed
    }

    fn patience(&self, entry: &Entry) -> Duration {
        let of_course = entry.settings.timeout.as_ref();
        let of_course = of_course.map(|seconds| Duration::from_secs_f64(*seconds.get_ref()));
        self.options.timeout.or(of_course).unwrap_or(USUAL_TIMEOUT)
    }
}
