//! How a step is run, and how strictly its block is compared.

use crate::expect::{Dots, Query, Rounding, Spacing};

/// What an author says about one step and its block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// Why the step is not run.
    pub skip: Option<String>,
    /// Why the step may not be meant to run. If it crashes, it is `skipped` for this reason.
    pub doubt: Option<String>,
    /// The step is meant to raise, or to exit with an error.
    pub fails: bool,
    /// It is allowed to, and need not.
    pub may_fail: bool,
    /// Of the exception that it shows, only the type counts.
    pub any_message: bool,
    pub spacing: Spacing,
    pub dots: Dots,
    pub rounding: Rounding,
    pub any_order: bool,
    pub query: Option<Query>,
    pub known: Vec<Known>,
}

/// A `known` comment, which lets one false check of the fence below it stay.
#[derive(Clone, Debug, PartialEq)]
pub struct Known {
    pub line: usize,
    pub reason: String,
}

impl Marks {
    pub fn merge(&mut self, other: &Self) {
        self.skip = self.skip.take().or_else(|| other.skip.clone());
        self.doubt = self.doubt.take().or_else(|| other.doubt.clone());
        self.known.extend(other.known.iter().cloned());
        self.fails |= other.fails;
        self.may_fail |= other.may_fail;
        self.any_message |= other.any_message;
        self.spacing = self.spacing.max(other.spacing);
        self.dots = self.dots.max(other.dots);
        self.rounding = self.rounding.max(other.rounding);
        self.any_order |= other.any_order;
    }
}

/// What flags such as `+SKIP, -ELLIPSIS` ask for.
pub fn doctest_marks(flags: &str) -> Marks {
    let mut marks = Marks::default();
    for flag in flags.split([' ', ',']) {
        match flag {
            "+SKIP" => marks.skip = Some("it is marked `doctest: +SKIP`".into()),
            "+NORMALIZE_WHITESPACE" => marks.spacing = Spacing::Reflowed,
            "+ELLIPSIS" => marks.dots = Dots::AcrossLines,
            "-ELLIPSIS" => marks.dots = Dots::Literal,
            "+FLOAT_CMP" => marks.rounding = Rounding::FloatCmp,
            "+IGNORE_EXCEPTION_DETAIL" => marks.any_message = true,
            _ => {}
        }
    }
    marks
}
