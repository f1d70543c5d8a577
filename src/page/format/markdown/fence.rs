//! The lines that open and close a fence.

use crate::text::regex;

#[derive(Clone, Copy)]
pub struct Opening<'a> {
    /// Indent, quote marks and list markers.
    pub before: &'a str,
    pub marker: &'a str,
    pub info: &'a str,
}

/// A line split after its indent, quote marks and list markers.
pub fn split_margin(line: &str) -> (&str, &str) {
    let is_flush = line.starts_with(|c: char| c.is_alphabetic() || c == '`') || line.is_empty();
    if is_flush {
        return ("", line);
    }
    let margin = regex!(r"^(?:[ \t>]|[-*+:][ \t]|[0-9]+[.)][ \t])*").find(line);
    line.split_at(margin.map_or(0, |margin| margin.end()))
}

/// Backticks, tildes, or MyST's colons.
pub fn opening(line: &str) -> Option<Opening<'_>> {
    let (before, rest) = split_margin(line);
    let character = rest.chars().next().filter(|c| matches!(c, '`' | '~' | ':'))?;
    let info = rest.trim_start_matches(character);
    let marker = &rest[..rest.len() - info.len()];
    let is_inline_code = character == '`' && info.contains('`');
    (marker.len() >= 3 && !is_inline_code).then(|| Opening { before, marker, info: info.trim() })
}

impl Opening<'_> {
    /// What starts each line of the body.
    pub fn margin(&self) -> String {
        self.before.chars().map(|c| if c == '>' || c == '\t' { c } else { ' ' }).collect()
    }

    /// Whether `line`, without its margin, is the closing fence.
    pub fn is_closed_by(&self, line: &str) -> bool {
        opening(line).is_some_and(|end| {
            end.info.is_empty()
                && end.marker.starts_with(self.marker)
                && end.before.len() < 4
                && end.before.bytes().all(|byte| byte == b' ')
        })
    }
}

/// Strips as much of `margin` as `line` has. `None` if the line lacks one of the margin's `>` quote marks.
pub fn inside<'a>(mut line: &'a str, margin: &str) -> Option<&'a str> {
    let mut indents = margin.split('>').peekable();
    while let Some(indent) = indents.next() {
        if indents.peek().is_some() {
            line = line.trim_start_matches([' ', '\t']).strip_prefix('>')?;
            continue;
        }
        let mut columns = width(indent);
        while columns > 0 && line.starts_with([' ', '\t']) {
            columns = columns.saturating_sub(width(&line[..1]));
            line = &line[1..];
        }
    }
    Some(line)
}

/// How many columns a margin takes.
pub fn width(margin: &str) -> usize {
    margin.len() + 3 * margin.matches('\t').count()
}

/// A fence of `character` that no line of `text` can close.
fn marker_around(text: &str, character: char) -> String {
    let run = |line: &str| line.trim_start().chars().take_while(|&c| c == character).count();
    character.to_string().repeat(text.lines().map(run).max().unwrap_or(0).max(2) + 1)
}

/// `text` as a Markdown code block.
pub fn fenced(tag: &str, text: &str) -> String {
    let (marker, end) = (marker_around(text, '`'), if text.is_empty() { "" } else { "\n" });
    format!("{marker}{tag}\n{text}{end}{marker}")
}

/// Lengthens the fence marker on the last line of `text`, so that no line of `body` can close that fence.
pub fn lengthen(text: &mut String, body: &str) {
    let start = text.trim_end_matches(['\n', '\r']).rfind(['\n', '\r']).map_or(0, |end| end + 1);
    let Some(Opening { before, marker, .. }) = opening(text[start..].trim_end()) else { return };
    let longer = marker_around(body, marker.chars().next().unwrap_or('`'));
    let more = longer.get(marker.len()..).unwrap_or("");
    text.insert_str(start + before.len(), more);
}
