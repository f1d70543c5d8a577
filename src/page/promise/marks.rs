//! How a step is run, and how strictly its block is compared.

use crate::expect::{Dots, Query, Rounding, Spacing};

/// What an author says about one step and its block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// Why the step is not run.
    pub skip: Option<String>,
    pub doubt: Option<Doubt>,
    /// The step is a Quarto or MyST cell, which the site generator runs when it builds the page.
    pub is_run_by_its_site: bool,
    /// The step is meant to raise, or to exit with an error.
    pub fails: bool,
    /// The step may fail, but does not have to.
    pub may_fail: bool,
    /// A site generator's option or tag allows the failure, so an error counts as one that the page declares.
    pub is_error_declared: bool,
    /// Only the type of the exception in the block is compared, and not its message.
    pub any_message: bool,
    pub spacing: Spacing,
    pub dots: Dots,
    pub rounding: Rounding,
    pub any_order: bool,
    pub query: Option<Query>,
    pub known: Vec<Known>,
}

/// Why a step may not be meant to run. If the step crashes, it is `skipped` with this cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub cause: String,
    /// The step is also `skipped` if its output differs from its block.
    pub covers_output: bool,
}

impl Doubt {
    pub fn of_a_crash(cause: &str) -> Self {
        Self { cause: cause.into(), covers_output: false }
    }
}

/// A `known` directive, which acknowledges one false check of the fence below it.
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
    /// The marks for code that the site generator skips if `condition` holds. The condition is not evaluated.
    pub fn skipped_if(condition: &str) -> Self {
        let cause =
            format!("its site skips it by the condition `{}`", crate::text::clip(condition, 60));
        Self { doubt: Some(Doubt { cause, covers_output: true }), ..Self::default() }
    }
}

/// The marks that doctest flags such as `+SKIP, -ELLIPSIS` ask for.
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
