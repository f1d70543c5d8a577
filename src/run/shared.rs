//! The data that all the workers of one run share.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::graph::Graph;
use super::states::States;
use super::{Folders, Options, Preview};
use crate::course::{Entry, Plan};
use crate::engine::Engine;
use crate::panics::locked;
use crate::progress::Progress;

/// A state of the working folder: the node that left it, or `None` for the empty folder.
pub type State = Option<usize>;

/// What to run, and how.
#[derive(Clone, Copy)]
pub struct RunRequest<'a> {
    pub plan: &'a Plan,
    pub engine: &'a dyn Engine,
    pub options: &'a Options,
    pub progress: &'a Progress,
    pub preview: Option<&'a Preview>,
}

pub struct SharedRun<'a> {
    pub request: RunRequest<'a>,
    pub graph: Graph,
    pub states: &'a States,
    /// The nodes whose records and states must not be cached. The value is the cause of a crash that
    /// blocks later lessons, or `None` if there is no such crash.
    unsound: Mutex<HashMap<usize, Option<String>>>,
    /// The nodes that stopped for want of a package, with what to install.
    lacks: Mutex<HashMap<usize, String>>,
    /// For each node, how many lessons and claims have yet to start from its state.
    users: Vec<AtomicUsize>,
}

impl<'a> SharedRun<'a> {
    pub fn new(request: RunRequest<'a>, graph: Graph, states: &'a States) -> Self {
        let users = graph.nodes.iter().map(|node| node.children.len().into()).collect();
        Self { request, graph, states, unsound: Mutex::default(), lacks: Mutex::default(), users }
    }

    pub fn entry(&self, node: usize) -> &'a Entry {
        &self.request.plan.entries[self.graph.nodes[node].entry]
    }

    /// The state that one of a node's claims runs on.
    pub fn state_for(&self, node: usize, claim: usize) -> State {
        let runs_before = self.entry(node).claims[claim].runs_before;
        if runs_before { self.graph.nodes[node].parent } else { Some(node) }
    }

    /// Whether all that led to a state ran without a crash.
    pub fn is_sound(&self, state: State) -> bool {
        state.is_none_or(|node| !locked(&self.unsound).contains_key(&node))
    }

    /// The crash that keeps later lessons from building on a node, if there is one.
    pub fn crash_of(&self, node: usize) -> Option<String> {
        locked(&self.unsound).get(&node)?.clone()
    }

    /// The crash of one of a node's prerequisites, which keeps the node from running.
    pub fn blocker_of(&self, node: usize) -> Option<String> {
        self.entry(node).after.iter().find_map(|&prerequisite| {
            let mut earlier = self.graph.upwards(Some(node));
            self.crash_of(earlier.find(|&it| self.graph.nodes[it].entry == prerequisite)?)
        })
    }

    /// Keeps a node out of the cache without blocking later lessons. The next run must repeat an
    /// acknowledged crash, and a step that asked for input.
    pub fn note_unrepeatable(&self, node: usize) {
        locked(&self.unsound).insert(node, None);
    }

    pub fn note_ending(&self, node: usize, crash: Option<String>) {
        if crash.is_some() || !self.is_sound(self.graph.nodes[node].parent) {
            locked(&self.unsound).insert(node, crash);
        }
    }

    /// Why a node cannot run, if a package is missing that it or an earlier lesson needs.
    pub fn lack_of(&self, node: usize) -> Option<String> {
        let lacks = locked(&self.lacks);
        let parent = self.graph.nodes[node].parent;
        lacks
            .get(&node)
            .or_else(|| lacks.get(&parent?))
            .cloned()
            .or(self.graph.nodes[node].lack.clone())
    }

    /// Records that a node lacks a package, and keeps the node's record and state out of the cache.
    pub fn note_lack(&self, node: usize, lack: String) {
        locked(&self.lacks).insert(node, lack);
        locked(&self.unsound).insert(node, None);
    }

    pub fn add_user(&self, state: State) {
        if let Some(node) = state {
            self.users[node].fetch_add(1, Ordering::SeqCst);
        }
    }

    pub fn remove_user(&self, state: State) {
        if let Some(node) = state {
            self.users[node].fetch_sub(1, Ordering::SeqCst);
            self.release_if_unused(state);
        }
    }

    pub fn release_if_unused(&self, state: State) {
        if let Some(node) = state
            && self.users[node].load(Ordering::SeqCst) == 0
            && matches!(self.request.options.folders, Folders::Removed | Folders::Inventoried)
        {
            self.states.release(&self.graph.nodes[node].key);
        }
    }
}
