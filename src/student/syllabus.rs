//! The course as students and teachers meet it: its lessons in order, with what each one leaves.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

use super::scripts::{Wanted, wanted};
use crate::course::{Aspect, Course, Entry, Fact, Lesson, Plan, Settings, id};
use crate::page::Page;
use crate::syntax::imports::Imports;
use crate::warehouse::Layout;

pub struct Syllabus {
    /// The same plan that `verify` runs for the whole course.
    pub(super) plan: Plan,
    /// One lesson for each entry of the plan, in the same order.
    pub lessons: Vec<Lesson>,
    /// Where the catalog and the warehouse lie. `None` if the course leaves that to its pages' code.
    pub layout: Option<Layout>,
    /// The folder of a course of pages.
    pub pages: Option<PathBuf>,
    /// For each lesson, the files that a student writes.
    wanted: OnceLock<Vec<Vec<Wanted>>>,
    /// What the code of all the pages, with their tests, imports.
    imports: OnceLock<Vec<Imports>>,
}

impl Syllabus {
    pub fn new(course: &Course, pages: Option<&Path>) -> Result<Self> {
        if let Some(pages) = pages {
            ensure!(pages.exists(), "{}: no such course", pages.display());
        }
        let plan = Plan::new(course, pages.as_slice())?;
        let lessons = (0..plan.entries.len()).map(|place| lesson(&plan, place)).collect();
        let layout = plan.entries.iter().find_map(|entry| entry.settings.layout()).cloned();
        let (wanted, imports) = Default::default();
        Ok(Self { plan, lessons, layout, pages: pages.map(Into::into), wanted, imports })
    }

    pub fn find(&self, name: &str) -> Result<&Lesson> {
        let ids = || self.lessons.iter().map(|lesson| lesson.id.as_str()).collect::<Vec<_>>();
        let found = self.lessons.iter().find(|lesson| id::same(&lesson.id, name));
        found.with_context(|| id::unknown(name, &ids()))
    }

    /// The lesson's place in the running order.
    pub fn place(&self, lesson: &Lesson) -> usize {
        self.lessons.iter().position(|own| own.id == lesson.id).unwrap_or(0)
    }

    pub fn entry(&self, lesson: &Lesson) -> &Entry {
        &self.plan.entries[self.place(lesson)]
    }

    /// Whether a folder's tables can show anything about some lesson.
    pub fn has_tables(&self) -> bool {
        self.lessons.iter().any(|lesson| lesson.student_facts().next().is_some())
    }

    /// The settings of a lesson that keeps its tables on servers and not in a folder, if the course has
    /// one.
    pub fn on_servers(&self) -> Option<&Settings> {
        let mut all = self.plan.entries.iter().map(|entry| &*entry.settings);
        all.find(|settings| !matches!(settings.remote(), Ok(None)))
    }

    /// The entries of `lesson` and of all that it builds on.
    pub(super) fn route(&self, lesson: &Lesson) -> Vec<&Entry> {
        let earlier = self.prerequisites(lesson).into_iter().map(|it| self.entry(it));
        earlier.chain([self.entry(lesson)]).collect()
    }

    pub(super) fn wanted(&self) -> &[Vec<Wanted>] {
        self.wanted.get_or_init(|| self.plan.entries.iter().map(wanted).collect())
    }

    /// Whether some lesson has a file of the same name, in whichever folder.
    pub(super) fn names_a_file(&self, path: &str) -> bool {
        self.wanted().iter().flatten().any(|wanted| wanted.has_the_name_of(path))
    }

    /// Whether the code of some page, or one of its tests, imports the file.
    pub(super) fn imports(&self, file: &str) -> bool {
        let read = || {
            let pages = self.plan.entries.iter().map(|entry| &entry.page);
            pages.flat_map(code_of).map(|code| Imports::of(code, "")).collect()
        };
        self.imports.get_or_init(read).iter().any(|it| it.imported.iter().any(|path| path == file))
    }

    /// Whether `path` is a file that a page includes, and so is the course's and no student's.
    pub(super) fn includes(&self, path: &Path) -> bool {
        let mut included = self.plan.entries.iter().flat_map(|entry| &entry.page.included);
        included.any(|file| dunce::canonicalize(path).is_ok_and(|real| real == *file))
    }

    /// Whether `file` is an exercise, and `code` is empty or only its starter.
    pub(super) fn is_untouched(&self, file: &str, code: &str) -> bool {
        let mut exercises = self.plan.entries.iter().flat_map(|entry| &entry.page.exercises);
        exercises.any(|exercise| exercise.file == file && exercise.is_untouched(code))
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

/// The code of a page's steps, starters and tests.
pub(super) fn code_of(page: &Page) -> impl Iterator<Item = &String> {
    let starters = page.exercises.iter().flat_map(|exercise| &exercise.starter);
    let tests = page.exercises.iter().flat_map(|exercise| &exercise.tests).map(|test| &test.code);
    page.steps.iter().map(|step| &step.code).chain(starters).chain(tests)
}

/// The entry's module with all of the entry's final facts. A page with no module gets a stand-in
/// `Lesson`.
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

/// The tables that a page surely writes to: no earlier page names the table, or an earlier page states
/// the same fact with another value.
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
