//! Finds the parts of plain text, which has no fences around its code, by their shapes.

pub mod headings;

use std::ops::Range;

use super::part::{Kind, LeadIn, Part};
use super::prompts;
use super::recognize::{self, is_sentence};
use super::words::Announcers;
use crate::page::format::markdown;
use crate::page::markup::nodes::Nodes;
use crate::page::promise::language::Language;
use crate::page::source::lines::IndexedLines;

/// Whether a page is plain text and not Markdown. Its first fence and first lead-in decide; the file's
/// extension matters only if the page has both or neither.
pub fn is_plain(is_markdown_name: bool, lines: &IndexedLines, announcers: &Announcers) -> bool {
    let first_fence = lines.iter().position(markdown::opens_fence);
    let first_lead_in = lines
        .iter()
        .position(|line| announcers.is_sure(line) && line.starts_with(char::is_alphabetic));
    match (first_fence, first_lead_in) {
        (Some(fence), Some(lead_in)) if !is_markdown_name => {
            lead_in < fence && lines.within(lead_in + 1..fence).any(|line| !line.trim().is_empty())
        }
        (Some(_), _) => false,
        (None, lead_in) => lead_in.is_some() || !is_markdown_name,
    }
}

/// For each paragraph: whether nothing but code stands between it and the next lead-in.
fn leading_to_blocks(lines: &IndexedLines, announcers: &Announcers) -> Vec<bool> {
    let mut leads_to_block = Vec::new();
    // The line range of each paragraph since the last lead-in. Only the paragraphs right above the next
    // lead-in are parsed.
    let mut above: Vec<Range<u32>> = Vec::new();
    for paragraph in paragraphs(lines, announcers) {
        if matches!(paragraph.kind, Kind::LeadIn(_)) {
            let is_code = |range: &&Range<u32>| {
                let text = lines.joined(range.start as usize..range.end as usize);
                recognize::language(&text).is_some()
            };
            let code = above.iter().rev().take_while(is_code).count();
            let first = leads_to_block.len().saturating_sub(code + 1);
            leads_to_block[first..].fill(true);
            above.clear();
        } else {
            let extent = paragraph.extent();
            above.push(*extent.start() as u32 - 1..*extent.end() as u32);
        }
        leads_to_block.push(false);
    }
    leads_to_block
}

pub fn parts(lines: &IndexedLines, announcers: &Announcers) -> Nodes<Kind> {
    let mut paragraphs = paragraphs(lines, announcers).peekable();
    let (mut nodes, mut margin) = (Nodes::default(), String::new());
    let mut finish = |node: Part| nodes.push(without_margin(node, &mut margin));
    // The node that the next paragraph may continue, and the last line that it has so far.
    let (mut last, mut last_line) = (None::<Part>, 0);
    let (mut is_open, mut all_code) = (false, String::new());
    for leads_to_block in leading_to_blocks(lines, announcers) {
        let Some(paragraph) = paragraphs.next() else { break };
        let next = paragraphs.peek();
        let previous = last.as_ref().map(|node| &node.kind);
        let kind = match paragraph.kind {
            Kind::Untagged if is_open && !is_sentence(&paragraph.text, 12) => python(),
            Kind::Untagged if headings::has_the_shape(&paragraph.text) => {
                heading_or_output(&paragraph.text, previous, next, &all_code)
            }
            Kind::Untagged => classify(&paragraph.text, previous, next, leads_to_block),
            _ => paragraph.kind.clone(),
        };
        if matches!(previous, Some(Kind::LeadIn(_)))
            && !matches!(kind, Kind::Output | Kind::Session)
        {
            last.replace(Part::new(Kind::Output, last_line + 1, ""))
                .into_iter()
                .for_each(&mut finish);
        }
        if matches!(kind, Kind::Code(_)) {
            // Keep only the last 16 KiB: only nearby code tells what a block prints, and searching all of a
            // long page for every block would be slow.
            all_code.drain(..all_code.floor_char_boundary(all_code.len().saturating_sub(1 << 14)));
            all_code.push_str(&paragraph.text);
        }
        let starts_file = kind == python() && recognize::file_name(&paragraph.text).is_some();
        let can_continue =
            matches!(kind, Kind::Output | Kind::Code(_) | Kind::Illustration(_) | Kind::Data(_))
                && !starts_file;
        let end = *paragraph.extent().end();
        match &mut last {
            Some(last) if can_continue && last.kind == kind => {
                last.text.extend(lines.within(last_line..end).flat_map(|line| ["\n", line]));
            }
            _ => {
                let node = Part { kind: kind.clone(), ..paragraph.clone() };
                last.replace(node).into_iter().for_each(&mut finish);
            }
        }
        last_line = end;
        // Scan the whole node only if this paragraph continues an open bracket or string.
        let code =
            if is_open { last.as_ref().map_or("", |node| &node.text) } else { &paragraph.text };
        is_open = kind == python() && code.len() < 1 << 16 && recognize::scan(code).is_open;
    }
    if let Some(last) = last {
        let lacks_its_block = matches!(last.kind, Kind::LeadIn(_));
        finish(last);
        if lacks_its_block {
            finish(Part::new(Kind::Output, last_line + 1, ""));
        }
    }
    nodes
}

/// If code is indented, the same indent on its block is the page's margin, and is stripped from the output.
///
/// `margin` is the indent of the last code.
fn without_margin(mut node: Part, margin: &mut String) -> Part {
    let is_inside = |line: &str| line.starts_with(&*margin) || line.trim().is_empty();
    match node.kind {
        Kind::Code(_) => {
            *margin = node.text.chars().take_while(|c| matches!(c, ' ' | '\t')).collect()
        }
        Kind::Output if !margin.is_empty() && node.text.lines().all(is_inside) => {
            let lines = node.text.lines().map(|line| line.strip_prefix(&*margin).unwrap_or(""));
            node.text = lines.collect::<Vec<_>>().join("\n");
            node.span.margin = margin.clone();
        }
        _ => {}
    }
    node
}

fn python() -> Kind {
    Kind::Code(Language::Python)
}

/// The runs of lines between blank lines. A lead-in or a comment is a paragraph of its own, even without
/// blank lines around it.
fn paragraphs(lines: &IndexedLines, announcers: &Announcers) -> impl Iterator<Item = Part> {
    let (mut index, mut before) = (0, None::<Part>);
    std::iter::from_fn(move || {
        index += lines.starting_at(index).position(|line| !line.trim().is_empty())?;
        let (line, lines_left) = (lines.at(index), lines.count() - index);
        let below = || lines.starting_at(index + 1);
        let (kind, length) = if line.starts_with("<!--") && line.contains("lessoncheck") {
            let last = lines.starting_at(index).position(|line| line.contains("-->"));
            (Kind::Comment, last.map_or(lines_left, |last| last + 1))
        } else if announcers.is_sure_in_plain_text(line)
            || is_loose_lead_in(line, before.as_ref(), below(), announcers)
        {
            (Kind::LeadIn(LeadIn::Sure), 1)
        } else {
            // Code may well print "Output:" itself.
            let is_block = before.as_ref().is_some_and(|last| matches!(last.kind, Kind::LeadIn(_)));
            let ends = |line: &str| {
                line.trim().is_empty() || (!is_block && announcers.is_sure_in_plain_text(line))
            };
            (Kind::Untagged, below().position(ends).map_or(lines_left, |more| more + 1))
        };
        let text = lines.joined(index..index + length);
        before = Some(match text.strip_prefix("<!--") {
            Some(inner) if kind == Kind::Comment => Part::comment(kind, index + 1, inner, "-->"),
            _ => Part::new(kind, index + 1, text),
        });
        index += length;
        before.clone()
    })
}

/// Whether a line is a lead-in with looser wording, which counts only right after code and when no more code
/// follows.
fn is_loose_lead_in<'a>(
    line: &str,
    before: Option<&Part>,
    mut after: impl Iterator<Item = &'a str>,
    announcers: &Announcers,
) -> bool {
    let is_code = |text: &str| recognize::language(text).is_some();
    let next = after.find(|line| !line.trim().is_empty());
    line.starts_with(char::is_uppercase)
        && line.trim_end().ends_with(':')
        && announcers.is_likely(line)
        && before.is_some_and(|before| before.kind == Kind::Untagged && is_code(&before.text))
        && next.is_some_and(|next| !is_code(next))
}

fn heading_or_output(text: &str, previous: Option<&Kind>, next: Option<&Part>, code: &str) -> Kind {
    let is_numbered = headings::numbering(text).is_some();
    match previous {
        Some(Kind::Output) => headings::under_output(text, next, code),
        // A numbered heading right under a lead-in means that the block is missing.
        Some(Kind::LeadIn(_))
            if is_numbered && text.contains(['—', '–']) && !code.contains(['—', '–']) =>
        {
            Kind::Heading(3)
        }
        Some(Kind::LeadIn(_)) => Kind::Output,
        _ => Kind::Heading(if is_numbered { 3 } else { 2 }),
    }
}

fn classify(
    text: &str,
    previous: Option<&Kind>,
    next: Option<&Part>,
    leads_to_block: bool,
) -> Kind {
    let language = recognize::language(text);
    if prompts::starts_at_a_prompt(text) {
        return Kind::Session;
    }
    if matches!(previous, Some(Kind::LeadIn(_))) {
        return if is_sentence(text, 25) { Kind::Prose } else { Kind::Output };
    }
    if recognize::is_mermaid(text) {
        return Kind::Illustration("mermaid is neither Python nor shell".into());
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
        return Kind::Prose;
    }
    let is_indented = text.starts_with([' ', '\t']);
    let is_comment = text.lines().all(|line| line.starts_with('#'));
    let is_before_lead_in = next.is_some_and(|next| matches!(next.kind, Kind::LeadIn(_)));
    match (previous, language) {
        (Some(Kind::Output), Some(_))
            if !leads_to_block && recognize::file_name(text).is_none() =>
        {
            Kind::Output
        }
        (Some(Kind::Output), None) => Kind::Output,
        (Some(kind @ (Kind::Code(_) | Kind::Illustration(_) | Kind::Data(_))), _)
            if is_indented =>
        {
            kind.clone()
        }
        (_, Some(language)) => Kind::Code(language),
        _ if recognize::is_tree(text) => Kind::Illustration("a folder tree".into()),
        // Code with a typo is still code: it has to fail, not to vanish as prose.
        (Some(kind @ Kind::Code(_)), None)
            if is_comment || leads_to_block || recognize::has_python_statement(text) =>
        {
            kind.clone()
        }
        _ if text.starts_with(['{', '[']) && text.contains('"') && !is_before_lead_in => {
            Kind::Data("json".into())
        }
        _ if is_before_lead_in && !is_sentence(text, 2) => python(),
        _ if leads_to_block && recognize::has_python_statement(text) => python(),
        _ => Kind::Prose,
    }
}
