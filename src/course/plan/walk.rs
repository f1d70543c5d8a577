//! Lists the files under a folder that may be pages.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::text::regex;

/// The most pages that one run reads.
const MOST_PAGES: usize = 10_000;

#[derive(Default)]
pub struct WalkedFiles {
    /// The files found. Links come last, so that a file precedes any link to it.
    pub files: Vec<PathBuf>,
    /// A note for each link that could not be followed.
    pub notes: Vec<String>,
}

pub fn has_page_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    crate::page::extensions().any(|list| crate::text::is_among(&extension, list))
}

/// Whether a `.txt` file is input for pip or CMake. Read as a page, its lines would look like code.
pub fn is_for_a_tool(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "txt")
        && regex!(r"(?i)(?:^|[-_./\\])(?:requirements|constraints)(?:[-_./\\][^/\\]*)?\.txt$|CMakeLists\.txt$")
            .is_match(&path.to_string_lossy())
}

pub fn check_page_count(count: usize) -> Result<()> {
    ensure!(
        count <= MOST_PAGES,
        "there are more pages than the limit of 10,000; check one folder at a time"
    );
    Ok(())
}

/// The files with a page's extension, each once.
pub fn page_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = walk(folder, |path, is_link| Ok(is_link || has_page_extension(path)))?.files;
    files.retain(|path| !is_for_a_tool(path));
    let mut seen = HashSet::new();
    files.retain(|path| seen.insert(dunce::canonicalize(path).unwrap_or(path.clone())));
    Ok(files)
}

/// Lists the files under `top` that `is_wanted` accepts. Its second argument is `false` for a file, and
/// `true` for a link that may lead to a folder, which is followed if accepted.
pub fn walk(
    top: &Path,
    mut is_wanted: impl FnMut(&Path, bool) -> Result<bool>,
) -> Result<WalkedFiles> {
    let cannot_read = |folder: &Path| format!("cannot read the folder {}", folder.display());
    let real_top = dunce::canonicalize(top).with_context(|| cannot_read(top))?;
    let (mut found, mut folders) = (WalkedFiles::default(), VecDeque::from([top.to_path_buf()]));
    // Each linked folder is read only once, so that a cycle of links cannot loop forever.
    let mut reached = HashSet::from([real_top.clone()]);
    while let Some(folder) = folders.pop_front() {
        for entry in entries(&folder) {
            let entry = entry.with_context(|| cannot_read(&folder))?;
            let path = entry.path().strip_prefix("./").unwrap_or(entry.path());
            let is_link = entry.path_is_symlink() && entry.depth() > 0;
            if (path.is_file() || (is_link && !path.exists())) && is_wanted(path, false)? {
                found.files.push(path.into());
                check_page_count(found.files.len())?;
            } else if is_link && !path.is_file() && is_wanted(path, true)? {
                let note =
                    |why| format!("{}: this link {why}, and was not followed", path.display());
                match dunce::canonicalize(path) {
                    Err(_) => found.notes.push(note("leads nowhere")),
                    Ok(real) if !real.is_dir() || reached.contains(&real) => {}
                    Ok(real) if real_top.starts_with(&real) => {
                        found.notes.push(note("leads to a folder above the pages"));
                    }
                    Ok(real) => {
                        reached.insert(real);
                        folders.push_back(path.into());
                    }
                }
            }
        }
    }
    found.files.sort_by_cached_key(|path| path.is_symlink());
    Ok(found)
}

/// Walks `folder`, skipping hidden files, installed packages and what the project's `.gitignore` files name.
fn entries(folder: &Path) -> ignore::Walk {
    let is_installed = |entry: &ignore::DirEntry| {
        entry.depth() > 0
            && (entry.file_name() == "node_modules" || entry.path().join("pyvenv.cfg").exists())
    };
    let is_in_repository = dunce::canonicalize(folder)
        .is_ok_and(|real| real.ancestors().any(|above| above.join(".git").exists()));
    // Ignore rules outside the project, such as a global `.gitignore`, must not change which pages are found.
    ignore::WalkBuilder::new(folder)
        .require_git(is_in_repository)
        .parents(is_in_repository)
        .ignore(false)
        .git_global(false)
        .git_exclude(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| !is_installed(entry))
        .build()
}
