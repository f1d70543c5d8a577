//! Decides which lesson each page is.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::Entry;
use super::discover::{DiscoveredPage, PageGroup, stem};
use crate::course::{Course, Lesson, Settings, id};
use crate::files::with_slashes;
use crate::page::Page;
use crate::text::{closest, some_of};

/// For each page of the group: its id, and its module if it is a bundled lesson's page.
pub fn identify(
    course: &Course,
    bundled_settings: &Settings,
    group: &PageGroup,
    notes: &mut Vec<String>,
) -> Result<Vec<(String, Option<Arc<Lesson>>)>> {
    let settings = &group.settings;
    let mut listed: HashMap<_, &str> = HashMap::new();
    for (lesson, about) in &settings.lessons {
        if let Some(page) = &about.get_ref().page {
            let real = dunce::canonicalize(settings.root.join(page));
            listed.insert(
                real.map_err(|error| {
                    settings.error(about, format!("cannot read the page `{page}`: {error}"))
                })?,
                lesson,
            );
        }
    }
    let titles = LazyCell::new(|| BundledTitles::of(course));

    let catalog = bundled_settings.layout().map(|layout| layout.catalog.as_str());
    let mut ids: Vec<(String, bool)> = Vec::new();
    for DiscoveredPage { path, page, .. } in &group.pages {
        let bundled = |id: &str| course.get(id).map(|lesson| lesson.id.as_str());
        let in_settings = || listed.get(&dunce::canonicalize(path).ok()?).copied();

        let name = stem(path);
        let by_name = course.lessons.iter().find(|lesson| {
            id::starts_name(&lesson.id, &name) || stem(Path::new(&lesson.page_name)) == name
        });
        let by_title = || page.titles.iter().find_map(|title| titles.lesson_with(title));
        let named = page.front.lesson.as_deref().or_else(|| bundled(page.front.id.as_deref()?));
        let named = named.or_else(in_settings);
        let guessed = if named.is_some() { None } else { by_name.or_else(by_title) };
        let mut chosen = named;
        match guessed {
            Some(lesson) if is_about(page, lesson, catalog) => chosen = Some(&lesson.id),
            // A short name such as `m3.md` could be in any course, so it gets no note.
            Some(lesson) if !id::is_short(&lesson.id) => notes.push(format!(
                "{}: it is named like the bundled lesson {1} and never names that lesson's tables, so it is a lesson of its own; `lesson: {1}` in its front matter would make it that lesson's page",
                page.name, lesson.id
            )),
            _ => {}
        }
        if let Some(near) =
            named.filter(|id| bundled(id).is_none()).and_then(|id| closest(id, course.ids()))
        {
            notes.push(format!("{}: its id is close to the bundled `{near}`, but it is checked as a lesson of its own", page.name));
        }
        ids.push(chosen.map_or_else(
            || (page.front.id.clone().unwrap_or_else(|| stem(path)), false),
            |id| (bundled(id).unwrap_or(id).to_string(), true),
        ));
    }

    // Pages that share a name, such as an `index.md` in every folder, use their path as their id.
    let mut uses: HashMap<String, usize> = HashMap::new();
    for (id, _) in &ids {
        *uses.entry(id::key(id)).or_default() += 1;
    }
    let mut owners: HashMap<String, &str> = HashMap::new();
    let mut unique = Vec::new();
    for ((mut id, is_chosen), found) in ids.into_iter().zip(&group.pages) {
        if !is_chosen && uses[&id::key(&id)] > 1 {
            let inside = found.path.strip_prefix(&settings.root).unwrap_or(&found.path);
            id = with_slashes(&inside.with_extension(""));
            id = if owners.contains_key(&id::key(&id)) { with_slashes(inside) } else { id };
        }
        ensure!(!id.trim().is_empty(), "{}: the lesson's id is empty", found.page.name);
        if let Some(other) = owners.insert(id::key(&id), &found.page.name) {
            bail!(
                "{other} and {} are both the page of lesson {id}; remove one, or check them one at a time",
                found.page.name
            );
        }
        let module = if is_chosen { course.get(&id).cloned() } else { None };
        unique.push((id, module));
    }
    Ok(unique)
}

/// Finds a bundled lesson by its title, without parsing the pages that cannot have that title.
struct BundledTitles<'a>(Vec<BundledTitle<'a>>);

struct BundledTitle<'a> {
    lesson: &'a Arc<Lesson>,
    page_in_lower_case: String,
    /// The [`id::key`] of the page's title, once the page has been parsed.
    key: OnceCell<Option<String>>,
}

impl<'a> BundledTitles<'a> {
    fn of(course: &'a Course) -> Self {
        let unparsed = |lesson: &'a Arc<Lesson>| BundledTitle {
            lesson,
            page_in_lower_case: lesson.page.chars().flat_map(char::to_lowercase).collect(),
            key: OnceCell::new(),
        };
        Self(course.lessons.iter().map(unparsed).collect())
    }

    fn lesson_with(&self, title: &str) -> Option<&'a Arc<Lesson>> {
        let wanted = id::key(title);
        let has_it = |BundledTitle { lesson, page_in_lower_case, key }: &&BundledTitle| {
            let parse = || {
                Some(id::key(Page::parse(&lesson.page_name, &lesson.page).ok()?.titles.first()?))
            };
            wanted.split('-').all(|word| page_in_lower_case.contains(word))
                && key.get_or_init(parse).as_ref() == Some(&wanted)
        };
        Some(self.0.iter().rfind(has_it)?.lesson)
    }
}

/// Whether `page` mentions a table that the bundled lesson's own page mentions. For a lesson with no
/// such table, whether `page` mentions the catalog, if the course has one.
fn is_about(page: &Page, lesson: &Lesson, catalog: Option<&str>) -> bool {
    let tables: Vec<&str> = own_tables(lesson).collect();
    match tables.as_slice() {
        [] => catalog.is_none_or(|name| page.source.contains(name)),
        tables => tables.iter().any(|table| page.source.contains(table)),
    }
}

fn own_tables(lesson: &Lesson) -> impl Iterator<Item = &str> {
    let tables = lesson.facts.iter().filter_map(|fact| fact.table.as_deref()?.rsplit('.').next());
    tables.filter(|table| lesson.page.contains(table))
}

/// For a folder that holds part of the bundled course: a note that lists the lessons with no page there.
///
/// A page whose file name and title both changed is not matched to its module, so the module's facts
/// and claims would go unchecked in silence.
pub fn absent_lessons(course: &Course, entries: &[Entry]) -> Option<String> {
    let modules: Vec<&Lesson> =
        entries.iter().filter_map(|entry| entry.module.as_deref()).collect();
    let tables = || {
        course
            .lessons
            .iter()
            .flat_map(|lesson| &lesson.facts)
            .filter_map(|fact| fact.table.as_ref())
    };
    let names_a_table = |entry: &Entry| tables().any(|table| entry.page.source.contains(table));
    if modules.is_empty() && !entries.iter().any(names_a_table) {
        return None;
    }
    let has_companions = modules.iter().any(|module| module.is_companion);
    let absent: Vec<&str> = (course.lessons.iter())
        .filter(|lesson| has_companions || !lesson.is_companion)
        .filter(|lesson| modules.iter().all(|module| module.id != lesson.id))
        .map(|lesson| lesson.id.as_str())
        .collect();
    (!absent.is_empty()).then(|| format!(
        "no page here stands for these bundled lessons, so their facts and claims were not checked: {}. `lesson: ID` in a page's front matter makes it stand for one",
        some_of(&absent, 24)
    ))
}
