//! Plain text, as saved from a site: paragraphs with no fences around the code.

mod headings;

use super::{Change, Format, LeadIn, Node, NodeKind, edit, markdown};
use crate::page::recognize::{self, is_sentence};
use crate::page::{Includes, Language, Parsed, lead_in, session};

#[derive(Debug)]
pub struct Plain;

impl Format for Plain {
    fn nodes(&self, lines: &[&str], _: &Includes) -> Parsed<Vec<Node>> {
        Ok(nodes(lines))
    }

    fn titles(&self, nodes: &[Node]) -> Vec<String> {
        headings::titles(nodes)
    }

    fn edit(&self, source: &str, changes: &[Change]) -> String {
        edit::replace_blocks(source, changes, |(block, _), slots, line_end| {
            // A block that was empty needs a blank line under its lead-in.
            if block.text.is_empty() && !block.implied {
                slots[(block.span.line - 1).min(slots.len() - 1)].insert_str(0, line_end);
            }
        })
    }

    fn has_fences(&self) -> bool {
        false
    }
}

/// A page's content decides its format. Only a page with no fence and no lead-in goes by its name.
pub fn is_plain(name: &str, lines: &[&str]) -> bool {
    let is_markdown_name =
        [".md", ".markdown", ".mdx", ".qmd"].iter().any(|end| name.to_lowercase().ends_with(end));
    let first_fence = lines.iter().position(|line| markdown::opens_fence(line));
    let first_lead_in = lines
        .iter()
        .position(|line| lead_in::is_sure(line) && line.starts_with(char::is_alphabetic));
    match (first_fence, first_lead_in) {
        (Some(fence), Some(lead_in)) if !is_markdown_name => {
            lead_in < fence && lines[lead_in + 1..fence].iter().any(|line| !line.trim().is_empty())
        }
        (Some(_), _) => false,
        (None, lead_in) => lead_in.is_some() || !is_markdown_name,
    }
}

fn nodes(lines: &[&str]) -> Vec<Node> {
    let paragraphs = paragraphs(lines);
    // From the back: whether nothing but code stands between a paragraph and the next lead-in.
    let mut leads_to_block = vec![false; paragraphs.len()];
    for index in (1..paragraphs.len()).rev() {
        let next = &paragraphs[index];
        leads_to_block[index - 1] = matches!(next.kind, NodeKind::LeadIn(_))
            || (leads_to_block[index] && recognize::language(&next.text).is_some());
    }

    let mut nodes: Vec<Node> = Vec::new();
    let (mut is_open, mut all_code) = (false, String::new());
    for (index, paragraph) in paragraphs.iter().enumerate() {
        let next = paragraphs.get(index + 1);
        let previous = nodes.last().map(|node| &node.kind);
        let kind = match paragraph.kind {
            NodeKind::Untagged if is_open && !is_sentence(&paragraph.text, 12) => python(),
            NodeKind::Untagged if headings::has_the_shape(&paragraph.text) => {
                heading_or_output(&paragraph.text, previous, next, &all_code)
            }
            NodeKind::Untagged => classify(&paragraph.text, previous, next, leads_to_block[index]),
            _ => paragraph.kind.clone(),
        };
        if matches!(previous, Some(NodeKind::LeadIn(_)))
            && !matches!(kind, NodeKind::Output | NodeKind::Session)
        {
            nodes.push(Node::new(NodeKind::Output, paragraphs[index - 1].span.line + 1, ""));
        }
        if matches!(kind, NodeKind::Code(_)) {
            // Only what is near says what a block prints, and a long page must not be searched again and again.
            all_code.drain(..all_code.floor_char_boundary(all_code.len().saturating_sub(1 << 14)));
            all_code.push_str(&paragraph.text);
        }
        let starts_file = kind == python() && recognize::file_name(&paragraph.text).is_some();
        let can_continue = matches!(
            kind,
            NodeKind::Output | NodeKind::Code(_) | NodeKind::Illustration(_) | NodeKind::Data(_)
        ) && !starts_file;
        match nodes.last_mut() {
            Some(last) if can_continue && last.kind == kind => {
                let end = paragraph.span.line - 1 + paragraph.text.lines().count();
                let known = paragraphs[index - 1].span.line - 1
                    + paragraphs[index - 1].text.lines().count();
                last.text.extend(lines[known..end].iter().flat_map(|line| ["\n", line]));
            }
            _ => nodes.push(Node { kind: kind.clone(), ..paragraph.clone() }),
        }
        // Only the rest of an open bracket or string needs the code that came before it.
        let code =
            if is_open { nodes.last().map_or("", |node| &node.text) } else { &paragraph.text };
        is_open = kind == python() && code.len() < 1 << 16 && recognize::scan(code).is_open;
    }
    if let Some(last) = nodes.last().filter(|node| matches!(node.kind, NodeKind::LeadIn(_))) {
        nodes.push(Node::new(NodeKind::Output, last.span.line + 1, ""));
    }
    take_margins(&mut nodes);
    nodes
}

/// Where code is indented, the same indent on its block is the page's and not the output's.
fn take_margins(nodes: &mut [Node]) {
    let mut margin = String::new();
    for node in nodes {
        let is_inside = |line: &str| line.starts_with(&margin) || line.trim().is_empty();
        match node.kind {
            NodeKind::Code(_) => {
                margin = node.text.chars().take_while(|c| matches!(c, ' ' | '\t')).collect()
            }
            NodeKind::Output if !margin.is_empty() && node.text.lines().all(is_inside) => {
                node.text = node
                    .text
                    .lines()
                    .map(|line| line.strip_prefix(&margin).unwrap_or(""))
                    .collect::<Vec<_>>()
                    .join("\n");
                node.span.margin = margin.clone();
            }
            _ => {}
        }
    }
}

fn python() -> NodeKind {
    NodeKind::Code(Language::Python)
}

/// Runs of lines between blank lines. A lead-in and a comment stand alone even with none around.
fn paragraphs(lines: &[&str]) -> Vec<Node> {
    let mut paragraphs: Vec<Node> = Vec::new();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        let rest = &lines[index..];
        let (kind, length) = if line.trim().is_empty() {
            index += 1;
            continue;
        } else if line.starts_with("<!--") && line.contains("lessoncheck") {
            (
                NodeKind::Comment,
                rest.iter()
                    .position(|line| line.contains("-->"))
                    .map_or(rest.len(), |last| last + 1),
            )
        } else if is_plain_lead_in(line) || is_loose_lead_in(line, paragraphs.last(), &rest[1..]) {
            (NodeKind::LeadIn(LeadIn::Sure), 1)
        } else {
            // Code may well print "Output:" itself.
            let is_block =
                paragraphs.last().is_some_and(|last| matches!(last.kind, NodeKind::LeadIn(_)));
            let ends =
                |line: &&str| line.trim().is_empty() || (!is_block && is_plain_lead_in(line));
            (NodeKind::Untagged, 1 + rest[1..].iter().position(ends).unwrap_or(rest.len() - 1))
        };
        paragraphs.push(Node::new(kind, index + 1, rest[..length].join("\n")));
        index += length;
    }
    paragraphs
}

/// In lower case, `output` is more likely a variable or a folder than a lead-in.
fn is_plain_lead_in(line: &str) -> bool {
    let text = line.trim_start_matches(['*', '\u{a0}']);
    text.starts_with(char::is_alphabetic)
        && lead_in::is_sure(text)
        && (!text.starts_with("output") || text.trim_end().ends_with(':'))
}

/// Looser wording counts only right after code, and when no more code follows.
fn is_loose_lead_in(line: &str, before: Option<&Node>, after: &[&str]) -> bool {
    let is_code = |text: &str| recognize::language(text).is_some();
    let next = after.iter().find(|line| !line.trim().is_empty());
    line.starts_with(char::is_uppercase)
        && line.trim_end().ends_with(':')
        && lead_in::is_likely(line)
        && before.is_some_and(|before| before.kind == NodeKind::Untagged && is_code(&before.text))
        && next.is_some_and(|next| !is_code(next))
}

fn heading_or_output(
    text: &str,
    previous: Option<&NodeKind>,
    next: Option<&Node>,
    code: &str,
) -> NodeKind {
    let is_numbered = headings::numbering(text).is_some();
    match previous {
        Some(NodeKind::Output) => headings::under_output(text, next, code),
        // A block that has lost its lines.
        Some(NodeKind::LeadIn(_))
            if is_numbered && text.contains(['—', '–']) && !code.contains(['—', '–']) =>
        {
            NodeKind::Heading(3)
        }
        Some(NodeKind::LeadIn(_)) => NodeKind::Output,
        _ => NodeKind::Heading(if is_numbered { 3 } else { 2 }),
    }
}

fn classify(
    text: &str,
    previous: Option<&NodeKind>,
    next: Option<&Node>,
    leads_to_block: bool,
) -> NodeKind {
    let language = recognize::language(text);
    if session::starts_at_a_prompt(text) {
        return NodeKind::Session;
    }
    if matches!(previous, Some(NodeKind::LeadIn(_))) {
        return if is_sentence(text, 25) { NodeKind::Prose } else { NodeKind::Output };
    }
    if recognize::is_mermaid(text) {
        return NodeKind::Illustration("mermaid is neither Python nor shell".into());
    }

    let introduces_code =
        next.is_some_and(|next| recognize::language(&next.text).is_some()) && leads_to_block;
    let fewest_words = match text.trim_end().ends_with(':') {
        true if introduces_code => 1,
        true => 10,
        false if introduces_code => 3,
        false => 6,
    };
    if language.is_none()
        && (is_sentence(text, fewest_words)
            || recognize::is_plain_statement(text)
            || text.trim_start().starts_with('•'))
    {
        return NodeKind::Prose;
    }
    let is_indented = text.starts_with([' ', '\t']);
    let is_comment = text.lines().all(|line| line.starts_with('#'));
    let is_before_lead_in = next.is_some_and(|next| matches!(next.kind, NodeKind::LeadIn(_)));
    match (previous, language) {
        (Some(NodeKind::Output), Some(_))
            if !leads_to_block && recognize::file_name(text).is_none() =>
        {
            NodeKind::Output
        }
        (Some(NodeKind::Output), None) => NodeKind::Output,
        (Some(kind @ (NodeKind::Code(_) | NodeKind::Illustration(_) | NodeKind::Data(_))), _)
            if is_indented =>
        {
            kind.clone()
        }
        (_, Some(language)) => NodeKind::Code(language),
        _ if recognize::is_tree(text) => NodeKind::Illustration("a folder tree".into()),
        // Code with a typo is still code: it has to fail, not to vanish as prose.
        (Some(kind @ NodeKind::Code(_)), None)
            if is_comment || leads_to_block || recognize::has_python_statement(text) =>
        {
            kind.clone()
        }
        _ if text.starts_with(['{', '[']) && text.contains('"') && !is_before_lead_in => {
            NodeKind::Data("json".into())
        }
        _ if is_before_lead_in && !is_sentence(text, 2) => python(),
        _ if leads_to_block && recognize::has_python_statement(text) => python(),
        _ => NodeKind::Prose,
    }
}
