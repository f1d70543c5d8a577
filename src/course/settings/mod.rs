//! `course.toml`.

mod patterns;
mod python;
mod servers;
mod trusted;
mod validate;
mod world;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::Spanned;

use self::patterns::Patterns;
pub use self::python::parse_day;
use self::python::{Environment, Python};
use super::acknowledgement::{Acknowledgement, Orphan, Retirement};
use super::id;
use super::servers::WarehouseSettings;
use super::service::Service;
use super::spark::Spark;
use super::toml_file::TomlSource;
use crate::expect::Placeholders;
use crate::files::real_path;
use crate::page::{Adaptation, Charset, Encoding};
use crate::warehouse::Layout;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    format: Option<Spanned<u32>>,
    /// Lessons that run one after the other in one folder.
    pub order: Vec<Spanned<String>>,
    /// Files that are not pages.
    pub exclude: Patterns,
    /// Files that are pages, whatever their extension.
    pub include: Patterns,
    /// The encoding of pages and included files that have no byte order mark.
    pub encoding: Charset,
    /// Files and folders that every lesson finds in its working folder.
    pub data: Vec<Spanned<String>>,
    /// The folder of the lessons' snapshots. Without it, no lesson has one.
    pub snapshots: Option<Spanned<String>>,
    /// Variables of the caller's environment that steps may see.
    pub pass_env: Vec<String>,
    pub timeout: Option<Spanned<f64>>,
    /// Files of code that run before each page.
    pub prelude: Vec<Spanned<String>>,
    /// Variables that every step and service sees.
    pub env: BTreeMap<String, Spanned<String>>,
    /// The seed of Python's and NumPy's random numbers.
    pub seed: Option<u32>,
    replace: BTreeMap<String, Spanned<String>>,
    tabs: Vec<String>,
    kernels: BTreeMap<String, String>,
    example_values: bool,
    reading: Reading,
    /// How pages are changed as they are read, built from `replace`, `tabs` and the other such keys.
    #[serde(skip)]
    pub adaptation: Arc<Adaptation>,
    pub python: Python,
    spark: Option<Spanned<Spark>>,
    sql: Option<Spanned<Sql>>,
    /// `sql` was inherited from the bundled course, and so applies only to that course's own pages.
    #[serde(skip)]
    has_inherited_sql: bool,
    /// Page code runs confined, as with `--sandbox`.
    pub sandbox: bool,
    pub sandbox_allows: Allowed,
    pub environments: BTreeMap<String, Environment>,
    warehouse: Option<Spanned<WarehouseSettings>>,
    #[serde(skip)]
    layout: Option<Layout>,
    services: BTreeMap<String, Spanned<Service>>,
    placeholders: BTreeMap<String, Spanned<String>>,
    pub lessons: BTreeMap<String, Spanned<LessonSettings>>,
    pub known: Vec<Spanned<Acknowledgement>>,
    pub skip: Vec<Spanned<Acknowledgement>>,
    pub retired: Vec<Spanned<Retirement>>,
    #[serde(skip)]
    pub compiled_placeholders: Placeholders,
    /// The folder that paths are relative to.
    #[serde(skip)]
    pub root: PathBuf,
    /// The path of the `course.toml`, for messages. Empty for pages that have no such file.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub text: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Reading {
    /// More words that announce output.
    output: Vec<Spanned<String>>,
}

/// What runs a page's SQL: an engine of its own, or a connection that the page's Python made.
#[derive(Clone, Debug, Hash, Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields)]
pub struct Sql {
    pub engine: Option<SqlEngine>,
    /// A file in the working folder. With none, the database is in memory.
    pub database: Option<String>,
    /// The name of the Python variable that holds the connection.
    pub connection: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SqlEngine {
    Duckdb,
    Sqlite,
}

/// What code in the sandbox may use beyond its own folders.
#[derive(Clone, Debug, PartialEq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Allowed {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub network: bool,
    pub memory_mib: NonZeroU64,
}

impl Default for Allowed {
    fn default() -> Self {
        let memory_mib = NonZeroU64::new(4096).unwrap_or(NonZeroU64::MAX);
        Self { read: Vec::new(), write: Vec::new(), network: false, memory_mib }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LessonSettings {
    pub page: Option<String>,
    pub after: Option<Vec<String>>,
    /// The points that passing the lesson scores in `grade`.
    pub weight: Option<f64>,
    pub prelude: Vec<Spanned<String>>,
    pub data: Vec<Spanned<String>>,
}

impl Settings {
    pub fn read(file: &Path) -> Result<Self> {
        let name = file.display().to_string();
        let bytes = std::fs::read(file).with_context(|| format!("{name}: cannot be read"))?;
        let (text, _) = Encoding::decode(&bytes).map_err(|error| error.in_file(&name))?;
        Self::parse(file, &text)
    }

    /// The settings that `file` would give if it held `text`.
    pub fn parse(file: &Path, text: &str) -> Result<Self> {
        let name = &file.display().to_string();
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let source = TomlSource { name, first_line: 1, text: &text };
        let mut settings: Self = source.parse()?;
        settings.validate(source)?;
        if let Some(warehouse) = &settings.warehouse {
            settings.layout = warehouse
                .get_ref()
                .layout()
                .map_err(|error| source.error(warehouse.span().start, error))?;
        }
        for (placeholder, regex) in &settings.placeholders {
            let added = settings.compiled_placeholders.add(placeholder, regex.get_ref());
            added.map_err(|error| source.error(regex.span().start, error))?;
        }
        settings.adaptation = settings.adaptation(source)?.into();
        for entry in settings.known.iter_mut().chain(&mut settings.skip) {
            entry.get_mut().place = format!("{name}:{}", source.line(entry.span().start));
        }
        for entry in &mut settings.retired {
            entry.get_mut().place = format!("{name}:{}", source.line(entry.span().start));
        }
        let root = file.parent().unwrap_or(Path::new("")).into();
        let mut settings = Self { name: name.into(), text, root, ..settings };
        settings.read_requirements(Path::new("."))?;
        Ok(settings)
    }

    /// The error for the `known` or `skip` entry at index `place`, whose lesson or step does not exist.
    pub fn orphan(
        &self,
        key: &'static str,
        place: usize,
        cause: impl std::fmt::Display,
    ) -> anyhow::Error {
        let entries = if key == "known" { &self.known } else { &self.skip };
        let cause = self.error(&entries[place], cause).to_string();
        Orphan { file: self.root.join("course.toml"), key, place, cause }.into()
    }

    /// An error at the line that `value` is written on.
    pub fn error<T>(&self, value: &Spanned<T>, cause: impl std::fmt::Display) -> anyhow::Error {
        TomlSource { name: &self.name, first_line: 1, text: &self.text }
            .error(value.span().start, cause)
    }

    /// What `[sandbox-allows]` opens, for a reviewer to see in the report.
    pub fn sandbox_openings(&self) -> Option<String> {
        let allowed = &self.sandbox_allows;
        let mut openings: Vec<String> =
            allowed.read.iter().map(|it| format!("read {it}")).collect();
        openings.extend(allowed.write.iter().map(|folder| format!("write to {folder}")));
        openings.extend(allowed.network.then(|| "use the network".into()));
        (!openings.is_empty())
            .then(|| format!("{} lets sandboxed code {}", self.name, openings.join(", and ")))
    }

    /// The `[sql]` settings for a page. `is_bundled` says that the page is the bundled course's own, or
    /// a copy of it.
    pub fn sql(&self, is_bundled: bool) -> Option<&Sql> {
        if self.has_inherited_sql && !is_bundled {
            return None;
        }
        self.sql.as_ref().map(Spanned::get_ref)
    }

    pub fn spark(&self) -> Option<&Spark> {
        self.spark.as_ref().map(Spanned::get_ref)
    }

    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// The folder of the snapshots. Fails if a link takes it out of the course, since files are written
    /// and removed there.
    pub fn snapshot_folder(&self) -> Result<Option<PathBuf>> {
        let Some(name) = &self.snapshots else { return Ok(None) };
        let folder = self.root.join(name.get_ref());
        if !real_path(&folder)?.starts_with(real_path(&self.root.join("."))?) {
            return Err(self.error(name, "a link takes the `snapshots` folder out of the course"));
        }
        Ok(Some(folder))
    }

    pub fn lesson(&self, lesson: &str) -> Option<&LessonSettings> {
        self.lessons
            .iter()
            .find(|(name, _)| id::same(name, lesson))
            .map(|(_, settings)| settings.get_ref())
    }

    /// These settings, with what they leave open taken from the bundled course.
    pub fn inheriting(&self, bundled: &Self) -> Self {
        let mut merged = self.clone();
        merged.python.requirements =
            bundled.python.requirements.replaced_by(&self.python.requirements);
        merged.python.as_of = self.python.as_of.or(bundled.python.as_of);
        merged.python.preload = self.python.preload.clone().or(bundled.python.preload.clone());
        if self.warehouse.is_none() {
            (merged.warehouse, merged.layout) = (bundled.warehouse.clone(), bundled.layout.clone());
        }
        if self.services.is_empty() {
            merged.services = bundled.services.clone();
        }
        merged.timeout = self.timeout.clone().or(bundled.timeout.clone());
        merged.has_inherited_sql = self.sql.is_none();
        merged.sql = self.sql.clone().or(bundled.sql.clone());
        merged.spark = self.spark.clone().or(bundled.spark.clone());
        merged.seed = self.seed.or(bundled.seed);
        merged.env = bundled.env.clone().into_iter().chain(self.env.clone()).collect();
        merged.sandbox |= bundled.sandbox;
        merged.pass_env.extend(bundled.pass_env.iter().cloned());
        merged.compiled_placeholders.inherit(&bundled.compiled_placeholders);
        if merged.environments.is_empty() {
            merged.environments = bundled.environments.clone();
        }
        merged
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_names_its_line_and_cause() {
        let cases = [
            (
                "\n[python]\nrequirments = []",
                "c:3: unknown key `requirments`; did you mean `requirements`?",
            ),
            ("\ndata = ['../x']", "c:2: a data path"),
            ("format = 2", "c:1: this format needs a newer"),
            ("[python]\nas-of = '31.5.2024'", "c:2: write the date as"),
            ("[python]\nrequirements = [\n'-r gone']", "c:3: cannot read gone"),
            ("timeout = 0", "c:1: `timeout`"),
            ("\n\n[[known]]\nlesson = 'a'\nreason = 'b'", "c:3: give one of"),
            ("[placeholders]\nuuid = 'x'", "c:2: `<uuid>` is built in"),
        ];
        for (text, start) in cases {
            let error = Settings::parse(Path::new("c"), text).unwrap_err().to_string();
            assert!(error.starts_with(start), "{error}");
        }
    }
}
