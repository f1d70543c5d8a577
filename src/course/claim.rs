//! Statements of a page's prose that an experiment can prove or refute.

use std::fmt;

use super::Fact;
use crate::page::{Exercise, HiddenClaim, Language, Page, Step, Test};

/// One experiment, and what each wording of a page says about its outcome.
#[derive(Clone)]
pub struct Claim {
    pub(crate) probe: Probe,
    pub(crate) runs_before: bool,
    pub(crate) statements: Vec<ProseStatement>,
    /// The exception types that any of the claim's statements names, also one that this page does not make.
    pub(crate) foreseen_errors: Vec<String>,
    /// If set, a page is expected to make this claim only if its prose contains these words.
    pub(crate) only_beside: Option<String>,
    /// The claim's line on the page. `None` for a claim that a Rust module declares.
    pub(crate) line: Option<usize>,
    pub(crate) purpose: Purpose,
}

/// What a claim's experiment is meant to prove. The claims that check an exercise are run, stored and
/// reported in the same way as claims about the prose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Prose,
    /// The solution passes this test.
    Test {
        is_hidden: bool,
    },
    /// The page's exercise at this index fails a test when the claim's code replaces its solution.
    Unsolved(usize),
}

/// What a page whose prose has the words `anchor` says will happen.
#[derive(Clone)]
pub struct ProseStatement {
    pub anchor: String,
    pub outcome: Outcome,
}

#[derive(Clone)]
pub enum Probe {
    Python(String),
    Fact(Fact),
}

/// What a statement says will happen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// The code runs to its end, or the fact holds.
    Succeeds,
    /// The code raises an exception of this type, or of a subclass.
    Raises(String),
    /// The code prints this, compared as an expected block is.
    Prints(String),
}

impl Claim {
    /// Runs `code` on a scratch copy of the state that the lesson leaves.
    pub fn python(code: impl Into<String>) -> Self {
        Self {
            probe: Probe::Python(code.into()),
            runs_before: false,
            statements: Vec::new(),
            foreseen_errors: Vec::new(),
            only_beside: None,
            line: None,
            purpose: Purpose::Prose,
        }
    }

    /// Judges `fact` on the state that the lesson leaves. Both engines can check such a claim.
    pub fn fact(fact: Fact) -> Self {
        Self { probe: Probe::Fact(fact), ..Self::python("") }
    }

    /// Runs the code on the state that the lesson starts from.
    pub fn before_the_lesson(mut self) -> Self {
        self.runs_before = true;
        self
    }

    /// Says that only one wording of the page makes this claim: the one whose prose has `words`.
    ///
    /// Any other claim fails on a page that has none of its anchors.
    pub fn only_beside(mut self, words: &str) -> Self {
        self.only_beside = Some(words.into());
        self
    }

    /// A page whose prose has `anchor` says that the experiment succeeds.
    ///
    /// An anchor is a few words, in any case and with any punctuation; `...` skips words.
    pub fn succeeds(self, anchor: &str) -> Self {
        self.states(anchor, Outcome::Succeeds)
    }

    /// A page whose prose has `anchor` says that the code raises `exception`.
    pub fn raises(self, anchor: &str, exception: &str) -> Self {
        self.states(anchor, Outcome::Raises(exception.into()))
    }

    /// A page whose prose has `anchor` says what amounts to the code printing `output`.
    pub fn prints(self, anchor: &str, output: &str) -> Self {
        self.states(anchor, Outcome::Prints(output.into()))
    }

    fn states(mut self, anchor: &str, outcome: Outcome) -> Self {
        if let Outcome::Raises(kind) = &outcome {
            self.foreseen_errors.push(kind.clone());
        }
        self.statements.push(ProseStatement { anchor: anchor.into(), outcome });
        self
    }

    pub(crate) fn is_stated_on(&self, page: &Page) -> bool {
        self.statements
            .iter()
            .any(|one| self.purpose != Purpose::Prose || page.find_phrase(&one.anchor).is_some())
    }

    /// The line of the page at which `statement` is reported.
    pub(crate) fn line_of(&self, statement: &ProseStatement, page: &Page) -> Option<usize> {
        match self.purpose {
            Purpose::Prose => page.find_phrase(&statement.anchor).or(self.line),
            Purpose::Test { .. } | Purpose::Unsolved(_) => self.line,
        }
    }

    /// The claim's Python code as a step. `None` for a claim that judges a fact.
    pub(crate) fn step(&self) -> Option<Step> {
        let Probe::Python(code) = &self.probe else { return None };
        let step = Step::new(Language::Python, code.clone(), self.line.unwrap_or(1));
        let is_secret = self.purpose == Purpose::Test { is_hidden: true };
        Some(Step { is_claim: true, is_secret, ..step })
    }

    /// The claims for the page's exercise at index `place`: the solution passes each test, and an empty
    /// file and the starter each fail a test.
    pub(crate) fn of_exercise(place: usize, exercise: &Exercise) -> Vec<Self> {
        let of_test = |test: &Test| {
            let purpose = Purpose::Test { is_hidden: test.is_hidden };
            Self { line: Some(test.line), purpose, ..Self::python(&test.code) }.succeeds(&test.name)
        };
        let unsolved = |code: &str, name: String| {
            let (line, purpose) = (Some(exercise.line), Purpose::Unsolved(place));
            Self { line, purpose, ..Self::python(code) }.before_the_lesson().succeeds(&name)
        };
        let file = &exercise.file;
        let mut claims: Vec<Self> = exercise.tests.iter().map(of_test).collect();
        claims.push(unsolved("", format!("an empty {file} fails")));
        let starter = exercise.starter.iter();
        claims.extend(starter.map(|code| unsolved(code, format!("the starter of {file} fails"))));
        claims
    }

    pub(crate) fn from_page(hidden: &HiddenClaim) -> Self {
        let outcome = hidden.raises.clone().map_or(Outcome::Succeeds, Outcome::Raises);
        Self { line: Some(hidden.line), ..Self::python(&hidden.code) }
            .states(&hidden.anchor, outcome)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Succeeds => write!(out, "it succeeds"),
            Self::Raises(exception) if exception == "Exception" => write!(out, "it fails"),
            Self::Raises(exception) => write!(out, "it raises {exception}"),
            Self::Prints(output) => write!(out, "{output}"),
        }
    }
}
