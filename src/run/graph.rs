//! The states that a run passes through. Lessons that start alike share those nodes.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use blake3::Hash;

use crate::course::{Entry, Plan};
use crate::engine::Engine;
use crate::files::leads_above;

/// The state after running `entry` on the parent's state.
pub struct Node {
    pub entry: usize,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The lesson is selected, and this is the state that it is meant to start from.
    pub is_reported: bool,
    /// Stands for everything that led to this state.
    pub key: Hash,
}

pub struct Graph {
    pub nodes: Vec<Node>,
}

impl Graph {
    /// `salt` holds what all keys depend on. Without one, keys only tell the nodes of this graph apart.
    pub fn new(plan: &Plan, engine: &dyn Engine, salt: Option<Hash>) -> Self {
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
                let add = || graph.add(entry, at, key(&plan.entries[entry], entry, engine, salt));
                at = Some(*links.entry((at, entry)).or_insert_with(add));
            }
            let node = at.unwrap_or_default();
            graph.nodes[node].is_reported = plan.entries[index].is_selected;
            own_node.insert(index, node);
        }
        graph
    }

    fn add(&mut self, entry: usize, parent: Option<usize>, mut key: blake3::Hasher) -> usize {
        let node = self.nodes.len();
        if let Some(parent) = parent {
            key.update(self.nodes[parent].key.as_bytes());
            self.nodes[parent].children.push(node);
        }
        self.nodes.push(Node {
            entry,
            parent,
            children: Vec::new(),
            is_reported: false,
            key: key.finalize(),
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

fn key(entry: &Entry, index: usize, engine: &dyn Engine, salt: Option<Hash>) -> blake3::Hasher {
    let mut key = blake3::Hasher::new();
    let Some(salt) = salt else {
        key.update(&index.to_le_bytes());
        return key;
    };
    key.update(salt.as_bytes());
    for path in &entry.data {
        add_data(&mut key, &entry.settings.root.join(path));
    }
    // Included files are in the steps' code, and not in the page's source.
    let code: Vec<&str> = entry.page.steps.iter().map(|step| step.code.as_str()).collect();
    let links = format!("{:?}", (entry.after.len(), entry.follows.is_some(), &entry.data, code));
    for text in [
        &entry.id,
        &entry.page.name,
        &entry.page.source,
        &entry.settings.name,
        &entry.settings.text,
        &links,
    ] {
        key.update(&text.len().to_le_bytes()).update(text.as_bytes());
    }
    engine.fingerprint(entry, &mut key);
    key
}

/// Adds what a copy of the data would hold: names, modes and bytes, with links followed.
fn add_data(key: &mut blake3::Hasher, data: &Path) {
    let entries = walkdir::WalkDir::new(data).follow_links(true).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(|entry| !leads_above(entry, data)).flatten() {
        let Ok(found) = entry.metadata() else { continue };
        let (name, mode) = (entry.path().strip_prefix(data), crate::platform::mode(&found));
        key.update(format!("{name:?} {mode}").as_bytes());
        if found.is_file()
            && let Ok(file) = File::open(entry.path())
        {
            let _ = key.update(&found.len().to_le_bytes()).update_reader(file);
        }
    }
}
