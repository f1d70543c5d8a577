//! Reads code without running it.

pub mod chance;
pub mod names;
pub mod python;
pub mod shell;
pub mod sql;
