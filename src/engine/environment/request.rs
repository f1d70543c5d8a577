//! What an installer is asked for, as requirements files: the course's own, and one with the rest.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::NaiveDate;

use crate::course::requirements::{Requirement, RequirementRole, Requirements};

#[derive(Clone, Copy)]
pub struct InstallRequest<'a> {
    pub requirements: &'a Requirements,
    pub as_of: Option<NaiveDate>,
    /// The index is asked again, whatever the installer remembers of it.
    pub is_fresh: bool,
    /// The folder in which the generated requirements files are written.
    pub folder: &'a Path,
}

/// Which requirements one call of the installer gets. Once one requirement has a hash, pip refuses any
/// that has none, so pip is then called twice: with the hashed ones, and with all but without hashes.
#[derive(Clone, Copy, PartialEq)]
pub enum RequestPart {
    Whole,
    Hashed,
    WithoutHashes,
}

impl InstallRequest<'_> {
    /// Writes the generated files, and returns the requirements files to pass to the installer.
    /// `constraints` are the addresses of the user's own constraints files.
    pub fn files(&self, part: RequestPart, constraints: &[&str]) -> Result<Vec<PathBuf>> {
        let own_files =
            if part == RequestPart::Whole { self.requirements.files_to_point_at() } else { None };
        let option = |(name, value): &(String, String)| format!("--{name} {value}");
        let mut lines = Vec::from_iter(self.requirements.options.iter().map(option));
        let mut limits = Vec::new();
        let is_asked = |it: &&Requirement| {
            !(it.is_in_file && own_files.is_some())
                && (part != RequestPart::Hashed || !it.hashes.is_empty())
        };
        for requirement in self.requirements.list.iter().filter(is_asked) {
            let mut line = requirement.line() + &requirement.settings;
            if part != RequestPart::WithoutHashes {
                line.extend(requirement.hashes.iter().map(|hash| format!(" --hash={hash}")));
            }
            if requirement.role == RequirementRole::Constraint { &mut limits } else { &mut lines }
                .push(line);
        }
        // uv would split the path of a `--constraint` argument at its spaces.
        lines.extend(
            constraints.iter().chain(&["constraints.txt"]).map(|file| format!("-c {file}")),
        );
        std::fs::create_dir_all(self.folder)?;
        std::fs::write(self.folder.join("constraints.txt"), limits.join("\n"))?;
        let file = self.folder.join("requirements.txt");
        std::fs::write(&file, lines.join("\n"))?;
        Ok([own_files.unwrap_or_default(), &[file]].concat())
    }

    /// The calls of pip that are needed, in order. The last call covers every requirement.
    pub fn parts_for_pip(&self) -> &'static [RequestPart] {
        if self.requirements.list.iter().any(|it| !it.hashes.is_empty()) {
            &[RequestPart::Hashed, RequestPart::WithoutHashes]
        } else {
            &[RequestPart::Whole]
        }
    }
}
