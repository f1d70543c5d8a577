//! Reads code without running it.

pub mod python;
pub mod shell;
pub mod sql;
