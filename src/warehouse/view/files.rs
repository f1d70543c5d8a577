//! Reads a table's metadata files, and says which one is at fault when that fails.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use iceberg::spec::{DataContentType, FormatVersion, ManifestList, TableMetadata};

use super::locations::{Placement, locate, locate_mounted};
use super::parquet_file::ParquetFile;
use crate::files::Mount;
use crate::panics;
use crate::text::clip;

/// Why a file could not be read. Each kind holds the file's name.
#[derive(Clone, Debug, PartialEq)]
pub enum FileError {
    Missing(String),
    Damaged(String, String),
    /// The system refused, so nothing is known about the content.
    Unreadable(String, String),
    Outside(String),
    Remote(String),
}

impl fmt::Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing(file) => write!(out, "{file} is missing"),
            Self::Damaged(file, cause) => write!(out, "{file} is damaged: {}", clip(cause, 160)),
            Self::Unreadable(file, cause) => write!(out, "{file} cannot be read: {cause}"),
            Self::Outside(file) => {
                write!(out, "{file} is outside this folder, so it was not opened")
            }
            Self::Remote(file) => write!(
                out,
                "{file} is on a server; only local files are read, and nothing was contacted"
            ),
        }
    }
}

impl std::error::Error for FileError {}

/// One entry of a manifest list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Manifest {
    /// The manifest's path.
    pub location: String,
    /// Its size, as the list records it.
    pub size: u64,
    /// The snapshot that wrote it.
    pub added_by: i64,
}

/// One entry of a manifest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DataFile {
    /// The file's path.
    pub location: String,
    /// `PARQUET`, `AVRO` or `ORC`.
    pub format: String,
    /// Its rows, as the manifest records them.
    pub record_count: u64,
    /// Its size, as the manifest records it.
    pub size: u64,
    pub(crate) is_deleted: bool,
    /// It lists rows to leave out, not rows.
    pub(crate) holds_deletes: bool,
}

type Memo<T> = RefCell<HashMap<String, Rc<T>>>;

pub struct Files {
    root: PathBuf,
    mounts: Vec<Mount>,
    metadata: Memo<TableMetadata>,
    /// Only the latest one: together, a table's manifest lists grow with the square of its snapshots.
    manifest_list: Memo<Vec<Manifest>>,
    manifests: Memo<Vec<DataFile>>,
    parquet: Memo<ParquetFile>,
}

impl Files {
    pub fn new(root: &Path, mounts: &[Mount]) -> Result<Self> {
        crate::warehouse::limit_avro_lengths();
        let root = dunce::canonicalize(root)
            .with_context(|| format!("cannot open the folder {}", root.display()))?;
        Ok(Self {
            root,
            mounts: mounts.to_vec(),
            metadata: Memo::default(),
            manifest_list: Memo::default(),
            manifests: Memo::default(),
            parquet: Memo::default(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn placement(&self, location: &str) -> Placement {
        self.locate(location).1
    }

    fn locate(&self, location: &str) -> (Option<PathBuf>, Placement) {
        locate_mounted(&self.mounts, location).unwrap_or_else(|| locate(&self.root, location))
    }

    /// The local path for `location`, whether or not a file is there.
    pub fn path(&self, location: &str) -> Result<PathBuf, FileError> {
        match self.locate(location) {
            (Some(path), _) => Ok(path),
            (None, Placement::Remote) => Err(FileError::Remote(location.into())),
            (None, Placement::Moved(_)) => Err(FileError::Missing(location.into())),
            (None, _) => Err(FileError::Outside(location.into())),
        }
    }

    /// `path` as a message names it.
    pub fn relative(&self, path: &Path) -> String {
        let as_seen = |mount: &Mount| Some(mount.seen.join(path.strip_prefix(&mount.real).ok()?));
        let inside = path.strip_prefix(&self.root).ok().map(Path::to_path_buf);
        let named = inside.or_else(|| self.mounts.iter().find_map(as_seen));
        crate::files::with_slashes(named.as_deref().unwrap_or(path))
    }

    /// Runs `parse` on the file, turning every failure and panic into a [`FileError`].
    pub fn open<T>(
        &self,
        location: &str,
        parse: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T, FileError> {
        let path = self.path(location)?;
        let name = self.relative(&path);
        // A pipe under a table's name would block for ever.
        match std::fs::metadata(&path)
            .and_then(|found| found.is_file().then(|| std::fs::File::open(&path)).transpose())
        {
            Ok(Some(_)) => panics::catch(|| parse(&path)).map_err(|error| {
                let kind =
                    if is_unsupported(&error) { FileError::Unreadable } else { FileError::Damaged };
                kind(name, format!("{error:#}"))
            }),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(FileError::Unreadable(name, error.to_string()))
            }
            _ => Err(FileError::Missing(name)),
        }
    }

    fn remember<T>(
        &self,
        memo: &Memo<T>,
        location: &str,
        parse: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Rc<T>> {
        if let Some(known) = memo.borrow().get(location) {
            return Ok(known.clone());
        }
        let parsed = Rc::new(self.open(location, parse)?);
        memo.borrow_mut().insert(location.to_string(), parsed.clone());
        Ok(parsed)
    }

    pub fn metadata(&self, location: &str) -> Result<Rc<TableMetadata>> {
        const MOST_KEPT: usize = 16;
        if self.metadata.borrow().len() > MOST_KEPT {
            self.metadata.borrow_mut().clear();
        }
        self.remember(&self.metadata, location, |path| {
            let bytes = std::fs::read(path)?;
            if bytes.starts_with(b"\x1f\x8b") {
                let disk = iceberg::io::FileIO::new_with_fs();
                return Ok(futures::executor::block_on(TableMetadata::read_from(
                    &disk,
                    path.to_string_lossy(),
                ))?);
            }
            Ok(serde_json::from_slice(&bytes)?)
        })
    }

    pub fn manifest_list(
        &self,
        location: &str,
        version: FormatVersion,
    ) -> Result<Rc<Vec<Manifest>>> {
        self.manifest_list.borrow_mut().retain(|known, _| known == location);
        self.remember(&self.manifest_list, location, |path| {
            let bytes = std::fs::read(path)?;
            // A table that was upgraded still has lists of the older version.
            let list = ManifestList::parse_with_version(&bytes, version).or_else(|error| {
                ManifestList::parse_with_version(&bytes, FormatVersion::V1).map_err(|_| error)
            })?;
            let entries = list.entries().iter().map(|entry| Manifest {
                location: entry.manifest_path.clone(),
                size: entry.manifest_length.unsigned_abs(),
                added_by: entry.added_snapshot_id,
            });
            Ok(entries.collect())
        })
    }

    pub fn manifest(&self, manifest: &Manifest) -> Result<Rc<Vec<DataFile>>> {
        self.remember(&self.manifests, &manifest.location, |path| {
            let bytes = std::fs::read(path)?;
            // Avro that is cut between two blocks still parses.
            anyhow::ensure!(
                bytes.len() as u64 >= manifest.size,
                "it has {} of its {} bytes",
                bytes.len(),
                manifest.size
            );
            let parsed = iceberg::spec::Manifest::parse_avro(&bytes)?;
            let entries = parsed.entries().iter().map(|entry| DataFile {
                location: entry.file_path().to_string(),
                format: entry.file_format().to_string().to_uppercase(),
                record_count: entry.record_count(),
                size: entry.file_size_in_bytes(),
                is_deleted: !entry.is_alive(),
                holds_deletes: entry.content_type() != DataContentType::Data,
            });
            Ok(entries.collect())
        })
    }

    pub fn parquet(&self, location: &str) -> Result<Rc<ParquetFile>> {
        self.remember(&self.parquet, location, ParquetFile::open)
    }
}

/// Whether a library met something valid that it cannot read.
fn is_unsupported(error: &anyhow::Error) -> bool {
    use apache_avro::error::Details::CodecNotSupported;
    error.chain().any(|cause| {
        let of_iceberg = cause.downcast_ref().map(iceberg::Error::kind);
        let of_avro = cause.downcast_ref().map(apache_avro::Error::details);
        of_iceberg == Some(iceberg::ErrorKind::FeatureUnsupported)
            || matches!(of_avro, Some(CodecNotSupported(_)))
            || matches!(cause.downcast_ref(), Some(parquet::errors::ParquetError::NYI(_)))
    })
}
