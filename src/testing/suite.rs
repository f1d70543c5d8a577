//! A course's whole test suite, for a test binary with `harness = false`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use libtest_mimic::{Arguments, Trial};

use super::{Engine, LessonRun, mistakes};
use crate::course::Course;
use crate::snapshot::file_name;

/// Each engine with its label in test names. `--skip python` thus leaves out the tests that need Python.
const ENGINES: [(Engine, &str); 2] = [(Engine::Native, "native"), (Engine::Script, "python")];

/// The tests of a course: each lesson on both engines with its snapshots, and each declared mistake.
///
/// It is the whole `main` of a test target that has `harness = false`. Snapshots are in the crate's
/// `snapshots` folder. `LESSONCHECK_PAGES=DIR` checks the pages in DIR in place of the course's own.
///
/// ```no_run
/// # fn course() -> lessoncheck::Course { lessoncheck::Course::new("") }
/// fn main() -> std::process::ExitCode {
///     lessoncheck::suite!(course()).run()
/// }
/// ```
#[macro_export]
macro_rules! suite {
    ($course:expr) => {
        $crate::testing::Suite::new(
            $course,
            concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots"),
            option_env!(concat!("CARGO_BIN_EXE_", env!("CARGO_PKG_NAME"))),
            // insta has to be called from the course's own crate, to find its workspace.
            |folder, name, text| {
                use $crate::testing::insta;
                insta::with_settings!(
                    { snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true },
                    { insta::assert_snapshot!(name, text) }
                )
            },
        )
    };
}

/// Asserts that a text matches an insta snapshot. The arguments are the folder, the name and the text.
type Assertion = fn(&Path, String, &str);

/// What [`suite!`](crate::suite) makes.
pub struct Suite {
    context: Arc<SuiteContext>,
    trials: Vec<Trial>,
}

struct SuiteContext {
    course: Course,
    snapshots: PathBuf,
    binary: Option<PathBuf>,
    assert_snapshot: Assertion,
}

impl Suite {
    #[doc(hidden)]
    pub fn new(
        course: Course,
        snapshots: &str,
        binary: Option<&str>,
        assert_snapshot: Assertion,
    ) -> Self {
        let (snapshots, binary) = (snapshots.into(), binary.map(Into::into));
        let context = Arc::new(SuiteContext { course, snapshots, binary, assert_snapshot });
        let mut suite = Self { context: context.clone(), trials: Vec::new() };
        for (engine, label) in ENGINES {
            for id in context.course.ids() {
                suite.add(id, label, move |context, id| context.check_lesson(id, engine));
            }
            for (id, code) in mistakes(&context.course) {
                let (name, code) = (format!("{label}_mistake_{code}"), code.to_string());
                suite.add(id, &name, move |context, id| {
                    let binary = context.binary.as_deref();
                    let binary = binary
                        .context("a mistake's test needs a binary with the package's name")?;
                    super::diagnosis::check(&context.course, binary, id, &code, engine)
                });
            }
        }
        suite
    }

    /// Adds a test called `name` for each lesson. `test` is called with the lesson's id.
    pub fn for_each_lesson(mut self, name: &str, test: fn(&str) -> Result<()>) -> Self {
        for id in self.context.clone().course.ids() {
            self.add(id, name, move |_, id| test(id));
        }
        self
    }

    /// Runs the tests that the command line asks for.
    pub fn run(self) -> ExitCode {
        libtest_mimic::run(&Arguments::from_args(), self.trials).exit_code()
    }

    fn add(
        &mut self,
        id: &str,
        name: &str,
        test: impl Fn(&SuiteContext, &str) -> Result<()> + Send + 'static,
    ) {
        let (name, context, id) =
            (format!("{id}::{name}").replace('-', "_"), self.context.clone(), id.to_string());
        self.trials.push(Trial::test(name, move || {
            test(&context, &id).map_err(|error| format!("{error:#}").into())
        }));
    }
}

impl SuiteContext {
    fn check_lesson(&self, id: &str, engine: Engine) -> Result<()> {
        let pages = std::env::var_os("LESSONCHECK_PAGES").filter(|folder| !folder.is_empty());
        // Replacement pages print other output, so the script engine's snapshots do not apply to them.
        // The native engine's snapshots still do.
        let snapshots = (engine == Engine::Script && pages.is_none()).then_some(&*self.snapshots);
        let run = LessonRun::with_snapshots(
            &self.course,
            id,
            engine,
            pages.as_deref().map(Path::new),
            snapshots,
        )?;
        // The verdict comes first, so no accepted snapshot can turn a false block or fact green.
        if let Some(report) = run.failure() {
            bail!("{report}");
        }
        let assert = |name: String, text: &str| (self.assert_snapshot)(&self.snapshots, name, text);
        if engine == Engine::Native {
            let lesson = id.replace('-', "_");
            for (number, transcript) in (1..).zip(run.transcripts()) {
                assert(format!("{lesson}_step_{number}"), transcript);
            }
            assert(format!("{lesson}_tree"), run.tree());
        } else if snapshots.is_some() {
            assert(file_name(id).trim_end_matches(".snap").into(), &run.snapshot()?);
        }
        Ok(())
    }
}
