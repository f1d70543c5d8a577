//! Links each lesson to its parents, and sorts the lessons into running order.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use super::Entry;
use super::discover::folder_of;
use crate::course::{Course, Settings, id};

/// The selected lessons and their ancestors, parents first. `offset` is the index in the plan that the
/// first of them will have, and is added to `after` and `follows`.
pub fn arrange(
    course: &Course,
    entries: Vec<Entry>,
    settings: &Settings,
    inherited: &Arc<Settings>,
    offset: usize,
) -> Result<Vec<Entry>> {
    let mut lessons = Lessons { course, inherited, places: HashMap::new(), entries: Vec::new() };
    entries.into_iter().for_each(|entry| lessons.push(entry));
    lessons.check_names(settings)?;
    let sequence = lessons.link_neighbours(settings)?;
    let sorted = lessons.sort(&sequence, settings)?;

    let new_place: HashMap<usize, usize> =
        sorted.iter().enumerate().map(|(new, &old)| (old, new + offset)).collect();
    let mut old: Vec<Option<Entry>> = lessons.entries.into_iter().map(Some).collect();
    let mut arranged: Vec<Entry> = Vec::new();
    for mut entry in sorted.iter().filter_map(|&place| old[place].take()) {
        entry
            .after
            .iter_mut()
            .chain(&mut entry.follows)
            .for_each(|place| *place = new_place[place]);
        if entry.module.is_some()
            || entry
                .parents()
                .any(|place| Arc::ptr_eq(&arranged[place - offset].settings, inherited))
        {
            entry.settings = inherited.clone();
        }
        entry.complete()?;
        arranged.push(entry);
    }
    Ok(arranged)
}

struct Lessons<'a> {
    course: &'a Course,
    inherited: &'a Arc<Settings>,
    /// Indexes into `entries`, keyed by the [`id::key`] of each lesson's id, page path and file name.
    places: HashMap<String, usize>,
    entries: Vec<Entry>,
}

impl Lessons<'_> {
    fn push(&mut self, entry: Entry) {
        if let Some(path) = &entry.path {
            let inside = path.strip_prefix(&entry.settings.root).unwrap_or(path);
            for name in [inside, Path::new(path.file_name().unwrap_or_default())] {
                self.places.entry(id::key(&name.to_string_lossy())).or_insert(self.entries.len());
            }
        }
        self.places.insert(id::key(&entry.id), self.entries.len());
        self.entries.push(entry);
    }

    fn unknown(&self, name: &str) -> String {
        let ids = self.entries.iter().map(|entry| entry.id.as_str());
        id::unknown(name, &ids.chain(self.course.ids()).collect::<Vec<_>>())
    }

    fn check_names(&self, settings: &Settings) -> Result<()> {
        let exists = |name: &str| {
            self.entries.iter().any(|entry| id::same(&entry.id, name))
                || self.course.get(name).is_some()
        };
        if let Some((name, about)) = settings.lessons.iter().find(|(name, _)| !exists(name)) {
            return Err(settings.error(about, self.unknown(name)));
        }
        if let Some(entry) = settings.retired.iter().find(|entry| !exists(&entry.get_ref().lesson))
        {
            return Err(settings.error(entry, self.unknown(&entry.get_ref().lesson)));
        }
        for (key, entries) in [("known", &settings.known), ("skip", &settings.skip)] {
            if let Some(place) = entries.iter().position(|entry| !exists(&entry.get_ref().lesson)) {
                return Err(settings.orphan(
                    key,
                    place,
                    self.unknown(&entries[place].get_ref().lesson),
                ));
            }
        }
        Ok(())
    }

    /// The index of the lesson called `name`. If no page stands for it, the bundled lesson is added.
    fn place(&mut self, name: &str) -> Result<usize> {
        if let Some(&place) = self.places.get(&id::key(name)) {
            return Ok(place);
        }
        let lesson = self.course.get(name).ok_or_else(|| anyhow!(self.unknown(name)))?;
        self.push(Entry::bundled(lesson, self.inherited.clone())?);
        Ok(self.entries.len() - 1)
    }

    /// The lesson's declared prerequisites: from its front matter, else `course.toml`, else its module.
    fn declared(&self, place: usize, settings: &Settings) -> Option<Vec<String>> {
        let entry = &self.entries[place];
        let in_settings = || settings.lesson(&entry.id)?.after.clone();
        entry
            .page
            .front
            .after
            .clone()
            .or_else(in_settings)
            .or_else(|| Some(entry.module.as_ref()?.after.clone()))
    }

    /// Makes each page with no declared prerequisites follow the page before it. Returns the indexes of
    /// all lessons, in the order that reports should have.
    fn link_neighbours(&mut self, settings: &Settings) -> Result<Vec<usize>> {
        let mut listed = Vec::new();
        for name in &settings.order {
            let place = self.place(name.get_ref()).map_err(|error| settings.error(name, error))?;
            if listed.contains(&place) {
                return Err(
                    settings.error(name, format!("`{}` is in the order twice", name.get_ref()))
                );
            }
            listed.push(place);
        }
        let in_order: HashSet<usize> = listed.iter().copied().collect();
        let others = (0..self.entries.len()).filter(|place| !in_order.contains(place));
        let (mut bundled, pages): (Vec<usize>, Vec<usize>) =
            others.partition(|&place| self.entries[place].module.is_some());
        bundled.sort_by_key(|&place| {
            self.course.lessons.iter().position(|lesson| lesson.id == self.entries[place].id)
        });

        let folder = |place: usize| self.entries[place].path.as_deref().map(folder_of);
        let neighbours = pages.windows(2).filter(|pair| folder(pair[0]) == folder(pair[1]));
        let pairs: Vec<&[usize]> = listed.windows(2).chain(neighbours).collect();
        // If an earlier page is declared `after` this page, this page cannot follow it: that would be a
        // cycle.
        let mut wanted_earlier: HashSet<usize> = HashSet::new();
        for pair in pairs {
            let earlier = self.declared(pair[0], settings).unwrap_or_default();
            wanted_earlier
                .extend(earlier.iter().filter_map(|name| self.places.get(&id::key(name))));
            if self.declared(pair[1], settings).is_none() && !wanted_earlier.contains(&pair[1]) {
                self.entries[pair[1]].follows = Some(pair[0]);
            }
        }
        Ok([listed, bundled, pages].concat())
    }

    /// Sorts the selected lessons and their ancestors, parents first. The depth-first search does not
    /// recurse, since a folder of pages can be one chain of thousands of lessons.
    fn sort(&mut self, sequence: &[usize], settings: &Settings) -> Result<Vec<usize>> {
        let (mut sorted, mut done) = (Vec::new(), HashSet::new());
        for &start in sequence {
            let (mut path, mut on_path) = (Vec::new(), HashSet::new());
            let mut next = Some(start)
                .filter(|&start| self.entries[start].is_selected && !done.contains(&start));
            while let Some(place) = next.or_else(|| path.last().copied()) {
                if next.take().is_some() {
                    if !on_path.insert(place) {
                        let cycle = path.iter().skip_while(|&&step| step != place).chain([&place]);
                        let ids: Vec<&str> =
                            cycle.map(|&step| self.entries[step].id.as_str()).collect();
                        bail!(
                            "{}: the prerequisites form a cycle: {}",
                            self.entries[place].page.name,
                            ids.join(" → ")
                        );
                    }
                    path.push(place);
                    for name in self.declared(place, settings).unwrap_or_default() {
                        let parent = self.place(&name).with_context(|| {
                            format!("{}: wrong prerequisite", self.entries[place].page.name)
                        })?;
                        self.entries[place].after.push(parent);
                    }
                }
                next = self.entries[place].parents().find(|parent| !done.contains(parent));
                if next.is_none() {
                    path.pop();
                    done.insert(place);
                    sorted.push(place);
                }
            }
        }
        Ok(sorted)
    }
}
