//! Makes a lesson's snapshot from several runs, with masks for what varies.

mod arrangement;
mod columns;
mod draft;
mod evidence;
mod fields;
mod masks;
mod sampling;

pub use sampling::{Sampled, Sampler};
