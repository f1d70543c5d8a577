//! The pieces of work that one bench does at a time.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::cleanup::TempFolder;
use crate::engine::SavedState;
use crate::record::LessonRecord;

pub enum Task {
    /// Nodes of one chain, parents first.
    Lessons { start: Option<Arc<Handover>>, nodes: Vec<(usize, Recalled)> },
    /// The Python of one of a node's claims.
    Experiment { start: Arc<Handover>, node: usize, claim: usize },
    /// Starts a sandbox for the tasks that are to come.
    WarmUp { entry: usize },
}

/// How much of a node's record the cache has.
pub enum Recalled {
    Nothing,
    /// Its facts or claims have changed since.
    Steps(LessonRecord),
    All(LessonRecord),
}

/// A state for another bench to go on from. Only sandboxes can, since they all have the same paths.
pub struct Handover {
    /// The node that left it, or `None` for the empty folder.
    pub node: Option<usize>,
    pub folder: TempFolder,
    pub state: SavedState,
    pub crashes: Crashes,
}

#[derive(Clone, Default)]
pub struct Crashes {
    /// Why nothing can build on a lesson, by its place in the plan.
    pub broken: HashMap<usize, String>,
    /// The nodes that crashed, or that come after one that did.
    pub unsound: HashSet<usize>,
}

impl Recalled {
    pub fn is_all(&self) -> bool {
        matches!(self, Self::All(_))
    }
}
