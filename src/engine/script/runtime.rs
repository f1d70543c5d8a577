//! A Python that is ready for lessons, and the process that their scripts are forked from.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::kernels::KernelSpec;
use super::needs::Needs;
use super::{AsOf, ScriptOptions, missing};
use crate::engine::Workbench;
use crate::engine::environment::{self, Compiling, Installation, Wish};
use crate::engine::launch::{ProcessEnv, Server, Variables};
use crate::page::Kernel;
use crate::progress::Progress;
use crate::record::{Environment, StepRun};

pub struct Runtime {
    pub installation: Installation,
    pub description: Arc<Environment>,
    _compiling: Vec<Compiling>,
    pub preload: Vec<String>,
    /// The lessons' kernels that are installed. `kernel_files` has the paths that a sandbox must mount
    /// for them.
    pub kernels: BTreeMap<Kernel, KernelSpec>,
    pub kernel_files: Vec<PathBuf>,
    /// A message that names the tools which this Python lacks, and says how to install them.
    pub lack: Option<String>,
    /// The required packages that this Python lacks. Only some lessons may need them.
    unmet: Vec<String>,
    /// The hash of the installation's files, computed when a cache key first needs it.
    pub(super) fingerprint: OnceLock<blake3::Hash>,
    /// The fork server for runs outside a sandbox, and the folder that it runs in.
    parent: OnceLock<Option<(Server, Workbench)>>,
}

impl Runtime {
    /// Finds or builds the Python for `needs`. Nothing is installed into a Python that the user has named.
    pub(super) fn provide(
        needs: &Needs,
        options: &ScriptOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let base = Installation::find(options.python.as_deref())?;
        let is_named = options.python.is_some();
        let asks_for_others = !options.with.is_empty() || matches!(options.as_of, AsOf::Day(_));
        let is_ready_made = needs.requirements.is_empty() || (is_named && !asks_for_others);
        let wish = Wish {
            base: &base,
            may_change_python: !is_named,
            requirements: &needs.requirements,
            as_of: if is_ready_made { None } else { needs.as_of },
            beneath: None,
            wants_newest: options.resolves_again,
        };
        let (mut description, mut compiling) = (Environment::default(), Vec::new());
        let mut build = |wish: &Wish| -> Result<Installation> {
            let provided = environment::provide(wish, progress)?;
            description
                .resolved
                .get_or_insert(DateTime::<Utc>::from(provided.resolved).date_naive());
            description.is_outdated |= provided.is_outdated;
            compiling.extend(Compiling::start(&provided.installation.executable));
            Ok(provided.installation)
        };
        let mut fingerprint = OnceLock::new();
        let mut installation = if !is_ready_made {
            build(&wish)?
        } else if options.is_cached {
            let (installation, of_its_files) = environment::described(&base)?;
            fingerprint = of_its_files.into();
            installation
        } else {
            Installation::describe(&base)?
        };
        let packages = installation.packages();
        let find =
            |kernel: &Kernel| Some((kernel.clone(), KernelSpec::find(kernel, &installation)?));
        let kernels: BTreeMap<_, _> = needs.kernels.iter().filter_map(find).collect();
        let client = (!kernels.is_empty()).then_some("jupyter-client");
        let missing =
            needs.tools.iter().copied().chain(client).filter(|it| !packages.contains_key(*it));
        let missing: Vec<String> = missing.map(String::from).collect();
        let mut lack = None;
        // `jupyter-client`, and `ipykernel` where IPython is installed, only connect to what the user
        // already has. So lessoncheck adds those itself, in an environment on top of the user's.
        let is_the_users_to_add = |tool: &String| match tool.as_str() {
            "ipykernel" => !packages.contains_key("ipython"),
            other => Some(other) != client,
        };
        if is_ready_made && is_named && missing.iter().any(is_the_users_to_add) {
            lack = Some(lack_of(&missing, &installation));
        } else if !missing.is_empty() {
            // The tools go into a second environment on top. A package that both have must keep the
            // course's version.
            let pins = packages.iter().map(|(name, version)| format!("{name}=={version}"));
            installation = build(&Wish {
                may_change_python: false,
                requirements: &needs.requirements.others(&missing, pins),
                beneath: Some(&installation),
                ..wish
            })?;
            fingerprint.take();
        }
        let unmet = if is_ready_made {
            missing::packages(&needs.requirements, &installation)
        } else {
            Vec::new()
        };
        let kernel_files = if options.is_sandboxed {
            kernels.values().flat_map(KernelSpec::files).collect()
        } else {
            Vec::new()
        };
        let mut required = needs.requirements.names();
        // A requirement that was not installed was ruled out by its environment marker.
        required.retain(|name| is_ready_made || packages.contains_key(name));
        let description = Environment {
            python: installation.version.clone(),
            required,
            packages: installation.packages(),
            // If the course's date was lifted, give the day of the resolution, so that the command
            // which repeats this run overrides the course's date too.
            as_of: if needs.lifts_the_date {
                wish.as_of.or(description.resolved)
            } else {
                wish.as_of
            },
            ..description
        };
        Ok(Self {
            description: description.into(),
            _compiling: compiling,
            installation,
            preload: needs.preload.clone(),
            kernels,
            kernel_files,
            lack,
            unmet,
            fingerprint,
            parent: OnceLock::new(),
        })
    }

    /// A message like `lack`, if a step's error names a required package that is not installed.
    pub fn lack_shown_by(&self, run: &StepRun) -> Option<String> {
        let package = missing::named_by(run, &self.unmet)?;
        Some(lack_of(std::slice::from_ref(package), &self.installation))
    }

    /// Whether this can be reused: it lacks no tool, and its packages have not changed since they were
    /// hashed.
    pub(super) fn is_current(&self) -> bool {
        let is_same = |known: &blake3::Hash| *known == self.installation.fingerprint();
        self.lack.is_none() && self.fingerprint.get().is_none_or(is_same)
    }

    pub(super) fn parent(&self, variables: &Variables, progress: &Progress) -> Option<&Server> {
        let start = || {
            let bench = Workbench::new("lessoncheck-", false).ok()?;
            let python = ProcessEnv::new(&bench, variables, Some(&self.installation))
                .command(&self.installation.executable);
            let server = Server::start(python, &self.preload, None).ok()?;
            self.warn_of_preload(&server, progress);
            Some((server, bench))
        };
        if self.preload.is_empty() {
            return None;
        }
        self.parent.get_or_init(start).as_ref().map(|(server, _)| server)
    }

    pub(super) fn warn_of_preload(&self, server: &Server, progress: &Progress) {
        if !server.missing.is_empty() {
            let names = server.missing.join(", ");
            progress
                .say(&format!("warning: left out of `preload`, as it cannot be imported: {names}"));
        }
        if server.modules.is_empty() && server.missing != self.preload {
            progress.say("warning: a module under `preload` prints as it loads, so every script starts afresh");
        }
    }
}

fn lack_of(packages: &[String], python: &Installation) -> String {
    format!(
        "needs {}, which {} lacks; install it there with `pip install {}`",
        packages.join(" and "),
        python.executable.display(),
        packages.join(" "),
    )
}

impl Hash for Runtime {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let files = self.fingerprint.get_or_init(|| self.installation.fingerprint());
        (files, &self.preload, &self.unmet, &self.kernels).hash(state);
    }
}
