//! Turns the arguments of a command into lessons in running order.

mod candidates;
mod claims;
mod discover;
mod entry;
mod gone;
mod identity;
mod order;
mod promise;
mod roots;
mod walk;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

pub use entry::Entry;
pub use gone::Gone;
pub use promise::Promise;
pub use roots::settings_above;
pub use walk::{has_page_extension, page_files};

use super::{Course, Lesson, Settings, id};
use crate::text::path_argument;
use discover::PageGroup;

#[derive(Clone, Default)]
pub struct Plan {
    /// Every lesson comes after its parents.
    pub entries: Vec<Entry>,
    /// Warnings about anything that may keep pages from being checked as their author expects.
    pub notes: Vec<String>,
    /// The files and folders that were given.
    pub paths: Vec<PathBuf>,
    /// The courses' pages, even if they are excluded or promise nothing, and the files that they include.
    pub files: Vec<PathBuf>,
    /// The snapshots that have no lesson any more, in the courses that were asked for whole.
    pub gone: Vec<Gone>,
}

/// A command's options for reading the courses on disk.
#[derive(Default)]
pub struct PlanOptions {
    /// `--sandbox` was given, so no link may lead out of the course.
    pub is_sandboxed: bool,
    /// `--trust`: the real path of another checkout of the current folder.
    pub trusted: Option<PathBuf>,
    /// The text of each edited but unsaved `course.toml`, keyed by the real path of its folder.
    pub drafts: HashMap<PathBuf, String>,
}

impl Plan {
    /// `targets` are lesson ids and paths. With both, the ids choose among the paths' lessons.
    pub fn new(course: &Course, targets: &[impl AsRef<Path>]) -> Result<Self> {
        Self::read(course, targets, &PlanOptions::default())
    }

    pub fn read(
        course: &Course,
        targets: &[impl AsRef<Path>],
        reading: &PlanOptions,
    ) -> Result<Self> {
        course.validate()?;
        let (mut plan, mut ids) = (Self::default(), Vec::new());
        for target in targets.iter().map(AsRef::as_ref) {
            let text = target.to_string_lossy();
            if target.symlink_metadata().is_ok() {
                plan.paths.push(target.into())
            } else {
                ids.push(text.to_string())
            }
        }
        let bundled = course.settings()?;
        let groups = if plan.paths.is_empty() {
            vec![PageGroup { settings: Arc::new(bundled.clone()), pages: Vec::new() }]
        } else {
            discover::discover(course, reading, &mut plan)?
        };
        let mut unmatched = ids.clone();
        let mut known: Vec<String> = course.ids().into_iter().map(str::to_string).collect();
        for group in groups {
            let page_ids = identity::identify(course, &bundled, &group, &mut plan.notes)?;
            let settings = group.settings;
            let inherited = Arc::new(settings.inheriting(&bundled));
            let mut entries = Vec::new();
            for ((id, module), found) in page_ids.into_iter().zip(group.pages) {
                let mut entry = Entry::new(id.clone(), found.page, module, settings.clone());
                let named = ids.is_empty() || ids.iter().any(|wanted| id::same(wanted, &id));
                entry.is_selected = named && (found.asked_by.is_some() || !ids.is_empty());
                entry.arguments = match found.asked_by.filter(|argument| argument.is_dir()) {
                    Some(folder) if !Path::new(&id).exists() && !id.starts_with('-') => {
                        vec![path_argument(&folder.display().to_string()), id.clone()]
                    }
                    _ => vec![path_argument(&found.path.display().to_string())],
                };
                entry.path = Some(found.path);
                if entry.is_selected {
                    plan.notes.extend(entry.missing_blocks());
                }
                unmatched.retain(|wanted| !id::same(wanted, &id));
                known.push(id);
                entries.push(entry);
            }
            if ids.is_empty() && plan.paths.iter().any(|path| path.is_dir()) {
                plan.notes.extend(identity::absent_lessons(course, &entries));
            }
            if ids.is_empty() {
                plan.gone.extend(gone::find(&settings, &entries, &plan.paths)?);
            }
            let wants_all = targets.is_empty();
            let is_asked = |lesson: &&Arc<Lesson>| {
                unmatched.extract_if(.., |wanted| id::same(wanted, &lesson.id)).count() > 0
                    || wants_all
            };
            let asked: Vec<&Arc<Lesson>> = course.lessons.iter().filter(is_asked).collect();
            entries.extend(selected_entries(&asked, &inherited)?);
            let offset = plan.entries.len();
            plan.entries.extend(order::arrange(course, entries, &settings, &inherited, offset)?);
        }
        if let Some(target) = unmatched.first() {
            if target.contains(['/', '\\', '.']) {
                bail!("{target}: no such page or folder");
            }
            bail!(id::unknown(target, &known.iter().map(String::as_str).collect::<Vec<_>>()));
        }
        let shown: Vec<String> = plan.paths.iter().map(|path| path.display().to_string()).collect();
        ensure!(
            plan.selected().next().is_some(),
            "nothing to check: no page with code or output in {}",
            shown.join(", ")
        );
        Ok(plan)
    }

    pub fn selected(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_selected)
    }

    /// The indexes of the selected lessons and of all their ancestors, parents first.
    pub fn needed(&self) -> Vec<usize> {
        let mut is_needed: Vec<bool> = self.entries.iter().map(|entry| entry.is_selected).collect();
        for (index, entry) in self.entries.iter().enumerate().rev() {
            if is_needed[index] {
                entry.parents().for_each(|parent| is_needed[parent] = true);
            }
        }
        (0..self.entries.len()).filter(|&index| is_needed[index]).collect()
    }

    /// The indexes of all ancestors of the lesson at `index`, in running order: parents before children.
    pub fn route_to(&self, index: usize) -> Vec<usize> {
        let (mut route, mut seen, mut path) = (Vec::new(), HashSet::new(), vec![index]);
        while let Some(&lesson) = path.last() {
            match self.entries[lesson].parents().find(|parent| !seen.contains(parent)) {
                Some(parent) => {
                    seen.insert(parent);
                    path.push(parent);
                }
                None => route.extend(path.pop()),
            }
        }
        route.pop();
        route
    }

    /// Splits the selected lessons into `count` shards, and keeps shard `index`, counted from 1. A
    /// shard holds neighbouring lessons, since those share most prerequisites.
    pub fn shard(&mut self, index: usize, count: usize) {
        let total = self.selected().count();
        self.gone.retain(|_| index == 1);
        for (position, entry) in
            self.entries.iter_mut().filter(|entry| entry.is_selected).enumerate()
        {
            entry.is_selected =
                position as u128 * count as u128 / total as u128 + 1 == index as u128;
        }
    }
}

/// Makes selected entries of bundled lessons.
fn selected_entries(lessons: &[&Arc<Lesson>], settings: &Arc<Settings>) -> Result<Vec<Entry>> {
    let entries = crate::parallel::map(lessons, |lesson| Entry::bundled(lesson, settings.clone()));
    entries.into_iter().map(|entry| Ok(Entry { is_selected: true, ..entry? })).collect()
}
