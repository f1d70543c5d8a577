//! The lines by which site generators pull another file into a page.

use crate::page::markup::included::included;
use crate::page::markup::node::{Markup, Node};
use crate::page::source::includes::Includes;
use crate::text::{first_group, regex};

/// The file that a whole line includes: pymdownx, markdown-include, mdBook, VitePress or Jekyll.
pub fn named_by(line: &str) -> Option<String> {
    if !line.trim_start().starts_with(['-', '{', '<']) {
        return None;
    }
    let found = regex!(concat!(
        r#"^(?:-+8<-+(?: +["']([^"']+)["']|())|\{!>? *([^ !]+.*!(?:lines=[-0-9 ]+)?)\}|\{\* +(.+?) +\*\}|\{\{ *#include +([^ }]+) *\}\}"#,
        r#"|<<< +@?/?([^ {]+\.[^ {]+).*|\{\{< *include +([^ ]+) *>\}\}|\{% *include[-_a-z]* +["']?([^ "']+).*%\})$"#,
    ))
    .captures(line.trim())?;
    let named = first_group(found)?;
    // Other options only highlight lines.
    let file = regex!(r"!| +(?:\[|\w+\[)").split(named).next()?.trim_end();
    let lines = regex!(r"\[ln:([^\]]*)\]|\bln\[([^\]]*)\]|!lines=(.*)")
        .captures(named)
        .and_then(first_group);
    Some(match lines {
        Some(lines) => {
            format!("{file}#{}", regex!("[ ,]+").replace_all(lines.trim(), ",").replace(':', "-"))
        }
        None => file.into(),
    })
}

/// The node for a file that is included outside any fence.
pub fn whole_file(node: Node, reference: &str, includes: &Includes) -> Node {
    let file = reference.split([':', '#']).next().unwrap_or(reference);
    with_no_more_includes(included(node, file, includes.read(reference), None))
}

/// Marks an included page as unreadable if it includes further files, which are not read and may have code.
pub fn with_no_more_includes(mut node: Node) -> Node {
    if let Markup::IncludedPage(file) = &node.kind
        && node.text.lines().any(|line| named_by(line).is_some())
    {
        let reason =
            format!("`{file}` is included, and has code or output; check it as a page of its own");
        node.kind = Markup::Unreadable(reason);
    }
    node
}

/// Replaces each include line in `text` with the file that it names. `None` if there is no such line.
pub fn expand(text: &str, includes: &Includes) -> Result<Option<String>, String> {
    if !text.lines().any(|line| named_by(line).is_some()) {
        return Ok(None);
    }
    let mut whole = String::new();
    for line in text.lines() {
        let Some(file) = named_by(line) else {
            whole.extend([line, "\n"]);
            continue;
        };
        let indent = &line[..line.len() - line.trim_start().len()];
        for included in includes.read(&file)?.lines() {
            whole.extend([indent, included, "\n"]);
        }
    }
    Ok(Some(whole))
}
