//! The lines by which site generators pull another file into a page.

use super::tag::{self, Info, Options};
use crate::page::markup::included::included;
use crate::page::markup::node::{Markup, Node};
use crate::page::source::excerpt;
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

/// A fence's node, with the files that it includes read into its text.
pub fn fence(mut node: Node, info: &Info, includes: &Includes) -> Node {
    let options = Options::take(info, &mut node);
    if matches!(info.directive, Some("literalinclude" | "include")) {
        let text = includes
            .read_part(info.argument, |lines| excerpt::by_options(lines, |name| options.get(name)));
        node.span.line = *node.extent().start();
        return with_no_more_includes(included(node, info.argument, text, options.get("language")));
    }
    let named = info.attribute("file include").or(options.get("file load"));
    let is_empty = node.text.lines().all(|line| line.trim().is_empty() || line.starts_with("#|"));
    let text = match named {
        Some(file) if is_empty => includes.read(file).map(Some),
        _ => expand(&node.text, includes),
    };
    match text {
        Ok(Some(text)) => (node.text, node.span.is_included) = (text, true),
        Ok(None) => {}
        Err(reason) => return Node { kind: Markup::Unreadable(reason), ..node },
    }
    tag::describe(&mut node, info, &options);
    if named.is_some() && is_empty {
        node.title = None;
    }
    node
}

/// The node for a file that is included outside any fence.
pub fn whole_file(node: Node, reference: &str, includes: &Includes) -> Node {
    let file = reference.split([':', '#']).next().unwrap_or(reference);
    with_no_more_includes(included(node, file, includes.read(reference), None))
}

/// The files that an included page includes are not read, and may have code.
fn with_no_more_includes(mut node: Node) -> Node {
    if let Markup::IncludedPage(file) = &node.kind
        && node.text.lines().any(|line| named_by(line).is_some())
    {
        let reason =
            format!("`{file}` is included, and has code or output; check it as a page of its own");
        node.kind = Markup::Unreadable(reason);
    }
    node
}

/// `None` if no line includes anything.
fn expand(text: &str, includes: &Includes) -> Result<Option<String>, String> {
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
