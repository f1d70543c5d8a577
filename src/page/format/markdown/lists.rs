//! Follows lists line by line, to tell indented code from the indented body of an item.

use super::fence::{split_margin, width};

const CODE_INDENT: usize = 4;

#[derive(Default)]
pub struct Lists {
    /// The column where the text of each open item starts, the outermost first.
    columns: Vec<usize>,
    /// The previous line is paragraph text, so an indented line continues it and starts no code.
    is_in_a_paragraph: bool,
    is_in_code: bool,
}

impl Lists {
    /// Whether CommonMark takes this line, which follows those seen so far, for indented code.
    pub fn is_indented_code(&mut self, line: &str) -> bool {
        let (margin, text) = split_margin(line);
        if text.is_empty() {
            self.is_in_a_paragraph = false;
            return false;
        }
        let margin = margin
            .rsplit_once('>')
            .map_or(margin, |(_, rest)| rest.strip_prefix(' ').unwrap_or(rest));
        let indent = width(&margin[..margin.len() - margin.trim_start().len()]);
        let starts_item = !margin.trim().is_empty();
        while (starts_item || !self.is_in_a_paragraph)
            && self.columns.pop_if(|column| *column > indent).is_some()
        {}
        // An indented closing tag starts no code: it may end an element whose indentation is not tracked.
        self.is_in_code = !self.is_in_a_paragraph
            && indent >= self.columns.last().unwrap_or(&0) + CODE_INDENT
            && (self.is_in_code || !text.starts_with("</"));
        if starts_item && !self.is_in_code {
            self.columns.push(width(margin));
        }
        self.is_in_a_paragraph = !self.is_in_code;
        self.is_in_code
    }

    pub fn end_fence(&mut self) {
        (self.is_in_a_paragraph, self.is_in_code) = (false, false);
    }
}
