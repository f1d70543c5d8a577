//! JUnit XML: a suite for each lesson, a case for each check.

use std::collections::HashMap;

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Check, Report, Status};
use crate::text::inert_line;

pub fn render(report: &Report) -> Result<String> {
    let mut document = quick_junit::Report::new("lessoncheck");
    for lesson in &report.lessons {
        let name = inert_line(&format!("{} ({})", lesson.id, lesson.runner()));
        let mut suite = TestSuite::new(name.clone());
        for (check, case_name) in lesson.checks.iter().zip(case_names(&lesson.checks)) {
            let mut status = match check.status {
                Status::Pass => TestCaseStatus::success(),
                Status::Error | Status::Blocked if !check.is_excused() => {
                    TestCaseStatus::non_success(NonSuccessKind::Error)
                }
                _ if check.fails(report.strict) => {
                    TestCaseStatus::non_success(NonSuccessKind::Failure)
                }
                _ => TestCaseStatus::skipped(),
            };
            if check.status != Status::Pass {
                status.set_message(inert_line(&format!(
                    "{}: {}",
                    lesson.place(check),
                    check.headline()
                )));
                status
                    .set_type(check.status.to_string())
                    .set_description(check.details(&lesson.rerun));
            }
            let mut case = TestCase::new(inert_line(&case_name), status);
            if !check.forgiven.is_empty() {
                case.set_system_out(check.forgiven_spans().join("\n"));
            }
            case.set_classname(name.clone());
            case.extra.insert("file".into(), inert_line(&lesson.page).into());
            case.extra.extend(check.focus().map(|line| ("line".into(), line.to_string().into())));
            suite.add_test_case(case);
        }
        for environment in report.environments.iter().filter(|one| {
            lesson.engine == crate::record::EngineKind::Script && one.name == lesson.environment
        }) {
            suite.add_property((
                "environment".to_string(),
                inert_line(&environment.every_version()),
            ));
        }
        if let Some(world) = lesson.ran_under.sentence() {
            suite.add_property(("settings".to_string(), inert_line(&world)));
        }
        document.add_test_suite(suite);
    }
    // A stopped run needs a case with an error. With only skipped cases, a CI page would show it as
    // green.
    if let Some(cause) = &report.stopped {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(inert_line(cause));
        let mut suite = TestSuite::new("lessoncheck");
        suite.add_test_case(TestCase::new("the run reached its end", status));
        document.add_test_suite(suite);
    }
    Ok(document.to_string()?)
}

/// Of the cases that share a name, GitLab shows only the first. So a repeated name gets a number.
fn case_names(checks: &[Check]) -> Vec<String> {
    let mut times_seen: HashMap<String, usize> = HashMap::new();
    let name = |check: &Check| {
        let times = times_seen.entry(check.label()).or_default();
        *times += 1;
        if *times == 1 { check.label() } else { format!("{} ({times})", check.label()) }
    };
    checks.iter().map(name).collect()
}
