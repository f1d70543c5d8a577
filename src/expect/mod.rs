//! Compares what a page promises with what a step printed.

mod align;
pub mod arrange;
mod atoms;
mod diff;
pub mod likeness;
mod lines;
mod matcher;
mod mentions;
mod number;
mod output;
mod pattern;
mod placeholder;
mod redact;
mod rewrite;
pub mod rich;
mod rule;
mod spans;
pub mod sql_error;
pub mod table;
pub mod terminal;
mod traceback;
pub mod varying;

#[cfg(test)]
mod tests;

pub use align::{Edit, Sequences, align};
pub use diff::{DiffLine, Difference, Side, first_difference};
pub use number::Rounding;
pub use output::Output;
pub use placeholder::Placeholders;
pub use redact::redact;
pub use rewrite::{NewLine, Sample, rewrite};
pub use rule::{Forgiven, ForgivenSpan, Rule};
pub use traceback::{Frameless, ShownException, TRACEBACK};

use matcher::Expected;

/// How strictly one block is compared.
#[derive(Clone, Debug, Default)]
pub struct Strictness {
    pub spacing: Spacing,
    pub dots: Dots,
    pub rounding: Rounding,
    /// The lines may come in any order.
    pub any_order: bool,
    /// Set if the output is the result of an SQL query.
    pub query: Option<Query>,
    pub placeholders: Placeholders,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    Ordered,
    Unordered,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spacing {
    #[default]
    Exact,
    /// Any run of spaces matches any other.
    Loose,
    /// Any run of spaces and line breaks matches any other.
    Reflowed,
}

/// What `...` matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dots {
    /// Any text within a line. On a line of its own, any number of lines.
    #[default]
    Wildcard,
    /// Any text, including line breaks.
    AcrossLines,
    Literal,
}

impl Strictness {
    fn is_loose(&self) -> bool {
        self.spacing != Spacing::Exact
    }
}

/// The result of comparing one block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// How the block is false, if it is.
    pub difference: Option<Difference>,
    /// One sentence for each part that no rule compared.
    pub uncompared: Vec<String>,
    pub forgiven: Forgiven,
}

impl Comparison {
    /// Whether all of the block was compared, and is true.
    pub fn holds(&self) -> bool {
        self.difference.is_none() && self.uncompared.is_empty()
    }
}

impl From<Difference> for Comparison {
    fn from(difference: Difference) -> Self {
        Self { difference: Some(difference), ..Self::default() }
    }
}

/// Compares the text of an expected block with a step's output.
pub fn compare(expected: &str, output: &Output, strictness: &Strictness) -> Comparison {
    if let Some(listing) = output.listing() {
        return mentions::compare(expected, listing, strictness);
    }
    let comparison = compare_lines(expected, output, strictness);
    if comparison.difference.is_none() || output.has_unjudged() {
        return comparison;
    }
    table::compare(expected, output, strictness).unwrap_or(comparison)
}

fn compare_lines(expected: &str, output: &Output, strictness: &Strictness) -> Comparison {
    let expected = Expected::parse(expected, strictness);
    let actual = output.lines();
    let forgiven = if let Some(taken) = expected.pair_with(&actual) {
        spans::of_lines(&expected, &actual, &taken)
    } else if let Some(pattern) = expected.as_one_pattern_for(&actual) {
        spans::of_whole(&expected, &actual, &pattern)
    } else {
        return diff::explain(&expected, actual).into();
    };
    let mut uncompared = Vec::new();
    if expected.is_only_wildcards() {
        uncompared.push("the block is only `...`, so nothing was compared".into());
    }
    uncompared.extend(expected.unknown_label().map(|label| {
        format!("no placeholder has the label `{label}`, which another is to differ from")
    }));
    uncompared.extend(actual.iter().filter_map(|line| {
        Some(format!("not judged: the text after `{}`: {}", line.text.trim(), line.unjudged?))
    }));
    Comparison { difference: None, uncompared, forgiven }
}
