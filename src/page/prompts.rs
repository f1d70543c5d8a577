//! Splits a `>>>` or `$` session into commands, each with the output under it.

use super::{Block, Language, Marks};
use crate::page::format::Node;
use crate::syntax::shell;
use crate::text::regex;

pub struct Command {
    pub line: usize,
    pub code: String,
    pub block: Block,
    /// What its doctest flags ask for.
    pub marks: Marks,
}

pub fn commands(node: &Node, language: Language) -> Vec<Command> {
    let (prompt, continuation) =
        if language == Language::Python { (">>>", "...") } else { ("$", ">") };
    let text =
        if language == Language::Python { as_doctest(&node.text) } else { node.text.clone() };
    let all: Vec<&str> = text.lines().collect();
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
        for line in &lines[start + 1..end] {
            // `...` right under a finished statement is a wildcard, and `> x` may be output.
            let expects_more = match language {
                Language::Python => {
                    code.len() > 1 || line.trim() != continuation || code[0].ends_with(':')
                }
                Language::Shell => shell::parse(&code.join("\n")).is_open,
            };
            match after(line, continuation) {
                Some(more) if expects_more => code.push(more),
                None if expects_more && language == Language::Shell => code.push(line),
                _ => break,
            }
        }
        let below = start + code.len();
        let is_followed = language == Language::Shell && end < lines.len();
        let output = if is_followed {
            without_next_comment(&lines[below..end], code[0])
        } else {
            &lines[below..end]
        };
        let mut block = node.block(node.span.line + below, output);
        block.span.margin.push_str(indent);
        block.implied = block.text.is_empty();
        let code = code.join("\n").trim_end().to_string();
        let has_flag = |flag: &str| {
            code.split_once("# doctest:").is_some_and(|(_, flags)| flags.contains(flag))
        };
        let skip = has_flag("+SKIP").then(|| "it is marked `doctest: +SKIP`".to_string());
        let marks = Marks { skip, loose: has_flag("+NORMALIZE_WHITESPACE"), ..Marks::default() };
        commands.push(Command { line: node.span.line + start, code, block, marks });
    }
    commands
}

/// A Python session with plain prompts, and blank lines where doctest has a stand-in for them.
fn as_doctest(text: &str) -> String {
    let text = text.replace("<BLANKLINE>", "");
    if !text.trim_start().starts_with("In [") {
        return text;
    }
    let text = regex!(r"(?m)^In \[[0-9]*\]: ?").replace_all(&text, ">>> ");
    let text = regex!(r"(?m)^ +\.\.\.: ?").replace_all(&text, "... ");
    regex!(r"(?m)^Out\[[0-9]*\]: ?").replace_all(&text, "").into_owned()
}

/// The lines under a command, without the comment that introduces the next one.
fn without_next_comment<'a>(lines: &'a [&'a str], command: &str) -> &'a [&'a str] {
    let output =
        &lines[..lines.iter().rposition(|line| !line.starts_with("# ")).map_or(0, |last| last + 1)];
    let is_set_apart = output.last().is_some_and(|line| line.trim().is_empty());
    let may_print_one = command.contains('#')
        || ["cat", "head", "tail", "grep", "sed"].iter().any(|reader| command.contains(reader));
    if is_set_apart || !may_print_one { output } else { lines }
}

fn after<'a>(line: &'a str, prompt: &str) -> Option<&'a str> {
    let rest = line.strip_prefix(prompt)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(' ') }
}
