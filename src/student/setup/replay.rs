//! Does the lessons before one, by their modules if they all have one, and else by their pages' code.

use std::path::Path;

use anyhow::Result;

use crate::course::Lesson;
use crate::engine::{Engine, Native, Workbench, scripts_of};
use crate::files::create_plain_folders;
use crate::record::EngineKind;
use crate::student::Syllabus;
use crate::syntax::imports::Imports;

pub fn is_native(course: &Syllabus, lesson: &Lesson) -> bool {
    let mut earlier = course.prerequisites(lesson).into_iter().map(|it| course.entry(it));
    course.layout.is_some()
        && earlier.all(|entry| entry.module.is_some() && Native::check_fit(entry).is_ok())
}

/// `bench` in the state that `lesson` starts from.
pub fn start_of(
    course: &Syllabus,
    lesson: &Lesson,
    engine: &dyn Engine,
    bench: Workbench,
) -> Result<Workbench> {
    let bench = crate::run::replay(course.plan.clone(), course.place(lesson), engine, bench)?;
    if engine.kind() == EngineKind::Native {
        let folder = bench.work();
        let earlier = course.prerequisites(lesson).into_iter().flat_map(|it| scripts(course, it));
        for (name, code) in earlier.filter_map(|(name, helper)| Some((name, helper?))) {
            create_plain_folders(&folder, Path::new(name).parent().unwrap_or(Path::new("")))?;
            std::fs::write(folder.join(name), format!("{code}\n"))?;
        }
    }
    Ok(bench)
}

/// The files that a lesson has the student type. One that some page imports comes with its code.
pub fn scripts<'a>(
    course: &'a Syllabus,
    lesson: &Lesson,
) -> impl Iterator<Item = (&'a str, Option<String>)> {
    let steps = &course.entry(lesson).page.steps;
    scripts_of(steps).into_iter().filter_map(move |members| {
        let name = steps[members[0]].file.as_deref()?;
        let mut all_steps = course.plan.entries.iter().flat_map(|entry| &entry.page.steps);
        let is_helper = all_steps.any(|step| Imports::of(&step.code, "").uses(name));
        let code =
            || members.iter().map(|&member| &*steps[member].code).collect::<Vec<_>>().join("\n");
        Some((name, is_helper.then(code)))
    })
}
