//! Why a folder has no catalog, and where the student's work may be.

use std::path::{Path, PathBuf};

use super::{Code, Diagnosis, StudentFolder};
use crate::course::Lesson;
use crate::text::shell_word;
use crate::warehouse::{Layout, catalog_files};

pub fn no_catalog(student: &StudentFolder, lesson: &Lesson, is_empty: bool) -> Diagnosis {
    let layout = student.course.layout.as_ref();
    let file = layout.map_or("catalog", |layout| &layout.file);
    let found = if is_empty { format!("{file}, with nothing in it") } else { format!("no {file}") };
    let diagnosis = |message: String, cause: &str| {
        Diagnosis::new(
            Code::NoCatalog,
            message,
            found.clone(),
            format!("{file} with the lesson's tables"),
            cause,
        )
    };
    let state =
        if is_empty { "The catalog in this folder is empty" } else { "This folder has no catalog" };
    let is_beside =
        |other: &PathBuf| other.parent() == Some(&student.path) && !other.ends_with(file);
    if let Some(other) = catalog_files(&student.path).into_iter().find(is_beside) {
        let other = other.file_name().unwrap_or_default().display().to_string();
        let cause = "The name after `sqlite:///` in your code is not the page's, so later lessons would open an empty catalog.";
        let found = diagnosis(
            format!("Your catalog is the file {other}, and the lessons use {file}."),
            cause,
        );
        return found.fixed_by_setup(
            student,
            lesson,
            &format!("Write {file} in place of {other} in your code, and"),
        );
    }
    if layout.is_some_and(|layout| has_tables(layout, &student.path)) {
        let cause = format!(
            "The warehouse is here, so the catalog file was deleted, or your code gives it another name than {file}."
        );
        return diagnosis(format!("{state}."), &cause).fixed_by_setup(
            student,
            lesson,
            "Check the name after `sqlite:///` in your code, and",
        );
    }
    let cause = "The first lesson has not been done here. If you have done it, you did it in another folder.";
    // The advice is a question, since the nearby folder may be somebody else's or another course's.
    let elsewhere = match nearby_work(student) {
        Some(near) => format!(
            "Did you do the lessons in {}? Then run `cd {}`, and go on there.",
            near.display(),
            shell_word(&near.to_string_lossy())
        ),
        None => "If you did the lessons in another folder, go there.".into(),
    };
    let found = diagnosis(format!("{state}."), cause);
    if !student.course.prerequisites(lesson).is_empty() {
        return found.fixed_by_setup(student, lesson, &format!("{elsewhere} Or, to start here,"));
    }
    let show = student.show_command(lesson);
    let fix = format!("{elsewhere} Or read the lesson with `{show}`, and run its code here.");
    found.fixed_by(fix, Some(show))
}

fn has_tables(layout: &Layout, folder: &Path) -> bool {
    folder.join(&layout.folder).read_dir().is_ok_and(|mut inside| inside.next().is_some())
}

/// A folder close by that has both the catalog file and a table. Nothing in it is opened.
fn nearby_work(student: &StudentFolder) -> Option<PathBuf> {
    const MOST_VISITED: usize = 2_000;
    if student.is_handed_in {
        return None;
    }
    let layout = student.course.layout.as_ref()?;
    let here = dunce::canonicalize(&student.path).ok()?;
    let has_work = |folder: &PathBuf| {
        *folder != here && folder.join(&layout.file).is_file() && has_tables(layout, folder)
    };
    let is_open = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || (entry.file_type().is_dir()
                && !name.starts_with('.')
                && !name.starts_with(crate::files::BACKUP_PREFIX))
    };
    let below = |top: &Path, depth: usize| {
        let folders = walkdir::WalkDir::new(top)
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_open)
            .flatten();
        folders.take(MOST_VISITED).map(walkdir::DirEntry::into_path).find(has_work)
    };
    let above = || here.ancestors().skip(1).take(5).map(Path::to_path_buf).find(has_work);
    below(&here, 2).or_else(above).or_else(|| below(here.parent()?, 1))
}
