//! Finds the continuation lines of a command that starts at a prompt.

use super::prompts::prompt;
use super::{omissions, recognize};
use crate::syntax::shell;
use crate::text::regex;

/// A command that is still open after this many lines is cut off there.
const LONGEST_COMMAND: usize = 1000;

/// The whole statement that starts with `typed`, and how many of the lines `below` it takes.
pub fn python_statement(typed: &str, below: &[&str]) -> (String, usize) {
    let dotted = |line: &'_ str| -> Option<usize> {
        Some(regex!(r"^(?: *\.{3,}:|\.\.\.)(?: |$)").find(line)?.end())
    };
    let is_compound =
        regex!(r"^(?:@|(?:async|class|def|for|if|try|while|with)\b|match .*:$)").is_match(typed);
    let (mut code, mut length, mut shift) = (typed.to_string(), 0, None);
    for line in below.iter().take(LONGEST_COMMAND) {
        let is_open = || recognize::scan(&code).is_open || code.ends_with('\\');
        let more = match dotted(line) {
            // Under a one-line statement that may print, a lone `...` is a wildcard for output.
            Some(end)
                if line[end..].trim().is_empty()
                    && length == 0
                    && !is_compound
                    && !is_open()
                    && recognize::has_bare_expression(typed) =>
            {
                break;
            }
            Some(end) => &line[end..],
            // IDLE shows no dots: the statement goes on while it is indented, up to a blank line.
            None if (length == 0 || shift.is_some()) && prompt(line).is_none() => {
                let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
                let has_body = is_compound
                    && (length > 0 || code.trim_end().ends_with(':') || typed.starts_with('@'));
                let goes_on = indent > 0
                    || regex!(r"^(?:def|class|elif|else|except|finally)\b.*:").is_match(line);
                if !(is_open() || (has_body && goes_on && !line.trim().is_empty())) {
                    break;
                }
                let is_under_prompt = indent > 4 || (indent == 4 && typed.starts_with('@'));
                &line[indent.min(*shift.get_or_insert(if is_under_prompt { 4 } else { 0 }))..]
            }
            None => break,
        };
        code.extend(["\n", more]);
        length += 1;
    }
    (code.trim_end().into(), length)
}

pub fn shell_command(typed: &str, below: &[&str]) -> (String, usize) {
    let (mut code, mut length) = (typed.to_string(), 0);
    for line in below.iter().take(LONGEST_COMMAND) {
        let is_left_to_reader = omissions::breaks_off(&code) && !line.starts_with([' ', '>']);
        if is_left_to_reader
            || !shell::parse(&code).is_open
            || (line.starts_with("$ ") && !code.contains("<<"))
        {
            break;
        }
        let more = line.strip_prefix('>').filter(|rest| rest.is_empty() || rest.starts_with(' '));
        code.extend(["\n", more.map_or(*line, |rest| rest.get(1..).unwrap_or(""))]);
        length += 1;
    }
    (code.trim_end().into(), length)
}
