//! Splits a `>>>` or `$` session into commands, each with the output under it.

use super::piece::Piece;
use super::{Block, Language};

pub struct Command {
    pub line: usize,
    pub code: String,
    pub block: Block,
}

pub fn commands(piece: &Piece, language: Language) -> Vec<Command> {
    let (prompt, continuation) =
        if language == Language::Python { (">>>", "...") } else { ("$", ">") };
    let all: Vec<&str> = piece.text.lines().collect();
    let first_prompt = all.iter().find(|line| after(line.trim_start(), prompt).is_some());
    let indent = first_prompt.map_or("", |line| &line[..line.len() - line.trim_start().len()]);
    let lines: Vec<&str> =
        all.iter().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect();
    let starts: Vec<usize> =
        (0..lines.len()).filter(|&index| after(lines[index], prompt).is_some()).collect();

    let mut commands = Vec::new();
    for (position, &start) in starts.iter().enumerate() {
        let end = starts.get(position + 1).copied().unwrap_or(lines.len());
        let mut code = vec![after(lines[start], prompt).unwrap_or("")];
        let mut heredoc = heredoc_end(code[0]).filter(|_| language == Language::Shell);
        for line in &lines[start + 1..end] {
            let is_unfinished = heredoc.is_some()
                || code
                    .last()
                    .is_some_and(|last| ["\\", "|", "&&"].iter().any(|end| last.ends_with(end)));
            // `...` right under a finished statement is a wildcard, and `> x` may be output.
            let expects_more = match language {
                Language::Python => {
                    code.len() > 1 || line.trim() != continuation || code[0].ends_with(':')
                }
                Language::Shell => is_unfinished || code.len() > 1 || opens_compound(code[0]),
            };
            match after(line, continuation).filter(|_| expects_more) {
                Some(more) => code.push(more),
                None if is_unfinished && language == Language::Shell => code.push(line),
                None => break,
            }
            heredoc = heredoc.filter(|end| code.last().is_some_and(|last| last.trim() != *end));
        }
        let below = start + code.len();
        let mut block = piece.block(piece.line + below, &lines[below..end]);
        block.margin.push_str(indent);
        block.implied = block.text.is_empty();
        commands.push(Command { line: piece.line + start, code: code.join("\n"), block });
    }
    commands
}

fn after<'a>(line: &'a str, prompt: &str) -> Option<&'a str> {
    let rest = line.strip_prefix(prompt)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(' ') }
}

/// The word that ends the here-document which `line` opens.
pub fn heredoc_end(line: &str) -> Option<&str> {
    let found = crate::text::regex!(r#"(?:^|[^<])<<-? *['"]?([A-Za-z_]+)"#).captures(line)?;
    Some(found.get(1)?.as_str())
}

fn opens_compound(line: &str) -> bool {
    ["for ", "while ", "if ", "case "].iter().any(|word| line.starts_with(word))
        || line.ends_with(['{', '"', '\''])
}
