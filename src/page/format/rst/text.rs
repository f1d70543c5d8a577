//! Titles, list markers and inline markup.

use crate::text::regex;

/// The character of a line such as `=====`, which stands over or under a title.
pub fn adornment(line: &str) -> Option<char> {
    let line = line.trim_end();
    let first = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line.len() >= 3 && line != ">>>" && line != "..." && line.chars().all(|c| c == first))
        .then_some(first)
}

pub fn starts_a_table(text: &str) -> bool {
    text.starts_with(['+', '=']) && regex!(r"^(?:\+[-=][-=+]*\+|=+(?: +=+)+)\s*$").is_match(text)
}

pub fn is_prompt(text: &str) -> bool {
    text.strip_prefix(">>>").is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// How many bytes of `text` are the markers of list items.
pub fn list_markers(text: &str) -> usize {
    regex!(r"^(?:(?:[-*+]|\(?(?:[0-9]+|[#a-z])[.)]) +)+")
        .find(text)
        .map_or(0, |markers| markers.end())
}

/// Rewrites inline code with single backticks, as in Markdown, and drops role names such as `:func:`.
pub fn plain(paragraph: &str) -> String {
    if !paragraph.contains('`') {
        return paragraph.into();
    }
    regex!(r"``|(?::[-\w]+)+:`").replace_all(paragraph, "`").into()
}

/// The text of a parsed literal without the `**` marks by which an author may stress a part.
pub fn without_bold(literal: &str) -> String {
    regex!(r"\B\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*\B").replace_all(literal, "$1").into()
}
