//! The code in a student's folder.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::files::{BACKUP_PREFIX, with_slashes};
use crate::page::{Encoding, Language, MOST_BYTES, is_recorded};
use crate::text::is_among;

const MOST_FILES: usize = 500;
const MOST_ENTRIES: usize = 20_000;
const MOST_TOGETHER: usize = 32 << 20;

/// Whether it is neither hidden, nor a backup, nor something that a tool installed.
pub fn is_students_own(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !(name.starts_with('.')
        || name.starts_with(BACKUP_PREFIX)
        || is_among(&name, "__MACOSX __pycache__ node_modules site-packages")
        || path.join("pyvenv.cfg").exists())
}

/// `None` if there is no such file. A link is none, since it may lead to anybody's.
pub fn read_script(folder: &Path, name: &str) -> Option<Result<String>> {
    let path = folder.join(name);
    let is_linked = Path::new(name)
        .ancestors()
        .any(|part| !part.as_os_str().is_empty() && folder.join(part).is_symlink());
    let size = path.metadata().ok().filter(|found| found.is_file() && !is_linked)?.len();
    let read = || {
        ensure!(size <= MOST_BYTES, "it is larger than the limit of {} MiB", MOST_BYTES >> 20);
        Ok(Encoding::decode(&std::fs::read(&path)?)?.0.replace("\r\n", "\n").replace('\r', "\n"))
    };
    Some(read().with_context(|| format!("{name} cannot be read")))
}

/// The Python that a script could import, by its path from the folder.
pub fn modules(folder: &Path) -> Result<BTreeMap<String, String>> {
    let walk =
        walkdir::WalkDir::new(folder).min_depth(1).max_depth(3).sort_by_file_name().into_iter();
    let (mut found, mut bytes) = (BTreeMap::new(), 0);
    for entry in
        walk.filter_entry(|entry| is_students_own(entry.path())).flatten().take(MOST_ENTRIES)
    {
        let name = with_slashes(entry.path().strip_prefix(folder)?);
        if let Some(Ok(code)) = name.ends_with(".py").then(|| read_script(folder, &name)).flatten()
        {
            bytes += code.len();
            found.insert(name, code);
        }
        ensure!(
            found.len() <= MOST_FILES && bytes <= MOST_TOGETHER,
            "it has more than the limit of {MOST_FILES} Python files, or of {} MiB of them",
            MOST_TOGETHER >> 20
        );
    }
    Ok(found)
}

/// Whether any code or notebook lies right in `folder`.
pub fn has_scripts(folder: &Path) -> bool {
    let is_code = |path: &Path| {
        let mut extensions = Language::all().filter_map(Language::extension);
        is_recorded(&path.to_string_lossy())
            || extensions.any(|known| path.extension().is_some_and(|end| end == known))
    };
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| is_code(&entry.path()) && is_students_own(&entry.path()))
}
