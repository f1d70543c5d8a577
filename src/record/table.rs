//! The tables that a lesson changed, as its snapshot holds them.

use serde::{Deserialize, Serialize};

use super::Observation;
use crate::warehouse::Description;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Aftermath {
    /// Sorted by name.
    pub tables: Vec<ChangedTable>,
    /// Why no table could be read.
    pub problem: Option<Observation>,
    /// The sizes of the files that hold ids or paths, and so vary between runs. Empty unless a
    /// snapshot is being made.
    pub varying_sizes: Vec<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ChangedTable {
    pub name: String,
    /// `None` if the table was dropped, or if its metadata cannot be read.
    pub description: Option<Description>,
    /// Why the table could not be read completely.
    pub problem: Option<Observation>,
    /// In a table that is too large to list: the cells of the one row that its snapshot does not have.
    pub changed_row: Option<Vec<String>>,
}

impl Aftermath {
    pub fn problems(&self) -> impl Iterator<Item = &Observation> {
        self.problem.iter().chain(self.tables.iter().filter_map(|table| table.problem.as_ref()))
    }
}
