//! The files in a table's folder, and which of them its metadata names.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;

use super::Table;

/// The role of a file in a table. All but a delete file are told by their names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileKind {
    /// `*.metadata.json`
    Metadata,
    /// `snap-*.avro`
    ManifestList,
    /// Any other `*.avro`.
    Manifest,
    /// `*.parquet`, outside the `metadata` folder.
    Data,
    /// Anything else.
    Other,
    /// A delete file, which is known as such from its manifest.
    Deletes,
}

impl FileKind {
    pub(crate) fn of(name: &str) -> Self {
        let is_among_metadata = name.rsplit('/').nth(1) == Some("metadata");
        let is_among_data = !is_among_metadata && name.contains("data/");
        match name.rsplit('/').next().unwrap_or(name) {
            // Hadoop keeps a checksum beside each file, and macOS adds hidden files of its own.
            name if name.starts_with('.') || name.ends_with(".crc") => Self::Other,
            // Partition statistics are in the format of the table's data files.
            name if name.starts_with("partition-stats-") && !is_among_data => Self::Other,
            name if is_among_data && (name.ends_with(".avro") || name.ends_with(".orc")) => {
                Self::Data
            }
            name if name.contains(".metadata.json") => Self::Metadata,
            name if name.ends_with(".avro") && name.starts_with("snap-") => Self::ManifestList,
            name if name.ends_with(".avro") => Self::Manifest,
            name if name.ends_with(".parquet") && !is_among_metadata => Self::Data,
            _ => Self::Other,
        }
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Self::Metadata => "metadata file",
            Self::ManifestList => "manifest list",
            Self::Manifest => "manifest",
            Self::Data => "data file",
            Self::Other => "other file",
            Self::Deletes => "delete file",
        })
    }
}

/// A file in a table's folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StoredFile {
    /// The file's path, relative to the working folder.
    pub path: String,
    /// The file's role in the table.
    pub kind: FileKind,
}

impl StoredFile {
    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }
}

impl Table {
    /// The files in the table's folder, sorted by path. In a student's folder, files that the table's
    /// metadata does not name are left out.
    pub fn files(&self) -> Result<Vec<StoredFile>> {
        let mut paths = self.paths_on_disk()?;
        if self.hides_strays {
            let named = self.named_paths()?;
            paths.retain(|path| named.contains(path));
        }
        let deletes = self.delete_paths()?;
        let stored = |path: &PathBuf| match self.stored(path) {
            file if deletes.contains(path) => StoredFile { kind: FileKind::Deletes, ..file },
            file => file,
        };
        Ok(paths.iter().map(stored).collect())
    }

    /// The delete files of all snapshots. Only the manifests tell them from data files, since the names
    /// are alike.
    fn delete_paths(&self) -> Result<BTreeSet<PathBuf>> {
        let mut paths = BTreeSet::new();
        for snapshot in self.snapshots() {
            if snapshot.summary.get("total-delete-files").is_some_and(|total| total == "0") {
                continue;
            }
            for manifest in self.at(snapshot.id)?.manifests()?.iter().filter(|it| it.lists_deletes)
            {
                let files = self.source.manifest(manifest)?;
                paths.extend(files.iter().filter_map(|file| self.source.path(&file.location).ok()));
            }
        }
        Ok(paths)
    }

    /// Files that the table's metadata does not name, other than those a file manager leaves.
    pub(crate) fn strays(&self) -> Result<Vec<StoredFile>> {
        let named = self.named_paths()?;
        let strays = self
            .paths_on_disk()?
            .into_iter()
            .filter(|path| !named.contains(path))
            .map(|path| self.stored(&path));
        Ok(strays
            .filter(|file| file.kind != FileKind::Other && !file.name().starts_with('.'))
            .collect())
    }

    /// Opens every file that the metadata names, and fails on the first that is missing or damaged.
    pub(crate) fn check_files(&self) -> Result<()> {
        for location in self.earlier_metadata() {
            self.source.metadata(&location)?;
        }
        let mut seen = BTreeSet::new();
        for snapshot in self.snapshots().iter().rev() {
            for file in self.at(snapshot.id)?.live_files()? {
                if file.format == "PARQUET" && seen.insert(file.location.clone()) {
                    self.parquet(&file)?;
                }
            }
        }
        Ok(())
    }

    fn stored(&self, path: &std::path::Path) -> StoredFile {
        let path = self.source.relative(path);
        StoredFile { kind: FileKind::of(&path), path }
    }

    pub(super) fn paths_on_disk(&self) -> Result<Vec<PathBuf>> {
        Ok(self.source.list(&self.metadata.location)?)
    }

    fn named_paths(&self) -> Result<BTreeSet<PathBuf>> {
        let mut locations: BTreeSet<String> = self.earlier_metadata().into_iter().collect();
        locations.insert(self.metadata_location().to_string());
        locations.extend(self.metadata.statistics_files().cloned());
        for snapshot in self.snapshots() {
            for manifest in self.at(snapshot.id)?.manifests()? {
                if locations.insert(manifest.location.clone()) {
                    locations.extend(
                        self.source.manifest(&manifest)?.iter().map(|file| file.location.clone()),
                    );
                }
            }
            locations.insert(snapshot.manifest_list);
        }
        Ok(locations.iter().filter_map(|location| self.source.path(location).ok()).collect())
    }
}
