//! What a format makes of a page, before code and output are paired.

use std::ops::RangeInclusive;

use crate::page::promise::kernel::Kernel;
use crate::page::promise::marks::Marks;
use crate::page::promise::span::Span;
use crate::page::promise::step::Block;

#[derive(Clone, Debug)]
pub struct Node<Sort = Markup> {
    pub kind: Sort,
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

/// What a page's markup says that some text is. Its words play no part.
#[derive(Clone, Debug, PartialEq)]
pub enum Markup {
    Paragraph,
    Heading(usize),
    /// The name of a tab, an admonition or an element that wraps what follows.
    Label,
    /// Words that a reader sees on the line that opens such a wrapper.
    Caption,
    /// The start of a wrapper that a site generator puts around output.
    OutputWrapper,
    /// The first or the last line of a fence around more of the page.
    Wrapper,
    /// Its text has no delimiters. A comment that is never closed has no `span.fence`.
    Comment,
    /// Verbatim text, with the tag of its language in lower case. The tag may be empty.
    Fence(String),
    /// Code that the site runs and does not show, with its tag.
    HiddenCode(String),
    Indented,
    Table,
    Image,
    /// The start of an element that is not known, and so may show anything.
    Element {
        /// What it holds is in the nodes that follow.
        is_open: bool,
    },
    /// Code in a notebook.
    Cell,
    /// Text in the format that has this extension.
    Embedded(String),
    /// The text of another page, which is included from this file.
    IncludedPage(String),
    /// A whole page that has no markup.
    Unmarked,
    /// Output that is not compared, for this reason.
    Uncompared(String),
    /// It may hold code or output and cannot be read, for this reason.
    Unreadable(String),
    /// It is surely neither code nor output, for this reason.
    Illustration(String),
}

impl<Sort> Node<Sort> {
    pub fn new(kind: Sort, line: usize, text: impl Into<String>) -> Self {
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

    /// A comment that starts at `line`. `text` is all that follows its opening sign.
    pub fn comment(kind: Sort, line: usize, text: &str, closing_sign: &str) -> Self {
        let Some((inner, _)) = text.split_once(closing_sign) else {
            return Self::new(kind, line, text);
        };
        let mut node = Self::new(kind, line, inner);
        node.span.fence = Some((line, line + inner.matches('\n').count()));
        node
    }

    pub fn with_kind<Other>(self, kind: Other) -> Node<Other> {
        let Self { kind: _, text, span, title, marks, kernel, stored } = self;
        Node { kind, text, span, title, marks, kernel, stored }
    }

    /// This node of a piece of the page, at its place on the whole page.
    pub fn below(mut self, lines_above: usize) -> Self {
        self.span.line += lines_above;
        self.span.fence =
            self.span.fence.map(|(first, last)| (first + lines_above, last + lines_above));
        self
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
