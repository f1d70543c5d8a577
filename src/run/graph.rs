//! The states that a run passes through. Lessons that start alike share those nodes.

use std::collections::HashMap;

use blake3::Hash;

use super::keys;
use crate::course::{Entry, Plan};
use crate::engine::{Engine, Job};

/// The state after running `entry` on the parent's state.
pub struct GraphNode {
    pub entry: usize,
    pub job: Job,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The lesson is selected, and this is the state that it is meant to start from.
    pub is_reported: bool,
    /// A hash of everything that led to this state.
    pub key: Hash,
    /// Why the lesson cannot run, if a package is missing that it or an earlier lesson needs.
    pub lack: Option<String>,
    /// Neither this lesson nor an earlier one uses an outside server, so the record may be cached.
    pub is_repeatable: bool,
    /// The state may be cached too: it holds no secret, and no service has to stop for the copy.
    pub is_storable: bool,
}

pub struct Graph {
    pub nodes: Vec<GraphNode>,
}

impl Graph {
    /// A node's key is the hash of its parent's key and of what `key_of` makes of its job.
    pub fn new(plan: &Plan, engine: &dyn Engine, key_of: impl Fn(usize, &Job) -> Hash) -> Self {
        let mut graph = Self { nodes: Vec::new() };
        let mut links: HashMap<(Option<usize>, usize), usize> = HashMap::new();
        let mut own_node: HashMap<usize, usize> = HashMap::new();
        for index in plan.needed() {
            let mut parents = plan.entries[index].parents();
            let mut at = parents.next().map(|parent| own_node[&parent]);
            // With several prerequisites, start from the first one's state, and run on it the lessons
            // that only the others need.
            let extra = match parents.next() {
                Some(_) => plan.route_to(index).split_off(graph.upwards(at).count()),
                None => Vec::new(),
            };
            for entry in extra.into_iter().chain([index]) {
                let add = || {
                    let job = job_of(&plan.entries[entry], engine);
                    graph.add(plan, entry, at, key_of(entry, &job), job)
                };
                at = Some(*links.entry((at, entry)).or_insert_with(add));
            }
            let node = at.unwrap_or_default();
            graph.nodes[node].is_reported = plan.entries[index].is_selected;
            own_node.insert(index, node);
        }
        graph
    }

    fn add(
        &mut self,
        plan: &Plan,
        entry: usize,
        parent: Option<usize>,
        key: Hash,
        job: Job,
    ) -> usize {
        let (node, settings) = (self.nodes.len(), &plan.entries[entry].settings);
        let mut is_repeatable = !settings.has_outside_server();
        let mut is_storable = is_repeatable && job.services.is_empty() && job.secrets.is_empty();
        let mut lack = job.lack().map(|lack| format!("lesson {} {lack}", plan.entries[entry].id));
        if let Some(parent) = parent {
            lack = lack.or(self.nodes[parent].lack.clone());
            is_repeatable &= self.nodes[parent].is_repeatable;
            is_storable &= self.nodes[parent].is_storable;
            self.nodes[parent].children.push(node);
        }
        self.nodes.push(GraphNode {
            entry,
            job,
            parent,
            children: Vec::new(),
            is_reported: false,
            key: keys::of((parent.map(|parent| self.nodes[parent].key), key)),
            lack,
            is_repeatable,
            is_storable,
        });
        node
    }

    /// `node`, its parent, and so on to the root.
    pub fn upwards(&self, node: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(node, |&node| self.nodes[node].parent)
    }

    /// For each root, all the nodes of its tree, parents first. Two such chains share no state.
    pub fn chains(&self) -> Vec<Vec<usize>> {
        let chain = |root: usize| {
            let (mut order, mut waiting) = (Vec::new(), vec![root]);
            while let Some(node) = waiting.pop() {
                order.push(node);
                waiting.extend(self.nodes[node].children.iter().rev());
            }
            order
        };
        (0..self.nodes.len()).filter(|&node| self.nodes[node].parent.is_none()).map(chain).collect()
    }
}

fn job_of(entry: &Entry, engine: &dyn Engine) -> Job {
    // A snapshot lists only the tables that changed, so the tables are also read before the first step.
    let pauses =
        |&next: &usize| entry.pauses_before(next) || (next == 0 && entry.snapshot.is_some());
    let pauses = (0..=entry.page.steps.len()).filter(pauses).collect();
    Job { pauses, ..engine.job(entry, &entry.page.steps) }
}
