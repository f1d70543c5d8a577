//! A node: one piece of a page as its format parses it, before code and output are paired.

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
    /// The marks that the fence's own options ask for.
    pub marks: Marks,
    /// The Jupyter kernel that is to run the code, unless the code is Python.
    pub kernel: Option<Kernel>,
    /// The outputs that are stored in a notebook's cell.
    pub stored: Option<Block>,
}

/// The kind of a node, judging by markup alone and not by wording.
#[derive(Clone, Debug, PartialEq)]
pub enum Markup {
    Paragraph,
    Heading(usize),
    /// The name of a tab, an admonition or an element that wraps what follows.
    Label,
    /// Visible text on the line that opens a tab, an admonition or a wrapping element.
    Caption,
    /// The start of a wrapper that a site generator puts around output.
    OutputWrapper,
    /// The opening or closing line of a fence that holds ordinary page content, such as a MyST admonition.
    Wrapper,
    /// A comment, whose text excludes the delimiters. A comment that is never closed has no `span.fence`.
    Comment,
    /// Verbatim text, with the tag of its language in lower case. The tag may be empty.
    Fence(String),
    /// Code that the site runs and does not show, with its tag.
    HiddenCode(String),
    Indented,
    Table,
    Image,
    /// The start of an unknown element, which may display anything.
    Element {
        /// The element's content is in the nodes that follow.
        is_open: bool,
    },
    /// Code in a notebook.
    Cell,
    /// Text in another format, as in MyST's `{eval-rst}`. The string is that format's file extension.
    Embedded(String),
    /// The text of another page that this page includes. The string is the included file's name.
    IncludedPage(String),
    /// A whole page that has no markup.
    Unmarked,
    /// Output that is not compared, for this reason.
    Uncompared(String),
    /// Text that may hold code or output but cannot be read, with the reason.
    Unreadable(String),
    /// Text that is certainly neither code nor output, with the reason.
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

    /// Moves the node down by `lines_above`, to turn line numbers within a fragment into those of the page.
    pub fn below(mut self, lines_above: usize) -> Self {
        self.span.line += lines_above;
        self.span.fence =
            self.span.fence.map(|(first, last)| (first + lines_above, last + lines_above));
        self
    }

    /// All the lines that the node takes on the page, including its fence lines.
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
