//! One run of a lesson's steps, a student's or the page's own, and what it left.

use anyhow::Result;

use crate::course::{Claim, Digests, Entry, Fact, Lesson, Purpose};
use crate::engine::{Engine, Script, Start, Workbench};
use crate::judge::judge_statement;
use crate::page::Step;
use crate::record::{LessonRecord, Observation, StepRun};
use crate::report::Check;
use crate::run::observe::Observer;
use crate::run::{note_varying, run_tests};
use crate::warehouse::{FileKind, Warehouse};

/// The source name under which a traceback's frames refer to the steps.
const SOURCE: &str = "your code";

pub struct Attempt {
    pub record: LessonRecord,
    pub bench: Workbench,
}

impl Attempt {
    pub fn run(
        script: &Script,
        entry: &Entry,
        steps: &[Step],
        mut bench: Workbench,
    ) -> Result<Self> {
        let runs = script.run_steps(entry, SOURCE, steps, &mut bench, Start::Fresh)?;
        let mut record =
            LessonRecord { steps: runs, root: bench.seen_root().into(), ..Default::default() };
        if entry.page.steps.iter().any(|step| step.has_example_values) {
            let mut own = entry.clone();
            own.page.steps = steps.into();
            own.page.steps.iter_mut().for_each(|step| step.block = Some(Default::default()));
            let folders = record.path_pattern()?;
            note_varying(&own, &mut record.steps, &[], &bench, &folders);
        }
        Ok(Self { record, bench })
    }

    /// The facts that judge a student, each with what is found in the tables.
    pub fn facts<'a>(
        &self,
        script: &Script,
        entry: &Entry,
        lesson: &'a Lesson,
    ) -> Vec<(&'a Fact, Observation)> {
        let observer = Observer::new(entry, script, &self.bench, Digests::new(), None);
        let warehouse = std::cell::LazyCell::new(|| observer.open().map(Warehouse::without_strays));
        let observe = |fact: &Fact| match &*warehouse {
            Ok(warehouse) => Observation::from(&fact.judge(warehouse, &Digests::new())),
            Err(error) => error.into(),
        };
        lesson.student_facts().chain(&lesson.sign).map(|fact| (fact, observe(fact))).collect()
    }

    /// Runs the page's own claims, which may test the student's code. This may change the bench's state.
    pub fn claims(&mut self, script: &Script, entry: &Entry) -> Result<Vec<Check>> {
        let is_on_the_page = |claim: &&Claim| {
            claim.purpose == Purpose::Prose
                && claim.line.is_some()
                && claim.is_stated_on(&entry.page)
        };
        let claims: Vec<&Claim> = entry.claims.iter().filter(is_on_the_page).collect();
        let steps: Vec<Step> = claims.iter().filter_map(|claim| claim.step()).collect();
        let runs = self.tests(script, entry, &steps, |_| false)?;
        let judge = |(claim, run): (&Claim, StepRun)| {
            judge_statement(entry, claim, &claim.statements[0], &Observation::Ran(run.into()))
        };
        Ok(claims.into_iter().zip(runs).map(judge).collect())
    }

    pub fn tests(
        &mut self,
        script: &Script,
        entry: &Entry,
        tests: &[Step],
        is_last: impl Fn(&StepRun) -> bool,
    ) -> Result<Vec<StepRun>> {
        run_tests(script, entry, tests, &mut self.bench, Start::Fresh, is_last)
    }

    /// The names of the state's files and the text of its metadata files. Together they contain every id
    /// that this run made.
    pub fn ids(&self) -> String {
        let files =
            self.bench.state_mounts().into_iter().flat_map(|it| walkdir::WalkDir::new(it.real));
        let mut all = String::new();
        for file in files.flatten() {
            let name = file.file_name().to_string_lossy();
            all.extend([&name, "\n"]);
            if file.file_type().is_file() && FileKind::of(&name) == FileKind::Metadata {
                all.extend(std::fs::read_to_string(file.path()));
            }
        }
        all
    }
}
