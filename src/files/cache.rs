//! Where Python environments, servers and results are kept between runs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::platform;

/// The folders that lessoncheck makes in its cache.
const PARTS: [&str; 5] = ["environments", "programs", "progress", "results", "states"];

/// Creates the cache folder if needed, and returns it. The folder is private, since it holds the
/// lessons' output and files.
pub fn cache_folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("LESSONCHECK_CACHE_DIR").filter(|folder| !folder.is_empty());
    let folder = match &chosen {
        Some(folder) => std::path::absolute(folder)?,
        None => etcetera::choose_base_strategy()
            .context("there is no home folder; set LESSONCHECK_CACHE_DIR")?
            .cache_dir()
            .join("lessoncheck"),
    };
    // The variable may name a folder that other programs use too. Then only lessoncheck's own
    // subfolders are made private.
    let own = if chosen.is_some() && holds_other_things(&folder) {
        PARTS.map(|part| folder.join(part)).to_vec()
    } else {
        vec![folder.clone()]
    };
    for path in own {
        std::fs::create_dir_all(&path)
            .with_context(|| format!("cannot create the cache at {}", path.display()))?;
        // A read-only cache, or a disk with no modes, refuses this and can still be used.
        let _ = platform::make_private(&path);
    }
    Ok(folder)
}

fn holds_other_things(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| PARTS.iter().all(|part| entry.file_name() != *part))
}
