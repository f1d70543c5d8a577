//! Reads a table's metadata files, and says which one is at fault when that fails.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use tokio::runtime::Runtime;

use super::locations::{Placement, locate, locate_mounted};
use super::manifests::{self, DataFile, Manifest};
use super::metadata::Metadata;
use super::parquet_file::ParquetFile;
use crate::files::Mount;
use crate::panics;
use crate::text::clip;
use crate::warehouse::remote::Store;

/// Why a file could not be read. Each variant holds the file's name, and some also hold the cause.
#[derive(Clone, Debug, PartialEq)]
pub enum FileError {
    Missing(String),
    Damaged(String, String),
    /// The system refused access, or the file needs something that is not supported. So nothing is
    /// known about its content.
    Unreadable(String, String),
    /// The file is outside the folder being read.
    Outside(String),
    /// The file is on a server that the course does not name.
    Remote(String),
    /// A server is down, refused the request, or sent something other than what was asked for.
    Unanswered(String, String),
}

impl FileError {
    /// The error for `file`, when asking a server for it failed with `cause`.
    pub fn of_server(file: &str, cause: &anyhow::Error) -> Self {
        // A reply past one of lessoncheck's own limits is no fault of the server.
        let kind = if cause.is::<Unsupported>() { Self::Unreadable } else { Self::Unanswered };
        kind(file.into(), format!("{cause:#}"))
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing(file) => write!(out, "{file} is missing"),
            Self::Damaged(file, cause) => write!(out, "{file} is damaged: {}", clip(cause, 160)),
            Self::Unreadable(file, cause) | Self::Unanswered(file, cause) => {
                write!(out, "{file} cannot be read: {cause}")
            }
            Self::Outside(file) => {
                write!(out, "{file} is outside this folder, so it was not opened")
            }
            Self::Remote(file) => write!(
                out,
                "{file} is on a server that [warehouse] in course.toml does not name, so nothing was contacted"
            ),
        }
    }
}

impl std::error::Error for FileError {}

/// Something valid that this release cannot read.
#[derive(Debug)]
pub struct Unsupported(pub String);

impl fmt::Display for Unsupported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} is not supported", self.0)
    }
}

impl std::error::Error for Unsupported {}

/// Whether `error` means that the table could not be examined. A missing or damaged file is not such an
/// error: it shows that the table is broken.
pub fn is_inconclusive(error: &anyhow::Error) -> bool {
    use FileError::{Outside, Remote, Unreadable};
    error.is::<Unsupported>()
        || is_unanswered(error)
        || matches!(error.downcast_ref(), Some(Unreadable(..) | Outside(_) | Remote(_)))
}

/// Whether a catalog or a store gave no usable answer, so that the run could not do its job.
pub fn is_unanswered(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(FileError::Unanswered(..)))
}

type Memo<T> = RefCell<HashMap<String, Rc<T>>>;

pub struct Files {
    root: PathBuf,
    mounts: Vec<Mount>,
    pub store: Option<Store>,
    metadata: Memo<Metadata>,
    /// Only the last list read is cached: together, a table's manifest lists grow with the square of
    /// the number of its snapshots.
    manifest_list: Memo<Vec<Manifest>>,
    manifests: Memo<Vec<DataFile>>,
    parquet: Memo<ParquetFile>,
    runtime: OnceCell<Runtime>,
}

impl Files {
    pub fn new(root: &Path, mounts: &[Mount]) -> Result<Self> {
        crate::warehouse::avro::configure();
        let root = dunce::canonicalize(root)
            .with_context(|| format!("cannot open the folder {}", root.display()))?;
        Ok(Self {
            root,
            mounts: mounts.to_vec(),
            store: None,
            metadata: Memo::default(),
            manifest_list: Memo::default(),
            manifests: Memo::default(),
            parquet: Memo::default(),
            runtime: OnceCell::new(),
        })
    }

    /// The Tokio runtime for the `iceberg` crate's reader. It is built on first use.
    pub fn runtime(&self) -> Result<&Runtime> {
        if let Some(runtime) = self.runtime.get() {
            return Ok(runtime);
        }
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        Ok(self.runtime.get_or_init(|| runtime))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn placement(&self, location: &str) -> Placement {
        self.locate(location).1
    }

    fn locate(&self, location: &str) -> (Option<PathBuf>, Placement) {
        if let Some(copy) = self.store.as_ref().and_then(|store| store.path(location)) {
            return (Some(copy), Placement::Here);
        }
        // A table in no catalog is located by its real path, so each mount's real path must map to itself.
        let unmounted =
            self.mounts.iter().map(|it| Mount { seen: it.real.clone(), real: it.real.clone() });
        let mounts: Vec<Mount> = unmounted.chain(self.mounts.iter().cloned()).collect();
        locate_mounted(&mounts, location).unwrap_or_else(|| locate(&self.root, location))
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

    /// The name of `path` for messages: its location on a server, its path relative to the root, or its
    /// path as the sandbox sees it.
    pub fn relative(&self, path: &Path) -> String {
        if let Some(location) = self.store.as_ref().and_then(|store| store.location(path)) {
            return location;
        }
        let as_seen = |mount: &Mount| Some(mount.seen.join(path.strip_prefix(&mount.real).ok()?));
        let inside = path.strip_prefix(&self.root).ok().map(Path::to_path_buf);
        let named = inside.or_else(|| self.mounts.iter().find_map(as_seen));
        crate::files::with_slashes(named.as_deref().unwrap_or(path))
    }

    /// The local path for `location`. A file that is on a server is downloaded first.
    pub fn fetch(&self, location: &str) -> Result<PathBuf, FileError> {
        if let Some(store) = &self.store {
            if let Some(given) = store.given(location) {
                return given;
            }
            store.fetch(location)?;
        }
        self.path(location)
    }

    /// The path of every file under the folder at `location`, sorted.
    pub fn list(&self, location: &str) -> Result<Vec<PathBuf>, FileError> {
        if let Some(store) = self.store.as_ref().filter(|store| store.path(location).is_some()) {
            return store.list(location);
        }
        let folder = match self.path(location) {
            Err(FileError::Missing(_)) => return Ok(Vec::new()),
            folder => folder?,
        };
        let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
        Ok(entries
            .filter(|entry| !entry.file_type().is_dir())
            .map(walkdir::DirEntry::into_path)
            .collect())
    }

    /// Runs `parse` on the file, turning every failure and panic into a [`FileError`].
    pub fn open<T>(
        &self,
        location: &str,
        parse: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T, FileError> {
        let path = self.fetch(location)?;
        let name = self.relative(&path);
        // Only a regular file is opened, since opening a named pipe would block for ever.
        match std::fs::metadata(&path)
            .and_then(|found| found.is_file().then(|| std::fs::File::open(&path)).transpose())
        {
            Ok(Some(_)) => self.blaming(&path, || parse(&path)),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(FileError::Unreadable(name, error.to_string()))
            }
            _ => Err(FileError::Missing(name)),
        }
    }

    /// Runs `work`, and reports any error or panic as a [`FileError`] of the file at `path`.
    pub fn blaming<T>(
        &self,
        path: &Path,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T, FileError> {
        panics::catch(work).map_err(|error| {
            let kind =
                if is_unsupported(&error) { FileError::Unreadable } else { FileError::Damaged };
            kind(self.relative(path), format!("{error:#}"))
        })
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

    pub fn metadata(&self, location: &str) -> Result<Rc<Metadata>> {
        const MOST_KEPT: usize = 16;
        if self.metadata.borrow().len() > MOST_KEPT {
            self.metadata.borrow_mut().clear();
        }
        self.remember(&self.metadata, location, Metadata::read)
    }

    pub fn manifest_list(&self, location: &str) -> Result<Rc<Vec<Manifest>>> {
        self.manifest_list.borrow_mut().retain(|known, _| known == location);
        self.remember(&self.manifest_list, location, manifests::read_list)
    }

    pub fn manifest(&self, manifest: &Manifest) -> Result<Rc<Vec<DataFile>>> {
        self.remember(&self.manifests, &manifest.location, |path| {
            manifests::read_manifest(path, manifest)
        })
    }

    pub fn parquet(&self, location: &str) -> Result<Rc<ParquetFile>> {
        self.remember(&self.parquet, location, ParquetFile::open)
    }
}

/// Whether a library met something valid that it cannot read.
fn is_unsupported(error: &anyhow::Error) -> bool {
    use apache_avro::error::Details::CodecNotSupported;
    error.is::<Unsupported>()
        || error.chain().any(|cause| {
            let of_iceberg = cause.downcast_ref().map(iceberg::Error::kind);
            let of_avro = cause.downcast_ref().map(apache_avro::Error::details);
            of_iceberg == Some(iceberg::ErrorKind::FeatureUnsupported)
                || matches!(of_avro, Some(CodecNotSupported(_)))
                || matches!(cause.downcast_ref(), Some(parquet::errors::ParquetError::NYI(_)))
        })
}
