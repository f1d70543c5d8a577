//! `show`: a lesson's page on a terminal, and what to do with it.

use std::path::Path;

use anyhow::Result;

use super::scripts::{WantedKind, wanted};
use super::{StudentFolder, Syllabus};
use crate::page::Exercise;
use crate::report::style::{BOLD, DIM, paint};
use crate::text::{count, inert, regex};

pub fn show(course: &Syllabus, lesson: &str) -> Result<String> {
    let lesson = course.find(lesson)?;
    let entry = course.entry(lesson);
    let mut lines = styled(&entry.page.for_a_reader());
    lines.extend([String::new(), paint(DIM, "-".repeat(40))]);
    let files = wanted(entry);
    for file in files.iter().filter(|file| file.kind == WantedKind::Unnamed) {
        lines.push(inert(&match file.name().strip_suffix(".ipynb") {
            Some(stem) => {
                format!("Save the cells as the notebook {stem}.ipynb, or as the script {stem}.py.")
            }
            None => format!("Save the {} code that has no name as {}.", file.language, file.name()),
        }));
    }
    for file in files.iter().filter(|file| file.kind == WantedKind::Named && file.steps.len() > 1) {
        let parts = count(file.steps.len(), "part");
        lines.push(inert(&format!(
            "{} is shown in {parts}. Save them as one file, and run that.",
            file.name()
        )));
    }
    lines.extend(entry.page.exercises.iter().map(|exercise| inert(&describe(exercise))));
    let command = StudentFolder::own(course, Path::new(".")).check_command(lesson);
    lines.push(inert(&format!("When you are done, run `{command}`.\n")));
    Ok(lines.join("\n"))
}

/// The page's lines, with headings in bold and fence markers dimmed. Code keeps its lines as they are, so
/// that it can be copied.
fn styled(page: &str) -> Vec<String> {
    let (mut lines, mut fence): (Vec<String>, Option<&str>) = Default::default();
    for line in page.trim_matches('\n').lines() {
        let marker =
            regex!(r"^[ >]*(`{3,}|~{3,})[^`]*$").captures(line).map(|it| it.extract::<1>().1[0]);
        match (fence, marker) {
            (None, Some(_)) => fence = marker,
            (Some(open), Some(close)) if close.starts_with(open) => fence = None,
            (None, None)
                if line.trim().is_empty() && lines.last().is_some_and(String::is_empty) =>
            {
                continue;
            }
            _ => {}
        }
        lines.push(match marker {
            Some(_) => paint(DIM, line),
            None if fence.is_none() && regex!("^#{1,6} ").is_match(line) => paint(BOLD, line),
            None => inert(line),
        });
    }
    lines
}

fn describe(exercise: &Exercise) -> String {
    let (hidden, visible): (Vec<_>, Vec<_>) = exercise.tests.iter().partition(|it| it.is_hidden);
    let mut tests: Vec<String> = visible.iter().map(|test| format!("\"{}\"", test.name)).collect();
    tests.extend((!hidden.is_empty()).then(|| count(hidden.len(), "hidden test")));
    match tests.is_empty() {
        true => format!("Write {} yourself.", exercise.file),
        false => {
            format!("Write {} yourself. It is scored by: {}.", exercise.file, tests.join(", "))
        }
    }
}
