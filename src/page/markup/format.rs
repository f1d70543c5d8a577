//! What each form of page has to provide.

use super::nodes::Nodes;
use crate::expect::NewLine;
use crate::expect::rich::Display;
use crate::page::promise::flaw::Parsed;
use crate::page::promise::kernel::Kernel;
use crate::page::promise::step::Block;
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

pub trait Format: Send + Sync + std::fmt::Debug {
    /// What the page holds, in its order.
    fn nodes(&self, lines: &Lines, includes: &Includes) -> Parsed<Nodes>;

    /// The lines that may be the page's title, the likeliest first.
    fn titles(&self, nodes: &Nodes) -> Vec<String>;

    /// `source` with new lines for some of its blocks, and every other byte kept.
    fn edit(&self, source: &str, changes: &[Change]) -> String;

    /// The lines for [`Format::edit`] that take the place of a block which a program recorded.
    fn recording_of(&self, _printed: &Printed) -> Vec<NewLine> {
        Vec::new()
    }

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

    /// For a file that is not the page's text itself: that text's lines, and where each comes from.
    fn laid_out(&self) -> Option<(&[String], &[Place])> {
        None
    }
}
