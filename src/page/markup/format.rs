//! What each form of page has to provide.

use super::nodes::Nodes;
use crate::expect::NewLine;
use crate::expect::rich::Display;
use crate::page::promise::flaw::Parsed;
use crate::page::promise::kernel::Kernel;
use crate::page::promise::step::Block;
use crate::page::source::front_matter::FrontMatter;
use crate::page::source::includes::Includes;
use crate::page::source::lines::Lines;

/// A block, and the lines that take its place.
pub type Change<'a> = (&'a Block, Vec<NewLine>);

/// All that a step showed.
pub struct Printed<'a> {
    pub text: &'a str,
    pub displays: &'a [Display],
    /// The type and the message of the exception that it ended in.
    pub error: Option<(&'a str, &'a str)>,
}

/// Where something is in a notebook. Cells count from 1.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub line: usize,
    pub cell: usize,
}

/// One of several ways to do a thing, of which a reader sees one at a time.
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
    /// Of its files, with spaces between them.
    pub extensions: &'static str,
    /// Prepares to read a file's text.
    pub open: fn(&str) -> Parsed<std::sync::Arc<dyn Format>>,
    /// People give these extensions to Markdown and to plain text alike, so the content decides.
    pub is_loosely_named: bool,
}

/// What a line is, if it starts code or output in some format.
#[derive(Clone, Copy, PartialEq)]
pub enum Opener {
    /// The next such line ends it.
    Fence,
    /// An element or a directive, which ends in a way of its own.
    Element,
}

pub trait Format: Send + Sync + std::fmt::Debug {
    /// What the page holds, in its order.
    fn nodes(&self, lines: &Lines, includes: &Includes, front: &FrontMatter) -> Parsed<Nodes>;

    /// `source` with new lines for some of its blocks, and every other byte kept.
    fn edit(&self, source: &str, changes: &[Change]) -> String;

    /// The lines for [`Format::edit`] that take the place of a block which a program recorded.
    fn recording_of(&self, _printed: &Printed) -> Vec<NewLine> {
        Vec::new()
    }

    /// `code` as this format shows it.
    fn code(&self, tag: &str, code: &str) -> String;

    /// The file in which each of the page's lines has a new text, or is gone.
    fn with_lines(&self, lines: &[Option<String>], _source: &str) -> String {
        self.as_text(lines)
    }

    /// The same page as text to read.
    fn as_text(&self, lines: &[Option<String>]) -> String {
        lines.iter().flatten().flat_map(|line| [line, "\n"]).collect()
    }

    /// For the backstop: whether a line starts code or output, by its looks alone.
    fn opener(&self, line: &str) -> Option<Opener>;

    /// Whether the page marks where its code and output end. If not, their shape has to tell.
    fn has_fences(&self) -> bool;

    /// The kernel that the file itself names.
    fn kernel(&self) -> Option<Kernel> {
        None
    }

    /// Its groups of two or more tabs.
    fn tabs(&self, _lines: &Lines, _nodes: &Nodes) -> Vec<Vec<Tab>> {
        Vec::new()
    }

    /// The page's text, for a file that is not that text itself.
    fn laid_out(&self) -> Option<&str> {
        None
    }

    /// Where a line of that text comes from.
    fn place(&self, _line: usize) -> Option<Place> {
        None
    }
}
