//! Which Python a lesson needs.

use std::collections::BTreeSet;
use std::path::Path;

use chrono::NaiveDate;

use super::{AsOf, ScriptOptions};
use crate::course::requirements::Requirements;
use crate::course::{Entry, Probe, SqlEngine};
use crate::page::{Kernel, Language, Step};

/// Lessons with the same needs share an interpreter and a fork server.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Needs {
    pub requirements: Requirements,
    pub as_of: Option<NaiveDate>,
    /// The course sets `as-of`, but this environment ignores that and is resolved as of today.
    pub lifts_the_date: bool,
    /// Packages that lessoncheck needs to run the page, which its author need not name.
    pub tools: Vec<&'static str>,
    /// The page's Jupyter kernels, other than IPython.
    pub kernels: BTreeSet<Kernel>,
    pub preload: Vec<String>,
    /// The names under `pass-env`. The fork server starts with these variables, and so cannot serve a
    /// lesson that passes others.
    variables: Vec<String>,
}

impl Needs {
    /// `None` for a lesson that needs no Python.
    pub fn of(entry: &Entry, options: &ScriptOptions) -> Option<Self> {
        let python = &entry.settings.python;
        // Errors are ignored here, since preparing the engine has already refused an invalid `--with`.
        let with =
            Requirements::of_packages(&options.with, &[Path::new("."), &entry.settings.root]);
        let requirements = python.requirements.replaced_by(&with.unwrap_or_default());
        let as_of = match options.as_of {
            AsOf::OfTheCourse => python.as_of,
            AsOf::Day(day) => Some(day),
            AsOf::Today => None,
        };
        let uses_python = |step: &Step| {
            step.marks.skip.is_none()
                && (step.language != Language::Shell || step.code.contains("python"))
        };
        let is_needed = !requirements.is_empty()
            || options.python.is_some()
            || options.is_sandboxed
            || entry
                .settings
                .services()
                .any(|(_, service)| service.run.iter().any(|run| run.contains("python")))
            || entry.page.steps.iter().any(uses_python)
            || entry
                .preludes
                .iter()
                .any(|it| it.language != Language::Shell || it.code.contains("python"))
            || entry.claims.iter().any(|claim| matches!(claim.probe, Probe::Python(_)));
        let has_sql = entry.page.steps.iter().any(|step| step.language == Language::Sql)
            || entry.preludes.iter().any(|it| it.language == Language::Sql);
        let on_duckdb =
            has_sql && entry.sql().is_some_and(|sql| sql.engine == Some(SqlEngine::Duckdb));
        let tools = [("ipykernel", entry.page.has_ipython()), ("duckdb", on_duckdb)];
        let tools =
            tools.into_iter().filter_map(|(tool, is_needed)| is_needed.then_some(tool)).collect();
        // An error in a forked script is confirmed by a second run from a copy of the state, and
        // services would have to stop for that copy.
        let never_forks = options.never_forks || is_in_ci() || entry.settings.has_services();
        let mut preload: Vec<String> =
            if never_forks { Vec::new() } else { python.preload.clone().unwrap_or_default() };
        if entry.page.has_ipython() && !preload.is_empty() {
            preload.extend(["jupyter_client", "ipykernel.kernelapp"].map(String::from));
        }
        is_needed.then(|| Self {
            requirements,
            as_of,
            lifts_the_date: as_of.is_none() && python.as_of.is_some(),
            tools,
            kernels: entry
                .page
                .steps
                .iter()
                .filter_map(|step| step.kernel.clone())
                .filter(|it| !it.is_ipython())
                .collect(),
            preload,
            variables: entry.settings.pass_env.clone(),
        })
    }
}

/// Whether this is a CI job, where no person is waiting for the result.
fn is_in_ci() -> bool {
    std::env::var_os("CI").is_some_and(|value| !value.is_empty())
}
