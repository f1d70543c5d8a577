//! Proves that a course's lessons are true.
//!
//! A course is a list of [`Lesson`]s. Each has a page, a Rust re-enactment of its worked example,
//! and [`Fact`]s about the Iceberg warehouse that it leaves. [`run`] turns a course into a binary
//! with all of lessoncheck's commands, and [`suite!`] into its tests, with insta snapshots.
//!
//! ```no_run
//! use lessoncheck::{Column, Course, Lesson, Result, Session, table};
//!
//! fn create(session: &mut Session) -> Result<()> {
//!     session.write()?.create_namespace("zoo")?;
//!     session.write()?.create_table("zoo.animals", &[Column::required("name", "string")])?;
//!     session.print(format!("rows: {}", session.table("zoo.animals")?.row_count()?));
//!     Ok(())
//! }
//!
//! # let (page, settings) = ("", "");
//! let first = Lesson::new("first", page).step(create).fact(table("zoo.animals").rows(0));
//! lessoncheck::run(&Course::new(settings).lesson(first));
//! ```

// The layers. Each imports only from those below it.
mod cli;
pub mod testing;

mod grade;

mod adopt;
mod handout;
mod student;
mod update;
mod why;

mod judge;
mod run;

mod report;

mod engine;

mod record;

mod course;

mod page;
mod snapshot;

mod expect;
mod syntax;
mod warehouse;

mod cleanup;
mod files;
mod panics;
mod parallel;
mod platform;
mod progress;
mod stamp;
mod text;
mod yaml;

#[cfg(test)]
mod fuzzing;

pub use anyhow::{Error, Result};

pub use cli::run;
pub use course::{Claim, Course, Fact, Finding, Lesson, Mistake, Session, TableFacts, table};
pub use warehouse::{
    CatalogRow, Column, DataFile, FileKind, Manifest, Operation, ParquetFile, Row, Snapshot,
    StoredFile, Table, Value, Warehouse, Writer, python,
};

/// Property tests draw the same cases on every run, and write no files.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
