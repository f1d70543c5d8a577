//! Markdown, read by pulldown-cmark.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::piece::{Kind, Piece};
use super::{Language, Parsed, fence, flaw, lead_in, recognize, wrappers};

pub fn pieces(lines: &[&str]) -> Parsed<Vec<Piece>> {
    let text = wrappers::unwrap(lines);
    let starts: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset + 1).collect();
    let line_at = |offset: usize| starts.partition_point(|&start| start <= offset) + 1;
    let mut reader = Reader { text: &text, pieces: Vec::new(), prose: None };
    let mut events = Parser::new(&text).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let (first, last) = (line_at(range.start), line_at(range.end.saturating_sub(1)));
        match event {
            Event::Start(Tag::CodeBlock(style)) => {
                reader.end_prose();
                let body = content(&mut events);
                reader.pieces.push(match style {
                    CodeBlockKind::Fenced(info) => fenced(&info, body, (first, last), lines)?,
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
                    Kind::LeadIn { is_sure: false }
                } else {
                    Kind::Heading(level as usize)
                };
                reader.pieces.push(Piece::new(kind, first, words));
            }
            Event::Text(_) | Event::Code(_) => reader.extend_prose(first, range),
            Event::End(TagEnd::Paragraph | TagEnd::Item) | Event::Start(Tag::Item) => {
                reader.end_prose()
            }
            _ => {}
        }
    }
    reader.end_prose();
    let mut pieces = reader.pieces;
    settle_by_neighbours(&mut pieces);
    Ok(pieces)
}

/// The first top-level heading, or else the first heading.
pub fn titles(pieces: &[Piece]) -> Vec<String> {
    let top = pieces.iter().find(|piece| piece.kind == Kind::Heading(1));
    let any = pieces.iter().find(|piece| matches!(piece.kind, Kind::Heading(_)));
    top.or(any).map(|piece| piece.text.clone()).into_iter().collect()
}

struct Reader<'a> {
    text: &'a str,
    pieces: Vec<Piece>,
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
        self.pieces.push(Piece::new(lead_in::paragraph_kind(text), line, text));
    }

    fn push_html(&mut self, html: &str, mut line: usize) {
        for part in html.split_inclusive("-->") {
            let (markup, comment) = part.split_at(part.find("<!--").unwrap_or(part.len()));
            let words = crate::text::regex!("<[^>]*>").replace_all(markup, "");
            if !words.trim().is_empty() {
                let kind = lead_in::paragraph_kind(&words);
                self.pieces.push(Piece::new(kind, line, words));
            }
            if !comment.is_empty() {
                self.pieces.push(Piece::new(
                    Kind::Comment,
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

fn fenced(
    info: &str,
    body: String,
    (first, last): (usize, usize),
    lines: &[&str],
) -> Parsed<Piece> {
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
    Ok(Piece {
        kind: fence::kind(info, &body),
        line: first + 1,
        text: body,
        fence: Some((first, last)),
        margin,
    })
}

fn indented(body: String, first: usize, lines: &[&str]) -> Piece {
    let written = lines.get(first - 1).copied().unwrap_or("");
    let margin =
        written.strip_suffix(body.lines().next().unwrap_or("")).unwrap_or("    ").to_string();
    let kind = recognize::session_language(&body)
        .map_or(Kind::Foreign("indented text".into()), Kind::Session);
    Piece { margin, ..Piece::new(kind, first, body) }
}

/// A lead-in says more about the fences around it than their tags do.
fn settle_by_neighbours(pieces: &mut [Piece]) {
    let shown: Vec<usize> =
        (0..pieces.len()).filter(|&index| pieces[index].kind != Kind::Comment).collect();
    for (position, &index) in shown.iter().enumerate() {
        let neighbour =
            |position: Option<usize>| shown.get(position?).map(|&index| pieces[index].kind.clone());
        let (before, after) = (neighbour(position.checked_sub(1)), neighbour(Some(position + 1)));
        let piece = &mut pieces[index];
        let is_announced = match (&before, &piece.kind) {
            (_, Kind::Session(_)) => false,
            // A section called "Output" may just as well be about printing.
            (Some(Kind::LeadIn { is_sure: false }), Kind::Code { .. }) => {
                recognize::language(&piece.text).is_none()
            }
            (Some(Kind::LeadIn { .. }), _) => {
                piece.is_verbatim() && piece.kind != Kind::Foreign("mermaid".into())
            }
            _ => false,
        };
        if is_announced {
            piece.kind = Kind::Output;
        } else if piece.kind == Kind::Untagged {
            let is_named = recognize::file_name(&piece.text).is_some();
            let has_block = matches!(after, Some(Kind::LeadIn { .. }));
            let language: Option<Language> =
                recognize::language(&piece.text).filter(|_| is_named || has_block);
            piece.kind =
                language.map_or(Kind::Untagged, |language| Kind::Code { language, title: None });
        }
    }
}
