//! What a page's own code does. Where the page says otherwise, this is what a student is held to.

use anyhow::Result;

use super::attempt::Attempt;
use super::crash::is_same_error;
use super::guesses::foreign_ids;
use crate::course::{Entry, Lesson};
use crate::engine::{Engine, Native, Script, Workbench};
use crate::expect::{Sample, rewrite};
use crate::judge::{judge_step, judge_test, readings};
use crate::page::{Block, Step, Test};
use crate::record::{LessonRecord, StepRun};
use crate::report::{Check, Status};
use crate::student::Syllabus;
use crate::student::setup::replay::{self, Solutions};

#[derive(Default)]
pub struct Standard {
    /// The run started from the state that the earlier lessons' modules build, which is quicker than
    /// running their pages' code.
    pub by_modules: bool,
    pub runs: Vec<StepRun>,
    /// For each step, a block that holds, if the page's is false or if the page has none.
    pub blocks: Vec<Option<Block>>,
    /// For each step, whether it prints an id that is in none of the run's tables.
    pub has_foreign_ids: Vec<bool>,
    /// The labels of the facts, claims and tests that are false.
    pub false_checks: Vec<String>,
    /// Each false place, as `page:line: cause`.
    pub faults: Vec<String>,
}

impl Standard {
    pub fn of(
        script: &Script,
        course: &Syllabus,
        lesson: &Lesson,
        with_tests: bool,
    ) -> Result<Self> {
        let by_modules = replay::is_native(course, lesson);
        let standard = Self::run_page(script, course, lesson, by_modules, with_tests)?;
        // The files that modules write differ in their bytes from those of the pages' code, which may
        // cause the faults. So try again from the pages' code.
        match by_modules && !standard.faults.is_empty() {
            true => Self::run_page(script, course, lesson, false, with_tests),
            false => Ok(standard),
        }
    }

    fn run_page(
        script: &Script,
        course: &Syllabus,
        lesson: &Lesson,
        by_modules: bool,
        with_tests: bool,
    ) -> Result<Self> {
        let entry = course.entry(lesson);
        let run = || {
            let bench = Workbench::new("lessoncheck-", false)?;
            let bench = if script.is_confined() { bench.confined() } else { bench };
            let engine: &dyn Engine = if by_modules { &Native } else { script };
            let bench = replay::start_of(course, lesson, engine, bench, &Solutions::new())?;
            Attempt::run(script, entry, &entry.page.steps, bench)
        };
        let mut attempt = run()?;
        let (steps, runs, ids) = (&entry.page.steps, attempt.record.steps.clone(), attempt.ids());
        let mut checks: Vec<Check> =
            steps.iter().zip(&runs).map(|(step, run)| judge_step(entry, step, run)).collect();
        let has_foreign_ids =
            checks.iter().map(|it| foreign_ids(it, &ids).next().is_some()).collect();
        let mut standard = Self { by_modules, runs, has_foreign_ids, ..Self::default() };
        standard.blocks.resize(steps.len(), None);
        // Without the solutions, a handout's code does not do what the course's does.
        let mut exercises = course.route(lesson).into_iter().flat_map(|it| &it.page.exercises);
        if exercises.any(|exercise| exercise.is_withheld()) {
            return Ok(standard);
        }

        let has_no_block = steps.iter().all(|step| step.written_block().is_none());
        let needs_a_block = |place: &usize| {
            let is_unshown = has_no_block && !standard.runs[*place].output.text().trim().is_empty();
            checks[*place].status == Status::Fail || (is_unshown && !steps[*place].hidden)
        };
        let places: Vec<usize> = (0..steps.len()).filter(needs_a_block).collect();
        if !places.is_empty() {
            // Only a second run shows which values vary.
            let records = [&attempt.record, &run()?.record];
            for place in places {
                standard.blocks[place] = true_block(entry, &steps[place], place, records).ok();
            }
        }
        if entry.page.exercises.is_empty() {
            let facts = attempt.facts(script, entry, lesson);
            checks.extend(facts.iter().map(|(fact, found)| Check::about(fact).observed(found)));
            checks.extend(attempt.claims(script, entry)?);
        } else if with_tests {
            let tests: Vec<&Test> = entry.page.exercises.iter().flat_map(|it| &it.tests).collect();
            let steps: Vec<Step> = tests.iter().map(|test| test.step()).collect();
            let runs = attempt.tests(script, entry, &steps, |_| false)?;
            checks.extend(
                tests.iter().zip(&runs).map(|(test, run)| judge_test(Check::of_test(test), run)),
            );
        }
        checks.retain(|check| check.status.is_fault());
        standard.false_checks = checks.iter().map(Check::label).collect();
        standard.faults = checks.iter().map(|check| check.headline_at(&entry.page.name)).collect();
        Ok(standard)
    }

    /// Whether the page's step with the index `place` crashes with the same error as `run`.
    pub fn has_crash(&self, place: usize, run: &StepRun) -> bool {
        !self.faults.is_empty() && is_same_error(run, &self.runs[place])
    }

    pub fn finds_false(&self, check: &Check) -> bool {
        self.false_checks.contains(&check.label())
    }
}

/// The block that `update` would write for the step at `place`.
fn true_block(
    entry: &Entry,
    step: &Step,
    place: usize,
    records: [&LessonRecord; 2],
) -> Result<Block> {
    let old = step.block.clone().unwrap_or_default();
    let outputs =
        records.map(|it| readings(entry, step, &old.text, &it.steps[place])[0].output().clone());
    let text = if step.has_example_values {
        outputs[0].text().trim_end().into()
    } else {
        let folders = [records[0].path_pattern()?, records[1].path_pattern()?];
        let samples = [0, 1].map(|run| Sample { output: &outputs[run], folders: &folders[run] });
        let lines = rewrite(&old.text, samples, &step.code, &entry.strictness(&step.marks))?;
        Vec::from_iter(lines.into_iter().map(|line| line.text)).join("\n")
    };
    Ok(Block { text, implied: false, is_weakly_guessed: false, maybe_more: None, ..old })
}
