//! What all formats share: the nodes that they give, and the trait that they implement.

pub mod edit;
pub mod format;
pub mod included;
pub mod node;
pub mod nodes;
pub mod tags;
