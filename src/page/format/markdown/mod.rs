//! Markdown, read by pulldown-cmark.

mod fence;
mod wrappers;

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

pub use fence::{fenced, opening};

use super::{Change, Format, Node, NodeKind, Span, edit};
use crate::page::{Language, Parsed, flaw, lead_in, recognize};

#[derive(Debug)]
pub struct Markdown;

impl Format for Markdown {
    fn nodes(&self, lines: &[&str]) -> Parsed<Vec<Node>> {
        nodes(lines)
    }

    /// The first top-level heading, or else the first heading.
    fn titles(&self, nodes: &[Node]) -> Vec<String> {
        let top = nodes.iter().find(|node| node.kind == NodeKind::Heading(1));
        let any = nodes.iter().find(|node| matches!(node.kind, NodeKind::Heading(_)));
        top.or(any).map(|node| node.text.clone()).into_iter().collect()
    }

    fn edit(&self, source: &str, changes: &[Change]) -> String {
        edit::replace_blocks(source, changes, |(block, lines), slots, _| {
            let Some((first, last)) = block.span.fence else { return };
            let body: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
            for line in [first, last] {
                fence::lengthen(&mut slots[line - 1], &body.join("\n"));
            }
        })
    }

    fn has_fences(&self) -> bool {
        true
    }
}

fn nodes(lines: &[&str]) -> Parsed<Vec<Node>> {
    let text = wrappers::unwrap(lines);
    let starts: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset + 1).collect();
    let line_at = |offset: usize| starts.partition_point(|&start| start <= offset) + 1;
    let mut reader = Reader { text: &text, nodes: Vec::new(), prose: None };
    let mut events = Parser::new(&text).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let (first, last) = (line_at(range.start), line_at(range.end.saturating_sub(1)));
        match event {
            Event::Start(Tag::CodeBlock(style)) => {
                reader.end_prose();
                let body = content(&mut events);
                reader.nodes.push(match style {
                    CodeBlockKind::Fenced(info) => fenced_node(&info, body, (first, last), lines)?,
                    CodeBlockKind::Indented => indented(body, first, lines),
                });
            }
            Event::Start(Tag::HtmlBlock) => {
                reader.end_prose();
                reader.push_html(&content(&mut events), first);
            }
            Event::InlineHtml(html) if html.starts_with("<!--") => {
                reader.end_prose();
                reader.push_html(&html, first);
            }
            Event::Start(Tag::Heading { level, .. }) => {
                reader.end_prose();
                let words = content(&mut events);
                let kind = if lead_in::names_output(&words) {
                    NodeKind::LeadIn { is_sure: false }
                } else {
                    NodeKind::Heading(level as usize)
                };
                reader.nodes.push(Node::new(kind, first, words));
            }
            Event::Text(_) | Event::Code(_) => reader.extend_prose(first, range),
            Event::End(TagEnd::Paragraph | TagEnd::Item) | Event::Start(Tag::Item) => {
                reader.end_prose()
            }
            _ => {}
        }
    }
    reader.end_prose();
    let mut nodes = reader.nodes;
    settle_by_neighbours(&mut nodes);
    Ok(nodes)
}

struct Reader<'a> {
    text: &'a str,
    nodes: Vec<Node>,
    /// The first line and the bytes of the paragraph being read.
    prose: Option<(usize, Range<usize>)>,
}

impl Reader<'_> {
    fn extend_prose(&mut self, line: usize, range: Range<usize>) {
        self.prose.get_or_insert((line, range.clone())).1.end = range.end;
    }

    fn end_prose(&mut self) {
        let Some((line, range)) = self.prose.take() else { return };
        let text = &self.text[range];
        self.nodes.push(Node::new(lead_in::paragraph_kind(text), line, text));
    }

    fn push_html(&mut self, html: &str, mut line: usize) {
        for part in html.split_inclusive("-->") {
            let (markup, comment) = part.split_at(part.find("<!--").unwrap_or(part.len()));
            let words = crate::text::regex!("<[^>]*>").replace_all(markup, "");
            if !words.trim().is_empty() {
                let kind = lead_in::paragraph_kind(&words);
                self.nodes.push(Node::new(kind, line, words));
            }
            if !comment.is_empty() {
                self.nodes.push(Node::new(
                    NodeKind::Comment,
                    line + markup.matches('\n').count(),
                    comment,
                ));
            }
            line += part.matches('\n').count();
        }
    }
}

/// The text up to the end of the block that just started.
fn content<'a>(events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>) -> String {
    let mut text = String::new();
    for (event, _) in events {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) => text.push_str(&part),
            Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock | TagEnd::Heading(_)) => break,
            _ => {}
        }
    }
    text
}

fn fenced_node(
    info: &str,
    body: String,
    (first, last): (usize, usize),
    lines: &[&str],
) -> Parsed<Node> {
    let opening = lines.get(first - 1).and_then(|line| fence::opening(line));
    let (before, marker) = opening.map_or(("", "```"), |opening| (opening.before, opening.marker));
    // A forgotten fence is closed by the next block's, which swallows that block's opening.
    let reopens = |line| {
        fence::opening(line).is_some_and(|inner| inner.before.is_empty() && inner.marker == marker)
    };
    if last != first + body.lines().count() + 1 || body.lines().any(reopens) {
        return flaw(first, format!("this fence is never closed; end it with {marker}"));
    }
    let margin = before.chars().map(|c| if c == '>' || c == '\t' { c } else { ' ' }).collect();
    Ok(Node {
        kind: fence::kind(info, &body),
        text: body,
        span: Span { line: first + 1, fence: Some((first, last)), margin },
    })
}

fn indented(body: String, first: usize, lines: &[&str]) -> Node {
    let written = lines.get(first - 1).copied().unwrap_or("");
    let margin =
        written.strip_suffix(body.lines().next().unwrap_or("")).unwrap_or("    ").to_string();
    let kind = recognize::session_language(&body)
        .map_or(NodeKind::Foreign("indented text".into()), NodeKind::Session);
    Node { kind, text: body, span: Span { line: first, fence: None, margin } }
}

/// A lead-in says more about the fences around it than their tags do.
fn settle_by_neighbours(nodes: &mut [Node]) {
    let shown: Vec<usize> =
        (0..nodes.len()).filter(|&index| nodes[index].kind != NodeKind::Comment).collect();
    for (position, &index) in shown.iter().enumerate() {
        let neighbour =
            |position: Option<usize>| shown.get(position?).map(|&index| nodes[index].kind.clone());
        let (before, after) = (neighbour(position.checked_sub(1)), neighbour(Some(position + 1)));
        let node = &mut nodes[index];
        let is_announced = match (&before, &node.kind) {
            (_, NodeKind::Session(_)) => false,
            // A section called "Output" may just as well be about printing.
            (Some(NodeKind::LeadIn { is_sure: false }), NodeKind::Code { .. }) => {
                recognize::language(&node.text).is_none()
            }
            (Some(NodeKind::LeadIn { .. }), _) => {
                node.is_verbatim() && node.kind != NodeKind::Foreign("mermaid".into())
            }
            _ => false,
        };
        if is_announced {
            node.kind = NodeKind::Output;
        } else if node.kind == NodeKind::Untagged {
            let is_named = recognize::file_name(&node.text).is_some();
            let has_block = matches!(after, Some(NodeKind::LeadIn { .. }));
            let language: Option<Language> =
                recognize::language(&node.text).filter(|_| is_named || has_block);
            node.kind = language
                .map_or(NodeKind::Untagged, |language| NodeKind::Code { language, title: None });
        }
    }
}
