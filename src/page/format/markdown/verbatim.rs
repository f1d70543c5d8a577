//! Makes a node of a fence's text, its tag and its options.

use super::options::FenceOptions;
use super::sites::Site;
use super::snippet::{expand, with_no_more_includes};
use super::tag::Info;
use crate::page::markup::included::included;
use crate::page::markup::node::{Markup, Node};
use crate::page::source::excerpt;
use crate::page::source::includes::Includes;

/// A fence's node, with the files that it includes read into its text.
pub fn read(mut node: Node, info: &Info, includes: &Includes, site: &Site) -> Node {
    let options = FenceOptions::take(info, &mut node);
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
    describe(&mut node, info, &options, site);
    if named.is_some() && is_empty {
        node.title = None;
    }
    node
}

/// Sets the node's kind, title and marks.
fn describe(node: &mut Node, info: &Info, options: &FenceOptions, site: &Site) {
    let after_colon = info.text.split_once(':').filter(|(tag, file)| {
        tag.chars().all(|c| c.is_ascii_alphanumeric()) && file.contains('.') && !file.contains(' ')
    });
    let in_brackets = info.text.split_once(" [").and_then(|(_, rest)| rest.strip_suffix(']'));
    let title = (info.attribute("title filename file name").or(options.get("caption filename")))
        .or(after_colon.map(|(_, file)| file))
        .or(in_brackets);
    node.title = title.map(|title| title.trim_matches('`').to_string());
    node.marks = site.marks(info, options);
    let tag = info.language(site.cell_language.as_deref());
    node.kind = match tag.strip_prefix("eval-") {
        Some(extension) if info.directive.is_some() => Markup::Embedded(extension.into()),
        _ => Markup::Fence(tag),
    };
}
