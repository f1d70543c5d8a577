//! What a format makes of a page, before code and output are paired.

use std::ops::RangeInclusive;

use crate::page::promise::kernel::Kernel;
use crate::page::promise::language::Language;
use crate::page::promise::marks::Marks;
use crate::page::promise::span::Span;
use crate::page::promise::step::Block;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub text: String,
    pub span: Span,
    /// The caption of a fence, which may be a file's name.
    pub title: Option<String>,
    /// What the fence's own options ask for.
    pub marks: Marks,
    /// What is to run its code, if that is not Python.
    pub kernel: Option<Kernel>,
    /// The outputs that a notebook's cell keeps.
    pub stored: Option<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NodeKind {
    Prose,
    Heading(usize),
    LeadIn(LeadIn),
    Comment,
    Code(Language),
    /// Code in a notebook.
    Cell,
    /// Output that is not compared, for this reason.
    Uncompared(String),
    /// Commands at a prompt, each with its output.
    Session,
    Output,
    /// A line under plain output that is either more of it or a heading.
    OutputOrHeading,
    /// A fence with no language.
    Untagged,
    Indented,
    /// JSON or CSV, which a program may print and may read.
    Data(String),
    /// YAML and the like, which a program more often reads.
    Settings(String),
    /// A table of the page's own markup.
    Table,
    /// Code in a language that is not run.
    Foreign(String),
    /// It may hold code or output and cannot be read, for this reason.
    Unreadable(String),
    /// It is surely neither code nor output, for this reason.
    Illustration(String),
    /// A fence around more of the page.
    Wrapper,
}

/// Words that announce output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LeadIn {
    /// "What to expect:".
    Sure,
    /// "You should see:", which code may follow too.
    Likely,
    /// A section called "Output", which may just as well be about printing.
    Heading,
}

impl Node {
    pub fn new(kind: NodeKind, line: usize, text: impl Into<String>) -> Self {
        let span = Span { line, ..Span::default() };
        Self {
            kind,
            text: text.into(),
            span,
            title: None,
            marks: Marks::default(),
            kernel: None,
            stored: None,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, NodeKind::Prose | NodeKind::Heading(_) | NodeKind::LeadIn(_))
    }

    /// All the lines that it takes on the page.
    pub fn extent(&self) -> RangeInclusive<usize> {
        let length = if self.span.is_included { 1 } else { self.text.lines().count().max(1) };
        let (first, last) =
            self.span.fence.unwrap_or((self.span.line, self.span.line + length - 1));
        first..=last
    }

    /// `lines`, which start at `line` inside this node, as an expected block.
    pub fn block(&self, line: usize, lines: &[&str]) -> Block {
        let start = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or(0);
        let end = lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
        let line = if self.span.is_included { self.span.line } else { line + start };
        let span = Span { line, ..self.span.clone() };
        Block { text: lines[start..end].join("\n"), span, ..Block::default() }
    }

    pub fn whole_block(&self) -> Block {
        self.block(self.span.line, &self.text.lines().collect::<Vec<_>>())
    }
}
