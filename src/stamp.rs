//! Adds files to a cache key by their metadata, without reading their contents.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::platform;
use crate::text::is_among;

/// Adds a file's path, mode, size and time of change.
pub fn file(key: &mut blake3::Hasher, path: &Path) {
    add(key, path.as_os_str(), path.metadata().ok());
}

fn add(key: &mut blake3::Hasher, name: &OsStr, found: Option<Metadata>) {
    let changed = found
        .as_ref()
        .and_then(|found| found.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok());
    key.update(name.as_encoded_bytes());
    key.update(&found.as_ref().map_or(0, platform::mode).to_le_bytes());
    key.update(&found.map_or(0, |found| found.len()).to_le_bytes())
        .update(&changed.unwrap_or_default().as_nanos().to_le_bytes());
}

/// Adds each file in a folder of Python packages, except those that running code does not read.
///
/// A run that finds everything in the cache spends most of its time here, on tens of thousands of
/// files. So each file is looked up from its open folder, which `walkdir` cannot do.
pub fn packages(key: &mut blake3::Hasher, folder: &Path) {
    let mut level = vec![folder.to_path_buf()];
    while !level.is_empty() {
        let folders = crate::parallel::map(&level, |folder| package_folder(folder));
        level.clear();
        for (files, below) in folders {
            key.update(files.as_bytes());
            level.extend(below);
        }
    }
}

/// The hash of the files that lie directly in `folder`, and the folders in it.
fn package_folder(folder: &Path) -> (blake3::Hash, Vec<PathBuf>) {
    let (mut key, mut below) = (blake3::Hasher::new(), Vec::new());
    key.update(folder.as_os_str().as_encoded_bytes());
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        match entry.file_type() {
            _ if is_unread(name.as_encoded_bytes()) => {}
            Ok(kind) if kind.is_dir() => below.push(entry.path()),
            Ok(kind) if kind.is_file() => add(&mut key, &name, entry.metadata().ok()),
            _ => file(&mut key, &entry.path()),
        }
    }
    (key.finalize(), below)
}

/// Bytecode, C headers and type stubs, which are half of the files of an environment with IPython.
/// Packages that load their modules lazily do read the stub `__init__.pyi`.
fn is_unread(name: &[u8]) -> bool {
    name == b"__pycache__"
        || name.ends_with(b".h")
        || (name.ends_with(b".pyi") && name != b"__init__.pyi")
}

/// Adds each file of a project that may go into its package. Build output, and pages outside the
/// package, are left out.
pub fn source(key: &mut blake3::Hasher, project: &Path) {
    let cache = crate::files::cache_folder().ok();
    let is_read = |entry: &DirEntry| {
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
    };
    for entry in
        WalkDir::new(project).sort_by_file_name().into_iter().filter_entry(is_read).flatten()
    {
        if !entry.file_type().is_dir() {
            file(key, entry.path());
        }
    }
}

fn is_named(entry: &DirEntry, names: &str) -> bool {
    entry.file_name().to_str().is_some_and(|name| is_among(name, names))
}

#[test]
fn any_module_of_a_package_counts_and_no_header_stub_or_bytecode_does() {
    let folder = tempfile::tempdir().unwrap();
    let after_writing = |name: &str| {
        let path = folder.path().join("shop").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap_or_default() + "x").unwrap();
        let mut key = blake3::Hasher::new();
        packages(&mut key, folder.path());
        key.finalize()
    };
    let first = after_writing("include/till.py");
    assert_eq!(after_writing("include/till.h"), first);
    assert_eq!(after_writing("__pycache__/till.pyc"), first);
    assert_eq!(after_writing("include/till.pyi"), first);
    let second = after_writing("include/till.py");
    assert_ne!(second, first);
    assert_ne!(after_writing("include/__init__.pyi"), second);
}
