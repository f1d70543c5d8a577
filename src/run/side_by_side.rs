//! Which lessons and claims may run at the same time.

use super::shared::{RunRequest, SharedRun};
use super::{Claims, Folders};
use crate::course::Probe;

/// Whether two lessons that ran at the same time could use the same port or server.
pub fn has_ports_in_common(shared: &SharedRun) -> bool {
    (0..shared.graph.nodes.len()).any(|node| {
        let settings = &shared.entry(node).settings;
        let is_apart = shared.request.engine.is_confined() && !settings.sandbox_allows.network;
        !is_apart && (settings.has_services() || settings.has_outside_server())
    })
}

/// Whether a node's claims and children may run on other benches. That needs sandboxes, since only they
/// all have the same paths.
pub fn can_share(shared: &SharedRun, node: usize) -> bool {
    let RunRequest { engine, options, .. } = shared.request;
    let allowed = &shared.entry(node).settings.sandbox_allows;
    engine.is_confined()
        && options.jobs > 1
        && options.folders == Folders::Removed
        && (!allowed.network && allowed.write.is_empty())
}

pub fn has_work_to_share(shared: &SharedRun, index: usize) -> bool {
    let (nodes, claims) = (&shared.graph.nodes, &shared.entry(index).claims);
    let has_experiments = nodes[index].is_reported
        && shared.request.options.claims == Claims::Tested
        && claims.iter().any(|claim| matches!(claim.probe, Probe::Python(_)));
    let has_siblings = nodes[index].parent.is_some_and(|it| nodes[it].children.len() > 1);
    can_share(shared, index) && (has_siblings || has_experiments)
}
