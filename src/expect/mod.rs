//! Compares what a page promises with what a step printed.

mod align;
pub mod arrange;
mod atoms;
mod diff;
mod matcher;
mod mentions;
pub mod noise;
mod output;
mod pattern;
mod placeholder;
mod redact;
mod rewrite;
pub mod table;
pub mod terminal;
mod traceback;
pub mod varying;

#[cfg(test)]
mod tests;

pub use diff::{DiffLine, Difference, Side};
pub use output::Output;
pub use placeholder::Placeholders;
pub use redact::redact;
pub use rewrite::{NewLine, Sample, rewrite};
pub use traceback::{ShownException, TRACEBACK, without_frames};

use matcher::Expected;

/// How strictly one block is compared.
#[derive(Clone, Debug, Default)]
pub struct Strictness {
    pub spacing: Spacing,
    pub dots: Dots,
    /// The lines may come in any order.
    pub any_order: bool,
    /// The output is the result of a query.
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
    /// So does a line break.
    Reflowed,
}

/// What `...` matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dots {
    /// Any text of its line, or alone any lines.
    #[default]
    Wildcard,
    /// Any text, with line breaks too.
    AcrossLines,
    Literal,
}

impl Strictness {
    fn is_loose(&self) -> bool {
        self.spacing != Spacing::Exact
    }
}

/// The result of comparing one block.
#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    Holds,
    /// What could be compared holds; the text says what could not.
    Partial(String),
    Differs(Difference),
}

/// Compares the text of an expected block with a step's output.
pub fn compare(expected: &str, output: &Output, strictness: &Strictness) -> Comparison {
    if let Some(listing) = output.listing() {
        return mentions::compare(expected, listing, strictness);
    }
    let comparison = compare_lines(expected, output, strictness);
    match &comparison {
        Comparison::Differs(_) if !output.has_unjudged() => {
            table::compare(expected, output, strictness).unwrap_or(comparison)
        }
        _ => comparison,
    }
}

fn compare_lines(expected: &str, output: &Output, strictness: &Strictness) -> Comparison {
    let expected = Expected::parse(expected, strictness);
    let actual = output.lines();
    if !expected.matches(&actual) && !expected.matches_as_one_line(&actual) {
        return Comparison::Differs(diff::explain(&expected, &actual));
    }
    if expected.is_only_wildcards() {
        return Comparison::Partial("the block is only `...`, so nothing was compared".into());
    }
    if let Some(label) = expected.unknown_label() {
        return Comparison::Partial(format!(
            "no placeholder has the label `{label}`, which another is to differ from"
        ));
    }
    let unjudged: Vec<String> = actual
        .iter()
        .filter_map(|line| {
            Some(format!("the text after `{}`: {}", line.text.trim(), line.unjudged?))
        })
        .collect();
    if unjudged.is_empty() {
        Comparison::Holds
    } else {
        Comparison::Partial(format!("not judged: {}", unjudged.join("; ")))
    }
}
