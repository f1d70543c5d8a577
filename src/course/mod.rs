//! What a course is made of: lessons, facts, claims, mistakes, settings, and the order they run in.

mod acknowledgement;
mod claim;
mod facts;
pub mod id;
mod lesson;
mod plan;
mod prelude;
pub mod requirements;
mod secrets;
mod servers;
mod service;
mod session;
mod settings;
mod spark;
mod spoilers;
mod toml_file;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};

pub use acknowledgement::{Acknowledgement, Orphan, Retirement};
pub use claim::{Claim, Outcome, Probe, ProseStatement, Purpose};
pub use facts::{Aspect, Digests, Fact, Finding, Mismatch, TableFacts, digests, table};
pub use lesson::{Action, Lesson, Mistake};
pub use plan::{
    Entry, Gone, Plan, PlanOptions, Promise, has_page_extension, page_files, settings_above,
};
pub use prelude::Prelude;
pub use secrets::secrets_in;
pub use servers::is_passed;
pub use service::{Service, ServiceKind, is_bucket_name};
pub use session::Session;
pub use settings::{Allowed, Settings, Sql, SqlEngine, parse_day};
pub use spark::Spark;
pub use spoilers::Spoilers;

use crate::text;

/// The lessons that are compiled into a binary.
#[derive(Clone)]
pub struct Course {
    pub(crate) lessons: Vec<Arc<Lesson>>,
    settings: &'static str,
}

impl Course {
    /// An empty course. `settings` is the text of its `course.toml`.
    pub fn new(settings: &'static str) -> Self {
        Self { lessons: Vec::new(), settings }
    }

    /// Adds a lesson. Lessons are listed in the order they are added.
    pub fn lesson(mut self, lesson: Lesson) -> Self {
        self.lessons.push(Arc::new(lesson));
        self
    }

    /// Each lesson's id, in order.
    pub fn ids(&self) -> Vec<&str> {
        self.lessons.iter().map(|lesson| lesson.id.as_str()).collect()
    }

    pub(crate) fn settings(&self) -> Result<Settings> {
        Settings::parse("course.toml".as_ref(), self.settings)
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Arc<Lesson>> {
        self.lessons.iter().find(|lesson| id::same(&lesson.id, id))
    }

    pub(crate) fn find(&self, id: &str) -> Result<&Arc<Lesson>> {
        self.get(id).with_context(|| id::unknown(id, &self.ids()))
    }

    /// Refuses two lessons with one id.
    pub(crate) fn validate(&self) -> Result<()> {
        let mut seen = BTreeSet::new();
        let twice: Vec<&str> =
            self.ids().into_iter().filter(|id| !seen.insert(id::key(id))).collect();
        anyhow::ensure!(
            twice.is_empty(),
            "the course has two lessons called {}",
            text::some_of(&twice, 5)
        );
        Ok(())
    }
}
