//! Reads code without running it.

pub mod shell;
