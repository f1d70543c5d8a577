//! The files of earlier lessons that pages import, and which of them `setup` gives to a student.

use super::wanted::{WantedKind, wanted};
use crate::course::Lesson;
use crate::engine::scripts_of;
use crate::student::Syllabus;
use crate::syntax::imports::Imports;

/// The last line of a file that `setup` wrote. Such a file is not the student's work.
const MARK: &str = "# `lessoncheck setup` wrote this file.";

pub struct Helper<'a> {
    pub name: &'a str,
    pub code: String,
    /// The file's lesson is not scored by this file, so `setup` may write it.
    pub is_given: bool,
}

impl Helper<'_> {
    pub fn marked(&self) -> String {
        format!("{}\n{MARK}\n", self.code)
    }
}

pub(super) fn is_marked(code: &str) -> bool {
    code.trim_end().ends_with(MARK)
}

/// The scripts of `lesson` that some page or test imports, except for exercises.
pub fn helpers_of<'a>(course: &'a Syllabus, lesson: &Lesson) -> Vec<Helper<'a>> {
    let (entry, mut helpers) = (course.entry(lesson), Vec::new());
    let steps = &entry.page.steps;
    let has_other_work = !lesson.changes.is_empty()
        || wanted(entry).iter().any(|it| {
            it.kind == WantedKind::Exercise
                || (it.kind == WantedKind::Named && !course.imports(it.name()))
        });
    for members in scripts_of(steps) {
        let first = &steps[members[0]];
        let Some(name) = first.file.as_deref().filter(|name| course.imports(name)) else {
            continue;
        };
        if entry.page.exercises.iter().any(|exercise| exercise.file == name) {
            continue;
        }
        let is_tested = entry.page.claims.iter().any(|it| Imports::of(&it.code, "").uses(name));
        let code = Vec::from_iter(members.iter().map(|&member| &*steps[member].code)).join("\n");
        helpers.push(Helper {
            name,
            code,
            is_given: first.hidden || (has_other_work && !is_tested),
        });
    }
    helpers
}
