//! Tells the lines that a reader types under a shell command from those that it prints.

use crate::syntax::shell::{self, Command};
use crate::text::{is_among, regex};

pub enum Typed {
    /// The command, rewritten to take the typed lines as its input.
    Given(String),
    /// What is typed and what is printed cannot be told apart.
    Mixed,
}

/// `None` if `code` does not read from the keyboard. `below` is the text under its prompt.
pub fn input(code: &str, below: &str) -> Option<Typed> {
    let script = shell::parse(code);
    let first = script.commands.first().filter(|first| reads_keyboard(first))?;
    if below.is_empty() || first.range.start > 0 {
        return None;
    }
    let ends_input = regex!(r"(?i)\n?[<\[(]?(?:\^|(?:press )?(?:ctrl|control)[-+ ])[dc][>\])]?\z");
    let mut typed = ends_input.replace(below, "").into_owned();
    let is_silent = if first.program() == "read" {
        let arguments = first.arguments();
        let prompt =
            arguments.iter().skip_while(|word| !regex!("^-[a-z]*p$").is_match(word)).nth(1);
        let answer = typed.strip_prefix(prompt.map_or("", String::as_str)).map(str::to_string);
        let is_one_answer = answer.is_some() && !typed.contains('\n');
        typed = answer.unwrap_or_default();
        is_one_answer
    } else {
        first.redirections.iter().any(|(operator, _)| matches!(*operator, ">" | ">>"))
    };
    if !is_silent || script.commands.len() > 1 {
        // The answers to a `read` are typed in when the step runs, so its block can still be compared.
        return (first.program() != "read").then_some(Typed::Mixed);
    }
    let (command, comment) = code.split_at(first.range.end);
    Some(Typed::Given(format!("{command} <<<'{}'{comment}", typed.replace('\'', r"'\''"))))
}

fn reads_keyboard(command: &Command) -> bool {
    let (program, arguments) = (command.program(), command.arguments());
    let names_no_file = arguments.iter().skip(1).all(|word| word.starts_with('-'));
    let only_asks = arguments.iter().any(|word| is_among(word, "--help --version"));
    let is_filter = is_among(&program, "bc cat head nl rev sort tac tail uniq wc") && names_no_file;
    (is_filter || is_among(&program, "read tee tr"))
        && !only_asks
        && command.redirections.iter().all(|(operator, _)| !operator.contains('<'))
}
