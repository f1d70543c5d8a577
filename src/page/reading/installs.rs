//! Finds the commands that are not run: those that would change the machine instead of the lesson's
//! folder, and those that only a reader can use.

use super::launchers;
use crate::page::promise::language::Language;
use crate::page::promise::leftover::NotRun;
use crate::syntax::shell::{self, Command};
use crate::text::{clip, regex};

const INSTALLS: &str = "installs software or needs more rights";
const NEEDS_A_CONTAINER: &str = "needs a container";

/// `code` with the commands that are not run removed or replaced by no-ops, and a list of those commands.
/// Line numbers stay as they are.
pub fn disarm(code: &str, first_line: usize, language: Language) -> (String, Vec<NotRun>) {
    let found = match language {
        Language::Python => in_python(code),
        Language::Shell => in_shell(code),
        Language::Sql => Vec::new(),
        Language::Other => in_r_or_julia(code),
    };
    let (mut kept, mut not_run, mut done, mut line) = (String::new(), Vec::new(), 0, first_line);
    for Install { range, stand_in, reason } in found {
        let (before, text) = (&code[done..range.start], &code[range.clone()]);
        line += before.matches('\n').count();
        let shown = clip(text.lines().next().unwrap_or(text), 60);
        let reason = format!("`{shown}` {reason}");
        not_run.push(NotRun { line, reason });

        let breaks = text.matches('\n').count();
        let starts_line = range.start == 0 || before.ends_with('\n');
        let rest_of_line = code[range.end..].lines().next().unwrap_or("").trim_start();
        kept.push_str(before);
        if starts_line
            && !stand_in.contains("<<")
            && (rest_of_line.is_empty() || rest_of_line.starts_with('#'))
        {
            kept.push_str(&"\n".repeat(breaks));
        } else {
            // The command may be the whole body of an `if`, or part of an `&&` chain, so it needs a no-op.
            kept.extend([stand_in, "\\\n".repeat(breaks)]);
        }
        (done, line) = (range.end, line + breaks);
    }
    (kept + &code[done..], not_run)
}

pub fn is_of_a_container(command: &NotRun) -> bool {
    command.reason.ends_with(NEEDS_A_CONTAINER)
}

pub fn starts_with_install(code: &str) -> bool {
    // The text may be megabytes of output, and only its first command counts.
    let start = &code[..code.floor_char_boundary(4096)];
    shell::parse(start).commands.first().and_then(reason_not_to_run).is_some()
}

/// Removes from `code` the lines under a command that opens an interactive prompt. Returns the row where they
/// started, and their text.
pub fn take_typed_lines(code: &mut String) -> Option<(usize, String)> {
    let commands = shell::parse(code).commands;
    let opening = commands.iter().find(|command| launchers::opens_a_prompt(command))?;
    let end = opening.range.end + code[opening.range.end..].find('\n')?;
    let mut below = commands.iter().filter(|command| command.range.start > end);
    // If the later commands are not run either, they are alternative ways to start a client, and not input.
    below.find(|command| reason_not_to_run(command).is_none())?;
    let typed = code.split_off(end);
    Some((code.matches('\n').count() + 1, typed[1..].into()))
}

struct Install {
    reason: &'static str,
    range: std::ops::Range<usize>,
    /// A no-op that takes the command's place.
    stand_in: String,
}

/// Finds a notebook's `!pip install` and `%pip install`, a bare `pip install`, and installs under `%%bash`.
fn in_python(code: &str) -> Vec<Install> {
    if regex!(r"\A%%(?:bash|sh)\b").is_match(code) {
        return in_shell(code);
    }
    let escapes =
        regex!(r"(?m)^[ \t]*((?:[!%]|\b(pip|conda) )((?:.*\\\n)*.*))").captures_iter(code);
    let install = |found: regex::Captures| {
        let command = format!(
            "{} {}",
            found.get(2).map_or("", |name| name.as_str()),
            found[3].replace("{sys.executable}", "python")
        );
        // `%sql` and `%python` are magics and start no interactive program, so of magics only installs count.
        let is_magic = found[1].starts_with('%');
        let commands = shell::parse(&command).commands;
        let reason =
            commands.iter().filter(|it| !is_magic || is_install(it)).find_map(reason_not_to_run)?;
        Some(Install { range: found.get(1)?.range(), stand_in: "pass".into(), reason })
    };
    escapes.filter_map(install).collect()
}

/// Finds calls of R's and Julia's installers that have their lines to themselves.
fn in_r_or_julia(code: &str) -> Vec<Install> {
    let calls = regex!(
        r"(?m)^[ \t]*((?:install\.packages|\w+::(?:install\w*|pak)|Pkg\.add)\((?:[^()]|\([^()]*\))*\))[ \t]*(?:#.*)?$"
    );
    let starts = calls
        .captures_iter(code)
        .filter_map(|found| Some(found.get(0)?.start()..found.get(1)?.end()));
    starts.map(|range| Install { range, stand_in: String::new(), reason: INSTALLS }).collect()
}

/// Finds shell commands that are not run. A pipeline is removed whole, since its other commands only feed the
/// install.
fn in_shell(code: &str) -> Vec<Install> {
    let mut commands = shell::parse(code).commands;
    commands.sort_by_key(|command| command.range.start);
    let mut outer: Vec<(Command, Option<&str>)> = Vec::new();
    for command in commands {
        let reason = reason_not_to_run(&command);
        match outer.last_mut() {
            Some((last, of_last)) if command.range.start < last.range.end => {
                *of_last = of_last.or(reason)
            }
            _ => outer.push((command, reason)),
        }
    }
    let mut found = Vec::new();
    for pipeline in outer.chunk_by(|_, (next, _)| next.is_piped) {
        if let Some(reason) = pipeline.iter().find_map(|(_, reason)| *reason) {
            let redirections = pipeline.iter().flat_map(|(command, _)| &command.redirections);
            // Without its operator, a here-document's lines would run as commands.
            let heredocs = redirections.filter(|(operator, _)| matches!(*operator, "<<" | "<<-"));
            let heredocs: String = heredocs
                .map(|(operator, end)| format!("{operator}'{}' ", end.unquoted()))
                .collect();
            let range = pipeline[0].0.range.start..pipeline[pipeline.len() - 1].0.range.end;
            found.push(Install { range, stand_in: format!(": {heredocs}"), reason });
        }
    }
    found
}

fn reason_not_to_run(command: &Command) -> Option<&'static str> {
    match command {
        _ if is_install(command) => Some(INSTALLS),
        _ if launchers::uses_a_container(command) => Some(NEEDS_A_CONTAINER),
        _ if launchers::serves_notebooks(command) => Some("starts Jupyter"),
        _ if launchers::opens_a_prompt(command) => {
            Some("starts a prompt for the reader to type at")
        }
        _ => None,
    }
}

fn is_install(command: &Command) -> bool {
    let arguments = command.arguments();
    let words = format!("{} {} ", command.program(), arguments.get(1..).unwrap_or(&[]).join(" "));
    let hints =
        ["install", "uv ", "sudo", "doas", "apt", "env", "activate", "conda", "mamba", "poetry"];
    hints.iter().any(|hint| words.contains(hint))
        && regex!(concat!(
            r"^(?:(?:sudo|doas|apt|apt-get|virtualenv|deactivate) ",
            r"|(?:(?:python[0-9.]*|py) -m )?(?:pip[0-9.]*|pipx|pipenv|brew|cargo|npm|dnf|yum) (?:-[^ ]+ )*(?:un)?install ",
            r"|uv (?:add|remove|sync|venv|pip|tool install) |poetry (?:add|install) ",
            r"|(?:conda|mamba|micromamba) (?:install|create|activate) ",
            r"|(?:python[0-9.]*|py) -m venv |(?:source|\.) [^ ]*/activate\b)",
        ))
        .is_match(&words)
}
