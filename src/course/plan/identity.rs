//! Decides which lesson each page is.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::discover::{Found, Group, stem};
use crate::course::{Course, Lesson, Settings, id};
use crate::files::with_slashes;
use crate::page::Page;
use crate::text::closest;

/// For each page of the group: its id, and its module if it is a bundled lesson's page.
pub fn identify(
    course: &Course,
    bundled_settings: &Settings,
    group: &Group,
    warnings: &mut Vec<String>,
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
    let titles = LazyCell::new(|| bundled_titles(course));

    let catalog = bundled_settings.layout().map(|layout| layout.catalog.as_str());
    let mut ids: Vec<(String, bool)> = Vec::new();
    for Found { path, page, .. } in &group.pages {
        let bundled = |id: &str| course.get(id).map(|lesson| lesson.id.as_str());
        let in_settings = || listed.get(&dunce::canonicalize(path).ok()?).copied();
        let is_about_course = catalog.is_none_or(|name| page.source.contains(name));
        let by_name = || {
            let name = stem(path);
            let is_named_after = |lesson: &Lesson| {
                id::starts_name(&lesson.id, &name) || stem(Path::new(&lesson.page_name)) == name
            };
            // Any course may have an `m3.md`.
            let lesson = course.lessons.iter().find(|lesson| {
                is_named_after(lesson) && (is_about_course || !id::is_short(&lesson.id))
            })?;
            Some(lesson.id.as_str())
        };
        let by_title = || page.titles.iter().find_map(|title| titles.get(&id::key(title)).copied());
        let named = page
            .front
            .lesson
            .as_deref()
            .or_else(|| bundled(page.front.id.as_deref()?))
            .or_else(in_settings);
        let chosen = named.or_else(by_name).or_else(by_title);
        if let Some(id) = chosen
            && named.is_none()
            && !is_about_course
        {
            let advice = "if it is not, give it `lesson: an-id` in its front matter";
            warnings.push(format!(
                "{}: by its name or title, this is the page of the bundled lesson {id}; {advice}",
                page.name
            ));
        }
        if let Some(near) =
            named.filter(|id| bundled(id).is_none()).and_then(|id| closest(id, course.ids()))
        {
            warnings.push(format!("{}: its id is close to the bundled `{near}`, but it is checked as a lesson of its own", page.name));
        }
        ids.push(chosen.map_or_else(
            || (page.front.id.clone().unwrap_or_else(|| stem(path)), false),
            |id| (bundled(id).unwrap_or(id).to_string(), true),
        ));
    }

    // `index.md` may well be in every folder: such pages go by their whole path.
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

/// Each bundled lesson's id, by the key of its page's title.
fn bundled_titles(course: &Course) -> HashMap<String, &str> {
    let key = |lesson: &Lesson| {
        Some(id::key(Page::parse(&lesson.page_name, &lesson.page).ok()?.titles.first()?))
    };
    course.lessons.iter().filter_map(|lesson| Some((key(lesson)?, lesson.id.as_str()))).collect()
}
