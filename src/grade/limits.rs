//! Which files of a hand-in count, and how many and how large they may be.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::files::{BACKUP_PREFIX, with_slashes};
use crate::student::is_students_own;
use crate::text::is_among;
use crate::warehouse::{FileKind, is_searched};

#[derive(Clone, Copy)]
pub struct SizeLimits {
    bytes: u64,
    /// The most files and folders, counted together.
    pub files: usize,
}

pub const OF_A_STUDENT: SizeLimits = SizeLimits { bytes: 256 << 20, files: 20_000 };
/// The limits of one archive with all that is unpacked from it, whether it holds one student or a class.
pub const OF_AN_ARCHIVE: SizeLimits = SizeLimits { bytes: 1 << 30, files: 200_000 };
/// The most components that a path may have. System calls get slower as paths get deeper.
pub const MOST_LEVELS: usize = 32;

/// How much a file or a folder matters to grading, from most to least. Nothing inside a folder matters
/// more than the folder itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relevance {
    Work,
    /// A name that starts with a dot. Only tables and catalogs count there, since the rest belongs to an
    /// editor or another tool.
    Hidden,
    /// Installed by a tool, and so neither unpacked nor counted.
    Ignored,
}

impl Relevance {
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A backup may hold the student's own work on a lesson that `setup` has since built again.
        if is_students_own(path) || name.starts_with(BACKUP_PREFIX) {
            Self::Work
        } else if name.starts_with('.') && is_searched(path) {
            Self::Hidden
        } else {
            Self::Ignored
        }
    }
}

/// Whether a file is named like a part of a table or of a catalog. `name` has `/` between its parts.
pub fn is_named_for_tables(name: &str) -> bool {
    let ending = name.rsplit(['.', '-']).next().unwrap_or_default();
    FileKind::of(name) != FileKind::Other || is_among(ending, "text puffin stats wal journal")
}

/// A running count of files and bytes, which gives an error once it exceeds its limits.
pub struct Tally {
    limits: SizeLimits,
    files: usize,
    bytes: u64,
}

impl Tally {
    pub fn new(limits: SizeLimits) -> Self {
        Self { limits, files: 0, bytes: 0 }
    }

    /// Counts one file or folder, whose path has `levels` parts.
    pub fn add(&mut self, levels: usize, bytes: u64) -> Result<()> {
        self.files += 1;
        ensure!(
            levels <= MOST_LEVELS,
            "it has a path deeper than the limit of {MOST_LEVELS} levels"
        );
        self.add_bytes(bytes)
    }

    pub fn add_bytes(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        let SizeLimits { bytes, files } = self.limits;
        ensure!(self.files <= files, "it has more than the limit of {files} files");
        ensure!(self.bytes <= bytes, "it holds more than the limit of {} MiB", bytes >> 20);
        Ok(())
    }

    pub fn bytes_left(&self) -> u64 {
        self.limits.bytes.saturating_sub(self.bytes)
    }
}

/// Fails if the files that count in `folder` exceed the limits of one student.
pub fn check_folder(folder: &Path) -> Result<()> {
    // `parts` holds the relevance of each folder on the path from the top down to the current entry.
    let (mut tally, mut parts) = (Tally::new(OF_A_STUDENT), vec![Relevance::Work]);
    let mut entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        parts.truncate(entry.depth());
        let part = Relevance::of(entry.path()).max(parts[entry.depth() - 1]);
        parts.push(part);
        let is_counted = match part {
            Relevance::Work => true,
            Relevance::Hidden => {
                entry.depth() > MOST_LEVELS || is_named_for_tables(&with_slashes(entry.path()))
            }
            Relevance::Ignored => false,
        };
        if is_counted {
            tally.add(entry.depth(), entry.metadata().map_or(0, |found| found.len()))?;
        } else if part == Relevance::Ignored && entry.file_type().is_dir() {
            entries.skip_current_dir();
        }
    }
    Ok(())
}
