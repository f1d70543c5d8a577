//! The lines by which site generators wrap part of a page: tags, admonitions and tabs.
//!
//! CommonMark would read a wrapper's indented body as one code block, or as raw HTML.

use std::borrow::Cow;

use super::fence::{split_margin, width};
use crate::text::{is_among, regex};

const ADMONITION_INDENT: usize = 4;
const INLINE_TAGS: &str = "a b br code em i img kbd span strong sub sup";

/// A line that opens or closes a wrapper.
pub struct Wrapper {
    /// What a reader sees on the line.
    pub words: String,
    /// The wrapper's title, and the values of its attributes.
    pub labels: Vec<String>,
    /// The wrapper has the class that Quarto gives to a cell's output.
    pub holds_output: bool,
    body: BodyIndent,
}

/// How a wrapper's body is indented.
#[derive(Clone, Copy, PartialEq)]
enum BodyIndent {
    /// Not indented, so any indented text in the body is verbatim.
    Flush,
    /// Indented by four columns, as under `!!! note`.
    Indented,
    /// Indented as far as its first line is, as under a tag.
    AsItStarts,
}

impl Wrapper {
    /// Reads a line that has no margin.
    pub fn parse(line: &str) -> Option<Self> {
        if !line.starts_with(['!', '?', '=', ':', '/', '<', '{']) {
            return None;
        }
        let (words, body) = if let Some(found) =
            regex!(r#"^(?:!!!|\?\?\?\+?|===[+!]* +"|=== ) *"?([^=].*)$"#).captures(line)
        {
            let title = found[1].trim_end_matches([' ', '"']).rsplit('"').next().unwrap_or("");
            return Some(Self::titled(title, BodyIndent::Indented));
        } else if let Some(found) = regex!(r"^(?::::|///)[:/]* *(.*)$").captures(line) {
            let title = regex!(r"^(?:\{[^}]*\}|[-a-z]+\b)? *\|? *").replace(&found[1], "");
            let wrapper =
                Self::titled(if title.is_empty() { &found[1] } else { &title }, BodyIndent::Flush);
            return Some(wrapper.with_attributes_of(line));
        } else if regex!(r"^(?:\{%.*%\}|\{\{[<%].*[>%]\}\}|\{:.*\})[ \t]*$").is_match(line) {
            (Cow::from(""), BodyIndent::AsItStarts)
        } else {
            let name = regex!(r"^</?([A-Za-z][-A-Za-z0-9.]*)(?:[ \t/>]|$)").captures(line)?;
            let words = regex!(r#"</?[A-Za-z](?:"[^"]*"|[^<>"])*>?"#).replace_all(line, "");
            if is_among(&name[1], INLINE_TAGS) && !words.trim().is_empty() {
                return None;
            }
            let is_closed = line.contains("</") || line.trim_end().ends_with("/>");
            // Text that is indented under `<div class="output">` is that output, and must stay verbatim.
            let is_verbatim = regex!(r#"\bclass(?:Name)?="[^"]*output"#).is_match(line);
            (
                words,
                if is_closed || is_verbatim { BodyIndent::Flush } else { BodyIndent::AsItStarts },
            )
        };
        let wrapper =
            Self { words: words.trim().into(), labels: Vec::new(), holds_output: false, body };
        Some(if line.starts_with("<img") { wrapper } else { wrapper.with_attributes_of(line) })
    }

    fn with_attributes_of(mut self, line: &str) -> Self {
        self.labels.extend(line.split('"').skip(1).step_by(2).map(String::from));
        Self { holds_output: line.contains("cell-output"), ..self }
    }

    pub fn titled_fence(title: &str) -> Self {
        Self::titled(title, BodyIndent::Flush)
    }

    fn titled(title: &str, body: BodyIndent) -> Self {
        Self { words: String::new(), labels: vec![title.into()], holds_output: false, body }
    }
}

/// The indents that the open wrappers add to their bodies.
#[derive(Default)]
pub struct Indents {
    /// The starting column and the width of each indent, outermost first.
    open: Vec<(usize, usize)>,
    /// The column and the kind of a wrapper whose body has not started.
    pending: Option<(usize, BodyIndent)>,
}

impl Indents {
    /// Notes a wrapper whose body follows. `line` is its opening line, as [`Self::remove`] returned it.
    pub fn open(&mut self, wrapper: &Wrapper, line: &str) {
        if wrapper.body != BodyIndent::Flush {
            self.pending = Some((width(split_margin(line).0), wrapper.body));
        }
    }

    /// `line` without the indents of the open wrappers. A wrapper ends at the first line that lacks its
    /// indent.
    pub fn remove<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let text = line.trim_start_matches([' ', '\t', '>']);
        if (self.open.is_empty() && self.pending.is_none())
            || line.trim_matches([' ', '\t', '>']).is_empty()
        {
            return line.into();
        }
        let mut margin = line[..line.len() - text.len()].replace('\t', "    ");
        let spaces_at = |margin: &str, column: usize| {
            margin.get(column..).map_or(0, |rest| rest.len() - rest.trim_start_matches(' ').len())
        };
        let mut kept = 0;
        for &(column, width) in &self.open {
            if spaces_at(&margin, column) < width {
                break;
            }
            margin.drain(column..column + width);
            kept += 1;
        }
        self.open.truncate(kept);
        if let Some((column, body)) = self.pending.take() {
            let most = if body == BodyIndent::Indented { ADMONITION_INDENT } else { usize::MAX };
            let width = spaces_at(&margin, column).min(most);
            if width > 0 {
                margin.drain(column..column + width);
                self.open.push((column, width));
            }
        }
        (margin + text).into()
    }
}
