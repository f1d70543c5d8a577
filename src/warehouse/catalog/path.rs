//! Tables that are in no catalog: a folder with a `metadata` folder in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{CatalogRow, search};
use crate::text::regex;
use crate::warehouse::view::Metadata;

pub const BY_HINT: &str = "its version hint";

/// The tables in `root` or below it, each named by its path.
pub fn tables(root: &Path) -> Vec<CatalogRow> {
    let is_metadata =
        |entry: &walkdir::DirEntry| entry.file_name() == "metadata" && entry.file_type().is_dir();
    let current =
        search::entries(root).filter(is_metadata).filter_map(|it| current_file(it.path()));
    current.map(|(file, chosen_by)| row(root, &file, chosen_by)).collect()
}

/// The row for the table whose current metadata file is `file`. The table is named after its path in `root`.
pub fn row(root: &Path, file: &Path, chosen_by: &'static str) -> CatalogRow {
    let folder = table_folder(file);
    let inside = folder.strip_prefix(root).ok().filter(|inside| inside != &Path::new(""));
    let parts = inside.unwrap_or(Path::new(folder.file_name().unwrap_or_default())).iter();
    // Hive and older PyIceberg end a namespace's folder in `.db`.
    let mut names: Vec<String> =
        parts.map(|part| part.to_string_lossy().trim_end_matches(".db").into()).collect();
    CatalogRow {
        catalog: String::new(),
        table: names.pop().unwrap_or_default(),
        namespace: names.join("."),
        metadata_location: crate::files::with_slashes(file),
        previous_metadata_location: None,
        chosen_by: Some(chosen_by),
    }
}

pub fn table_folder(metadata_file: &Path) -> &Path {
    let folder = metadata_file.parent().unwrap_or(metadata_file);
    if folder.ends_with("metadata") { folder.parent().unwrap_or(folder) } else { folder }
}

/// The current metadata file in a table's `metadata` folder, and how it was chosen.
fn current_file(folder: &Path) -> Option<(PathBuf, &'static str)> {
    let entries = folder.read_dir().ok()?.flatten();
    let plain: Vec<PathBuf> = entries
        .filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()))
        .map(|it| it.path())
        .collect();
    let version = |file: &PathBuf| {
        let name = regex!(r"^v?([0-9]+)[-.].*metadata\.json(?:\.gz)?$")
            .captures(file.file_name()?.to_str()?)?;
        Some((name[1].parse::<u64>().ok()?, file.clone()))
    };
    let mut files: Vec<(u64, PathBuf)> = plain.iter().filter_map(version).collect();
    files.sort();
    let hint = plain.iter().find(|file| file.ends_with("version-hint.text"));
    let hint = hint.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
    if let Ok(mut hinted) = hint.trim().parse::<u64>() {
        // Hadoop writes the hint after the commit, so it may be behind.
        let is_committed =
            |number: u64| plain.iter().any(|file| is_named(file, &format!("v{number}")));
        while is_committed(hinted.saturating_add(1)) && hinted < u64::MAX {
            hinted += 1;
        }
        let file =
            files.iter().rfind(|(number, _)| *number == hinted).map(|(_, file)| file.clone());
        return Some((file.unwrap_or(folder.join(format!("v{hinted}.metadata.json"))), BY_HINT));
    }
    let hint = hint.trim();
    let is_hinted =
        |file: &&PathBuf| !hint.is_empty() && (file.ends_with(hint) || is_named(file, hint));
    if let Some(file) = plain.iter().find(is_hinted) {
        return Some((file.clone(), BY_HINT));
    }
    // A table that was dropped and created again numbers its files from 0 again, beside the old files.
    // So when a number repeats, the time in the metadata decides.
    if files.iter().map(|(number, _)| number).collect::<HashSet<_>>().len() < files.len() {
        files
            .sort_by_cached_key(|(_, file)| Metadata::read(file).ok().map(|it| it.last_updated_ms));
    }
    Some((files.pop()?.1, "being the newest"))
}

/// Whether `file` is the metadata file with this stem, gzipped or not.
fn is_named(file: &Path, stem: &str) -> bool {
    let endings = [".metadata.json", ".gz.metadata.json", ".metadata.json.gz"];
    endings.iter().any(|ending| file.ends_with(format!("{stem}{ending}")))
}
