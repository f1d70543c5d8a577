//! How a step is run, and how strictly its block is compared.

use crate::expect::{Dots, Query, Rounding, Spacing};

/// What an author says about one step and its block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// Why the step is not run.
    pub skip: Option<String>,
    pub doubt: Option<Doubt>,
    /// It is a cell, which the page's site runs when it builds the page.
    pub is_run_by_its_site: bool,
    /// The step is meant to raise, or to exit with an error.
    pub fails: bool,
    /// It is allowed to, and need not.
    pub may_fail: bool,
    /// An option or a tag of its site says so, which makes an error something that the page tells of.
    pub is_error_declared: bool,
    /// Of the exception that it shows, only the type counts.
    pub any_message: bool,
    pub spacing: Spacing,
    pub dots: Dots,
    pub rounding: Rounding,
    pub any_order: bool,
    pub query: Option<Query>,
    pub known: Vec<Known>,
}

/// Why a step may not be meant to run. If it crashes, it is `skipped` with this cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub cause: String,
    /// It is also `skipped` if it prints other than the page shows.
    pub covers_output: bool,
}

impl Doubt {
    pub fn of_a_crash(cause: &str) -> Self {
        Self { cause: cause.into(), covers_output: false }
    }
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
        self.is_run_by_its_site |= other.is_run_by_its_site;
        self.fails |= other.fails;
        self.may_fail |= other.may_fail;
        self.is_error_declared |= other.is_error_declared;
        self.any_message |= other.any_message;
        self.spacing = self.spacing.max(other.spacing);
        self.dots = self.dots.max(other.dots);
        self.rounding = self.rounding.max(other.rounding);
        self.any_order |= other.any_order;
    }
}

impl Marks {
    /// For code that its site runs or not by a `condition`, which is not worked out here.
    pub fn skipped_if(condition: &str) -> Self {
        let cause =
            format!("its site skips it by the condition `{}`", crate::text::clip(condition, 60));
        Self { doubt: Some(Doubt { cause, covers_output: true }), ..Self::default() }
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
