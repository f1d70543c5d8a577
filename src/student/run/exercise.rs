//! Scores a lesson's exercises by their tests.

use anyhow::Result;

use super::LessonWork;
use super::attempt::Attempt;
use super::crash::{RunFiles, has_stopped};
use super::work::CodeOrigin;
use crate::judge::judge_test;
use crate::page::{Exercise, Step, Test};
use crate::record::{Ending, StepRun};
use crate::report::{Check, CheckKind, Status};
use crate::student::scripts::{MatchedScript, WantedKind};
use crate::student::setup::replay;
use crate::student::syllabus::code_of;
use crate::student::{Checkup, Code, Diagnosis, Points};
use crate::text::{count, some_of};

/// An exercise that the student has begun.
struct Begun<'a> {
    exercise: &'a Exercise,
    /// The student's name for the exercise's file.
    name: &'a str,
    code: String,
}

impl LessonWork<'_> {
    pub(super) fn judge_exercises(&self, checkup: &mut Checkup) -> Result<()> {
        let page = &self.entry().page;
        let mut begun = Vec::new();
        for exercise in &page.exercises {
            let is_it = |part: &&MatchedScript| {
                part.wanted.kind == WantedKind::Exercise && part.wanted.name() == exercise.file
            };
            let Some(part) = self.found.parts.iter().find(is_it) else { continue };
            let code = part.code();
            match exercise.is_untouched(&code) {
                true => checkup.diagnoses.push(self.empty_script(part)),
                false => begun.push(Begun { exercise, name: &part.sources[0].name, code }),
            }
        }
        let missing =
            self.found.missing.iter().filter(|wanted| wanted.kind == WantedKind::Exercise);
        checkup.diagnoses.extend(missing.map(|wanted| self.missing_script(wanted)));
        if !begun.is_empty() {
            checkup.ran = self.files.used_by(code_of(page));
            self.run_exercises(&begun, checkup)?;
        }
        self.add_up(checkup);
        Ok(())
    }

    fn run_exercises(&self, begun: &[Begun], checkup: &mut Checkup) -> Result<()> {
        let (script, course) = (&self.runner.script, self.student.course);
        let entry = self.entry();
        let mut steps = entry.page.steps.clone();
        for exercise in &entry.page.exercises {
            let own = begun.iter().find(|it| it.exercise.file == exercise.file).map(|it| &it.code);
            // The student has typed the page's paths, so the course's `[replace]` applies to their code
            // too.
            let code = own.map(|code| entry.settings.adaptation.replacements.apply(code));
            exercise.solve_with(
                code.as_deref().or(exercise.starter.as_deref()).unwrap_or(""),
                &mut steps,
            );
        }
        let by_modules = replay::is_native(course, self.lesson);
        let bench = self.files.bench(script, self.student, self.lesson, by_modules)?;
        let mut attempt = Attempt::run(script, entry, &steps, bench)?;
        let tests: Vec<Step> =
            begun.iter().flat_map(|it| self.tests_of(it.exercise)).map(Test::step).collect();
        // A file that never ends would hold up each test that imports it.
        let is_endless = attempt.record.steps.iter().any(StepRun::has_hit_a_limit);
        let runs =
            attempt.tests(script, entry, &tests, |run| is_endless && run.has_hit_a_limit())?;

        let origin = |it: &Begun| CodeOrigin { name: it.name.into(), cell: None };
        let scripts = begun.iter().map(|it| (&*it.exercise.file, origin(it))).collect();
        let places = RunFiles { files: self.files, folder: attempt.bench.seen_work(), scripts };
        let unrun = StepRun::ended(Ending::Blocked("the code does not end".into()));
        let mut runs = runs.iter().chain(std::iter::repeat(&unrun));
        for one in begun {
            let own = steps.iter().zip(&attempt.record.steps);
            let mut own =
                own.filter(|(step, _)| step.exercise.as_ref() == Some(&one.exercise.file));
            let crash = own.find(|(_, run)| has_stopped(run) && !run.reads_input);
            let crash = crash.map(|(step, run)| {
                let mut check = places.crash(Some(&origin(one)), step, run);
                // The step's line numbers are the page's, so use only a line of the student's own file.
                check.fault_line = places.own_line(run).map(|(_, line)| line);
                check
            });
            let tests = self.tests_of(one.exercise).zip(&mut runs);
            let judged: Vec<(Check, &StepRun)> =
                tests.map(|(test, run)| (judge_test(Check::of_test(test), run), run)).collect();
            self.diagnose_tests(one, crash, &judged, &places, checkup);
            checkup.checks.extend(judged.into_iter().map(|(check, _)| check));
        }
        Ok(())
    }

    /// The exercise's tests, without those that the course's own solution is known to fail.
    fn tests_of<'a>(&'a self, exercise: &'a Exercise) -> impl Iterator<Item = &'a Test> {
        let standard = self.runner.known_standard(self.student.course, self.lesson);
        exercise
            .tests
            .iter()
            .filter(move |test| !standard.is_some_and(|it| it.finds_false(&Check::of_test(test))))
    }

    /// Adds one diagnosis for each cause of the tests that fail. `crash` is the check of the exercise's
    /// file, if running that file crashed.
    fn diagnose_tests(
        &self,
        begun: &Begun,
        crash: Option<Check>,
        tests: &[(Check, &StepRun)],
        places: &RunFiles,
        checkup: &mut Checkup,
    ) {
        let failed: Vec<&(Check, &StepRun)> =
            tests.iter().filter(|(it, _)| it.status.fails(false)).collect();
        let names = |tests: &[&(Check, &StepRun)]| {
            let names =
                tests.iter().map(|(it, _)| format!("\"{}\"", it.name.as_deref().unwrap_or("")));
            some_of(&Vec::from_iter(names), 8)
        };
        if let Some(mut crash) = crash.and_then(|check| self.diagnose_check(&check, &[])) {
            if failed.is_empty() {
                return checkup.notes.push(format!(
                    "{} Its tests pass all the same: {}",
                    crash.message, crash.found
                ));
            }
            crash.cause = format!(
                "It keeps {} from passing: {}.",
                count(failed.len(), "test"),
                names(&failed)
            );
            return checkup.diagnoses.push(crash);
        }
        let cause_of =
            |(check, run): &(Check, &StepRun)| (check.reason.clone(), places.own_line(run));
        for (place, first) in failed.iter().enumerate() {
            let is_assertion =
                matches!(&first.1.ending, Ending::Raised(it) if it.kind == "AssertionError");
            let is_alike =
                |other: &&(Check, &StepRun)| !is_assertion && cause_of(other) == cause_of(first);
            if failed[..place].iter().any(is_alike) {
                continue;
            }
            let group: Vec<_> = [*first]
                .into_iter()
                .chain(failed[place + 1..].iter().copied().filter(is_alike))
                .collect();
            let message = match group.len() {
                1 => format!("{} fails the test {}.", begun.name, names(&group)),
                _ => format!("{} fails the tests {}.", begun.name, names(&group)),
            };
            let (reason, line) = cause_of(first);
            let cause = match line {
                Some((file, line)) => format!("It stopped at {file}:{line}."),
                None if is_assertion => {
                    "Your code gives another result than the exercise asks for.".into()
                }
                None => "The test could not use your code as the exercise describes it.".into(),
            };
            let found = Diagnosis::new(
                Code::TestFailed,
                message,
                reason.unwrap_or_default(),
                "a pass".into(),
                &cause,
            );
            let fix = format!(
                "Change {}. `{}` prints the exercise.",
                begun.name,
                self.student.show_command(self.lesson)
            );
            checkup.diagnoses.push(found.fixed_by(fix, None));
        }
    }

    /// Adds a `Blocked` check for each test that did not run, and sums the lesson's points.
    fn add_up(&self, checkup: &mut Checkup) {
        let exercises = &self.entry().page.exercises;
        let mut points = Points { score: 0.0, max_score: 0.0 };
        for exercise in exercises {
            for test in self.tests_of(exercise) {
                let unrun = Check::of_test(test);
                let status = checkup
                    .checks
                    .iter()
                    .find(|it| it.label() == unrun.label())
                    .map(|it| it.status);
                if status.is_none() {
                    checkup.checks.push(
                        unrun
                            .with(Status::Blocked, format!("{} is not written yet", exercise.file)),
                    );
                }
                points.max_score += test.points;
                points.score += if status == Some(Status::Pass) { test.points } else { 0.0 };
            }
            if self.tests_of(exercise).next().is_none() {
                let reason = format!("This copy of the course has no test for {}.", exercise.file);
                checkup.checks.push(
                    Check { kind: CheckKind::Test, ..Check::default() }
                        .with(Status::Partial, &reason),
                );
                checkup.notes.push(reason);
            }
        }
        if exercises.iter().any(Exercise::is_withheld) && checkup.diagnoses.is_empty() {
            checkup.notes.push("Your teacher's copy of the course may have more tests.".into());
        }
        checkup.points = Some(points);
    }
}
