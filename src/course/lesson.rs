//! A lesson as its Rust module declares it.

use std::panic::Location;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::{Claim, Fact, Session};

/// Something done to the warehouse in Rust.
pub type Action = Arc<dyn Fn(&mut Session) -> Result<()> + Send + Sync>;

/// One lesson: its page, its worked example in Rust, and what must be true afterwards.
#[derive(Clone)]
pub struct Lesson {
    pub(crate) id: String,
    pub(crate) page: String,
    pub(crate) page_name: String,
    pub(crate) after: Vec<String>,
    pub(crate) steps: Vec<Action>,
    pub(crate) facts: Vec<Fact>,
    pub(crate) claims: Vec<Claim>,
    pub(crate) mistakes: Vec<Mistake>,
    pub(crate) changes: Vec<String>,
    pub(crate) is_companion: bool,
    pub(crate) sign: Option<Fact>,
}

impl Lesson {
    /// `page` is the text of the Markdown file or the notebook that has the calling module's name.
    #[track_caller]
    pub fn new(id: &str, page: &str) -> Self {
        let extension = if page.trim_start().starts_with("{\n") || page.starts_with("{\r") {
            "ipynb"
        } else {
            "md"
        };
        let module = crate::files::with_slashes(
            &Path::new(Location::caller().file()).with_extension(extension),
        );
        Self {
            id: id.into(),
            page: page.into(),
            page_name: module.rsplit("../").next().unwrap_or(&module).into(),
            after: Vec::new(),
            steps: Vec::new(),
            facts: Vec::new(),
            claims: Vec::new(),
            mistakes: Vec::new(),
            changes: Vec::new(),
            is_companion: false,
            sign: None,
        }
    }

    /// Starts from the warehouse that lesson `id` leaves.
    pub fn after(mut self, id: &str) -> Self {
        self.after.push(id.into());
        self
    }

    /// Adds the step that prints the page's next expected block.
    pub fn step(
        mut self,
        step: impl Fn(&mut Session) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.steps.push(Arc::new(step));
        self
    }

    /// Adds something that is true of the warehouse after the lesson.
    pub fn fact(mut self, fact: Fact) -> Self {
        self.facts.push(fact);
        self
    }

    /// Adds statements of the page's prose.
    pub fn claims(mut self, claims: impl IntoIterator<Item = Claim>) -> Self {
        self.claims.extend(claims);
        self
    }

    /// Adds a way that students get this lesson wrong.
    pub fn mistake(mut self, mistake: Mistake) -> Self {
        self.mistakes.push(mistake);
        self
    }

    /// Says that the lesson writes to `table`. A student who has done it is then judged on
    /// earlier lessons by the table's earlier state.
    pub fn changes(mut self, table: &str) -> Self {
        self.changes.push(table.into());
        self
    }

    /// Marks a lesson whose page stands in for a published one that is not at hand.
    pub fn companion(mut self) -> Self {
        self.is_companion = true;
        self
    }

    /// Sets a marker fact that shows that a student has done the lesson. Use it for a lesson that
    /// writes, but whose facts already hold before it. The marker only tracks progress, and never fails
    /// a student.
    pub fn done_when(mut self, sign: Fact) -> Self {
        self.sign = Some(sign);
        self
    }

    /// Whether the lesson's facts show that a student has done it.
    pub(crate) fn leaves_a_trace(&self) -> bool {
        !self.changes.is_empty() && self.sign.is_none()
    }

    pub(crate) fn student_facts(&self) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(|fact| fact.judges_students)
    }
}

/// A common mistake of students, as runnable code, so that tests can prove its diagnosis.
#[derive(Clone)]
pub struct Mistake {
    pub(crate) code: String,
    pub(crate) cause: String,
    pub(crate) action: Action,
    pub(crate) edits: Vec<(String, String)>,
}

impl Mistake {
    /// `action` is the whole lesson done wrong, and `check` must answer it with the diagnosis `code`.
    /// `cause` tells a beginner what probably happened. Many different mistakes lead to `rows-differ`,
    /// `history-differs` and `fact-differs`, so those diagnoses show a cause only if the student's
    /// folder proves it.
    pub fn new(
        code: &str,
        cause: &str,
        action: impl Fn(&mut Session) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { code: code.into(), cause: cause.into(), action: Arc::new(action), edits: Vec::new() }
    }

    /// The same mistake in the page's own code: `right` typed as `wrong`.
    pub fn typed(mut self, right: &str, wrong: &str) -> Self {
        self.edits.push((right.into(), wrong.into()));
        self
    }
}
