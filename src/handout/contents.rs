//! The files of a handout: what the lessons need, and no other file of the course.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::settings;
use crate::course::{Entry, Plan, Spoilers};
use crate::files::{copy_file, with_slashes};
use crate::text::{first_group, regex};

pub struct HandoutFiles {
    /// The real path of the course's folder.
    pub top: PathBuf,
    /// The handout's entries, by their paths relative to `top`.
    files: BTreeMap<PathBuf, HandoutEntry>,
    /// The paths that were left out because they may give away a solution or a hidden test.
    pub left_out: Vec<String>,
    spoilers: Spoilers,
}

enum HandoutEntry {
    Bytes(Vec<u8>),
    CopyOf(PathBuf),
    Folder,
}

impl HandoutFiles {
    pub fn of(plan: &Plan, source: &Path) -> Result<Self> {
        let entries: Vec<&Entry> = plan.entries.iter().filter(|it| it.path.is_some()).collect();
        let mut top = dunce::canonicalize(source)?;
        if top.is_file() {
            top.pop();
        }
        for entry in &entries {
            let root = dunce::canonicalize(entry.settings.root.join("."))?;
            if entry.settings.root.join("course.toml").is_file() && top.starts_with(&root) {
                top = root;
            }
        }
        let (files, left_out) = Default::default();
        let mut contents = Self { top, files, left_out, spoilers: Spoilers::of(plan) };
        entries.iter().try_for_each(|entry| contents.add_page(entry))?;
        for lessons in entries.chunk_by(|one, next| one.settings.root == next.settings.root) {
            for (path, text) in settings::for_students(lessons)? {
                contents.add_text(&path, &text, text.clone().into())?;
            }
        }
        entries.iter().try_for_each(|entry| contents.add_what_it_needs(entry))?;
        for exercise in entries.iter().flat_map(|entry| &entry.page.exercises) {
            let starter = exercise.starter.iter().map(|code| format!("{code}\n").into_bytes());
            for code in starter {
                contents
                    .files
                    .entry(exercise.file.clone().into())
                    .or_insert(HandoutEntry::Bytes(code));
            }
        }
        Ok(contents)
    }

    fn add_page(&mut self, entry: &Entry) -> Result<()> {
        let Some(path) = &entry.path else { return Ok(()) };
        let text = entry.page.for_a_handout();
        self.add_text(path, &text, entry.page.encoding.encode(&text)?)
    }

    /// Adds a file, or fails if it gives away a solution or a hidden test. `bytes` is `text` in the
    /// file's encoding.
    fn add_text(&mut self, path: &Path, text: &str, bytes: Vec<u8>) -> Result<()> {
        if let Some(spoiler) = self.spoilers.found_in(text, path) {
            bail!(
                "{} gives away {spoiler} outside its own place; take that out, or no handout can be written",
                path.display()
            );
        }
        self.files.insert(self.inside(path)?, HandoutEntry::Bytes(bytes));
        Ok(())
    }

    fn add_what_it_needs(&mut self, entry: &Entry) -> Result<()> {
        let (settings, requirements) = (&entry.settings, &entry.settings.python.requirements);
        let named = entry.data.iter().chain(entry.preludes.iter().map(|prelude| &prelude.name));
        let named = named.map(|name| settings.root.join(name));
        for path in named.chain(entry.page.included.clone()) {
            self.add_tree(&path)?;
        }
        // A student's own computer has to supply what lies outside the course.
        let others = [requirements.files.clone(), requirements.places(), images(entry)].concat();
        for path in others {
            if path.exists() && self.inside(&path).is_ok() {
                self.add_tree(&path)?;
            }
        }
        Ok(())
    }

    fn add_tree(&mut self, root: &Path) -> Result<()> {
        let start = self.inside(root)?;
        let is_installed = |found: &walkdir::DirEntry| found.path().join("pyvenv.cfg").exists();
        let walk = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name();
        let mut walk = walk.into_iter().filter_entry(|found| !is_installed(found));
        while let Some(found) = walk.next() {
            let found = found.with_context(|| format!("cannot read {}", root.display()))?;
            let name: PathBuf = start.join(found.path().strip_prefix(root)?).components().collect();
            let is_folder = found.file_type().is_dir();
            if !self.files.contains_key(&name) && self.spoilers.may_be_in(found.path(), &name) {
                if !self.left_out.contains(&with_slashes(&name)) {
                    self.left_out.push(with_slashes(&name));
                }
                if is_folder {
                    walk.skip_current_dir();
                }
            } else if is_folder || found.file_type().is_file() {
                let content = if is_folder {
                    HandoutEntry::Folder
                } else {
                    HandoutEntry::CopyOf(found.into_path())
                };
                self.files.entry(name).or_insert(content);
            }
        }
        Ok(())
    }

    /// `path` relative to the course's folder, or an error if it lies outside. A symlink in the last
    /// component is not resolved.
    fn inside(&self, path: &Path) -> Result<PathBuf> {
        let whole = std::path::absolute(path)?;
        let real = match (whole.parent(), whole.file_name()) {
            (Some(folder), Some(name)) => crate::files::real_path(folder)?.join(name),
            _ => dunce::canonicalize(path)?,
        };
        let outside = || format!("{} lies outside {}", path.display(), self.top.display());
        Ok(real.strip_prefix(&self.top).with_context(outside)?.into())
    }

    pub fn write_to(&self, folder: &Path) -> Result<()> {
        for (name, content) in &self.files {
            let path = folder.join(name);
            let written =
                std::fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(
                    |()| match content {
                        HandoutEntry::Bytes(bytes) => std::fs::write(&path, bytes),
                        HandoutEntry::CopyOf(source) => copy_file(source, &path),
                        HandoutEntry::Folder => std::fs::create_dir_all(&path),
                    },
                );
            written.with_context(|| format!("cannot copy {}", name.display()))?;
        }
        Ok(())
    }
}

fn images(entry: &Entry) -> Vec<PathBuf> {
    let links =
        regex!(r#"!\[[^\]]*\]\(([^) ]+)|<img [^>]*src=\\?"([^"\\]+)|(?:image|figure):: +(\S+)"#);
    let source = entry.page.for_a_handout();
    let names = links.captures_iter(&source).filter_map(first_group);
    let paths = names.flat_map(|name| entry.path.as_ref().map(|page| page.with_file_name(name)));
    paths.filter(|path| path.is_file()).collect()
}
