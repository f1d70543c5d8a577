//! The interface that each page format implements.

use super::nodes::Nodes;
use crate::expect::NewLine;
use crate::expect::rich::Display;
use crate::page::promise::flaw::Parsed;
use crate::page::promise::kernel::Kernel;
use crate::page::promise::step::Block;
use crate::page::source::front_matter::FrontMatter;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;

/// A block, and the lines that take its place.
pub type Change<'a> = (&'a Block, Vec<NewLine>);

/// All the output of a step.
pub struct Printed<'a> {
    pub text: &'a str,
    pub displays: &'a [Display],
    /// The type and the message of the exception that ended the step.
    pub error: Option<(&'a str, &'a str)>,
}

/// A position in a notebook: the line of its file, and the cell, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct NotebookPlace {
    pub line: usize,
    pub cell: usize,
}

/// One tab of a group. The tabs are alternatives, of which a reader sees one at a time.
#[derive(Clone, Debug)]
pub struct Tab {
    pub label: String,
    pub lines: std::ops::RangeInclusive<usize>,
}

impl Tab {
    pub fn is_called(&self, label: &str) -> bool {
        self.label.to_lowercase() == label.to_lowercase()
    }
}

/// A format's entry in the list of formats.
pub struct Registration {
    /// The format's file extensions, separated by spaces.
    pub extensions: &'static str,
    /// Prepares to read a file's text.
    pub open: fn(&str) -> Parsed<std::sync::Arc<dyn Format>>,
    /// People give these extensions to Markdown and to plain text alike, so the content decides.
    pub is_loosely_named: bool,
    /// The format is a notebook: a program writes the file with the outputs of the last run, and
    /// readers run their code in the file itself.
    pub is_recorded: bool,
}

/// How a line starts code or output, as the backstop sees it.
#[derive(Clone, Copy, PartialEq)]
pub enum Opener {
    /// A fence, which the next fence line closes.
    Fence,
    /// An element or a directive, whose end the backstop does not look for.
    Element,
}

pub trait Format: Send + Sync + std::fmt::Debug {
    /// The page's nodes, from top to bottom.
    fn nodes(
        &self,
        lines: &IndexedLines,
        includes: &Includes,
        front: &FrontMatter,
    ) -> Parsed<Nodes>;

    /// `source` with new lines for some of its blocks, and every other byte kept.
    fn edit(&self, source: &str, changes: &[Change]) -> String;

    /// A step's output as this format stores it, in the form that [`Format::edit`] takes. Only a format with
    /// recorded outputs, such as a notebook, returns any lines.
    fn recording_of(&self, _printed: &Printed) -> Vec<NewLine> {
        Vec::new()
    }

    /// `code` as a code block of this format, with `tag` as its language.
    fn code(&self, tag: &str, code: &str) -> String;

    /// The file's contents after an edit. `lines` has the new text of each line of the page, or `None` for a
    /// line that was removed.
    fn with_lines(&self, lines: &[Option<String>], _source: &str) -> String {
        self.as_text(lines)
    }

    /// The page after the same kind of edit as in [`Format::with_lines`], as text for a person to read.
    fn as_text(&self, lines: &[Option<String>]) -> String {
        lines.iter().flatten().flat_map(|line| [line, "\n"]).collect()
    }

    /// For the backstop: whether a line starts code or output, judging by that line alone.
    fn opener(&self, line: &str) -> Option<Opener>;

    /// Whether markup delimits code and output. If not, they are recognised by their shape.
    fn has_fences(&self) -> bool;

    /// The kernel that the file itself names.
    fn kernel(&self) -> Option<Kernel> {
        None
    }

    /// The page's groups of two or more tabs.
    fn tabs(&self, _lines: &IndexedLines, _nodes: &Nodes) -> Vec<Vec<Tab>> {
        Vec::new()
    }

    /// The text that line numbers refer to, if that is not the file's own text. A notebook returns the
    /// sources and outputs of its cells.
    fn laid_out(&self) -> Option<&str> {
        None
    }

    /// The position in the file of a line of [`Format::laid_out`].
    fn place(&self, _line: usize) -> Option<NotebookPlace> {
        None
    }
}
