//! The course as students and teachers meet it: its lessons in order, with what each one leaves.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::course::{Aspect, Course, Entry, Fact, Lesson, Plan, id};
use crate::warehouse::Layout;

pub struct Syllabus {
    /// The same plan that `verify` runs for the whole course.
    pub(super) plan: Plan,
    /// One for each entry of the plan.
    pub lessons: Vec<Lesson>,
    /// `None` if the course leaves it to its pages where the tables are.
    pub layout: Option<Layout>,
    /// The folder of a course of pages.
    pub pages: Option<PathBuf>,
}

impl Syllabus {
    pub fn new(course: &Course, pages: Option<&Path>) -> Result<Self> {
        if let Some(pages) = pages {
            ensure!(pages.exists(), "{}: no such course", pages.display());
        }
        let plan = Plan::new(course, pages.as_slice())?;
        for settings in plan.entries.iter().map(|entry| &entry.settings) {
            ensure!(
                !settings.has_services() && !settings.has_outside_server(),
                "{}: this course uses servers, and a student's folder does not show what is on those",
                settings.name
            );
        }
        let lessons = (0..plan.entries.len()).map(|place| lesson(&plan, place)).collect();
        let layout = plan.entries.iter().find_map(|entry| entry.settings.layout()).cloned();
        Ok(Self { plan, lessons, layout, pages: pages.map(Into::into) })
    }

    pub fn find(&self, wanted: &str) -> Result<&Lesson> {
        let ids = || self.lessons.iter().map(|lesson| lesson.id.as_str()).collect::<Vec<_>>();
        let found = self.lessons.iter().find(|lesson| id::same(&lesson.id, wanted));
        found.with_context(|| id::unknown(wanted, &ids()))
    }

    /// The lesson's place in the running order.
    pub fn place(&self, lesson: &Lesson) -> usize {
        self.lessons.iter().position(|own| own.id == lesson.id).unwrap_or(0)
    }

    pub fn entry(&self, lesson: &Lesson) -> &Entry {
        &self.plan.entries[self.place(lesson)]
    }

    /// Every lesson that `lesson` builds on, in running order.
    pub fn prerequisites(&self, lesson: &Lesson) -> Vec<&Lesson> {
        self.plan
            .route_to(self.place(lesson))
            .into_iter()
            .map(|place| &self.lessons[place])
            .collect()
    }
}

/// The entry's module with the page's own facts, or for a page with no module one that stands in.
fn lesson(plan: &Plan, place: usize) -> Lesson {
    let entry = &plan.entries[place];
    let is_final = |fact: &&Fact| !fact.is_midway && fact.aspect != Aspect::Blank;
    let facts: Vec<Fact> = entry.facts.iter().filter(is_final).cloned().collect();
    match entry.module.as_deref() {
        Some(module) => Lesson { facts, ..module.clone() },
        None => Lesson {
            changes: changed_tables(plan, place, &facts),
            facts,
            ..Lesson::new(&entry.id, "")
        },
    }
}

/// The tables that a page surely writes to: no earlier page names them, or one states otherwise.
fn changed_tables(plan: &Plan, place: usize, facts: &[Fact]) -> Vec<String> {
    let earlier: Vec<&Entry> =
        plan.route_to(place).into_iter().map(|at| &plan.entries[at]).collect();
    let mut stated: HashMap<(&str, &str), &Option<String>> = HashMap::new();
    for entry in &earlier {
        for fact in entry.facts.iter().filter(|fact| !fact.is_midway) {
            stated.insert((fact.table.as_deref().unwrap_or(""), &fact.name), &fact.declared);
        }
    }
    let mut tables: Vec<String> = Vec::new();
    for fact in facts {
        let Some(table) = &fact.table else { continue };
        let short_name = table.rsplit('.').next().unwrap_or(table);
        let names_it = |entry: &&Entry| entry.page.source.contains(short_name);
        let is_changed = match stated.get(&(table.as_str(), fact.name.as_str())) {
            Some(value) => value.is_some() && **value != fact.declared,
            None => !earlier.iter().any(names_it),
        };
        if is_changed && !tables.contains(table) {
            tables.push(table.clone());
        }
    }
    tables
}
