//! The lines by which site generators pull another file into a page.

use std::path::Path;

use super::tag::{self, Info, Options};
use crate::page::markup::node::{Markup, Node};
use crate::page::source::includes::Includes;
use crate::text::{first_group, regex};

/// The file that a whole line includes: pymdownx, markdown-include, mdBook, VitePress or Jekyll.
pub fn named_by(line: &str) -> Option<&str> {
    if !line.trim_start().starts_with(['-', '{', '<']) {
        return None;
    }
    let found = regex!(concat!(
        r#"^(?:-+8<-+(?: +["']([^"']+)["']|())|\{!>? *([^ !]+).*!\}|\{\* +(.+?) +\*\}|\{\{ *#include +([^ }]+) *\}\}"#,
        r#"|<<< +@?/?([^ {]+\.[^ {]+).*|\{\{< *include +([^ ]+) *>\}\}|\{% *include[-_a-z]* +["']?([^ "']+).*%\})$"#,
    ))
    .captures(line.trim())?;
    first_group(found)
}

/// A fence's node, with the files that it includes read into its text.
pub fn fence(mut node: Node, info: &Info, includes: &Includes) -> Node {
    let options = Options::take(info, &mut node);
    if matches!(info.directive, Some("literalinclude" | "include")) {
        let lines = options.get("lines").map(|lines| format!(":{}", lines.replace('-', ":")));
        let is_cut = options.get("pyobject start-after start-at end-before end-at").is_some();
        let part = if is_cut { Some("#part".into()) } else { lines };
        node.span.line = *node.extent().start();
        return whole_file(
            node,
            &(info.argument.to_string() + &part.unwrap_or_default()),
            includes,
        );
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
    tag::describe(&mut node, info, &options, None);
    if named.is_some() && is_empty {
        node.title = None;
    }
    node
}

/// The node for a file that is included outside any fence.
pub fn whole_file(mut node: Node, reference: &str, includes: &Includes) -> Node {
    // What follows a space only highlights lines, unless it picks some.
    let (file, options) = reference.split_once(' ').unwrap_or((reference, ""));
    let part = if options.contains("ln[") { "#part" } else { "" };
    let text = match includes.read(&format!("{file}{part}")) {
        Ok(text) => text,
        Err(reason) => return Node { kind: Markup::Unreadable(reason), ..node },
    };
    let name = Path::new(file.split(':').next().unwrap_or(file));
    let language = name.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    node.span.is_included = true;
    if !matches!(language.as_str(), "md" | "mdx" | "qmd" | "markdown" | "rst" | "html") {
        node.text = text;
        let options = Options::take(&Info::new(""), &mut node);
        tag::describe(&mut node, &Info::new(""), &options, Some(&language));
    } else if text.lines().any(|line| named_by(line).is_some()) {
        let reason =
            format!("`{file}` is included, and has code or output; check it as a page of its own");
        node.kind = Markup::Unreadable(reason);
    } else {
        (node.kind, node.text) = (Markup::IncludedPage(file.into()), text);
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
        for included in includes.read(file)?.lines() {
            whole.extend([indent, included, "\n"]);
        }
    }
    Ok(Some(whole))
}
