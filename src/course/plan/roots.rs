//! Finds and reads the `course.toml` that a file belongs to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::PlanOptions;
use super::discover::folder_of;
use crate::course::Settings;
use crate::files::link_out_of_the_course;

pub const SETTINGS_FILE: &str = "course.toml";

/// Where a file or a folder is in its course.
#[derive(Clone)]
pub struct Home {
    /// The real path of the folder that has the `course.toml`.
    pub root: PathBuf,
    /// The path relative to `root`, with links left unresolved.
    pub inside: PathBuf,
}

pub struct Roots<'a> {
    reading: &'a PlanOptions,
    homes: HashMap<PathBuf, Option<Home>>,
    settings: HashMap<PathBuf, Arc<Settings>>,
    /// Set by `--sandbox`, or by the `sandbox` key of any `course.toml` read so far. It applies to the
    /// whole run.
    pub is_sandboxed: bool,
    /// The error for the first link that leads out of a course. It is raised once the run is known to
    /// be sandboxed.
    link_out: Option<anyhow::Error>,
}

/// The settings of the course that `file` lies in, whether or not a plan holds that course.
pub fn settings_above(file: &Path) -> Result<Option<Arc<Settings>>> {
    let reading = PlanOptions::default();
    let mut roots = Roots::new(&reading, false);
    let home = roots.home_of_file(file);
    home.map(|Home { root, .. }| roots.settings(&root, file, &root)).transpose()
}

impl<'a> Roots<'a> {
    pub fn new(reading: &'a PlanOptions, is_sandboxed: bool) -> Self {
        let (homes, settings, link_out) = Default::default();
        Self { reading, homes, settings, is_sandboxed, link_out }
    }

    pub fn home_of_file(&mut self, file: &Path) -> Option<Home> {
        let Home { root, inside } = self.home_of_folder(folder_of(file))?;
        Some(Home { root, inside: inside.join(file.file_name()?) })
    }

    /// The nearest `course.toml` at or above `folder`, within its repository.
    pub fn home_of_folder(&mut self, folder: &Path) -> Option<Home> {
        if !self.homes.contains_key(folder) {
            let home = self.look_upwards(folder);
            self.homes.insert(folder.into(), home);
        }
        self.homes[folder].clone()
    }

    fn look_upwards(&mut self, folder: &Path) -> Option<Home> {
        // Drop a trailing slash, which a shell's completion adds: with it, `is_symlink` follows the link.
        let folder = folder.components().as_path();
        let real = dunce::canonicalize(folder).ok()?;
        let has_settings = real.join(SETTINGS_FILE).symlink_metadata().is_ok();
        if has_settings || self.reading.drafts.contains_key(&real) {
            return Some(Home { root: real, inside: PathBuf::new() });
        }
        // A linked folder belongs to the course that links to it, or else to the one it lies in.
        if folder.is_symlink() {
            return self.home_of_file(folder).or_else(|| self.home_of_folder(&real));
        }
        if real.join(".git").exists() {
            return None;
        }
        let named = if folder.file_name().is_some() { folder } else { &real };
        named.parent()?;
        self.home_of_file(named)
    }

    /// The settings of the course at `root`. Messages spell the file's path as the user spelled
    /// `given`, which is a path inside that course.
    ///
    /// `limit` is the folder that a sandboxed run may read from.
    pub fn settings(&mut self, root: &Path, given: &Path, limit: &Path) -> Result<Arc<Settings>> {
        if let Some(settings) = self.settings.get(root) {
            return Ok(settings.clone());
        }
        let is_root = |folder: &&Path| {
            dunce::canonicalize(Path::new(".").join(folder)).is_ok_and(|it| it == root)
        };
        let folder = given.ancestors().find(is_root).unwrap_or(root);
        let file = folder.strip_prefix(".").unwrap_or(folder).join(SETTINGS_FILE);
        self.keep_within(&file, limit)?;
        let mut settings = match self.reading.drafts.get(root) {
            Some(text) => Settings::parse(&file, text)?,
            None => Settings::read(&file)?,
        };
        if let Some(checkout) = &self.reading.trusted {
            settings = settings.trusting(checkout, &place_in_checkout(root)?)?;
        }
        let settings = Arc::new(settings);
        self.is_sandboxed |= settings.sandbox;
        self.refuse_link_out()?;
        self.settings.insert(root.into(), settings.clone());
        Ok(settings)
    }

    /// Fails, now or once the run turns out to be sandboxed, if a link takes `file` out of `limit`.
    pub fn keep_within(&mut self, file: &Path, limit: &Path) -> Result<()> {
        if self.link_out.is_none() {
            self.link_out = link_out_of_the_course(file, limit);
        }
        self.refuse_link_out()
    }

    /// Under `--trust`, fails if the real path `folder` is outside the current folder. Even a folder
    /// that the user named may be a link in the untrusted checkout.
    pub fn keep_in_checkout(&self, folder: &Path) -> Result<()> {
        if self.reading.trusted.is_some() {
            place_in_checkout(folder)?;
        }
        Ok(())
    }

    fn refuse_link_out(&mut self) -> Result<()> {
        if self.is_sandboxed
            && let Some(refusal) = self.link_out.take()
        {
            return Err(refusal);
        }
        Ok(())
    }
}

/// The real path `folder`, relative to the current folder. Fails if it lies outside.
fn place_in_checkout(folder: &Path) -> Result<PathBuf> {
    let place = folder.strip_prefix(dunce::canonicalize(".")?).ok().with_context(|| {
        format!(
            "with --trust, a course must lie in the current folder, and {} does not",
            folder.display()
        )
    })?;
    Ok(place.into())
}
