//! The parsers and the matcher alone, so that fuzzing does not build Arrow.
#![allow(dead_code, unused_imports)]

#[path = "../../src/cleanup.rs"]
mod cleanup;
#[path = "../../src/expect/mod.rs"]
mod expect;
#[path = "../../src/files/mod.rs"]
mod files;
#[path = "../../src/fuzzing.rs"]
pub mod fuzzing;
#[path = "../../src/page/mod.rs"]
mod page;
#[path = "../../src/panics.rs"]
mod panics;
#[path = "../../src/platform/mod.rs"]
mod platform;
#[path = "../../src/syntax/mod.rs"]
mod syntax;
#[path = "../../src/text.rs"]
mod text;
#[path = "../../src/yaml.rs"]
mod yaml;
