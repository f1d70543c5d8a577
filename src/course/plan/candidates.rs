//! Groups the files that may be pages by their course, before any of them is read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Plan;
use super::discover::folder_of;
use super::roots::{Roots, SETTINGS_FILE};
use super::walk::{check_page_count, has_page_extension, is_for_a_tool, walk};
use crate::course::Settings;

pub struct CandidateFile {
    pub path: PathBuf,
    /// The argument that asked for this file; `None` if it may only be a prerequisite.
    pub asked_by: Option<PathBuf>,
}

/// The candidate files of one course, or the files that belong to no course.
#[derive(Default)]
pub struct Candidates {
    pub settings: Arc<Settings>,
    /// Keyed by real path, so that a page with two names is checked once.
    pub files: HashMap<PathBuf, CandidateFile>,
    /// The folder that a sandboxed run may read from.
    limit: PathBuf,
}

/// Keyed by the real path of each course's folder. `None` is for files that belong to no course.
type Courses = BTreeMap<Option<PathBuf>, Candidates>;

/// Finds the candidates under `plan.paths`. Also adds notes about links to `plan.notes`, and the
/// courses' files to `plan.files`.
pub fn find(roots: &mut Roots, plan: &mut Plan) -> Result<Vec<Candidates>> {
    let mut courses = Courses::new();
    for argument in plan.paths.clone() {
        add_asked(&argument, roots, &mut courses, plan)?;
    }
    check_page_count(courses.values().map(|course| course.files.len()).sum())?;
    for (root, course) in &mut courses {
        if let Some(root) = root {
            add_unasked(root, roots, course, plan)?;
        }
    }
    Ok(courses.into_values().collect())
}

fn add_asked(
    argument: &Path,
    roots: &mut Roots,
    courses: &mut Courses,
    plan: &mut Plan,
) -> Result<()> {
    let is_page = !argument.is_dir() && !argument.ends_with(SETTINGS_FILE);
    let folder = if argument.is_dir() { argument } else { folder_of(argument) };
    let home = roots.home_of_folder(folder);
    let limit = home.as_ref().map_or_else(|| real(folder), |home| Ok(home.root.clone()))?;
    roots.keep_in_checkout(&limit)?;
    let outer = settings_of(&folder.join(SETTINGS_FILE), roots, &limit)?;

    let mut files = vec![argument.to_path_buf()];
    if !is_page {
        let found = walk(folder, |path, is_link| {
            // A course's `exclude` also leaves out the pages of a course inside it.
            let below = path.strip_prefix(folder.strip_prefix(".").unwrap_or(folder))?;
            let fits = |inside: &Path| outer.exclude.fit(&inside.join(below), is_link);
            if home.as_ref().is_some_and(|home| fits(&home.inside)) {
                plan.files.extend(has_page_extension(path).then(|| path.into()));
                return Ok(false);
            }
            let settings = settings_of(path, roots, &limit)?;
            Ok(is_taken(path, is_link, &settings, roots, plan))
        })?;
        plan.notes.extend(found.notes);
        files = found.files;
    }
    for path in files {
        roots.keep_within(&path, &limit)?;
        let settings = settings_of(&path, roots, &limit)?;
        let course =
            courses.entry(roots.home_of_file(&path).map(|home| home.root)).or_insert_with(|| {
                Candidates { settings, files: HashMap::new(), limit: limit.clone() }
            });
        plan.files.push(path.clone());
        let asked_by = Some(argument.into());
        course.files.entry(real(&path)?).or_insert(CandidateFile { path, asked_by });
    }
    Ok(())
}

/// Adds the course's other pages, since a requested page may need them as prerequisites.
fn add_unasked(
    root: &Path,
    roots: &mut Roots,
    course: &mut Candidates,
    plan: &mut Plan,
) -> Result<()> {
    let found = walk(&Path::new(".").join(&course.settings.root), |path, is_link| {
        let is_own = roots.home_of_file(path).is_some_and(|home| home.root == root);
        Ok(is_own && is_taken(path, is_link, &course.settings, roots, plan))
    })?;
    for path in found.files {
        roots.keep_within(&path, &course.limit)?;
        course.files.entry(real(&path)?).or_insert(CandidateFile { path, asked_by: None });
    }
    Ok(())
}

/// Whether a file is to be read, or a link to a folder followed.
fn is_taken(
    path: &Path,
    is_link: bool,
    settings: &Settings,
    roots: &mut Roots,
    plan: &mut Plan,
) -> bool {
    let inside = roots.home_of_file(path).map(|home| home.inside).unwrap_or_default();
    if !is_link {
        if !has_page_extension(path) && !settings.include.fit(&inside, false) {
            return false;
        }
        plan.files.push(path.into());
        if is_for_a_tool(path) && !settings.include.fit(&inside, false) {
            return false;
        }
    }
    !settings.exclude.fit(&inside, is_link)
}

fn settings_of(file: &Path, roots: &mut Roots, limit: &Path) -> Result<Arc<Settings>> {
    match roots.home_of_file(file) {
        Some(home) => roots.settings(&home.root, file, limit),
        None => Ok(Arc::default()),
    }
}

fn real(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).with_context(|| format!("{}: cannot be read", path.display()))
}
