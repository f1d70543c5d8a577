//! Makes a word with a placeholder, in a shell command, stand for the one file that matches it.

use crate::expect::Placeholders;
use crate::syntax::shell;
use crate::text::{posix_word, regex};

/// `code`, with each word that holds a placeholder looked up when the command runs.
pub fn resolve_in_shell(code: &str, placeholders: &Placeholders) -> String {
    if !code.contains('<') {
        return code.to_string();
    }
    let mut words = Vec::new();
    for command in shell::parse(code).commands {
        words.extend(command.words);
        words.extend(command.redirections.into_iter().map(|(_, target)| target));
    }
    // Skip words with a command substitution, since the words inside it are in the list too.
    words.retain(|word| !word.text.contains("$("));
    words.sort_by_key(|word| word.start);
    let (mut resolved, mut done) = (String::new(), 0);
    for word in words {
        let option = regex!(r"^[-A-Za-z0-9_]+=").find(word.text).map_or(0, |name| name.end());
        if let Some(file) = lookup(&word.text[option..], placeholders) {
            resolved.extend([&code[done..word.start + option], &file]);
            done = word.range().end;
        }
    }
    resolved + &code[done..]
}

fn lookup(word: &str, placeholders: &Placeholders) -> Option<String> {
    let (mut glob, mut quote, mut found) = (String::new(), None, false);
    let mut rest = word;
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
    (found && !is_text).then(|| format!("\"$(__lessoncheck_file {} {glob})\"", posix_word(word)))
}

fn wildcard(placeholder: &str) -> String {
    match placeholder.split([':', ' ']).next() {
        Some("uuid" | "your-uuid") => [8, 4, 4, 4, 12].map(|length| "?".repeat(length)).join("-"),
        Some("int" | "snapshot_id" | "snapshot-id") => "[0-9]*".into(),
        _ => "*".into(),
    }
}
