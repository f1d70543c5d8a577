//! Facts: what is true of the warehouse after a lesson, whoever wrote it.

pub mod declared;
mod description;
mod layout_facts;
mod mismatch;
mod rows;
mod table_facts;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

pub use mismatch::Mismatch;
pub use table_facts::{TableFacts, table};

use crate::warehouse::{Operation, Warehouse};

type Judge = dyn Fn(&Warehouse, &Digests) -> Result<Finding> + Send + Sync;

/// The hash of each file in a working folder, keyed by the file's path relative to that folder.
pub type Digests = BTreeMap<String, blake3::Hash>;

/// One thing that must be true. The same fact judges both engines and a student's folder.
#[derive(Clone)]
pub struct Fact {
    pub(crate) name: String,
    pub(crate) table: Option<String>,
    pub(crate) aspect: Aspect,
    pub(crate) judges_students: bool,
    /// The line of the page that declares the fact. `None` for a fact from a Rust module.
    pub(crate) line: Option<usize>,
    /// The fact is judged when the run reaches `line`, instead of after the page's last step.
    pub(crate) is_midway: bool,
    /// The expected value that the page declares, in `Debug` form.
    pub(crate) declared: Option<String>,
    judge: Arc<Judge>,
}

/// What a fact is about, which is what a diagnosis reasons from.
#[derive(Clone, Debug, PartialEq)]
pub enum Aspect {
    Columns,
    FieldIds,
    RowCount(usize),
    /// Every value of every row.
    Rows,
    /// A sum or a count over one column.
    Aggregate,
    History(Vec<Operation>),
    Files,
    /// The fact compares the folder with its state before the lesson.
    EarlierFiles,
    /// A table's section that declares no facts. Its finding holds the text that `update` fills in.
    Blank,
    Other,
}

/// What a fact expected, and what it found.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Finding {
    pub(crate) holds: bool,
    pub(crate) expected: String,
    pub(crate) actual: String,
    /// The first rows or columns that differ. They are never serialised, since secrets are not masked
    /// in them.
    #[serde(skip)]
    pub(crate) mismatches: Vec<Mismatch>,
}

impl Finding {
    /// A finding that holds if `expected` and `actual` display as the same text.
    pub fn equal(expected: impl Display, actual: impl Display) -> Self {
        let (expected, actual) = (expected.to_string(), actual.to_string());
        Self { holds: expected == actual, expected, actual, mismatches: Vec::new() }
    }
}

impl Fact {
    /// A fact about the whole warehouse. For one table, start from [`table`].
    pub fn new(
        name: &str,
        judge: impl Fn(&Warehouse) -> Result<Finding> + Send + Sync + 'static,
    ) -> Self {
        let judge = Arc::new(move |warehouse: &Warehouse, _: &Digests| judge(warehouse));
        Self {
            name: name.into(),
            table: None,
            aspect: Aspect::Other,
            judges_students: true,
            line: None,
            is_midway: false,
            declared: None,
            judge,
        }
    }

    /// Keeps the fact out of `check`, for something that a student's correct work may do differently.
    pub fn authors_only(mut self) -> Self {
        self.judges_students = false;
        self
    }

    pub(crate) fn judge(&self, warehouse: &Warehouse, before: &Digests) -> Result<Finding> {
        crate::panics::catch(|| (self.judge)(warehouse, before))
    }
}

pub fn digests(folder: &Path) -> Digests {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let digest = |path: &Path| {
        let hash =
            blake3::Hasher::new().update_reader(std::fs::File::open(path).ok()?).ok()?.finalize();
        Some((crate::files::with_slashes(path.strip_prefix(folder).ok()?), hash))
    };
    files.filter_map(|entry| digest(entry.path())).collect()
}
