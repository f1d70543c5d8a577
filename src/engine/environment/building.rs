//! Installs requirements into a new environment, on a Python that they support.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::installer::is_unanswered;
use super::pip_or_uv::Installer;
use super::pythons::{self, Minor};
use super::request::InstallRequest;
use super::{Installation, Wish};

pub struct Builder<'a> {
    pub wish: &'a Wish<'a>,
    pub installer: &'a Installer,
    pub request: InstallRequest<'a>,
    pub base: Installation,
    pub folder: &'a Path,
}

/// The error for requirements that need a version of Python which is not available.
#[derive(Debug)]
pub struct WrongPython(String);

impl Builder<'_> {
    pub fn build(&self) -> Result<Installation> {
        let (own, ranges) = (Minor::of(&self.base.version), &self.wish.requirements.python);
        let has_uv = self.installer.uv.is_some();
        let may_change = self.wish.may_change_python && has_uv;
        if may_change && (self.wish.as_of.is_some() || !own.is_within(ranges)) {
            return self.build_on_first_available(&self.ranked()?);
        } else if let Some(range) = ranges.iter().find(|it| !own.is_within(&[(*it).clone()])) {
            return Err(self.wrong_python_error(range));
        }
        let error = match self.build_on(own) {
            Err(error) if !crate::cleanup::is_interrupted() => error,
            Ok(built) if may_change && !own.is_within(&built.supported_pythons()) => {
                return self.build_on_first_available(&self.ranked()?);
            }
            done => return done,
        };
        if !has_uv {
            return Err(
                pythons::asked_for_by_pip(&error).map_or(error, |it| self.wrong_python_error(it))
            );
        } else if is_unanswered(&error) {
            return Err(error);
        }
        let mut better = self.ranked().unwrap_or_default();
        better.truncate(better.iter().position(|it| *it == own).unwrap_or(better.len()));
        match better.first() {
            None => Err(error),
            Some(best) if !may_change => Err(self.wrong_python_error(best)),
            Some(_) => self.build_on_first_available(&better),
        }
    }

    fn ranked(&self) -> Result<Vec<Minor>> {
        pythons::ranked(self.installer, &self.base, self.request)
    }

    /// Builds on the first Python of `ranked` that is available. A version that an installed package
    /// rules out is used only as a last resort.
    fn build_on_first_available(&self, ranked: &[Minor]) -> Result<Installation> {
        let best = ranked.first().context("no Python from 3.8 on is one that the files allow")?;
        let (mut ranges, mut last_resort) = (Vec::new(), None);
        for &minor in ranked {
            if !minor.is_within(&ranges) {
                continue;
            }
            let Ok(python) = self.create(minor) else { continue };
            let built = self.fill(&python).map_err(|error| match minor == *best {
                true => error,
                false => error.context(self.wrong_python_error(best).to_string()),
            })?;
            // uv ignores upper bounds in `Requires-Python`, so they are checked after the install.
            ranges = built.supported_pythons();
            if minor.is_within(&ranges) {
                return Ok(built);
            }
            last_resort.get_or_insert(minor);
        }
        last_resort.map_or_else(|| Err(self.wrong_python_error(best)), |minor| self.build_on(minor))
    }

    fn build_on(&self, minor: Minor) -> Result<Installation> {
        self.fill(&self.create(minor)?)
    }

    fn create(&self, minor: Minor) -> Result<std::path::PathBuf> {
        let python = if minor == Minor::of(&self.base.version) {
            OsString::from(&self.base.executable)
        } else {
            self.installer
                .progress
                .say(&format!("  looking for Python {minor}, which they support"));
            minor.to_string().into()
        };
        self.installer.create(&python, self.folder)
    }

    fn fill(&self, python: &Path) -> Result<Installation> {
        self.installer.install(python, self.request)?;
        Installation::describe(python)
    }

    fn wrong_python_error(&self, version: impl std::fmt::Display) -> anyhow::Error {
        let advice = match (self.wish.may_change_python, &self.installer.uv) {
            (false, _) => "name such a Python with --python",
            (true, Some(_)) => "uv could not fetch one, so install it and put it on PATH",
            (true, None) => "put such a Python first on PATH, or install uv, which fetches one",
        };
        let Installation { executable, version: own, .. } = &self.base;
        anyhow!(WrongPython(format!(
            "the requirements need Python {version}, and {} is Python {own}; {advice}",
            executable.display()
        )))
    }
}

impl std::fmt::Display for WrongPython {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}
