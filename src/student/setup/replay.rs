//! Does the lessons before one, by their modules if they all have one, and else by their pages' code.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::course::{Lesson, Session};
use crate::engine::{Engine, Script, Start, Workbench, perform, scripts_of};
use crate::files::create_plain_folders;
use crate::record::LessonRecord;
use crate::student::Syllabus;
use crate::syntax::imports::Imports;

pub fn is_native(course: &Syllabus, lesson: &Lesson) -> bool {
    course.layout.is_some()
        && course.prerequisites(lesson).iter().all(|it| course.entry(it).module.is_some())
}

/// Works in `folder`, and stores paths as if that were `home`.
pub fn by_modules(course: &Syllabus, lesson: &Lesson, folder: &Path, home: &Path) -> Result<()> {
    let mut session = Session::new(folder, home, course.layout.as_ref());
    session.write()?;
    if let Some(layout) = &course.layout {
        std::fs::create_dir_all(folder.join(&layout.folder))?;
    }
    for earlier in course.prerequisites(lesson) {
        let done = earlier.steps.iter().try_for_each(|step| perform(step, &mut session));
        done.with_context(|| format!("cannot replay lesson {}", earlier.id))?;
        for (name, code) in
            scripts(course, earlier).filter_map(|(name, helper)| Some((name, helper?)))
        {
            create_plain_folders(folder, Path::new(name).parent().unwrap_or(Path::new("")))?;
            std::fs::write(folder.join(name), format!("{code}\n"))?;
        }
    }
    Ok(())
}

pub fn by_pages(
    course: &Syllabus,
    lesson: &Lesson,
    script: &Script,
    bench: &mut Workbench,
) -> Result<()> {
    for earlier in course.prerequisites(lesson) {
        let entry = course.entry(earlier);
        bench.copy_data(entry)?;
        let steps =
            script.run_steps(entry, &entry.page.name, &entry.page.steps, bench, Start::Fresh)?;
        if let Some(place) = (LessonRecord { steps, ..Default::default() }).new_crash(entry) {
            bail!("the course's own code for lesson {} has an error: {place}", earlier.id);
        }
    }
    Ok(())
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
