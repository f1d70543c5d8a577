//! What a format makes of a page, before code and output are paired.

use crate::page::{Block, Language};

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub text: String,
    pub span: Span,
}

/// Where some text is on its page.
#[derive(Clone, Debug, Default)]
pub struct Span {
    /// The line where the text starts.
    pub line: usize,
    /// The lines of the opening and the closing fence.
    pub fence: Option<(usize, usize)>,
    /// What precedes each line of the text: indent and quote marks.
    pub margin: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NodeKind {
    Prose,
    Heading(usize),
    /// "What to expect", and the like. One that is not sure may be followed by code.
    LeadIn {
        is_sure: bool,
    },
    /// An HTML comment.
    Comment,
    Code {
        language: Language,
        title: Option<String>,
    },
    /// Commands at a prompt, each with its output.
    Session(Language),
    Output,
    /// Text that is output only if code comes before it.
    Untagged,
    /// A diagram, a folder tree, or another language.
    Foreign(String),
}

impl Node {
    pub fn new(kind: NodeKind, line: usize, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), span: Span { line, ..Span::default() } }
    }

    pub fn is_verbatim(&self) -> bool {
        !matches!(
            self.kind,
            NodeKind::Prose | NodeKind::Heading(_) | NodeKind::LeadIn { .. } | NodeKind::Comment
        )
    }

    /// `lines`, which start at `line` inside this node, as an expected block.
    pub fn block(&self, line: usize, lines: &[&str]) -> Block {
        let start = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or(0);
        let end = lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
        let text = lines[start..end].join("\n");
        Block { text, implied: false, span: Span { line: line + start, ..self.span.clone() } }
    }

    pub fn whole_block(&self) -> Block {
        self.block(self.span.line, &self.text.lines().collect::<Vec<_>>())
    }
}
