//! A page's file: its bytes, its lines, its header and the files that it includes.

pub mod encoding;
pub mod excerpt;
pub mod front_matter;
pub mod includes;
pub mod limit;
pub mod lines;
