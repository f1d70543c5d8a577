//! Code fences, and what their tags say.

use crate::page::format::NodeKind;
use crate::page::{Language, lead_in, recognize};
use crate::text::regex;

pub struct Opening<'a> {
    /// Indent, quote marks and list markers.
    pub before: &'a str,
    pub marker: &'a str,
    pub info: &'a str,
}

pub fn opening(line: &str) -> Option<Opening<'_>> {
    let start = line.find("```").into_iter().chain(line.find("~~~")).min()?;
    let (before, rest) = line.split_at(start);
    let info = rest.trim_start_matches(&rest[..1]);
    let is_margin = regex!(r"^(?:[ \t>]|[-*+][ \t]|[0-9]+[.)][ \t])*$").is_match(before);
    let marker = &rest[..rest.len() - info.len()];
    (is_margin && !(marker.starts_with('`') && info.contains('`'))).then(|| Opening {
        before,
        marker,
        info: info.trim(),
    })
}

/// What a fence holds, by its tag and its text.
pub fn kind(info: &str, text: &str) -> NodeKind {
    let words = info
        .split(|c: char| c.is_whitespace() || "{},:".contains(c))
        .map(|word| word.trim_start_matches('.'));
    let mut words = words.filter(|word| {
        !matches!(*word, "" | "code" | "code-block" | "code-cell") && !word.contains('=')
    });
    let tag = words.next().unwrap_or("").to_lowercase();
    let session = recognize::session_language(text);
    let title = regex!(r#"(?:title|filename|file)=["']?([^"'} ]+\.py)|^[a-z0-9]+:([^ ]+\.py)"#)
        .captures(info);
    let title = title.and_then(|found| Some(found.get(1).or(found.get(2))?.as_str().to_string()));
    let shell = NodeKind::Code { language: Language::Shell, title: None };
    let is_titled_output = info.split('"').nth(1).is_some_and(lead_in::names_output);
    match (tag.as_str(), session) {
        (_, None) if is_titled_output => NodeKind::Output,
        ("output" | "error" | "log" | "stdout" | "stderr" | "traceback" | "pytb", _) => {
            NodeKind::Output
        }
        ("python" | "py" | "python3" | "py3" | "pycon" | "ipython" | "ipython3", session) => {
            match session {
                Some(language) => NodeKind::Session(language),
                None => NodeKind::Code { language: Language::Python, title },
            }
        }
        ("sh" | "bash" | "shell" | "zsh", None) => shell,
        ("console" | "shell-session" | "terminal", None)
            if recognize::language(text) == Some(Language::Shell) =>
        {
            shell
        }
        (
            "" | "text" | "txt" | "plaintext" | "plain" | "none" | "console" | "shell-session"
            | "terminal",
            None,
        ) => NodeKind::Untagged,
        (
            "" | "text" | "sh" | "bash" | "shell" | "zsh" | "console" | "shell-session"
            | "terminal",
            Some(language),
        ) => NodeKind::Session(language),
        _ => NodeKind::Foreign(tag),
    }
}

/// A fence of `character` that no line of `text` can close.
pub fn marker_around(text: &str, character: char) -> String {
    let run = |line: &str| line.trim_start().chars().take_while(|&c| c == character).count();
    character.to_string().repeat(text.lines().map(run).max().unwrap_or(0).max(2) + 1)
}

/// `text` as a Markdown code block.
pub fn fenced(tag: &str, text: &str) -> String {
    let (marker, end) = (marker_around(text, '`'), if text.is_empty() { "" } else { "\n" });
    format!("{marker}{tag}\n{text}{end}{marker}")
}

/// Makes the fence that ends `text` longer than any fence in `body`.
pub fn lengthen(text: &mut String, body: &str) {
    let start = text.trim_end_matches(['\n', '\r']).rfind(['\n', '\r']).map_or(0, |end| end + 1);
    let Some(Opening { before, marker, .. }) = opening(text[start..].trim_end()) else { return };
    let longer = marker_around(body, marker.chars().next().unwrap_or('`'));
    let more = longer.get(marker.len()..).unwrap_or("");
    text.insert_str(start + before.len(), more);
}
