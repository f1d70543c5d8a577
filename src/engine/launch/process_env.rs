//! The working folder and the variables that a step sees. No other variable of the caller reaches the step.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Secrets;
use crate::course::is_passed;
use crate::engine::Workbench;
use crate::engine::environment::Installation;
use crate::platform;
use crate::text::regex;

const FIXED: [(&str, &str); 13] = [
    platform::LOCALE[0],
    platform::LOCALE[1],
    ("TZ", "UTC"),
    ("COLUMNS", "80"),
    ("LINES", "24"),
    ("TERM", "dumb"),
    ("USER", "student"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUTF8", "1"),
    // Python's lines then keep their place among those of the commands that it runs.
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("MPLBACKEND", "Agg"),
    ("SPARK_LOCAL_IP", "127.0.0.1"),
];
/// An address at which nothing listens.
const NO_ENDPOINT: &str = "http://127.0.0.1:1";
const HOME_VARIABLES: [&str; 2] = ["HOME", "USERPROFILE"];
const TEMP_VARIABLES: [&str; 3] = ["TMPDIR", "TEMP", "TMP"];
/// Bash sets these by itself.
const SHELL_VARIABLES: [&str; 4] = ["PWD", "OLDPWD", "SHLVL", "_"];

pub type Variables = BTreeMap<String, OsString>;

#[derive(Clone)]
pub struct ProcessEnv {
    /// The current folder, as the page's code sees it.
    pub folder: PathBuf,
    variables: Variables,
    /// The course or a shell step has set something, which preloaded modules have not seen.
    pub has_exports: bool,
    /// The secrets to mask in all that a process prints.
    pub secrets: Secrets,
}

/// The caller's variables that `allowed` names.
pub fn passed_variables(allowed: &[String]) -> Variables {
    let is_allowed = |name: &str| {
        platform::SYSTEM_VARIABLES
            .iter()
            .any(|system| system.eq_ignore_ascii_case(name) && (cfg!(windows) || *system == name))
            || is_passed(allowed, name)
    };
    let named =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    named.filter(|(name, _)| is_allowed(name)).collect()
}

impl ProcessEnv {
    pub fn new(bench: &Workbench, passed: &Variables, python: Option<&Installation>) -> Self {
        let mut variables: Variables =
            FIXED.iter().map(|(name, value)| (name.to_string(), value.into())).collect();
        variables.extend(HOME_VARIABLES.map(|name| (name.to_string(), (&bench.seen.home).into())));
        variables.extend(TEMP_VARIABLES.map(|name| (name.to_string(), (&bench.seen.tmp).into())));
        variables.extend(passed.clone());
        if let Some(python) = python {
            let callers = std::env::var_os("PATH").unwrap_or_default();
            let folders = python
                .executable
                .parent()
                .map(Path::to_path_buf)
                .into_iter()
                .chain(python.more_programs.clone())
                .chain(std::env::split_paths(&callers));
            variables.insert("PATH".into(), std::env::join_paths(folders).unwrap_or(callers));
            variables.extend(
                python.user_base.clone().map(|base| ("PYTHONUSERBASE".to_string(), base.into())),
            );
        }
        Self {
            folder: bench.seen.work.clone(),
            variables,
            has_exports: false,
            secrets: Secrets::default(),
        }
    }

    pub fn export(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
        self.has_exports = true;
    }

    /// Exports each of `variables`. In a value, `${NAME}` expands to the variable's earlier value, and
    /// `${PWD}` to the current folder.
    pub fn export_all(&mut self, variables: &BTreeMap<String, String>) {
        let mut known = self.variables.clone();
        known.insert("PWD".into(), self.folder.clone().into());
        for (name, value) in variables {
            let value = regex!(r"\$\{(\w+)\}").replace_all(value, |found: &regex::Captures| {
                known.get(&found[1]).map_or(found[0].into(), |it| it.to_string_lossy().into_owned())
            });
            self.export(name, value.into_owned());
        }
    }

    /// Keeps S3 clients from calling a cloud. A client that names no endpoint fails, as it does for a reader.
    pub fn stay_off_the_cloud(&mut self) {
        self.export("AWS_EC2_METADATA_DISABLED", "true");
        self.variables.entry("AWS_ENDPOINT_URL".into()).or_insert(NO_ENDPOINT.into());
    }

    /// Makes every Python run these `calls` of functions in `startup.py` as it starts, including a
    /// Python that a shell step runs.
    pub fn start_python_with(&mut self, calls: &[String], bench: &Workbench) -> anyhow::Result<()> {
        let folder = bench.real.harness.join("startup");
        std::fs::create_dir_all(&folder)?;
        let module = format!("{}\n{}\n", include_str!("startup.py"), calls.join("\n"));
        std::fs::write(folder.join("sitecustomize.py"), module)?;
        let others = self.variables.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
        let path = std::env::join_paths(
            std::iter::once(bench.seen.harness.join("startup")).chain(others),
        )?;
        self.export("PYTHONPATH", path);
        Ok(())
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env_clear().envs(&self.variables);
        command
    }

    /// The names of the variables that imitate a reader's terminal and that the page has not changed. A
    /// kernel runs without them.
    pub fn of_the_terminal(&self) -> Vec<&'static str> {
        let is_unchanged = |(name, value): &&(&str, &str)| {
            matches!(*name, "COLUMNS" | "LINES" | "MPLBACKEND")
                && self.variables.get(*name).is_some_and(|own| own == value)
        };
        FIXED.iter().filter(is_unchanged).map(|(name, _)| *name).collect()
    }

    /// The variables that differ from one bench to the next, which a forked script must be told.
    pub fn own_folders(&self) -> impl Iterator<Item = (&str, String)> {
        HOME_VARIABLES
            .into_iter()
            .chain(TEMP_VARIABLES)
            .filter_map(|name| Some((name, self.variables.get(name)?.to_string_lossy().into())))
    }

    /// Takes over the folder and the exports that the last shell step left.
    pub fn follow_shell(&mut self, bench: &Workbench) {
        let Some(state) = super::take_from_shell(bench, super::SHELL_STATE) else { return };
        let mut fields = state.split('\0');
        let Some(folder) = fields
            .next()
            .and_then(|line| line.strip_suffix('\n'))
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute() && (bench.is_confined() || folder.is_dir()))
        else {
            return;
        };
        let exports = fields
            .filter_map(|field| field.split_once('='))
            .filter(|(name, _)| !SHELL_VARIABLES.contains(name));
        let variables: Variables =
            exports.map(|(name, value)| (name.to_string(), value.into())).collect();
        self.has_exports |= variables != self.variables;
        (self.folder, self.variables) = (folder, variables);
    }
}
