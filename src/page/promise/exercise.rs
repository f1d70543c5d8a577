//! A file that the student writes, and the tests that score it.

use super::language::Language;
use super::step::Step;

#[derive(Clone, Debug)]
pub struct Exercise {
    pub file: String,
    /// The line of the `exercise` comment.
    pub line: usize,
    /// The code of the solution. In a handout, this is only a placeholder comment.
    pub solution: String,
    pub starter: Option<String>,
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    /// Students never see the code of a hidden test.
    pub is_hidden: bool,
    pub points: f64,
    /// The line where `code` starts.
    pub line: usize,
    pub code: String,
}

impl Exercise {
    /// Whether the page is a student's copy, which has no solution.
    pub fn is_withheld(&self) -> bool {
        bare_lines(&self.solution).is_empty()
    }

    /// Whether `code` is empty or equals the starter, ignoring comments and whitespace.
    pub fn is_untouched(&self, code: &str) -> bool {
        let code = bare_lines(code);
        code.is_empty() || self.starter.as_ref().is_some_and(|starter| bare_lines(starter) == code)
    }

    /// Puts `code` in the place of the solution among a page's `steps`.
    pub fn solve_with(&self, code: &str, steps: &mut [Step]) {
        for step in steps.iter_mut().filter(|step| step.exercise.as_ref() == Some(&self.file)) {
            step.code = code.trim_end().into();
            step.values.clear();
            step.copies.clear();
        }
    }
}

impl Test {
    pub fn step(&self) -> Step {
        let step = Step::new(Language::Python, self.code.clone(), self.line);
        Step { is_claim: true, is_secret: self.is_hidden, ..step }
    }
}

/// The lines of `code` with all whitespace removed, leaving out empty lines and comment lines.
pub fn bare_lines(code: &str) -> Vec<String> {
    let is_code =
        |line: &String| !line.is_empty() && !line.starts_with('#') && !line.starts_with("--");
    code.lines().map(|line| line.split_whitespace().collect()).filter(is_code).collect()
}
