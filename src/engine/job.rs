//! All that an engine is told of a lesson. Its hash is the key that the run is stored under.
//!
//! An engine learns of pages and settings only through a `Job`, so the key cannot miss an input.

use std::collections::{BTreeMap, HashSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use super::Data;
use super::launch::Variables;
use super::script::{Programs, ProvidedTools, Runtime};
use crate::course::{Allowed, Entry, Lesson, Prelude, Service, ServiceKind, Sql};
use crate::expect::Placeholders;
use crate::page::{Copied, Kernel, Language, Step};
use crate::record::StepRun;
use crate::warehouse::Layout;

/// Each engine fills in only the fields that it reads.
#[derive(Clone, Default, Hash)]
pub struct Job {
    pub steps: Vec<JobStep>,
    /// The indexes of the steps before which the run pauses, so that the tables can be read.
    pub pauses: Vec<usize>,
    pub data: Data,

    pub module: Option<Module>,
    /// Where the module keeps its catalog and tables.
    pub layout: Option<Layout>,

    pub preludes: Vec<Prelude>,
    pub python: Option<Arc<Runtime>>,
    pub programs: Programs,
    /// This machine has no bash, and shell steps are to be skipped.
    pub lacks_bash: bool,
    pub tools: ProvidedTools,
    /// The caller's variables that steps see.
    pub variables: Variables,
    /// The course's own variables.
    pub env: BTreeMap<String, String>,
    pub seed: Option<u32>,
    pub placeholders: Placeholders,
    pub secrets: Vec<String>,
    pub timeout: Duration,
    pub sql: Option<Sql>,
    /// A query prints its result even with no block under it, for the lesson's snapshot.
    pub shows_every_query: bool,
    /// The services with their names, in starting order.
    pub services: Vec<(String, Service)>,
    /// The ports on loopback that lessoncheck itself calls, to read the tables.
    pub table_ports: Vec<u16>,
    pub is_sandboxed: bool,
    pub allowed: Allowed,
}

/// A step without its line numbers and the text of its block, which authors edit far more often than code.
#[derive(Clone, Hash)]
pub struct JobStep {
    pub language: Language,
    pub code: String,
    /// The file that a student saves this code as.
    pub file: Option<String>,
    pub prompted: bool,
    pub kernel: Option<Kernel>,
    pub is_claim: bool,
    /// The code is written to no file and quoted in no message.
    pub is_secret: bool,
    /// If the step solves an exercise, the exercise's file, which holds only this step.
    pub exercise: Option<String>,
    /// The prelude's name, if this is a prelude and not a step of the page.
    pub prelude: Option<String>,
    pub hidden: bool,
    /// The reason for skipping the step, if it is skipped.
    pub skip: Option<String>,
    /// The page promises the step's output, even if only by implying that there is none.
    pub has_block: bool,
    pub has_written_block: bool,
    /// For each comment that gives a value: its id, and the row and column of its statement.
    pub values: Vec<(usize, Option<(usize, usize)>)>,
    /// The values that the code copies from earlier blocks.
    pub copies: Vec<Copied>,
    /// The text of the step's block, if later code copies a value from it.
    pub shows: Option<String>,
    /// The block shows error messages that start with `-bash:`, as a login shell prints them.
    pub is_login_shell: bool,
}

/// A lesson's Rust code.
#[derive(Clone)]
pub struct Module(pub Arc<Lesson>);

impl Hash for Module {
    /// Hashes only the id. The Rust code is part of the executable, which every key covers.
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl Job {
    /// A job with only the fields that every engine needs to run `steps` as the lesson `entry`.
    pub fn new(entry: &Entry, steps: &[Step]) -> Self {
        Self { steps: JobStep::of_all(steps), data: Data::of(entry), ..Self::default() }
    }

    /// The host names of the job's services.
    pub fn host_names(&self) -> Vec<String> {
        self.services.iter().flat_map(|(name, service)| service.host_names(name)).collect()
    }

    /// The first of the job's services that is an S3 store.
    pub fn store(&self) -> Option<&Service> {
        self.services.iter().map(|(_, it)| it).find(|it| it.kind == Some(ServiceKind::Minio))
    }

    pub fn has_ipython(&self) -> bool {
        self.steps.iter().any(|step| step.kernel.as_ref().is_some_and(Kernel::is_ipython))
    }

    /// Whether the job's scripts may be forked from the fork server.
    pub fn may_fork(&self) -> bool {
        self.python.as_ref().is_some_and(|python| !python.preload.is_empty())
    }

    /// What must be installed before the job can run, worded to follow the lesson's name: "needs
    /// duckdb, ...".
    pub fn lack(&self) -> Option<&str> {
        self.python.as_ref()?.lack.as_deref()
    }

    /// Like [`Self::lack`], for a missing package that shows only in the error of a step's `run`.
    pub fn lack_shown_by(&self, run: &StepRun) -> Option<String> {
        self.python.as_ref()?.lack_shown_by(run)
    }
}

impl JobStep {
    pub fn of_all(steps: &[Step]) -> Vec<Self> {
        let copied: HashSet<&Copied> =
            steps.iter().flat_map(|step| &step.copies).map(|it| &it.1).collect();
        let of_one = |step: &Step| {
            let block = step.block.as_ref().map_or("", |block| &block.text);
            Self {
                language: step.language,
                code: step.code.clone(),
                file: step.file.clone(),
                prompted: step.prompted,
                kernel: step.kernel.clone(),
                is_claim: step.is_claim,
                is_secret: step.is_secret,
                exercise: step.exercise.clone(),
                prelude: None,
                hidden: step.hidden,
                skip: step.marks.skip.clone(),
                has_block: step.block.is_some(),
                has_written_block: step.written_block().is_some(),
                values: step.values.iter().map(|value| (value.id, value.statement)).collect(),
                copies: step.copies.iter().map(|(_, copied)| copied.clone()).collect(),
                shows: copied.iter().any(|it| it.may_be_in(block)).then(|| block.into()),
                is_login_shell: block.contains("-bash: "),
            }
        };
        steps.iter().map(of_one).collect()
    }
}
