//! The records of a whole run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::NaiveDate;
use serde::Serialize;

use super::{EngineKind, LessonRecord};

#[derive(Default)]
pub struct PlanRecord {
    pub environments: Vec<Environment>,
    /// In the plan's order: each selected lesson, once for each engine and environment.
    pub lessons: Vec<Recorded>,
    pub notes: BTreeSet<String>,
    /// The run read the lessons' tables too, so it can be compared with their snapshots.
    pub is_for_snapshots: bool,
}

/// A lesson's record, and where it comes from.
pub struct Recorded {
    /// The lesson's index in the plan.
    pub entry: usize,
    pub engine: EngineKind,
    /// The environment's name in a matrix.
    pub environment: Option<String>,
    /// The requirements that replaced the course's.
    pub with: Vec<String>,
    /// The Python and the packages that the lesson's code ran on.
    pub python: Option<Arc<Environment>>,
    pub is_cached: bool,
    /// The run was halted before all of the lesson was done.
    pub is_cut_short: bool,
    /// The working folder, if it was left on disk.
    pub kept: Option<String>,
    pub record: LessonRecord,
}

/// A Python that ran lessons.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Environment {
    /// The environment's name in a matrix.
    pub name: Option<String>,
    pub python: String,
    /// The packages that the course asks for by name.
    pub required: Vec<String>,
    pub packages: BTreeMap<String, String>,
    /// Only releases up to this day were used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<NaiveDate>,
    /// The day that the installer chose the versions. `None` for a Python that is used as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved: Option<NaiveDate>,
    /// The versions were due to be resolved again, but the package index did not answer.
    #[serde(skip)]
    pub is_outdated: bool,
}

/// The version of each package, and that of Python under the name [`PYTHON`].
pub type Versions = BTreeMap<String, String>;

pub const PYTHON: &str = "python";

impl Environment {
    /// A note on how old the versions are, if they could not be resolved again.
    pub fn age(&self) -> Option<String> {
        if !self.is_outdated {
            return None;
        }
        let resolved = self.resolved?;
        let days = (chrono::Utc::now().date_naive() - resolved).num_days().max(0);
        Some(format!(
            "the index did not answer, so {} was not resolved again: its versions are of {resolved}, {} old",
            self.name.as_deref().unwrap_or("the environment"),
            crate::text::count(days as usize, "day"),
        ))
    }

    pub fn all_versions(&self) -> Versions {
        self.packages.clone().into_iter().chain([(PYTHON.into(), self.python.clone())]).collect()
    }
}
