//! Runs a lesson's prerequisites: by their modules if they all have one, and otherwise by their pages'
//! code.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::course::{Lesson, Spoilers};
use crate::engine::{Engine, Native, Workbench};
use crate::files::{create_plain_folders, remove_any};
use crate::record::EngineKind;
use crate::student::Syllabus;
use crate::student::scripts::helpers_of;

/// A student's code, by the name of its file.
pub type Solutions = BTreeMap<String, String>;

/// Whether the native engine can build the state that `lesson` starts from.
pub fn is_native(course: &Syllabus, lesson: &Lesson) -> bool {
    let mut earlier = course.prerequisites(lesson).into_iter().map(|it| course.entry(it));
    course.layout.is_some()
        && earlier.all(|entry| entry.module.is_some() && Native::check_fit(entry).is_ok())
}

/// Returns `bench` in the state that `lesson` starts from. A handout has no solutions, so the student's `own`
/// code solves its earlier exercises.
pub fn start_of(
    course: &Syllabus,
    lesson: &Lesson,
    engine: &dyn Engine,
    bench: Workbench,
    own: &Solutions,
) -> Result<Workbench> {
    let (mut plan, mut borrowed) = (course.plan.clone(), Vec::new());
    for earlier in course.prerequisites(lesson) {
        let page = &mut plan.entries[course.place(earlier)].page;
        for exercise in page.exercises.iter().filter(|exercise| exercise.is_withheld()) {
            let code = own.get(&exercise.file).or(exercise.starter.as_ref());
            exercise.solve_with(code.map_or("", String::as_str), &mut page.steps);
            borrowed.push(format!("{} of lesson {}", exercise.file, earlier.id));
        }
    }
    let bench = match crate::run::replay(plan, course.place(lesson), engine, bench) {
        Err(error) if !borrowed.is_empty() => {
            let files = borrowed.join(" and ");
            return Err(error.context(format!(
                "lesson {} builds on your own {files}; do that first",
                lesson.id
            )));
        }
        replayed => replayed?,
    };
    if engine.kind() == EngineKind::Native {
        for helper in course.prerequisites(lesson).into_iter().flat_map(|it| helpers_of(course, it))
        {
            write_file(&bench, helper.name, &format!("{}\n", helper.code))?;
        }
    }
    Ok(bench)
}

/// Removes from a bench the files of the earlier exercises, and any other file that gives away a
/// solution.
pub fn remove_solutions(course: &Syllabus, lesson: &Lesson, bench: &Workbench) -> Result<()> {
    let earlier = course.prerequisites(lesson).into_iter().map(|it| &course.entry(it).page);
    for exercise in earlier.flat_map(|page| &page.exercises) {
        remove_inside(&bench.work(), &exercise.file)?;
    }
    let spoilers = Spoilers::of(&course.plan);
    if spoilers.is_empty() {
        return Ok(());
    }
    for root in bench.state_mounts().into_iter().map(|it| it.real) {
        for file in walkdir::WalkDir::new(&root).into_iter().flatten() {
            if file.file_type().is_file()
                && spoilers.may_be_in(file.path(), file.path().strip_prefix(&root)?)
            {
                remove_any(file.path())?;
            }
        }
    }
    Ok(())
}

pub fn write_file(bench: &Workbench, name: &str, code: &str) -> Result<()> {
    create_plain_folders(&bench.work(), Path::new(name).parent().unwrap_or(Path::new("")))?;
    let file = bench.work().join(name);
    remove_any(&file)?;
    Ok(std::fs::write(file, code)?)
}

/// Removes the file `name` from `root`, unless a folder on its path is a symlink. A link that a lesson
/// made may lead to the student's own files.
pub fn remove_inside(root: &Path, name: &str) -> Result<()> {
    if !Path::new(name).ancestors().skip(1).any(|folder| root.join(folder).is_symlink()) {
        crate::files::remove_file(&root.join(name))?;
    }
    Ok(())
}
