//! The parts of a page that are neither run nor compared.

use serde::Serialize;

use super::step::Block;

/// Text that looks like code or output, but cannot be run or compared. It is reported as `skipped`.
#[derive(Clone, Debug)]
pub struct Unjudged {
    pub looks: Looks,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
    /// Why the text is not judged, and what the author can do to have it judged.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Looks {
    LikeCode,
    LikeOutput,
}

/// An illustration, which promises nothing: a diagram, a settings file, an install command.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NotRun {
    pub line: usize,
    pub reason: String,
}

impl Unjudged {
    pub fn new(looks: Looks, block: &Block, reason: &str) -> Self {
        let (line, last_line) = (block.span.line, block.last_line());
        Self { looks, line, last_line, text: block.text.clone(), reason: reason.into() }
    }
}

/// A place where the page leaves code for the reader to write.
#[derive(Clone, Debug)]
pub struct Omission {
    pub line: usize,
    /// The variables that the reader's code may set or change.
    pub names: Vec<String>,
    /// The steps up to this line show the effect of the reader's code, so that code may have changed any
    /// variable that they read.
    pub shown_until: usize,
}
