//! Output that a page shows as comments, so that the whole fence can be pasted into Python.

use super::recognize;
use crate::page::promise::language::Language;
use crate::page::promise::step::{Block, Step};
use crate::syntax::python;
use crate::text::regex;

/// Strips the comment prefix from a step's block, if every line has the same prefix.
pub fn uncomment(step: &mut Step) {
    let may_print_one =
        step.code.contains('#') && regex!(r#"['"][^'"\n]*#[^\n]*['"]"#).is_match(&step.code);
    if !matches!(step.language, Language::Python | Language::Other) || may_print_one {
        return;
    }
    let Some(block) = step.block.as_mut().filter(|block| block.text.starts_with('#')) else {
        return;
    };
    let has = |sign: &&str| {
        let is_signed = |line: &str| line.starts_with(*sign) || line.trim_end() == sign.trim_end();
        block.text.lines().all(|line| is_signed(line) || line.trim().is_empty())
    };
    let Some(sign) = ["# => ", "#=> ", "#> ", "## ", "# "].into_iter().find(has) else { return };
    let lines: Vec<&str> =
        block.text.lines().map(|line| line.strip_prefix(sign).unwrap_or("")).collect();
    block.text = lines.join("\n");
    block.span.margin.push_str(sign);
    block.comment_sign = sign;
}

/// Whether a fence is nothing but comments, and those give a value.
pub fn is_only_a_value(text: &str) -> bool {
    let lines: Option<Vec<&str>> = text.lines().map(|line| line.strip_prefix("# ")).collect();
    lines.is_some_and(|lines| python::value(&lines.join("\n")).is_some())
}

/// Removes from the end of a prompt's block the comments that are remarks on the next prompt.
///
/// A comment that gives a value under an assignment is moved to the end of the code's line, where it is
/// compared with the assigned value.
pub fn drop_remarks(block: &mut Block, code: &mut String, fence: &str) {
    if !block.text.contains("# ") {
        return;
    }
    let lines: Vec<&str> = block.text.lines().collect();
    let is_comment = |line: &&str| line.starts_with("# ") || line.trim().is_empty();
    let length = lines.iter().rposition(|line| !is_comment(line)).map_or(0, |last| last + 1);
    let is_in_a_string = |line: &&str| {
        let is_quoted = |row: &str| row.contains(line.trim()) && row.contains(['"', '\'']);
        !line.trim().is_empty() && fence.lines().any(|row| row != *line && is_quoted(row))
    };
    if length == lines.len() || lines[length..].iter().take(100).any(is_in_a_string) {
        return;
    }
    let is_prose = |line: &&str| {
        let words = line.trim_start_matches(['#', ' ']).to_lowercase();
        words.is_empty() || recognize::is_remark(&words)
    };
    let is_silent = !recognize::has_bare_expression(code) && !lines[length].contains("Traceback");
    if is_silent && lines.len() == 1 && is_only_a_value(lines[0]) && !code.contains(['\n', '#']) {
        code.extend(["  ", lines[0]]);
        return block.text.clear();
    }
    let are_remarks = if code.contains("print") {
        false
    } else if length > 0 {
        true
    } else {
        (is_silent && !block.text.contains("Error")) || lines.iter().all(is_prose)
    };
    if are_remarks || (length > 0 && lines[length..].iter().all(is_prose)) {
        block.text = lines[..length].join("\n");
    }
}
