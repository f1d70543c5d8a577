//! The one list of the ways in which a block may differ from the output and still pass.
//!
//! `docs/rules.md` has the same list, with the span that each rule covers and the evidence that it
//! needs. For each rule, `judge/rule_tests.rs` has the nearest case that must still fail.

use std::fmt;

use serde::Serialize;

use crate::text::clip;

/// A check lists this many spans of each rule, and this many characters of each span.
const MOST_SPANS: usize = 100;
const LONGEST_SPAN: usize = 200;

macro_rules! rules {
    ($($(#[$about:meta])* $rule:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub enum Rule {
            $($(#[$about])* #[serde(rename = $name)] $rule,)*
        }

        impl Rule {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }
        }
    };
}

rules! {
    // Rules that apply only where the page asks for them.
    /// One value of the placeholder's type.
    Placeholder = "placeholder",
    /// Whatever stands where the page has `...`.
    Wildcard = "wildcard",
    /// The length of a run of spaces.
    Loose = "loose",
    /// The order of the lines.
    AnyOrder = "any-order",
    /// The digits of a number beyond those that the page shows.
    Rounded = "rounded",
    /// A float's error, as pytest-doctestplus bounds it.
    FloatCmp = "float-cmp",
    /// The message of an exception.
    ExceptionDetail = "exception-detail",

    // Rules for differences that a reader cannot see, or that depend on how the reader runs the code.
    /// Spaces at the end of a line, and blank lines at either end of a block.
    BlankSpace = "blank-space",
    /// Colour codes.
    Colour = "colour",
    /// What a terminal makes of tabs and cursor moves.
    Terminal = "terminal",
    /// The backslashes of a path that was printed on Windows.
    PathSeparator = "path-separator",
    /// The names from `ls`, in columns.
    LsColumns = "ls-columns",
    /// The order of the members of a Python set.
    SetOrder = "set-order",
    /// The frames of a traceback.
    TracebackFrames = "traceback-frames",
    /// What Python prints around an exception's type and message.
    ShortException = "short-exception",
    /// Lines of stderr that tell of no error, under a block that shows none of stderr.
    Stderr = "stderr",
    /// The file and the line that a warning starts with, and the code that Python quotes under it.
    WarningPlace = "warning-place",
    /// Spark's log lines, progress bars and start-up notices.
    SparkLog = "spark-log",
    /// The value of a last expression, as a REPL shows it.
    LastValue = "last-value",
    /// The output of the directly preceding steps that have no block.
    EarlierOutput = "earlier-output",
    /// The `#` before a printed comment, or a remark after a prompt's value.
    CommentSign = "comment-sign",
    /// How a comment in the code spells or shortens its value.
    CommentValue = "comment-value",

    // Tables and SQL.
    /// A table's borders and widths, and the types or size that the page leaves out.
    TableStyle = "table-style",
    /// The order of the rows of a query with no `ORDER BY`.
    RowOrder = "row-order",
    /// A client's spelling of one value or type.
    SqlSpelling = "sql-spelling",
    /// A client's words around an engine's error message.
    SqlError = "sql-error",

    // Rules for values that change with each run, which a notebook stores from its author's run.
    /// A UUID or a snapshot id that the run made.
    Id = "id",
    /// A time or a date that comes from the clock.
    Time = "time",
    /// A time taken, and the loops that `%timeit` chose.
    Duration = "duration",
    /// An object's address.
    Address = "address",
    /// The run's working, home or temp folder.
    Folder = "folder",
    /// The last digits of a long whole number in a JSON output, which a browser rounds.
    JsonNumber = "json-number",
    /// The spaces that move with a value of another width.
    Padding = "padding",
}

impl Rule {
    /// Whether a short report should show an example of what this rule forgave. The other rules need
    /// none: the page asked for them, or they cover only blank space and colour.
    pub fn needs_an_example(self) -> bool {
        self > Self::Colour
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

/// A span in which the page and the output differ, and the rule that allows it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ForgivenSpan {
    pub rule: Rule,
    pub page: String,
    pub output: String,
}

/// All that one comparison let through.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Forgiven(Vec<ForgivenSpan>);

impl Forgiven {
    /// Lists a span as forgiven by `rule`, unless the page and the output are the same there.
    pub fn add(&mut self, rule: Rule, page: &str, output: &str) {
        if page != output && !self.is_full(rule) {
            let [page, output] = [page, output].map(|text| clip(text, LONGEST_SPAN));
            self.0.push(ForgivenSpan { rule, page, output });
        }
    }

    pub fn is_full(&self, rule: Rule) -> bool {
        self.0.iter().filter(|span| span.rule == rule).count() >= MOST_SPANS
    }

    pub fn extend(&mut self, more: Self) {
        for span in more.0 {
            if !self.is_full(span.rule) {
                self.0.push(span);
            }
        }
    }

    /// Moves the spans of the rule `from` to the rule `to`, when `from` was only the means of applying `to`.
    pub fn credit(&mut self, from: Rule, to: Rule) {
        self.0.iter_mut().filter(|span| span.rule == from).for_each(|span| span.rule = to);
    }

    pub fn spans(&self) -> &[ForgivenSpan] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
