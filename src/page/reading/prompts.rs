//! The prompts that commands are typed at.

use super::recognize;
use crate::text::regex;

#[derive(Clone, Copy, PartialEq)]
pub enum Prompt {
    /// `>>>`, or IPython's `In [1]:`.
    Python,
    /// `$`, `%`, `❯` or `➜`, after any `(venv)` and `user@host:~`.
    Shell,
    Windows,
    /// The prompt of a program that is not run, such as `sqlite>`.
    Other,
}

/// The prompt that starts a line, and what is typed at it.
pub fn prompt(line: &str) -> Option<(Prompt, &str)> {
    if !line.contains(['>', '$', '%', '❯', '➜', '#', '[']) {
        return None;
    }
    let found = regex!(concat!(
        r"^(?:(>>>(?: |$)|In \[[0-9 ]*\]:(?: |$))",
        r"|(?:\([-.\w]+\) ?)?(?:((?:\[[-.\w]+@[^\]]*\][$#]|[-.\w]+@[-.\w]+(?:[: ][^$#%]*)?[$#%]|(?:bash[-0-9.]* ?|~[^ $]* ?)?[$%❯]|➜(?: +\S+ git:\(\S+\)(?: ✗)?| +~\S*)?)(?: +|$))",
        r"|((?:PS )?[A-Z]:\\[^>]*> ?|PS> ?))|((?:sqlite|mysql|spark-sql|trino|scala|duckdb)> |[a-z_]+=[#>] ))",
    ))
    .captures(line)?;
    let kinds = [Prompt::Python, Prompt::Shell, Prompt::Windows, Prompt::Other];
    let (_, kind) = (1..).zip(kinds).find(|(group, _)| found.get(*group).is_some())?;
    let (sign, typed) = line.split_at(found.get_match().end());
    // oh-my-zsh puts the folder's name after its arrow.
    let typed = match typed.split_once(' ') {
        Some((first, rest))
            if sign.trim_end() == "➜"
                && !recognize::starts_with_a_command(first)
                && recognize::starts_with_a_command(rest) =>
        {
            rest
        }
        _ => typed,
    };
    // `$ 4.50` is a price, `% Total` a heading, and `➜  Local:` a line of a server's output.
    let is_odd = if sign.trim_end().ends_with(['%', '➜']) {
        regex!(r"^[^a-z./]")
    } else {
        regex!(r"^[0-9,.]+(?: |$)")
    };
    let is_text = kind == Prompt::Shell && is_odd.is_match(typed) && !typed.starts_with(". ");
    (!is_text).then_some((kind, typed))
}

pub fn is_comment_or_blank(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with('#') || line.starts_with("// ")
}

pub fn first_prompt(text: &str) -> Option<Prompt> {
    let first = text.lines().find(|line| !is_comment_or_blank(line))?;
    prompt(first.trim_start()).map(|(kind, _)| kind)
}

pub fn starts_at_a_prompt(text: &str) -> bool {
    first_prompt(text).is_some()
}

/// Whether `>>>` starts a later line, outside any string.
pub fn has_python_prompt(text: &str) -> bool {
    text.find("\n>>> ").is_some_and(|start| !recognize::scan(&text[..start]).is_open)
}

/// Why a session cannot be run here.
pub fn refusal(text: &str) -> Option<&'static str> {
    let mut prompts = text.lines().filter_map(|line| prompt(line.trim_start()));
    prompts.find_map(|(kind, typed)| match kind {
        Prompt::Other => Some("its prompt is neither Python's nor a shell's; mark it `ignore` if it is only an illustration"),
        Prompt::Windows if !regex!(r"^(?:(?:python3?|py|pip)\b[^\\]*)?$").is_match(typed) => {
            Some("it is typed at a Windows prompt, and bash runs the steps; use `$` to have it run")
        }
        _ => None,
    })
}
