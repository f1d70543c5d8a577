//! Paragraphs, headings, tables and indented text, read by pulldown-cmark.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::scan::MarkdownScan;
use super::windows;
use crate::page::markup::node::{Markup, Node};
use crate::page::markup::nodes::Nodes;
use crate::page::source::lines::IndexedLines;
use crate::text::regex;

/// Parses the text that the scan left, and merges its nodes with the scan's in line order. `lines` are the
/// page's original lines.
pub fn nodes(scan: &MarkdownScan, lines: &IndexedLines) -> Nodes {
    let (mut nodes, mut scanned) = (Nodes::default(), scan.nodes.iter().peekable());
    let mut first_line = 1;
    for text in windows::of(&scan.rest) {
        let mut add = |node: Node| {
            let above = || scanned.next_if(|other| other.span.line < node.span.line);
            nodes.extend(std::iter::from_fn(above));
            nodes.push(node);
        };
        read(ProseReader { text, add: &mut add, prose: None }, first_line, lines, &scan.is_taken);
        first_line += text.matches('\n').count();
    }
    nodes.extend(scanned);
    nodes
}

fn read(mut reader: ProseReader, first_line: usize, lines: &IndexedLines, is_taken: &[bool]) {
    let text = reader.text;
    let (mut first, mut counted) = (first_line, 0);
    let mut events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
    while let Some((event, range)) = events.next() {
        // Only an end event starts before the previous event, and end events need no line number.
        if range.start > counted {
            first += text[counted..range.start].matches('\n').count();
            counted = range.start;
        }
        match event {
            Event::Start(Tag::CodeBlock(style)) => {
                reader.end_prose();
                let body = content(&mut events);
                // A fence that the scan left here is unclosed, and the backstop reports it.
                if style == CodeBlockKind::Indented {
                    indented(&body, first, lines, is_taken).into_iter().for_each(&mut reader.add);
                }
            }
            Event::InlineHtml(html) if html.starts_with("<!--") => {
                reader.end_prose();
                (reader.add)(Node::comment(Markup::Comment, first, &html["<!--".len()..], "-->"));
            }
            Event::Start(Tag::Heading { level, .. }) => {
                reader.end_prose();
                (reader.add)(Node::new(
                    Markup::Heading(level as usize),
                    first,
                    content(&mut events),
                ));
            }
            Event::Start(Tag::Table(_)) => {
                let (first, start) = reader.take_header_row(first).unwrap_or((first, range.start));
                reader.end_prose();
                let mut table = Node::new(Markup::Table, first, text[start..range.end].trim_end());
                let heading = table.text.lines().next().unwrap_or("");
                table.span.margin = lines
                    .at(first - 1)
                    .trim_end()
                    .strip_suffix(heading.trim_end())
                    .unwrap_or("")
                    .into();
                table.text = table
                    .text
                    .lines()
                    .map(|line| unescaped(line.trim_start_matches([' ', '>'])))
                    .collect::<Vec<_>>()
                    .join("\n");
                (reader.add)(table);
                events.find(|(event, _)| *event == Event::End(TagEnd::Table));
            }
            // An image in the middle of a sentence stays part of the paragraph.
            Event::Start(Tag::Image { .. }) if reader.is_between_sentences() => {
                reader.end_prose();
                let source = text[range].lines().next().unwrap_or("");
                (reader.add)(Node::new(Markup::Image, first, source));
                events.find(|(event, _)| *event == Event::End(TagEnd::Image));
            }
            Event::Text(_) | Event::Code(_) | Event::Html(_) => reader.extend_prose(first, range),
            // Keep the paragraph open, since it may be the first header row of a table that follows.
            Event::End(TagEnd::Paragraph) if text[range].starts_with('|') => {}
            Event::Start(Tag::Paragraph)
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::HtmlBlock)
            | Event::Start(Tag::Item) => reader.end_prose(),
            _ => {}
        }
    }
    reader.end_prose();
}

struct ProseReader<'a> {
    text: &'a str,
    add: &'a mut dyn FnMut(Node),
    /// The first line and the bytes of the paragraph being read.
    prose: Option<(usize, Range<usize>)>,
}

impl ProseReader<'_> {
    fn extend_prose(&mut self, line: usize, range: Range<usize>) {
        self.prose.get_or_insert((line, range.clone())).1.end = range.end;
    }

    /// Markdown takes the first of two header rows, such as names above types, for a paragraph.
    ///
    /// Returns that row's line and first byte, if the open paragraph is such a row and stands right above the
    /// table at `line`.
    fn take_header_row(&mut self, line: usize) -> Option<(usize, usize)> {
        let is_row = |(own, bytes): &mut (usize, Range<usize>)| {
            let text = &self.text[bytes.clone()];
            *own + 1 == line && text.starts_with('|') && text.ends_with('|')
        };
        self.prose.take_if(is_row).map(|(line, bytes)| (line, bytes.start))
    }

    fn is_between_sentences(&self) -> bool {
        self.prose
            .as_ref()
            .is_none_or(|(_, bytes)| self.text[bytes.clone()].trim_end().ends_with([':', '：']))
    }

    fn end_prose(&mut self) {
        let Some((line, range)) = self.prose.take() else { return };
        (self.add)(Node::new(Markup::Paragraph, line, &self.text[range]));
    }
}

/// A table's row with its escapes and entities decoded. A `\|` stays, since a bare `|` would end the cell.
fn unescaped(row: &str) -> String {
    let decoded =
        |escape: &regex::Captures| content(&mut Parser::new(&escape[0]).into_offset_iter());
    regex!(r"\\[[:punct:]--|]|&#?\w{1,30};").replace_all(row, decoded).into()
}

/// The text up to the end of the block that just started.
fn content<'a>(events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>) -> String {
    let mut text = String::new();
    for (event, _) in events {
        match event {
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::End(TagEnd::CodeBlock | TagEnd::Heading(_)) => break,
            _ => {}
        }
    }
    text
}

/// The nodes of an indented code block, which is split wherever the scan took lines out of it.
fn indented(body: &str, first: usize, lines: &IndexedLines, is_taken: &[bool]) -> Vec<Node> {
    let numbered: Vec<(usize, &str)> = (first..).zip(body.lines()).collect();
    let mut nodes = Vec::new();
    for part in numbered.split(|(line, _)| is_taken.get(line - 1).is_none_or(|taken| *taken)) {
        let Some(start) = part.iter().position(|(_, text)| !text.trim().is_empty()) else {
            continue;
        };
        let text: Vec<&str> = part[start..].iter().map(|(_, text)| *text).collect();
        let (line, whole) = (part[start].0, text.join("\n").trim_end().to_string());
        let mut node = Node::new(Markup::Indented, line, whole);
        node.span.margin = lines.at(line - 1).strip_suffix(text[0]).unwrap_or("    ").into();
        nodes.push(node);
    }
    nodes
}
