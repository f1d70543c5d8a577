//! The node for a file that a page includes whole or in part, outside any fence.

use std::path::Path;

use super::node::{Markup, Node};
use crate::page::promise::span::Span;
use crate::text::is_among;

const PAGES: &str = "md mdx qmd markdown rst html";

/// `node` is the line that names `file`, and `text` is the result of reading that file. If `language` is
/// `None`, the file's extension decides.
pub fn included(
    node: Node,
    file: &str,
    text: Result<String, String>,
    language: Option<&str>,
) -> Node {
    let text = match text {
        Ok(text) => text,
        Err(reason) => return node.with_kind(Markup::Unreadable(reason)),
    };
    let extension =
        Path::new(file).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let kind = match language {
        Some(language) => Markup::Fence(language.to_lowercase()),
        None if is_among(&extension, PAGES) => Markup::IncludedPage(file.into()),
        None => Markup::Fence(extension),
    };
    Node { kind, text, span: Span { is_included: true, ..node.span }, ..node }
}
