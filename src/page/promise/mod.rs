//! What a page is read into: steps, blocks, and what is left over.

pub mod contents;
pub mod exercise;
pub mod flaw;
pub mod hidden;
pub mod kernel;
pub mod language;
pub mod leftover;
pub mod marks;
pub mod span;
pub mod step;
