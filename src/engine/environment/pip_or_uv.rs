//! Makes virtual environments, resolves requirements and installs them: with uv if it is there.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::installer;
use super::pip_config::{PipConfig, variable};
use super::request::{InstallRequest, RequestPart};
use crate::progress::Progress;
use crate::{files, platform};

/// Prints each wheel that `venv` installs into a new environment. Some systems keep these wheels
/// outside `ensurepip`, in `WHEEL_PKG_DIR`.
const OWN_WHEELS: &str = "import ensurepip, pathlib, sys, sysconfig
for folder in ensurepip.__path__[0] + '/_bundled', sysconfig.get_config_var('WHEEL_PKG_DIR'):
    for name in ['pip'] + ['setuptools'] * (sys.version_info < (3, 12)):
        for wheel in pathlib.Path(folder).glob(name + '-*.whl') if folder else []:
            print(name, wheel)";

pub struct Installer {
    pub uv: Option<PathBuf>,
    pub config: PipConfig,
    /// Where uv keeps what it downloads, in place of the user's own cache.
    pub downloads: Option<PathBuf>,
    pub progress: Progress,
}

/// One package of a resolved list of requirements.
#[derive(Deserialize)]
pub struct Resolved {
    pub name: String,
    /// `None` for what may change without a new version, such as a branch of a repository.
    pub version: Option<String>,
    #[serde(default)]
    pub wheels: Vec<toml::Table>,
    /// Set if the package is built from a local folder.
    pub directory: Option<serde::de::IgnoredAny>,
}

/// Fails unless uv is on PATH. `what` names the command or the option that needs uv.
pub fn require_uv(what: &str) -> Result<()> {
    which::which("uv").map(drop).ok().with_context(|| {
        format!("{what} needs uv, which is not on PATH; `pip install uv` installs it")
    })
}

impl Installer {
    /// `base` is the user's Python.
    pub fn find(base: &Path, progress: &Progress) -> Result<Self> {
        let (uv, config) = (which::which("uv").ok(), PipConfig::of(base)?);
        Ok(Self { uv, config, downloads: None, progress: progress.clone() })
    }

    /// Creates a virtual environment in `folder`, and returns its Python. With uv, `python` may also be
    /// a version number, which uv finds or downloads.
    pub fn create(&self, python: &OsStr, folder: &Path) -> Result<PathBuf> {
        files::remove_tree(folder)?;
        let mut command = self.uv().unwrap_or_else(|| Command::new(python));
        match self.uv {
            Some(_) => command.args(["venv", "--no-project", "--quiet", "--python"]).arg(python),
            None => command.args(["-I", "-m", "venv"]),
        };
        command.arg(folder);
        installer::run(command, &self.progress)?;
        let python = folder.join(platform::VENV_PYTHON);
        self.add_pip(&python)?;
        Ok(python)
    }

    /// Installs pip, which pages call and `uv venv` leaves out. `uv venv --seed` would ask an index
    /// that may not have pip.
    fn add_pip(&self, python: &Path) -> Result<()> {
        let Some(mut uv) = self.uv() else { return Ok(()) };
        let wheels = own_wheels(python)?;
        uv.args(["pip", "install", "--quiet", "--python"]).arg(python);
        if !wheels.is_empty() {
            uv.args(["--no-index", "--no-config"])
                .args(wheels.values())
                .env_remove("UV_CONSTRAINT");
            return installer::run(uv, &self.progress);
        }
        // Debian's Python has no wheels without python3-venv. Few pages need pip, so this may fail.
        self.config.give_to_uv(uv.arg("pip"), &[]);
        let _ = installer::run(uv, &self.progress);
        Ok(())
    }

    pub fn install(&self, python: &Path, request: InstallRequest) -> Result<()> {
        if let Some(uv) = self.uv_pip("install", python, request)? {
            return installer::run(uv, &self.progress);
        }
        request.parts_for_pip().iter().try_for_each(|&part| {
            let mut pip = self.pip(python, request, part)?;
            pip.args((part == RequestPart::Hashed).then_some("--no-deps"));
            installer::run(pip, &self.progress)
        })
    }

    /// The packages that would be installed into an empty environment. `version` asks about another
    /// version of Python, and works only with uv.
    pub fn resolve(
        &self,
        python: &Path,
        version: Option<&str>,
        request: InstallRequest,
    ) -> Result<Vec<Resolved>> {
        #[derive(Deserialize)]
        struct Lock {
            #[serde(default)]
            packages: Vec<Resolved>,
        }
        if self.uv.is_none() {
            return self.resolve_with_pip(python, request);
        }
        let version = version.map(|version| format!("--python-version={version}"));
        let lock = self.compile(python, request, "pylock.toml", version.as_deref().as_slice())?;
        Ok(toml::from_str::<Lock>(&lock).context("uv's lock cannot be read")?.packages)
    }

    /// Runs `uv pip compile` into a file called `name`, which decides the format, and returns the text.
    pub fn compile(
        &self,
        python: &Path,
        request: InstallRequest,
        name: &str,
        flags: &[&str],
    ) -> Result<String> {
        let mut uv = self.uv_pip("compile", python, request)?.context("this needs uv")?;
        // If the output file exists already, uv keeps the versions in it.
        let file = request.folder.join(name);
        files::remove_file(&file)?;
        uv.args(["--quiet", "--output-file"]).arg(&file).args(flags);
        installer::run(uv, &Progress::default())?;
        Ok(std::fs::read_to_string(file)?)
    }

    fn resolve_with_pip(&self, python: &Path, request: InstallRequest) -> Result<Vec<Resolved>> {
        let part = request.parts_for_pip().last().copied().unwrap_or(RequestPart::Whole);
        let (mut pip, file) =
            (self.pip(python, request, part)?, request.folder.join("report.json"));
        pip.args(["--dry-run", "--ignore-installed", "--report"]).arg(&file);
        installer::run(pip, &Progress::default())?;
        let report: serde_json::Value = serde_json::from_slice(&std::fs::read(file)?)?;
        let resolved = |item: &serde_json::Value| Resolved {
            name: super::plain_name(item["metadata"]["name"].as_str().unwrap_or("")),
            version: if item["download_info"]["vcs_info"].is_null() {
                item["metadata"]["version"].as_str().map(Into::into)
            } else {
                None
            },
            wheels: Vec::new(),
            directory: item["download_info"].get("dir_info").map(|_| serde::de::IgnoredAny),
        };
        Ok(report["install"].as_array().into_iter().flatten().map(resolved).collect())
    }

    pub fn uv(&self) -> Option<Command> {
        let path = self.uv.as_ref()?;
        let mut uv = Command::new(path);
        // From the caller's folder, uv would apply the overrides of the caller's own project.
        uv.current_dir(path.ancestors().last().unwrap_or(path)).env_remove("UV_OVERRIDE");
        uv.env("PATH", super::pythons::search_path()).env("NO_COLOR", "1");
        uv.envs(self.downloads.as_ref().map(|folder| ("UV_CACHE_DIR", folder)));
        Some(uv)
    }

    pub fn uv_pip(
        &self,
        verb: &str,
        python: &Path,
        request: InstallRequest,
    ) -> Result<Option<Command>> {
        let Some(mut uv) = self.uv() else { return Ok(None) };
        uv.args(["pip", verb, "--python"]).arg(python);
        self.config.give_to_uv(&mut uv, &request.requirements.options);
        if let Some(next_day) = request.as_of.and_then(|day| day.succ_opt()) {
            uv.arg(format!("--exclude-newer={next_day}T00:00:00Z"));
        }
        if request.is_fresh {
            uv.arg(if is_told_offline() { "--no-cache" } else { "--refresh" });
        }
        let constraints = Vec::from_iter(self.config.words("constraint"));
        for file in request.files(RequestPart::Whole, &constraints)? {
            uv.args((verb == "install").then_some("-r")).arg(file);
        }
        Ok(Some(uv))
    }

    fn pip(&self, python: &Path, request: InstallRequest, part: RequestPart) -> Result<Command> {
        let mut pip = Command::new(python);
        pip.args(["-I", "-m", "pip", "install", "--no-compile", "--no-input", "--no-user"]);
        pip.args(["--disable-pip-version-check", "--progress-bar=off"]);
        for file in request.files(part, &[])? {
            pip.arg("-r").arg(file);
        }
        self.config.give_to_pip(&mut pip);
        Ok(pip)
    }
}

/// The wheels that `venv` would install, by package name.
pub fn own_wheels(python: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let listed = Command::new(python).args(["-I", "-X", "utf8", "-c", OWN_WHEELS]).output()?;
    let listed = String::from_utf8_lossy(&listed.stdout);
    let pairs = listed.lines().filter_map(|line| line.split_once(' '));
    Ok(pairs.map(|(name, wheel)| (name.into(), wheel.into())).collect())
}

/// Whether `UV_OFFLINE` is set. uv then answers from its cache, and would pass an old release off as
/// the newest.
fn is_told_offline() -> bool {
    variable("UV_OFFLINE").is_some_and(|value| value != "0" && value != "false")
}
