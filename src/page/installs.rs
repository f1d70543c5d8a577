//! Finds the commands that would change the machine instead of the lesson's folder.

use super::{Language, NotRun, prompts};
use crate::text::{clip, regex};

/// `code` with those commands made harmless, and the list of them. Line numbers stay as they are.
pub fn disarm(code: &str, first_line: usize, language: Language) -> (String, Vec<NotRun>) {
    let (mut kept, mut not_run) = (Vec::new(), Vec::new());
    let (mut is_continued, mut heredoc) = (false, None);
    for (line, text) in (first_line..).zip(code.lines()) {
        let indent = &text[..text.len() - text.trim_start().len()];
        if is_continued {
            kept.push(String::new());
        } else if heredoc.is_none() && is_install(text.trim(), language) {
            let reason =
                format!("`{}` installs software or needs more rights", clip(text.trim(), 60));
            not_run.push(NotRun { line, reason });
            if let Some(rest) = without_installs(text).filter(|_| language == Language::Shell) {
                kept.push(rest);
                continue;
            }
            // An indented command may be all that its `if` holds.
            let nothing = if language == Language::Python { "pass" } else { ":" };
            kept.push(if indent.is_empty() { String::new() } else { format!("{indent}{nothing}") });
        } else {
            heredoc = match heredoc {
                Some(end) => Some(end).filter(|&end| text.trim() != end),
                None => prompts::heredoc_end(text).filter(|_| language == Language::Shell),
            };
            kept.push(text.to_string());
            continue;
        }
        is_continued = text.ends_with('\\');
    }
    (kept.join("\n"), not_run)
}

/// A chain of commands with each install made a no-op. `None` if nothing else is in it, or if
/// quotes or a next line make it unsafe to take apart.
fn without_installs(line: &str) -> Option<String> {
    let keep = |command: &'_ str| {
        if is_install(command.trim(), Language::Shell) {
            " : ".to_string()
        } else {
            command.to_string()
        }
    };
    let commands: Vec<String> = line.split("&&").map(keep).collect();
    let is_simple = !line.contains(['\\', '(', ';'])
        && line.split("&&").all(|command| command.matches(['"', '\'']).count() % 2 == 0);
    (is_simple && commands.iter().any(|command| command != " : ")).then(|| commands.join("&&"))
}

fn is_install(line: &str, language: Language) -> bool {
    const HINTS: [&str; 11] = [
        "install",
        "uv ",
        "sudo",
        "apt",
        "venv",
        "activate",
        "conda",
        "mamba",
        "poetry",
        "virtualenv",
        "brew",
    ];
    let command = match language {
        Language::Python => line.strip_prefix(['!', '%']),
        Language::Shell => Some(line).filter(|line| !line.starts_with('#')),
    };
    let Some(command) = command.filter(|command| HINTS.iter().any(|hint| command.contains(hint)))
    else {
        return false;
    };
    let unquoted = regex!(r#""[^"]*"|'[^']*'"#).replace_all(command, "_");
    regex!(concat!(
        r"(?:^|[;&|(]|\bthen |\bdo ) *(?:[A-Z_]+=[^ ]* +)*(?:[^ ]*/)?(?:",
        r"(?:sudo|doas|apt|apt-get|virtualenv|deactivate)(?: |$)",
        r"|(?:(?:python[0-9.]*|py) +-m +)?(?:pip[0-9.]*|pipx|pipenv|brew|cargo|npm|dnf|yum) +(?:-[^ ]+ +)*(?:un)?install\b",
        r"|uv +(?:add|remove|sync|venv|pip|tool +install)\b|poetry +(?:add|install)\b",
        r"|(?:conda|mamba|micromamba) +(?:install|create|activate)\b",
        r"|(?:python[0-9.]*|py) +-m +venv\b|(?:source|\.) +[^ ]*/activate\b)",
    ))
    .is_match(&unquoted)
}
