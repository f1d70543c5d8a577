//! Which scripts `setup` hands over: helper files and starters, and nothing that earns a point.

use std::path::Path;

use anyhow::Result;

use super::replay::{remove_inside, remove_solutions, write_file};
use crate::course::{Lesson, Spoilers};
use crate::engine::Workbench;
use crate::page::bare_lines;
use crate::student::StudentFolder;
use crate::student::scripts::{Lack, OwnCode, helpers_of, lacking};

/// Removes the earlier lessons' scripts from `bench`, and writes the helpers and starters that the
/// student is given. Returns a note on each starter, and on each script that the student needs and lacks.
pub fn leave_to_the_student(
    student: &StudentFolder,
    lesson: &Lesson,
    bench: &Workbench,
) -> Result<Vec<String>> {
    let (course, own) = (student.course, OwnCode::of(student));
    let page = &course.entry(lesson).page;
    let mut notes = Vec::from_iter(lacking(student, &own, lesson)?.iter().map(Lack::sentence));
    remove_solutions(course, lesson, bench)?;
    for earlier in course.prerequisites(lesson) {
        for name in course.entry(earlier).page.steps.iter().flat_map(|step| &step.file) {
            remove_inside(&bench.work(), name)?;
        }
        let mut given = helpers_of(course, earlier);
        given.retain(|helper| helper.is_given);
        for helper in &given {
            let is_there = own
                .read(helper.name)
                .is_ok_and(|it| bare_lines(&it.text) == bare_lines(&helper.code));
            if !is_there {
                write_file(bench, helper.name, &helper.marked())?;
            }
        }
    }
    let spoilers = Spoilers::of(&course.plan);
    for exercise in
        page.exercises.iter().filter(|it| student.path.join(&it.file).symlink_metadata().is_err())
    {
        // A starter may begin where an earlier exercise ended, and would then earn that one.
        let spoils = |starter: &&String| spoilers.found_in(starter, Path::new("")).is_some();
        if let Some(starter) = exercise.starter.as_ref().filter(|starter| !spoils(starter)) {
            write_file(bench, &exercise.file, &format!("{starter}\n"))?;
            notes.push(format!("{} has the code that the exercise starts with.", exercise.file));
        }
    }
    Ok(notes)
}
