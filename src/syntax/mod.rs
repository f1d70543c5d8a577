//! Reads code without running it.

pub mod chance;
pub mod imports;
pub mod names;
pub mod python;
pub mod shell;
pub mod sql;
