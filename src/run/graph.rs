//! The states that a run passes through. Lessons that start alike share those nodes.

use std::collections::HashMap;

use blake3::Hash;

use super::keys;
use crate::course::Plan;
use crate::engine::Engine;

/// The state after running `entry` on the parent's state.
pub struct Node {
    pub entry: usize,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The lesson is selected, and this is the state that it is meant to start from.
    pub is_reported: bool,
    /// Stands for everything that led to this state.
    pub key: Hash,
    /// How many nodes come below it.
    pub descendants: usize,
    /// No server that others can change has had a part in it, so its record may be cached.
    pub is_repeatable: bool,
    /// Its files may be cached too: they hold no secret, and no service has to stop for the copy.
    pub is_storable: bool,
}

pub struct Graph {
    pub nodes: Vec<Node>,
}

impl Graph {
    /// Without the key of the `harness`, keys only tell the nodes of this graph apart.
    pub fn new(plan: &Plan, engine: &dyn Engine, harness: Option<Hash>) -> Self {
        let mut graph = Self { nodes: Vec::new() };
        let mut links: HashMap<(Option<usize>, usize), usize> = HashMap::new();
        let mut own_node: HashMap<usize, usize> = HashMap::new();
        for index in plan.needed() {
            let mut parents = plan.entries[index].parents();
            let mut at = parents.next().map(|parent| own_node[&parent]);
            // With several prerequisites, what the others add runs on top of the first one's state.
            let extra = match parents.next() {
                Some(_) => plan.route_to(index).split_off(graph.upwards(at).count()),
                None => Vec::new(),
            };
            for entry in extra.into_iter().chain([index]) {
                let key = || match harness {
                    Some(harness) => keys::of_work(&plan.entries[entry], engine, harness),
                    None => blake3::Hasher::new().update(&entry.to_le_bytes()).clone(),
                };
                let add = || graph.add(plan, entry, at, key());
                at = Some(*links.entry((at, entry)).or_insert_with(add));
            }
            let node = at.unwrap_or_default();
            graph.nodes[node].is_reported = plan.entries[index].is_selected;
            own_node.insert(index, node);
        }
        for node in (0..graph.nodes.len()).rev() {
            if let Some(parent) = graph.nodes[node].parent {
                graph.nodes[parent].descendants += 1 + graph.nodes[node].descendants;
            }
        }
        graph
    }

    fn add(
        &mut self,
        plan: &Plan,
        entry: usize,
        parent: Option<usize>,
        mut key: blake3::Hasher,
    ) -> usize {
        let (node, settings) = (self.nodes.len(), &plan.entries[entry].settings);
        let mut is_repeatable = !settings.has_outside_server();
        let mut is_storable =
            is_repeatable && !settings.has_services() && settings.secrets().is_empty();
        if let Some(parent) = parent {
            is_repeatable &= self.nodes[parent].is_repeatable;
            is_storable &= self.nodes[parent].is_storable;
            key.update(self.nodes[parent].key.as_bytes());
            self.nodes[parent].children.push(node);
        }
        self.nodes.push(Node {
            entry,
            parent,
            children: Vec::new(),
            is_reported: false,
            key: key.finalize(),
            descendants: 0,
            is_repeatable,
            is_storable,
        });
        node
    }

    /// `node`, its parent, and so on to the root.
    pub fn upwards(&self, node: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(node, |&node| self.nodes[node].parent)
    }

    /// The nodes of each root, parents first. Two such chains share no state.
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
