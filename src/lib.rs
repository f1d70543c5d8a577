#![allow(dead_code, unused_imports)]
mod expect;
mod files;
mod page;
mod panics;
mod platform;
mod text;
mod warehouse;

/// Property tests draw the same cases on every run, and write no files.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
