//! Splits a session into commands, each with the output under it.

use super::continuation::{python_statement, shell_command};
use super::omissions::CommentPrompt;
use super::part::Part;
use super::prompts::{Prompt, first_prompt, is_comment_or_blank, prompt};
use super::typed::{self, Typed};
use super::{commented, recognize};
use crate::page::promise::contents::{MOST_ITEMS, too_many_items};
use crate::page::promise::flaw::Parsed;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::{Looks, NotRun, Unjudged};
use crate::page::promise::marks::{Marks, doctest_marks};
use crate::page::promise::step::{Block, MaybeMore, Step};
use crate::syntax::shell;
use crate::text::{dedent, regex};

/// doctest's placeholder for an empty line of output.
pub const EMPTY_LINE: &str = "<BLANKLINE>";
const MIXED_INPUT: &str =
    "the lines under it are typed and printed in turn; pipe the input in to have them compared";

#[derive(Default)]
pub struct ParsedSession {
    /// Python that stands above the first prompt.
    pub code_before: Option<String>,
    pub commands: Vec<SessionCommand>,
    pub comment_prompts: Vec<CommentPrompt>,
    pub unjudged: Vec<Unjudged>,
    pub not_run: Vec<NotRun>,
}

pub struct SessionCommand {
    language: Language,
    line: usize,
    code: String,
    block: Block,
    marks: Marks,
}

pub fn read(node: &Part) -> Parsed<ParsedSession> {
    let first_kind = first_prompt(&node.text);
    let opens = |line: &&str| {
        if first_kind.is_some() { !is_comment_or_blank(line) } else { line.starts_with(">>> ") }
    };
    let mut lines: Vec<&str> = node.text.lines().collect();
    let first = lines.iter().position(opens).unwrap_or(0);
    let mut session = ParsedSession::default();
    session.take_preamble(node, &lines[..first]);

    let indent = lines.get(first).map_or("", |line| &line[..line.len() - line.trim_start().len()]);
    lines.iter_mut().for_each(|line| *line = line.strip_prefix(indent).unwrap_or(line));
    let is_python = first_kind.is_none_or(|kind| kind == Prompt::Python);
    let mut language = if is_python { Language::Python } else { Language::Shell };
    let mut start = first;
    while let Some((kind, typed)) = lines.get(start).and_then(|line| prompt(line)) {
        if session.commands.len() + session.comment_prompts.len() + session.not_run.len()
            > MOST_ITEMS
        {
            return too_many_items(node.span.line + start);
        }
        let (line, below) = (node.span.line + start, &lines[start + 1..]);
        let (mut code, length) = match language {
            Language::Python => python_statement(typed, below),
            _ => shell_command(typed, below),
        };
        let switches = regex!(r"^(?:i?python[0-9.]*|py|exit\(\)|quit\(\))$").is_match(code.trim());
        // Output may itself start with the other language's prompt, or with a `%`.
        let is_next = |line: &&str| match prompt(line) {
            Some((kind, _)) if switches => kind != Prompt::Other,
            Some((next, _)) => {
                next == kind && (line.starts_with('%') == lines[start].starts_with('%'))
            }
            None => false,
        };
        let rest = &below[length..];
        let output = &rest[..rest.iter().position(is_next).unwrap_or(rest.len())];
        start += 1 + length + output.len();
        if switches {
            session.not_run.push(NotRun {
                line,
                reason: format!("`{}` only starts or ends Python", code.trim()),
            });
            if let Some((next, _)) = lines.get(start).and_then(|line| prompt(line)) {
                language = if next == Prompt::Python { Language::Python } else { Language::Shell };
            }
            continue;
        }
        let mut marks =
            if language == Language::Python { flags_of(&code) } else { Marks::default() };
        let is_followed = start < lines.len();
        let mut block = match language {
            Language::Python => python_output(node, line + 1 + length, output, &code, is_followed),
            Language::Shell if is_followed => {
                node.block(line + 1 + length, without_next_comment(output, &code))
            }
            _ => node.block(line + 1 + length, output),
        };
        block.span.margin.push_str(indent);
        if language == Language::Python {
            commented::drop_remarks(&mut block, &mut code, &node.text);
        }
        let input =
            if language == Language::Shell { typed::input(&code, &block.text) } else { None };
        let code = match input {
            Some(Typed::Given(with_input)) => {
                block.text.clear();
                with_input
            }
            Some(Typed::Mixed) => {
                marks.skip = Some(MIXED_INPUT.into());
                code
            }
            None => code,
        };
        block.implied = block.text.is_empty();
        let prose = block.maybe_more.as_ref().map(|prose| prose.line);
        session
            .not_run
            .extend(prose.map(|line| NotRun { line, reason: "prose between prompts".into() }));
        let code = match code.strip_prefix("py ") {
            Some(arguments) if kind == Prompt::Windows => format!("python {arguments}"),
            _ => code,
        };
        if !code.lines().all(is_comment_or_blank) || (code.is_empty() && !block.implied) {
            session.commands.push(SessionCommand { language, line, code, block, marks });
        } else if !code.is_empty() {
            let has_output = !block.implied;
            session.comment_prompts.push(CommentPrompt { line, comment: code, has_output });
            let reason = "it is the output of code that the reader is to write";
            session
                .unjudged
                .extend(has_output.then(|| Unjudged::new(Looks::LikeOutput, &block, reason)));
        }
    }
    if session.commands.is_empty() && session.not_run.is_empty() && session.unjudged.is_empty() {
        session.not_run.push(NotRun {
            line: node.span.line,
            reason: "nothing is typed at its prompts".into(),
        });
    }
    Ok(session)
}

impl ParsedSession {
    fn take_preamble(&mut self, node: &Part, lines: &[&str]) {
        let text = dedent(&lines.join("\n"));
        if lines.iter().all(|line| is_comment_or_blank(line))
            || regex!(r"\APython [23]\.").is_match(&text)
        {
            return;
        }
        if recognize::language(&text) == Some(Language::Python) {
            self.code_before = Some(text);
        } else {
            let reason = "this text is above the session's first prompt, so no command prints it";
            self.unjudged.push(Unjudged::new(
                Looks::LikeOutput,
                &node.block(node.span.line, lines),
                reason,
            ));
        }
    }
}

impl SessionCommand {
    /// The file in `python a.py`.
    pub fn script(&self) -> Option<String> {
        let script = shell::parse(&self.code);
        let command =
            script.commands.first().filter(|first| first.program().starts_with("python"))?;
        command.arguments().into_iter().nth(1).filter(|file| file.ends_with(".py"))
    }
}

/// The commands as steps. If none shows output, they are one step, and the next block is theirs.
pub fn steps(commands: Vec<SessionCommand>) -> Vec<Step> {
    let Some(first) = commands.first() else { return Vec::new() };
    let is_silent = |command: &SessionCommand| {
        command.block.implied
            && command.marks == Marks::default()
            && command.language == first.language
    };
    if commands.iter().all(is_silent) {
        let mut lines: Vec<&str> = Vec::new();
        for command in &commands {
            lines.resize(command.line - first.line, "");
            lines.extend(command.code.split('\n'));
        }
        let mut step =
            Step { prompted: true, ..Step::new(first.language, lines.join("\n"), first.line) };
        if first.language == Language::Python {
            step.block = commands.last().map(|last| last.block.clone());
        }
        return vec![step];
    }
    let step = |SessionCommand { language, line, code, block, marks }| Step {
        prompted: true,
        marks,
        block: Some(Block { why: "it is under the prompt", ..block }),
        ..Step::new(language, code, line)
    };
    commands.into_iter().map(step).collect()
}

fn python_output(node: &Part, line: usize, lines: &[&str], code: &str, is_followed: bool) -> Block {
    let keeps_marker = code.contains("+DONT_ACCEPT_BLANKLINE");
    let has_markers = lines.iter().any(|line| line.trim_end() == EMPTY_LINE);
    let mut lines = lines.to_vec();
    for line in &mut lines {
        *line = match line.trim_end() {
            EMPTY_LINE if !keeps_marker => "",
            _ => &line[regex!(r"^Out\[[0-9]*\]: ?").find(line).map_or(0, |sign| sign.end())..],
        };
    }
    let is_set_apart = lines.last().is_some_and(|line| line.trim().is_empty());
    // In doctest a blank line ends the output, so a comment after one belongs to what follows.
    let remarks =
        lines.iter().rposition(|line| !is_comment_or_blank(line)).map_or(0, |last| last + 1);
    if is_followed && lines.get(remarks).is_some_and(|line| line.trim().is_empty()) {
        lines.truncate(remarks);
    }
    let may_end_in_prose = is_followed && is_set_apart && !has_markers;
    let prose = if may_end_in_prose { prose_at_the_end(&lines, code) } else { None };
    let Some(start) = prose else { return node.block(line, &lines) };
    let text = lines[start..].join("\n").trim_end().into();
    Block {
        maybe_more: Some(MaybeMore { line: line + start, text, reads_as_prose: true }),
        ..node.block(line, &lines[..start])
    }
}

/// The row where a final paragraph of prose starts in `lines`. doctest allows prose between prompts.
fn prose_at_the_end(lines: &[&str], code: &str) -> Option<usize> {
    let end = lines.iter().rposition(|line| !line.trim().is_empty())?;
    let start = lines[..end].iter().rposition(|line| line.trim().is_empty())? + 1;
    let is_sentences = regex!(r"\A(?:\p{Lu}\p{Ll}*,?(?:\s+\S+){2,}[.:]|\p{Han}.*[。：])\z")
        .is_match(lines[start..=end].join("\n").trim_end());
    // Under a `print` or a traceback, sentences are as likely to be output.
    let is_after_text =
        code.contains("print") || code.contains("help(") || lines[0].starts_with("Traceback");
    (is_sentences && !is_after_text).then_some(start)
}

/// The lines under a command, without the comment that introduces the next one.
fn without_next_comment<'a>(lines: &'a [&'a str], code: &str) -> &'a [&'a str] {
    let is_comment = |line: &&str| line.starts_with("# ") || line.starts_with("// ");
    let output =
        &lines[..lines.iter().rposition(|line| !is_comment(line)).map_or(0, |last| last + 1)];
    let is_set_apart = output.last().is_some_and(|line| line.trim().is_empty());
    let shows_a_file = |command: &shell::Command| {
        crate::text::is_among(&command.program(), "cat head tail grep sed")
    };
    let may_print_one = code.contains('#') || shell::parse(code).commands.iter().any(shows_a_file);
    if is_set_apart || !may_print_one { output } else { lines }
}

fn flags_of(code: &str) -> Marks {
    let comments = regex!(r#"(?m)#\s*doctest:\s*([^\n'"]*)$"#).captures_iter(code);
    doctest_marks(&comments.map(|found| found[1].to_string()).collect::<Vec<_>>().join(" "))
}
