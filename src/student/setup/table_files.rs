//! Tells a folder's catalog and tables from the other files in it.

use std::path::Path;

use anyhow::Result;

use super::moves::names_in;
use crate::files::with_slashes;
use crate::student::Syllabus;
use crate::warehouse::table_paths;

/// The paths from `folder` of its catalogs, with their journals, and of the folders of its tables.
pub fn table_files(course: &Syllabus, folder: &Path) -> Vec<String> {
    let own: Vec<String> = match &course.layout {
        Some(layout) => vec![layout.file.clone(), layout.folder.clone()],
        None => table_paths(folder).iter().map(|path| with_slashes(path)).collect(),
    };
    let with_journals = own
        .iter()
        .flat_map(|path| ["", "-journal", "-wal", "-shm"].map(|end| format!("{path}{end}")));
    with_journals.filter(|path| folder.join(path).symlink_metadata().is_ok()).collect()
}

/// What `setup --force` moves to a backup folder: the [`table_files`], and nothing beside them.
///
/// The course itself stays. So does a folder that no page names, if it is hidden, as `.local` is, or
/// has its own catalog, as another project does.
pub fn replaced_files(course: &Syllabus, folder: &Path) -> Result<Vec<String>> {
    let home = dunce::canonicalize(folder)?;
    let pages = course.pages.as_ref().and_then(|pages| dunce::canonicalize(pages).ok());
    let holds_the_course =
        |name: &str| pages.as_ref().is_some_and(|pages| pages.starts_with(home.join(name)));
    let tables = table_files(course, &home);
    let is_apart = |name: &str| {
        let is_inside = |path: &&String| path.starts_with(&format!("{name}/"));
        name.starts_with('.') || tables.iter().filter(is_inside).any(|it| home.join(it).is_file())
    };
    let is_of_the_course = |name: &str| {
        let mut steps = course.plan.entries.iter().flat_map(|entry| &entry.page.steps);
        course.layout.is_some() || !is_apart(name) || steps.any(|it| it.code.contains(name))
    };
    let mut names = names_in(&home)?;
    names.retain(|name| is_of_the_course(name) && !holds_the_course(name));
    Ok(names.into_iter().flat_map(|name| paths_with_only_tables(&tables, &home, name)).collect())
}

/// The fewest paths that cover every entry of `tables` at or below `path`, and no other file.
fn paths_with_only_tables(tables: &[String], home: &Path, path: String) -> Vec<String> {
    if !tables.iter().any(|table| Path::new(table).starts_with(&path)) {
        return Vec::new();
    }
    let is_other =
        |entry: &walkdir::DirEntry| !tables.iter().any(|table| home.join(table) == entry.path());
    let walk = walkdir::WalkDir::new(home.join(&path)).follow_root_links(false);
    let mut others = walk.into_iter().filter_entry(is_other);
    if others.all(|entry| entry.is_ok_and(|entry| entry.file_type().is_dir())) {
        return vec![path];
    }
    let inside = names_in(&home.join(&path)).unwrap_or_default().into_iter();
    inside.flat_map(|name| paths_with_only_tables(tables, home, format!("{path}/{name}"))).collect()
}
