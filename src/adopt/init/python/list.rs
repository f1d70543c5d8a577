//! The `requirements` that `init` is writing. Of two pins of one package, the first stays.

use std::path::Path;

use pep508_rs::VersionOrUrl;
use pep508_rs::pep440_rs::Operator;

use crate::course::requirements::{Named, Requirement, Requirements};
use crate::files::with_slashes;
use crate::text::{is_among, posix_word};

/// The packages that only open notebooks. lessoncheck brings what it needs to run one.
const EDITORS: &str = "jupyter jupyterlab notebook ipykernel pip uv";

pub struct List<'a> {
    folder: &'a Path,
    /// The requirements of the bundled course, whose pins take precedence.
    inherited: &'a Requirements,
    pub entries: Vec<String>,
    pub doubts: Vec<String>,
}

impl<'a> List<'a> {
    pub fn new(folder: &'a Path, inherited: &'a Requirements) -> Self {
        Self { folder, inherited, entries: Vec::new(), doubts: Vec::new() }
    }

    /// All requirements that the course will have: the inherited ones and `entries`.
    pub fn read(&self) -> Requirements {
        let mut all = self.inherited.clone();
        // Errors can be ignored here, since each entry was checked as it was added.
        self.entries.iter().for_each(|entry| _ = all.read(entry, &[self.folder]));
        all
    }

    /// Adds a file, unless it is unreadable, is already included or conflicts with an earlier
    /// requirement. `flag` is `-r` or `-c`.
    pub fn add_file(&mut self, flag: &str, file: &Path) {
        let (name, mut new) = (with_slashes(file), Requirements::default());
        let entry = format!("{flag} {}", posix_word(&name));
        if let Err(error) = new.read(&entry, &[self.folder]) {
            return self.doubts.push(format!("{name} was left out: {error:#}"));
        }
        let old = self.read();
        let clash = new.list.iter().find_map(|new| Some((clashing(&old, new)?, new)));
        match clash {
            Some((old, new)) => self.doubts.push(format!(
                "{name} was left out: it has {}, and {} came first. A course.toml in its folder can have other requirements",
                new.text, old.text
            )),
            None if new.files.iter().all(|file| old.files.contains(file)) => {}
            None => self.entries.push(entry),
        }
    }

    pub fn add_entry(&mut self, entry: String) {
        if !self.entries.contains(&entry) {
            self.entries.push(entry);
        }
    }

    pub fn add_package(&mut self, text: &str) {
        let (new, old) = (Requirement::new(text), self.read());
        let Some(named) = new.named() else { return };
        let name = named.name.to_string();
        if is_among(&name, EDITORS) || self.inherited.names().contains(&name) {
            return;
        } else if let Some(old) = clashing(&old, &new) {
            self.doubts.push(format!(
                "the pages install both {} and {text}; the first was taken",
                old.text
            ));
            return self.add_package(&new.unpinned().text);
        }
        let is_same = |old: &Named| old.name == named.name && old.marker == named.marker;
        let covers = |old: &Named| {
            is_same(old)
                && named.extras.iter().all(|extra| old.extras.contains(extra))
                && (named.version_or_url.is_none() || named.version_or_url == old.version_or_url)
        };
        if old.installed().filter_map(Requirement::named).any(|old| covers(&old)) {
            return;
        }
        for entry in &mut self.entries {
            if let Some(mut old) = entry.parse().ok().filter(is_same)
                && (old.version_or_url.is_none()
                    || named.version_or_url.is_none()
                    || old.version_or_url == named.version_or_url)
            {
                let more = Vec::from_iter(
                    named.extras.iter().filter(|it| !old.extras.contains(it)).cloned(),
                );
                old.extras.extend(more);
                old.version_or_url = old.version_or_url.or(named.version_or_url);
                *entry = old.to_string();
                return;
            }
        }
        self.entries.push(new.text);
    }
}

/// A requirement in `all` that conflicts with `new`: one of the two pins a version that the other rules out.
fn clashing<'a>(all: &'a Requirements, new: &Requirement) -> Option<&'a Requirement> {
    let rules_out = |one: &Named, other: &Named| match (&one.version_or_url, &other.version_or_url)
    {
        (
            Some(VersionOrUrl::VersionSpecifier(one)),
            Some(VersionOrUrl::VersionSpecifier(other)),
        ) => other
            .iter()
            .any(|pin| *pin.operator() == Operator::Equal && !one.contains(pin.version())),
        _ => false,
    };
    let new = new.named()?;
    let is_at_odds = |old: Named| {
        old.name == new.name
            && !old.marker.is_disjoint(&new.marker)
            && (rules_out(&old, &new) || rules_out(&new, &old))
    };
    all.list.iter().find(|old| old.named().is_some_and(is_at_odds))
}
