//! The files of earlier lessons that a lesson builds on, and that the student has not written.

use anyhow::Result;

use super::given::helpers_of;
use super::own::OwnCode;
use super::wanted::WantedKind;
use crate::course::Lesson;
use crate::student::StudentFolder;
use crate::student::syllabus::code_of;
use crate::syntax::imports::Imports;

pub struct Lack<'a> {
    pub file: &'a str,
    /// The lesson in which the student writes the file.
    pub lesson: &'a Lesson,
    pub is_exercise: bool,
    /// Whether the page imports the file. If not, the page may still need a table that the file makes.
    is_imported: bool,
}

impl Lack<'_> {
    pub fn sentence(&self) -> String {
        let builds = if self.is_imported { "builds" } else { "may build" };
        format!(
            "This lesson {builds} on {}, which you write in lesson {}.",
            self.file, self.lesson.id
        )
    }
}

pub fn lacking<'a>(
    student: &StudentFolder<'a>,
    own: &OwnCode,
    lesson: &Lesson,
) -> Result<Vec<Lack<'a>>> {
    let (course, mut all) = (student.course, Vec::new());
    let imports = Vec::from_iter(code_of(&course.entry(lesson).page).map(|it| Imports::of(it, "")));
    for earlier in course.prerequisites(lesson) {
        for wanted in &course.wanted()[course.place(earlier)] {
            let (file, is_exercise) = (wanted.name(), wanted.kind == WantedKind::Exercise);
            let is_imported = imports.iter().any(|it| it.uses(file));
            let is_needed = match is_exercise {
                // If the course has the solution, the tables that the exercise makes can be built without
                // the student's file.
                true => {
                    is_imported
                        || course.entry(earlier).page.exercises.iter().any(|it| it.is_withheld())
                }
                false => {
                    is_imported
                        && !helpers_of(course, earlier)
                            .iter()
                            .any(|it| it.name == file && it.is_given)
                }
            };
            if is_needed
                && own.find(wanted, student)?.is_none_or(|it| course.is_untouched(file, &it.text))
            {
                all.push(Lack { file, lesson: earlier, is_exercise, is_imported });
            }
        }
    }
    Ok(all)
}
