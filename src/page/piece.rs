//! What both parsers make of a page before code and output are paired.

use super::Block;
use super::Language;

#[derive(Clone, Debug)]
pub struct Piece {
    pub kind: Kind,
    /// The line where `text` starts.
    pub line: usize,
    pub text: String,
    /// The lines of the opening and the closing fence.
    pub fence: Option<(usize, usize)>,
    /// What precedes each line of `text` on the page.
    pub margin: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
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

impl Piece {
    pub fn new(kind: Kind, line: usize, text: impl Into<String>) -> Self {
        Self { kind, line, text: text.into(), fence: None, margin: String::new() }
    }

    pub fn is_verbatim(&self) -> bool {
        !matches!(self.kind, Kind::Prose | Kind::Heading(_) | Kind::LeadIn { .. } | Kind::Comment)
    }

    /// `lines`, which start at `line` inside this piece, as an expected block.
    pub fn block(&self, line: usize, lines: &[&str]) -> Block {
        let start = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or(0);
        let end = lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
        let text = lines[start..end].join("\n");
        Block {
            text,
            line: line + start,
            implied: false,
            fence: self.fence,
            margin: self.margin.clone(),
        }
    }

    pub fn whole_block(&self) -> Block {
        self.block(self.line, &self.text.lines().collect::<Vec<_>>())
    }
}
