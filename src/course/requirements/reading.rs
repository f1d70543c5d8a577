//! Follows a list of requirements into the files that it names.
//!
//! Only what lessoncheck needs is parsed: package names, local paths, files and indexes. Anything else
//! goes to the installer unchanged, which may refuse it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Requirements;
use super::arguments::PipArguments;
use super::declared::Declared;
use super::requirement::{Requirement, RequirementRole};
use crate::page::Encoding;
use crate::text::{is_among, posix_word, regex};

const LARGEST_FILE: u64 = 4 << 20;
const MOST_FILES: usize = 100;

/// The options of a requirements file that say where packages come from, and which releases may be used.
pub const SOURCE_OPTIONS: &str = "index-url extra-index-url no-index find-links trusted-host pre \
    no-binary only-binary prefer-binary";

pub struct RequirementsReader<'a> {
    /// Where a relative path may start, the likeliest first.
    pub folders: &'a [&'a Path],
    pub all: &'a mut Requirements,
}

impl RequirementsReader<'_> {
    /// One entry of a list in `course.toml`. It is written as a line of a requirements file is.
    pub fn entry(&mut self, text: &str) -> Result<()> {
        self.line(text.trim(), None, RequirementRole::Installed)
    }

    fn line(&mut self, text: &str, file: Option<&Path>, role: RequirementRole) -> Result<()> {
        let start = regex!(r"(?:^|\s)-(?:-|\w)").find(text).map_or(text.len(), |it| it.start());
        let (package, options) = text.split_at(start);
        let arguments = PipArguments::of(&shlex::split(options).context("a quote is not closed")?);
        if !package.is_empty() {
            let hashes = arguments.values_of("hash").cloned().collect();
            let others = arguments.options.iter().filter(|it| it.0 != "hash");
            let settings =
                others.map(|(name, it)| format!(" --{name}={}", posix_word(it))).collect();
            let is_plain = options.is_empty() && !package.contains('\n');
            ensure!(file.is_some() || is_plain, not_a_requirement(text));
            self.add(Requirement { role, hashes, settings, ..Requirement::new(package) }, file);
            return Ok(());
        }
        let is_known = |(name, _): &(String, String)| {
            is_among(name, SOURCE_OPTIONS) || is_among(name, "requirement constraint editable")
        };
        let is_plain = arguments.packages.is_empty() && arguments.options.iter().all(is_known);
        ensure!(file.is_some() || (is_plain && !text.is_empty()), not_a_requirement(text));
        let folder =
            file.and_then(Path::parent).or(self.folders.first().copied()).unwrap_or(Path::new(""));
        for (name, value) in arguments.options {
            match name.as_str() {
                "editable" => self.add(
                    Requirement { role: RequirementRole::Editable, ..Requirement::new(&value) },
                    file,
                ),
                "requirement" | "constraint" if !value.contains("://") => {
                    let role =
                        if name == "constraint" { RequirementRole::Constraint } else { role };
                    self.file(&folder.join(value), role, file.is_none())?;
                }
                "find-links" if !value.contains("://") => {
                    let folders = std::iter::once(&folder).chain(self.folders);
                    let place = folders.filter_map(|it| dunce::canonicalize(it.join(&value)).ok());
                    let address = place.filter_map(|it| url::Url::from_file_path(it).ok()).next();
                    self.all.options.extend(address.map(|it| (name, it.into())));
                    self.all.is_edited = true;
                }
                "require-hashes" => {}
                _ => self.all.options.push((name, value)),
            }
        }
        Ok(())
    }

    fn add(&mut self, mut requirement: Requirement, file: Option<&Path>) {
        // pip resolves a relative path against its working directory, which may be any of these folders.
        let (first, others) = self.folders.split_at(self.folders.len().min(1));
        let folders = [first, file.and_then(Path::parent).as_slice(), others].concat();
        if let Some(place) = requirement.place(&folders) {
            requirement = requirement.moved_to(&place);
        }
        self.all.is_edited |= file.is_some() && requirement.local_path().is_some();
        self.all.list.push(Requirement { is_in_file: file.is_some(), ..requirement });
    }

    fn file(&mut self, path: &Path, role: RequirementRole, is_outermost: bool) -> Result<()> {
        let name = path.display().to_string();
        let (real, text) = read(path).with_context(|| format!("cannot read {name}"))?;
        ensure!(
            self.all.files.len() < MOST_FILES,
            "more than {MOST_FILES} files of requirements; do some name each other?"
        );
        self.all.files.push(real.clone());
        let declared = match path.extension().and_then(|it| it.to_str()) {
            Some("toml") => Declared::of_project(&name, &text)?,
            Some("py") => Declared::of_script(&name, &text)?
                .with_context(|| format!("{name} has no `# /// script` block"))?,
            _ => {
                self.all.is_edited |= is_outermost && role == RequirementRole::Constraint;
                self.all.outermost_files.extend(is_outermost.then_some(real));
                return logical_lines(&text).into_iter().try_for_each(|(number, line)| {
                    // uv accepts a line continuation only before an option, while pip accepts one anywhere.
                    self.all.is_edited |=
                        !text.contains(line.split(" --").next().unwrap_or("").trim());
                    let read = self.line(&line, Some(path), role);
                    // With nested files, report only the innermost file and line, where the fault is.
                    read.map_err(|error| match error.downcast::<Placed>() {
                        Ok(placed) => placed.into(),
                        Err(error) => Placed(format!("{name}:{number}: {error:#}")).into(),
                    })
                });
            }
        };
        let listed = declared.dependencies.iter().map(|text| Requirement::new(text));
        listed.for_each(|it| self.add(Requirement { role, ..it }, None));
        self.all.python.extend(declared.requires_python);
        Ok(())
    }
}

pub fn not_a_requirement(text: &str) -> String {
    format!("`{text}` is not a requirement; write one such as `pyarrow==27.0.0`")
}

/// An error that names its file and line.
#[derive(Debug)]
struct Placed(String);

impl std::fmt::Display for Placed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Placed {}

fn read(path: &Path) -> Result<(PathBuf, String)> {
    let real = dunce::canonicalize(path)?;
    if !real.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE) {
        bail!("it is not a file of at most 4 MiB");
    }
    let decoded = Encoding::decode(&std::fs::read(&real)?);
    Ok((real, decoded.map_err(|error| error.in_file(&path.display().to_string()))?.0))
}

/// The non-empty lines of a requirements file, without comments, and joined where a line ends in a
/// backslash. Each comes with the number of its first line.
fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut goes_on) = (Vec::<(usize, String)>::new(), false);
    for (number, line) in (1..).zip(regex!(r"\r\n?|\n").split(text)) {
        let line = regex!(r"(?:^|\s)#.*").replace(line, "");
        match lines.last_mut() {
            Some((_, start)) if goes_on => *start += line.trim_end_matches('\\'),
            _ => lines.push((number, line.trim_end_matches('\\').into())),
        }
        goes_on = line.ends_with('\\');
    }
    lines.iter_mut().for_each(|(_, line)| *line = line.trim().into());
    lines.retain(|(_, line)| !line.is_empty());
    lines
}
