//! Gathers each exercise's solution, starter and tests.

use super::pairing::Pairing;
use super::part::{Kind, Part};
use crate::page::promise::exercise::{Exercise, Test};
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::language::Language;
use crate::page::promise::marks::Marks;
use crate::page::promise::step::Step;
use crate::text::{dedent, regex};

/// An `exercise` or a `starter` comment.
pub struct Heading {
    pub is_starter: bool,
    pub file: String,
    pub line: usize,
}

#[derive(Default)]
pub struct Exercises {
    all: Vec<Exercise>,
    /// A starter may come before or after its solution.
    starters: Vec<(Heading, String)>,
    /// The directive whose fence has not been seen yet.
    waiting: Option<Heading>,
}

impl Exercises {
    pub fn announce(&mut self, heading: Heading) -> Parsed<()> {
        self.waiting.replace(heading).map_or(Ok(()), |earlier| earlier.lacks_code())
    }

    pub fn waits_for(&self, part: &Part) -> bool {
        self.waiting.is_some() && is_fence(&part.kind)
    }

    /// Takes `part` as the solution or the starter that the waiting directive announced.
    pub fn take(&mut self, part: &Part, marks: &Marks, pairing: &mut Pairing) -> Parsed<()> {
        let Some(heading) = self.waiting.take() else { return Ok(()) };
        let Heading { file, line, .. } = &heading;
        match &part.kind {
            Kind::Unreadable(cause) if cause.starts_with("it includes") => {
                return flaw(part.span.line, cause.clone());
            }
            Kind::Session | Kind::Output => return heading.lacks_code(),
            _ => {}
        }
        let text = dedent(&part.text);
        // A notebook saves a file with this magic, whose own line is not part of the file.
        let magic = regex!(r"\A%%(?:writefile|file) .*\n").find(&text);
        let code = text[magic.map_or(0, |magic| magic.end())..].to_string();
        if heading.is_starter {
            pairing.leave(part, &format!("it is the starter of {file}"));
            self.starters.push((heading, code));
            return Ok(());
        }
        if self.all.iter().any(|earlier| earlier.file == *file) {
            return flaw(*line, format!("{file} is an exercise of this page already"));
        }
        let language = Language::of_file(file).unwrap_or(Language::Python);
        let first_line = part.span.line + usize::from(magic.is_some());
        // A cell stays on its kernel, since the cells below may use what it defines.
        let is_cell = part.kind == Kind::Cell && magic.is_none();
        let step = Step {
            why: "it is the solution of an exercise",
            file: (language == Language::Python && !is_cell).then(|| file.clone()),
            exercise: Some(file.clone()),
            block: if is_cell { part.stored.clone() } else { None },
            ..Step::new(language, code.clone(), first_line)
        };
        pairing.take_solution(step, part, marks);
        let (file, line) = (heading.file, heading.line);
        self.all.push(Exercise { file, line, solution: code, starter: None, tests: Vec::new() });
        Ok(())
    }

    /// `below` are the page's lines after the test's comment.
    pub fn add_test<'a>(&mut self, test: Test, below: impl Iterator<Item = &'a str>) -> Parsed<()> {
        let line = test.line - 1;
        // After an early `-->`, the rest of the test would be prose: never run, and visible to students.
        let mut prose = below.take_while(|text| !text.contains("<!--") && !text.contains("```"));
        if prose.any(|text| text.trim_end().ends_with("-->")) {
            return flaw(line, "this test has `-->` in it, which ends its comment early");
        }
        let is_taken = self.all.iter().flat_map(|it| &it.tests).any(|it| it.name == test.name);
        match self.all.last_mut() {
            _ if is_taken => flaw(line, format!("another test is called \"{}\"", test.name)),
            _ if self.waiting.as_ref().is_some_and(|heading| !heading.is_starter) => {
                flaw(line, "a test goes below the fence of its exercise's solution")
            }
            Some(exercise) => {
                exercise.tests.push(test);
                Ok(())
            }
            None => flaw(line, "a test needs an `exercise` above it"),
        }
    }

    pub fn finish(mut self) -> Parsed<Vec<Exercise>> {
        self.waiting.map_or(Ok(()), |heading| heading.lacks_code())?;
        for (Heading { file, line, .. }, code) in self.starters {
            let Some(exercise) = self.all.iter_mut().find(|exercise| exercise.file == file) else {
                return flaw(line, format!("this page has no `exercise {file}` for this starter"));
            };
            if exercise.starter.replace(code).is_some() {
                return flaw(line, format!("{file} has a starter already"));
            }
        }
        Ok(self.all)
    }
}

impl Heading {
    fn lacks_code(&self) -> Parsed<()> {
        flaw(self.line, format!("a fence with the code of {} has to come next", self.file))
    }
}

/// Whether a part of this kind is the "next fence" of an `exercise` or a `starter` comment.
pub fn is_fence(kind: &Kind) -> bool {
    !kind.is_text() && !kind.is_transparent() && !matches!(kind, Kind::Table | Kind::Uncompared(_))
        || matches!(kind, Kind::Hidden(_))
}
