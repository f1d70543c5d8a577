//! Which parts of a folder are searched for catalogs and tables.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::files::{BACKUP_PREFIX, cache_folder};
use crate::text::is_among;

const DEEPEST: usize = 8;
/// Folders that belong to tools. A table in such a folder is a copy, or a part of an installed package.
const OF_TOOLS: &str = ".git .hg .svn .ipynb_checkpoints node_modules site-packages __MACOSX";
/// The name prefixes of folders whose tables are not in use: backups, staging folders and the trash.
const OUT_OF_USE: [&str; 4] = [BACKUP_PREFIX, ".lessoncheck-", ".Trash", "$RECYCLE.BIN"];

/// The files and folders in `root`, hidden ones too, sorted by name. A table's data is left out.
pub fn entries(root: &Path) -> impl Iterator<Item = DirEntry> {
    // The cache holds the tables of earlier runs.
    let cache = cache_folder().ok();
    let is_wanted = move |entry: &DirEntry| {
        let path = entry.path();
        let is_data = || path.ends_with("data") && has_metadata(&path.with_file_name("metadata"));
        let is_cache = || cache.is_some() && std::path::absolute(path).ok() == cache;
        entry.depth() == 0
            || !entry.file_type().is_dir()
            || (is_searched(path) && !is_data() && !is_cache())
    };
    let walk = WalkDir::new(root).max_depth(DEEPEST).sort_by_file_name();
    walk.into_iter().filter_entry(is_wanted).flatten()
}

/// Whether tables are looked for in this folder.
pub fn is_searched(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !(is_among(&name, OF_TOOLS)
        || OUT_OF_USE.iter().any(|start| name.starts_with(start))
        || folder.ends_with("share/Trash")
        || folder.join("pyvenv.cfg").exists())
}

fn has_metadata(folder: &Path) -> bool {
    let mut files = folder.read_dir().into_iter().flatten().flatten();
    files.any(|file| file.file_name().to_string_lossy().contains(".metadata.json"))
}
