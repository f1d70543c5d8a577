//! Makes what a lesson starts from, in a staging folder, with the paths of the student's folder.
//!
//! A page's code only ever runs in a temp folder, so nothing that it does to its working folder
//! reaches the student's files.

use std::path::Path;

use anyhow::{Result, bail};

use super::replay::{self, Solutions};
use super::{Request, scripts};
use crate::course::{Lesson, Session};
use crate::engine::{Native, Script, ScriptOptions, Workbench, has_sandbox};
use crate::files::{Links, Mount, copy_tree};
use crate::page::Exercise;
use crate::progress::Progress;
use crate::student::run::OwnFiles;
use crate::student::scripts::OwnCode;
use crate::student::venv::or_own_python;
use crate::student::{StudentFolder, Syllabus};
use crate::warehouse::{Placement, Warehouse, relocate};

/// Leaves in `staging` what the lessons before `lesson` make, with the paths of `home`.
///
/// Returns notes for the student.
pub fn stage(
    student: &StudentFolder,
    lesson: &Lesson,
    staging: &Path,
    home: &Path,
    request: &Request,
) -> Result<Vec<String>> {
    let (course, mut notes) = (student.course, Vec::new());
    let bench = match replay::is_native(course, lesson) {
        true => run_modules(course, lesson, home)?,
        false => run_pages(student, lesson, home, request, &mut notes)?,
    };
    notes.extend(scripts::leave_to_the_student(student, lesson, &bench)?);
    copy_tree(&bench.work(), staging, Links::Kept)?;
    if bench.seen_work() != home {
        relocate(staging, bench.seen_work(), home)?;
    }
    drop(bench);
    refuse_lost_tables(course, staging, home)?;
    Ok(notes)
}

fn run_modules(course: &Syllabus, lesson: &Lesson, home: &Path) -> Result<Workbench> {
    let bench = Workbench::new("lessoncheck-", false)?.seen_at(home);
    let bench = replay::start_of(course, lesson, &Native, bench, &Solutions::new())?;
    // Even the first lesson gets a catalog, which shows the student that this is the folder.
    Session::new(&bench.work(), bench.seen_work(), course.layout.as_ref()).write()?;
    if let Some(layout) = &course.layout {
        std::fs::create_dir_all(bench.work().join(&layout.folder))?;
    }
    Ok(bench)
}

fn run_pages(
    student: &StudentFolder,
    lesson: &Lesson,
    home: &Path,
    request: &Request,
    notes: &mut Vec<String>,
) -> Result<Workbench> {
    let course = student.course;
    let earlier =
        Vec::from_iter(course.prerequisites(lesson).into_iter().map(|it| course.entry(it)));
    let (python, note) = or_own_python(request.python.clone(), home, &earlier);
    if !earlier.is_empty() {
        notes.extend(note);
    }
    let is_sandboxed =
        request.python.is_sandboxed || course.entry(lesson).settings.sandbox || has_sandbox();
    let mut script = Script::new(
        ScriptOptions { is_sandboxed, never_forks: true, may_lack_bash: true, ..python },
        Progress::on_stderr(),
    );
    script.prepare(earlier.iter().copied())?;
    let mut solutions = Solutions::new();
    if earlier.iter().flat_map(|entry| &entry.page.exercises).any(Exercise::is_withheld) {
        let own = OwnFiles::of(student, lesson, &OwnCode::of(student), &[])?;
        // This refuses code that could reach the student's folder.
        own.empty_bench(student, is_sandboxed)?;
        solutions = own.solutions();
    }
    let mut bench = Workbench::new("lessoncheck-", false)?;
    if is_sandboxed {
        bench = bench.confined();
        // A sandbox can show the temp folder at the student's path, and then no path needs rewriting.
        if !sandbox_mounts_part_of(home, course, lesson, &script) {
            bench = bench.seen_at(home);
        }
    }
    replay::start_of(course, lesson, &script, bench, &solutions)
}

/// Whether the sandbox mounts something that lies in `home`, such as the student's `.venv`. If the
/// working folder were mounted at `home`, it would then contain that mount too.
fn sandbox_mounts_part_of(
    home: &Path,
    course: &Syllabus,
    lesson: &Lesson,
    script: &Script,
) -> bool {
    course.prerequisites(lesson).iter().map(|it| course.entry(it)).any(|entry| {
        let allows = &entry.settings.sandbox_allows;
        let opened = allows.read.iter().chain(&allows.write);
        let opened = opened.filter_map(|it| dunce::canonicalize(entry.settings.root.join(it)).ok());
        let python = script.installation(entry).into_iter().flat_map(|python| python.files());
        opened.chain(python).any(|path| path.starts_with(home))
    })
}

/// Fails if a staged table has its files outside the working folder. The home and temp folders that the
/// lessons ran with are deleted by then, with any table that they held.
fn refuse_lost_tables(course: &Syllabus, staging: &Path, home: &Path) -> Result<()> {
    let mount = Mount { seen: home.into(), real: staging.into() };
    let Ok(staged) = Warehouse::open_mounted(staging, &[mount], course.layout.as_ref(), None)
    else {
        return Ok(());
    };
    for row in staged.tables() {
        if matches!(staged.placement(row), Placement::Moved(_)) {
            bail!(
                "the earlier lessons keep the files of {} outside their working folder, so `setup` cannot hand them over; do those lessons yourself",
                row.name()
            );
        }
    }
    Ok(())
}
