//! What a course has installed: packages, the files that list them, and where they come from.

mod arguments;
mod declared;
mod reading;
mod requirement;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pep508_rs::pep440_rs::VersionSpecifiers;

pub use arguments::PipArguments;
pub use declared::Declared;
pub use reading::SOURCE_OPTIONS;
pub use requirement::{Named, Requirement, RequirementRole, is_installable};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Requirements {
    /// All requirements and constraints, including those read from files.
    pub list: Vec<Requirement>,
    /// Installer options such as `index-url`, each with its value.
    pub options: Vec<(String, String)>,
    /// The Python versions that the files allow, from `requires-python`.
    pub python: Vec<VersionSpecifiers>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// The requirements files that no other file names.
    outermost_files: Vec<PathBuf>,
    /// The installer cannot be given `outermost_files` as they are: a requirement in them was replaced,
    /// or they hold something, such as a relative path, that it would read differently.
    is_edited: bool,
}

impl Requirements {
    /// Adds an entry of `course.toml`. A relative path starts at the first of `folders` that has it.
    pub fn read(&mut self, entry: &str, folders: &[&Path]) -> Result<()> {
        reading::RequirementsReader { folders, all: self }.entry(entry)
    }

    /// Reads a list that may hold only packages and no options, as `--with` gives them.
    pub fn of_packages(packages: &[impl AsRef<str>], folders: &[&Path]) -> Result<Self> {
        let mut all = Self::default();
        for text in packages.iter().map(AsRef::as_ref) {
            ensure!(!text.trim_start().starts_with('-'), reading::not_a_requirement(text));
            all.read(text, folders)?;
        }
        Ok(all)
    }

    /// Whether there is nothing to install.
    pub fn is_empty(&self) -> bool {
        self.installed().next().is_none() && self.options.iter().all(|it| it.0 != "requirement")
    }

    /// The requirements to install: all of `list` except the constraints.
    pub fn installed(&self) -> impl Iterator<Item = &Requirement> {
        self.list.iter().filter(|it| it.role != RequirementRole::Constraint)
    }

    /// The packages that are asked for by name, each once.
    pub fn names(&self) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        self.installed()
            .filter_map(Requirement::name)
            .filter(|it| seen.insert(it.clone()))
            .collect()
    }

    /// Whether a requirement or a constraint gives this package one exact version.
    pub fn pins(&self, name: &str) -> bool {
        self.list.iter().any(|it| it.is_exact() && it.name().as_deref() == Some(name))
    }

    /// The paths of the local projects and archives among the requirements.
    pub fn places(&self) -> Vec<PathBuf> {
        self.list.iter().filter_map(|it| it.place(&[])).collect()
    }

    /// The course's own files, if an installer can be pointed at them as they are.
    pub fn files_to_point_at(&self) -> Option<&[PathBuf]> {
        (!self.is_edited).then_some(&self.outermost_files)
    }

    /// These requirements, with `overrides` replacing every entry for the same packages.
    ///
    /// Extras stay unless an override names its own.
    pub fn replaced_by(&self, overrides: &Self) -> Self {
        let (mut all, names) = (self.clone(), overrides.names());
        let is_replaced = |old: &mut Requirement| old.name().is_some_and(|it| names.contains(&it));
        let replaced = Vec::from_iter(all.list.extract_if(.., is_replaced));
        all.is_edited |= overrides.is_edited || replaced.iter().any(|old| old.is_in_file);
        for mut new in overrides.list.iter().cloned() {
            if let Some(mut named) = new.named().filter(|it| it.extras.is_empty())
                && new.role == RequirementRole::Installed
            {
                let old = replaced.iter().filter_map(Requirement::named);
                named
                    .extras
                    .extend(old.filter(|it| it.name == named.name).flat_map(|it| it.extras));
                if !named.extras.is_empty() {
                    new.text = named.to_string();
                    all.is_edited |= new.is_in_file;
                }
            }
            all.list.push(new);
        }
        all.options.extend(overrides.options.iter().cloned());
        all.python.extend(overrides.python.iter().cloned());
        all.files.extend(overrides.files.iter().cloned());
        all.outermost_files.extend(overrides.outermost_files.iter().cloned());
        all
    }

    /// The same packages from the same places, in any version that `constraints` allow.
    pub fn unpinned(&self, constraints: impl Iterator<Item = String>) -> Self {
        let constraint = |text: String| Requirement {
            role: RequirementRole::Constraint,
            ..Requirement::new(&text)
        };
        let list = self.installed().map(Requirement::unpinned).chain(constraints.map(constraint));
        Self { list: list.collect(), is_edited: true, ..self.clone() }
    }

    /// Requirements for `packages` instead of these, from the same indexes, in any version that
    /// `constraints` allow.
    pub fn others(&self, packages: &[String], constraints: impl Iterator<Item = String>) -> Self {
        let options = self.options.iter().filter(|it| crate::text::is_among(&it.0, SOURCE_OPTIONS));
        let list = packages.iter().map(|text| Requirement::new(text)).collect();
        Self { list, options: options.cloned().collect(), ..Self::default() }.unpinned(constraints)
    }
}

/// The packages, for a message.
impl std::fmt::Display for Requirements {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let shown = |it: &Requirement| crate::text::without_passwords(&it.text);
        out.write_str(&crate::text::some_of(&Vec::from_iter(self.installed().map(shown)), 8))
    }
}
