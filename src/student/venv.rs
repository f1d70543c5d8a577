//! A student's own virtual environment, which saves installing the course's packages again.

use std::path::{Path, PathBuf};

use crate::course::Entry;
use crate::engine::{AsOf, ScriptOptions};

/// Returns `options` with the virtual environment in `folder` as their Python, and a note that says so,
/// if that environment can run `lessons`. Otherwise `options` are returned unchanged.
pub fn or_own_python(
    options: ScriptOptions,
    folder: &Path,
    lessons: &[&Entry],
) -> (ScriptOptions, Option<String>) {
    // The environment's Python starts outside the sandbox first, which `--sandbox` does not allow.
    let is_left_open = options.python.is_none()
        && options.with.is_empty()
        && options.as_of == AsOf::OfTheCourse
        && !options.is_sandboxed;
    if !is_left_open {
        return (options, None);
    }
    let found = [".venv", "venv"].into_iter().find_map(|name| {
        let python: PathBuf = folder.join(name);
        let is_environment = python.join("pyvenv.cfg").is_file();
        let own = ScriptOptions { python: Some(python), ..options.clone() };
        let note =
            format!("Your {name} has the packages that the course needs, so the code ran with it.");
        (is_environment && own.has_all_for(lessons)).then_some((own, Some(note)))
    });
    found.unwrap_or((options, None))
}
