//! Makes a placeholder in a shell command stand for the one file that fits.

use crate::expect::Placeholders;
use crate::page::heredoc_end;
use crate::text::{regex, shell_word};

/// `code`, with each word that holds a placeholder looked up when the command runs.
pub fn resolve_in_shell(code: &str, placeholders: &Placeholders) -> String {
    if !code.contains('<') {
        return code.to_string();
    }
    let word = regex!(r#"#.*|(?:"[^"]*"|'[^']*'|\\.|<[a-z][^<>|;&]*>|[^ \t;|&()<>="'])+"#);
    let mut heredoc: Option<&str> = None;
    let mut lines = Vec::new();
    for line in code.split('\n') {
        lines.push(match heredoc {
            Some(_) => line.into(),
            None => word.replace_all(line, |found: &regex::Captures| {
                lookup(&found[0], placeholders).unwrap_or(found[0].to_string())
            }),
        });
        heredoc = heredoc
            .map_or_else(|| heredoc_end(line), |end| Some(end).filter(|&end| line.trim() != end));
    }
    lines.join("\n")
}

fn lookup(word: &str, placeholders: &Placeholders) -> Option<String> {
    let (mut glob, mut quote, mut found) = (String::new(), None, false);
    let mut rest = Some(word).filter(|word| !word.starts_with('#'))?;
    while let Some(c) = rest.chars().next() {
        let inner = rest.strip_prefix('<').and_then(|after| Some(after.split_once('>')?.0));
        if let Some(inner) = inner.filter(|inner| placeholders.parse(inner).is_some()) {
            let quote = quote.map(String::from).unwrap_or_default();
            glob.push_str(&format!("{quote}{}{quote}", wildcard(inner)));
            (rest, found) = (&rest[inner.len() + 2..], true);
            continue;
        }
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
        glob.push(c);
        rest = &rest[c.len_utf8()..];
    }
    // A quoted sentence is a message, not a file's name.
    let is_text = word.starts_with(['"', '\''])
        && !word.contains('/')
        && (word.contains(' ') || !word.contains('.'));
    (found && !is_text).then(|| format!("\"$(__lessoncheck_file {} {glob})\"", shell_word(word)))
}

fn wildcard(placeholder: &str) -> String {
    match placeholder.split([':', ' ']).next() {
        Some("uuid" | "your-uuid") => [8, 4, 4, 4, 12].map(|length| "?".repeat(length)).join("-"),
        Some("int" | "snapshot_id" | "snapshot-id") => "[0-9]*".into(),
        _ => "*".into(),
    }
}
