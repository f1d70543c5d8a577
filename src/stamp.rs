//! Adds files to a cache key by their metadata, without reading their contents.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::platform;
use crate::text::is_among;

/// Adds a file's path, mode, size and time of change.
pub fn file(key: &mut blake3::Hasher, path: &Path) {
    let found = path.metadata().ok();
    let changed = found
        .as_ref()
        .and_then(|found| found.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok());
    key.update(path.as_os_str().as_encoded_bytes());
    key.update(&found.as_ref().map_or(0, platform::mode).to_le_bytes());
    key.update(&found.map_or(0, |found| found.len()).to_le_bytes())
        .update(&changed.unwrap_or_default().as_nanos().to_le_bytes());
}

/// Adds each file in a folder of Python packages, except bytecode and C headers.
pub fn packages(key: &mut blake3::Hasher, folder: &Path) {
    files(key, WalkDir::new(folder), |entry| !is_named(entry, "__pycache__ include"));
}

/// Adds each file of a project that may go into its package. Build output, and pages outside the
/// package, are left out.
pub fn source(key: &mut blake3::Hasher, project: &Path) {
    let cache = crate::files::cache_folder().ok();
    files(key, WalkDir::new(project).sort_by_file_name(), |entry| {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let is_source = match (entry.file_type().is_dir(), entry.depth()) {
            (_, 0) => return true,
            (true, 1) if is_named(entry, "build dist target") => false,
            (true, _) => {
                !is_named(entry, "__pycache__ node_modules")
                    && !path.join("pyvenv.cfg").exists()
                    && Some(path) != cache.as_deref()
            }
            (false, 1) => is_among(&extension, "py pyx toml cfg in so pyd c"),
            (false, _) => true,
        };
        let is_packaged = || {
            let mut folders = path.ancestors().skip(1).take_while(|it| *it != project);
            folders.any(|folder| folder.join("__init__.py").exists())
        };
        let is_a_page = is_among(&extension, "md mdx qmd rst ipynb") && !is_packaged();
        is_source && !name.starts_with('.') && extension != "egg-info" && !is_a_page
    });
}

fn files(key: &mut blake3::Hasher, walk: WalkDir, is_read: impl Fn(&DirEntry) -> bool) {
    for entry in walk.into_iter().filter_entry(is_read).flatten() {
        if !entry.file_type().is_dir() {
            file(key, entry.path());
        }
    }
}

fn is_named(entry: &DirEntry, names: &str) -> bool {
    entry.file_name().to_str().is_some_and(|name| is_among(name, names))
}
