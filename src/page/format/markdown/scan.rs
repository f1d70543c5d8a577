//! Takes the fences, comments and wrappers out of a page, line by line and at any depth.
//!
//! What is left is ordinary CommonMark, with every line still in its place.

use super::fence::{self, Opening, inside, split_margin, width};
use super::lists::Lists;
use super::sites::{Site, opens_a_quarto_cell};
use super::tag::Info;
use super::wrappers::{Indents, Wrapper};
use super::{elements, snippet, verbatim};
use crate::page::markup::node::{Markup, Node};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::span::Span;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;
use crate::text::regex;

pub struct MarkdownScan<'a> {
    lines: &'a IndexedLines<'a>,
    includes: &'a Includes<'a>,
    site: Site,
    indents: Indents,
    lists: Lists,
    /// The markers of the open fences that are wrappers.
    wrapping: Vec<String>,
    /// The closing delimiters that no later line has. Remembering them keeps a page full of unclosed openings
    /// from being searched again and again.
    missing_ends: Vec<String>,
    pub nodes: Nodes,
    /// The text that is left for the CommonMark parser, with one line for each line of the page.
    pub rest: String,
    /// For each line, whether the scan took it out.
    pub is_taken: Vec<bool>,
}

impl<'a> MarkdownScan<'a> {
    pub fn new(lines: &'a IndexedLines<'a>, includes: &'a Includes, site: Site) -> Parsed<Self> {
        let (indents, lists, wrapping, missing_ends, nodes, rest, is_taken) = Default::default();
        let mut scan = Self {
            lines,
            includes,
            site,
            indents,
            lists,
            wrapping,
            missing_ends,
            nodes,
            rest,
            is_taken,
        };
        while let Some(line) = lines.get(scan.is_taken.len()) {
            let line = scan.indents.remove(line);
            let taken = scan.take(scan.is_taken.len(), &line)?;
            let margin = split_margin(&line).0;
            for offset in 0..taken {
                // A list item that starts with blank lines would end there, so it gets a filler (`___`).
                let starts_item = offset == 0 && !margin.trim_matches([' ', '\t', '>']).is_empty();
                // A fence at the left edge ends any list above it, and the same filler does that too.
                let ends_list =
                    offset == 0 && fence::opening(&line).is_some_and(|it| it.before.is_empty());
                let quotes = &margin[..margin.rfind('>').map_or(0, |last| last + 1)];
                let blank = quotes.replace(|c| c != '>' && c != '\t', " ");
                scan.rest.extend(if starts_item || ends_list {
                    [margin, "___\n"]
                } else {
                    [&blank, "\n"]
                });
            }
            if taken == 0 {
                scan.rest.extend([&line, "\n"]);
            }
            scan.is_taken.resize(scan.is_taken.len() + taken.max(1), taken > 0);
        }
        Ok(Self { nodes: scan.nodes.whole()?, ..scan })
    }

    /// Reads the construct that starts at line `index`. Returns how many lines it takes, or 0 for prose.
    fn take(&mut self, index: usize, line: &str) -> Parsed<usize> {
        let (margin, text) = split_margin(line);
        if self.lists.is_indented_code(line) && !is_markup_at_any_depth(text) {
            return Ok(0);
        }
        if text.starts_with("<!--") || text.starts_with("{/*") {
            return Ok(self.take_comments(index));
        }
        if margin.is_empty()
            && let Some(comment) = self.myst_comment(index)
        {
            let length = comment.extent().count();
            self.nodes.push(comment);
            return Ok(length);
        }
        if let Some(opening) = fence::opening(self.lines.at(index)) {
            let info = Info::new(opening.info);
            let is_closing = opening.info.is_empty()
                && self.wrapping.last().is_some_and(|open| opening.marker.starts_with(open));
            if !is_closing && !info.is_wrapper(opening.marker) {
                let fence = self.fence(index, opening, width(margin) >= 4)?;
                let length = fence.as_ref().map_or(0, |fence| fence.extent().count());
                self.nodes.extend(fence);
                self.lists.end_fence();
                return Ok(length);
            }
            if !opening.marker.starts_with(':') {
                let name = if is_closing { "" } else { opening.info };
                self.nodes.push(Node::new(Markup::Wrapper, index + 1, name));
                if is_closing {
                    self.wrapping.pop();
                } else {
                    self.wrapping.push(opening.marker.into());
                    self.push_wrapper(&Wrapper::titled_fence(info.argument), index, line);
                }
                return Ok(1);
            }
        }
        if let Some(file) = snippet::named_by(line.trim_start_matches([' ', '\t', '>'])) {
            let node = Node::new(Markup::Paragraph, index + 1, text);
            self.nodes.push(snippet::whole_file(node, &file, self.includes));
            return Ok(1);
        }
        if let Some(length) = self.take_element(index, text) {
            return Ok(length);
        }
        let Some(wrapper) = Wrapper::parse(text) else { return Ok(0) };
        self.push_wrapper(&wrapper, index, line);
        Ok(1)
    }

    fn push_wrapper(&mut self, wrapper: &Wrapper, index: usize, line: &str) {
        let mut push = |kind, text: &str| self.nodes.push(Node::new(kind, index + 1, text));
        if wrapper.holds_output {
            push(Markup::OutputWrapper, "");
        }
        wrapper.labels.iter().for_each(|label| push(Markup::Label, label));
        let text = split_margin(line).1;
        if let Some(kind) = elements::unknown_in(text) {
            push(kind, text);
        }
        if !wrapper.words.is_empty() {
            push(Markup::Caption, &wrapper.words);
        }
        self.indents.open(wrapper, line);
    }

    fn fence(&self, index: usize, opening: Opening, is_deep: bool) -> Parsed<Option<Node>> {
        let (margin, mut body, mut length) = (opening.margin(), String::new(), 0);
        let page = self.lines;
        let mut lines = page.starting_at(index + 1).map_while(|line| inside(line, &margin));
        // If the author forgot the closing fence, the next block's closing fence would end this one. So
        // another opening with the same marker means that this fence is unclosed.
        let reopens = |line| {
            fence::opening(line)
                .is_some_and(|next| next.before.is_empty() && next.marker == opening.marker)
        };
        loop {
            match lines.next() {
                Some(line) if opening.is_closed_by(line) => break,
                Some(line) if !reopens(line) => {
                    body.extend([line, "\n"]);
                    length += 1;
                }
                // An indented opening may be text that only shows a fence. If not, the backstop reports it.
                _ if is_deep && length < 10_000 => return Ok(None),
                _ => {
                    let cause =
                        format!("this fence is never closed; end it with {}", opening.marker);
                    return flaw(index + 1, cause);
                }
            }
        }
        body.pop();
        let last = index + length + 2;
        // Kramdown gives the language on the line below: `{: .output}`.
        let class = self.lines.get(last).and_then(|line| split_margin(line).1.strip_prefix("{:"));
        let info = if opening.info.is_empty() { class.unwrap_or("") } else { opening.info };
        let span =
            Span { line: index + 2, fence: Some((index + 1, last)), margin, ..Span::default() };
        let node = Node { span, ..Node::new(Markup::Fence(String::new()), 0, body) };
        Ok(Some(verbatim::read(node, &Info::new(info), self.includes, &self.site)))
    }

    /// Reads `<pre>`, `<table>` and `{% highlight %}`, which are verbatim up to their ends.
    fn take_element(&mut self, index: usize, text: &str) -> Option<usize> {
        if !text.starts_with(['<', '{']) {
            return None;
        }
        let start = regex!(r"^(?:<[^<>]*>)*<(pre|table)\b|^\{(?:%|\{<) *(highlight) +([^ ]+)")
            .captures(text)?;
        let name = start.get(1).or(start.get(2))?.as_str();
        let last = match name {
            "highlight" => self.find_end(index + 1, "highlight ")?,
            _ => self.find_end(index, &format!("</{name}>"))?,
        };
        let (margin, fence) = (split_margin(self.lines.at(index)).0, Some((index + 1, last + 1)));
        let page = self.lines;
        let node = |kind, range: std::ops::Range<usize>, line| {
            let body: Vec<&str> =
                page.within(range).map(|line| inside(line, margin).unwrap_or(line)).collect();
            let span = Span { line, fence, margin: margin.into(), ..Span::default() };
            Node { span, ..Node::new(kind, line, body.join("\n")) }
        };
        let whole = |kind| node(kind, index..last + 1, index + 1);
        self.nodes.push(match start.get(3) {
            Some(language) => {
                let code = node(Markup::Fence(String::new()), index + 1..last, index + 2);
                verbatim::read(code, &Info::new(language.as_str()), self.includes, &self.site)
            }
            None if name == "table" => {
                // A table's cells may hold fences, so its lines are still scanned.
                self.nodes.push(Node::new(Markup::Table, index + 1, text));
                return None;
            }
            None => whole(Markup::Unreadable(
                "`<pre>` is HTML; put its text in a fence to have it checked".into(),
            )),
        });
        Some(last + 1 - index)
    }

    /// Reads the comments that start at a line, and the words after them.
    fn take_comments(&mut self, index: usize) -> usize {
        let (margin, mut text) = split_margin(self.lines.at(index));
        let margin = margin.replace(|c| c != '>' && c != '\t', " ");
        let mut at = index;
        while let Some((start, end)) =
            [("<!--", "-->"), ("{/*", "*/}")].into_iter().find(|(start, _)| text.starts_with(start))
        {
            let last = if text.contains(end) { Some(at) } else { self.find_end(at + 1, end) };
            let Some(last) = last else {
                self.nodes.push(Node::comment(Markup::Comment, at + 1, &text[start.len()..], end));
                return at + 1 - index;
            };
            let below = self
                .lines
                .within(at + 1..last + 1)
                .map(|line| inside(line, &margin).unwrap_or(line));
            let lines: Vec<&str> = std::iter::once(text).chain(below).collect();
            let (_, after) = lines[lines.len() - 1].split_once(end).unwrap_or_default();
            let whole = lines.join("\n");
            let mut comment = Node::comment(Markup::Comment, at + 1, &whole[start.len()..], end);
            let cells = self.hidden_cells(at + 1..last);
            if !cells.is_empty() {
                comment.text.clear();
            }
            self.nodes.extend([comment].into_iter().chain(cells));
            (at, text) = (last, after.trim_start());
        }
        if !text.is_empty() {
            self.nodes.push(Node::new(Markup::Paragraph, at + 1, text));
        }
        at + 1 - index
    }

    /// The Quarto cells inside a comment. Quarto runs cells before it parses Markdown, so these run too.
    fn hidden_cells(&self, mut range: std::ops::Range<usize>) -> Vec<Node> {
        let mut cells = Vec::new();
        while let Some(index) = range.find(|&index| opens_a_quarto_cell(self.lines.at(index))) {
            let opening = fence::opening(self.lines.at(index));
            let Some(cell) = opening.and_then(|it| self.fence(index, it, true).ok()?) else {
                break;
            };
            range.start = *cell.extent().end();
            if let (Markup::Fence(tag), true) = (cell.kind.clone(), range.start <= range.end) {
                cells.push(cell.with_kind(Markup::HiddenCode(tag)));
            }
        }
        cells
    }

    /// Reads a MyST `%` comment. In other dialects `%` is ordinary text, so only a line that starts with a
    /// tool's keyword, such as `% skip: next`, is taken for a comment.
    fn myst_comment(&self, index: usize) -> Option<Node> {
        let first = self.lines.at(index).strip_prefix('%')?;
        regex!(r"^ *[a-z]+(?:(?:-[a-z]+)*:|(?:-[a-z]+)+ *$)").find(first)?;
        let below = self.lines.starting_at(index + 1).map_while(|line| line.strip_prefix('%'));
        let lines = Vec::from_iter([first].into_iter().chain(below));
        let mut comment = Node::new(Markup::Comment, index + 1, lines.join("\n"));
        comment.span.fence = Some((index + 1, index + lines.len()));
        Some(comment)
    }

    fn find_end(&mut self, from: usize, end: &str) -> Option<usize> {
        if self.missing_ends.iter().any(|missing| missing == end) {
            return None;
        }
        let found = self.lines.starting_at(from).position(|line| line.contains(end));
        if found.is_none() {
            self.missing_ends.push(end.into());
        }
        Some(from + found?)
    }
}

/// Whether a line is markup however far it is indented. An unknown wrapper may indent its body, and these
/// constructs must not be mistaken for indented code there.
fn is_markup_at_any_depth(text: &str) -> bool {
    ["```", "~~~", ":::", "!!! ", "??? ", "=== \""].iter().any(|start| text.starts_with(start))
        || text.contains("lessoncheck:")
        || snippet::named_by(text).is_some()
}
