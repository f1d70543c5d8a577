//! The forms that a page is written in. Each turns text into nodes, and edits back into text.

pub mod markdown;
mod notebook;
mod plain;

use std::sync::Arc;

use self::markdown::Markdown;
use self::plain::Plain;
use super::markup::format::Format;
use super::promise::flaw::Parsed;
use super::source::lines::Lines;

/// Of the files that are pages without being named.
pub const EXTENSIONS: [&str; 6] = ["md", "markdown", "mdx", "qmd", "txt", "ipynb"];

/// Whether a program writes the file, with the outputs of its last run. Its readers work in the file itself.
pub fn is_recorded(name: &str) -> bool {
    name.to_lowercase().ends_with(".ipynb")
}

pub fn of(name: &str, source: &str, lines: &Lines) -> Parsed<Arc<dyn Format>> {
    Ok(if is_recorded(name) {
        Arc::new(notebook::Notebook::read(source)?)
    } else if plain::is_plain(name, lines) {
        Arc::new(Plain)
    } else {
        Arc::new(Markdown)
    })
}
