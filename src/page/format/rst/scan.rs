//! Reads a page from top to bottom. Nesting is tracked as a list of columns and not by recursion, so deep
//! nesting cannot overflow the stack.

use super::directive::{DirectiveBody, RstDirective};
use super::{indent, text};
use crate::page::markup::node::{Markup, Node};
use crate::page::markup::nodes::Nodes;
use crate::page::promise::language::Language;
use crate::page::promise::marks::doctest_marks;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;
use crate::text::is_among;

pub fn nodes(lines: &IndexedLines, includes: &Includes) -> Nodes {
    let (nodes, columns, expects_body, default_tag, title_styles) = Default::default();
    let mut scan =
        RstScan { lines, includes, nodes, columns, expects_body, default_tag, title_styles };
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        index = indent::of(line).map_or(index + 1, |indent| scan.take(index, indent));
    }
    scan.nodes
}

/// Each method that takes lines returns the index of the line after them.
struct RstScan<'a> {
    lines: &'a IndexedLines<'a>,
    includes: &'a Includes<'a>,
    nodes: Nodes,
    /// Where the text of each open list item, directive and quote starts, the outermost first.
    columns: Vec<usize>,
    /// Indented text that comes next belongs to the line above, and is not a block quote.
    expects_body: bool,
    /// The tag of literal blocks, as the last `highlight` directive set it.
    default_tag: String,
    /// The adornments of titles, each with whether it has an overline. Their order gives the levels.
    title_styles: Vec<(char, bool)>,
}

impl<'a> RstScan<'a> {
    fn take(&mut self, index: usize, indent: usize) -> usize {
        let line = self.lines.at(index).trim();
        self.enter(index, indent, line);
        if indent == 0
            && let Some(next) = self.take_title(index)
        {
            return next;
        }
        let markers = text::list_markers(line);
        let (column, text) = (indent + markers, &line[markers..]);
        self.columns.extend((markers > 0).then_some(column));
        if text == ".." || text.starts_with(".. ") {
            self.take_explicit_markup(index, column, text)
        } else if text::is_prompt(text) {
            self.take_doctest(index, column, text)
        } else if text::starts_a_table(text) {
            let end = self.end_of_run(index, |_, _| true);
            self.nodes.push(Node::new(Markup::Element { is_open: false }, index + 1, text));
            self.nodes.push(Node::new(Markup::Paragraph, index + 1, self.lines.joined(index..end)));
            end
        } else {
            self.take_paragraph(index, column, text)
        }
    }

    /// Closes the constructs that are indented further than this line. An unexpected indent starts a quote.
    fn enter(&mut self, index: usize, indent: usize, text: &str) {
        while self.columns.pop_if(|column| *column > indent).is_some() {}
        if indent > *self.columns.last().unwrap_or(&0) {
            if !self.expects_body {
                self.nodes.push(Node::new(Markup::Element { is_open: true }, index + 1, text));
            }
            self.columns.push(indent);
        }
        self.expects_body = false;
    }

    /// The index of the first line after `index` that is blank, or whose indent and text `fits` rejects.
    fn end_of_run(&self, index: usize, fits: impl Fn(usize, &str) -> bool) -> usize {
        let goes_on =
            |line: &&str| indent::of(line).is_some_and(|indent| fits(indent, line.trim()));
        index + 1 + self.lines.starting_at(index + 1).take_while(goes_on).count()
    }

    fn take_title(&mut self, index: usize) -> Option<usize> {
        let adornment = |offset| self.lines.get(index + offset).and_then(text::adornment);
        let (style, title) = match (adornment(0), adornment(1), adornment(2)) {
            (Some(over), None, Some(under)) if over == under => ((over, true), index + 1),
            // A rule across the page.
            (Some(_), ..) => return Some(index + 1),
            (None, Some(under), _) if !text::is_prompt(self.lines.at(index)) => {
                ((under, false), index)
            }
            _ => return None,
        };
        if !self.title_styles.contains(&style) {
            self.title_styles.push(style);
        }
        let level = self.title_styles.iter().take_while(|known| **known != style).count() + 1;
        let words = text::plain(self.lines.at(title).trim()).replace('`', "");
        self.nodes.push(Node::new(Markup::Heading(level), title + 1, words));
        Some(title + 2)
    }

    /// Reads a doctest block, which ends at a blank line. `first` is its first line, without any list marker.
    fn take_doctest(&mut self, index: usize, column: usize, first: &str) -> usize {
        let end = self.end_of_run(index, |indent, _| indent >= column);
        let mut node = self.doctest(index..end, column);
        node.text.replace_range(..node.text.find('\n').unwrap_or(node.text.len()), first);
        self.nodes.push(node);
        end
    }

    fn doctest(&self, range: std::ops::Range<usize>, column: usize) -> Node {
        let node = indent::verbatim(
            Markup::Fence("doctest".into()),
            self.lines,
            range.start,
            range,
            column,
        );
        Node { marks: doctest_marks("+ELLIPSIS"), ..node }
    }

    /// Reads a paragraph whose first line is `first`, and the literal block that a final `::` introduces.
    fn take_paragraph(&mut self, index: usize, column: usize, first: &str) -> usize {
        let end = self.end_of_run(index, |indent, text| indent == column && !text::is_prompt(text));
        let mut whole = first.to_string();
        whole.extend(self.lines.within(index + 1..end).flat_map(|line| ["\n", line.trim()]));
        let introduction = whole
            .strip_suffix("::")
            .map(|words| format!("{}:", words.trim_end().trim_end_matches(':')));
        let words = introduction.as_ref().unwrap_or(&whole);
        if words != ":" {
            self.nodes.push(Node::new(Markup::Paragraph, index + 1, text::plain(words)));
        }
        let body =
            if introduction.is_some() { indent::past(self.lines, end, column) } else { end..end };
        if let Some(margin) = indent::least(self.lines, body.clone()) {
            let kind = Markup::Fence(self.default_tag.clone());
            self.nodes.push(indent::verbatim(kind, self.lines, end, body.clone(), margin));
        }
        // A term or a field has its text on the lines right below.
        self.expects_body = self.lines.get(end).and_then(indent::of).is_some();
        body.end
    }

    fn take_explicit_markup(&mut self, index: usize, column: usize, text: &'a str) -> usize {
        let rest = text["..".len()..].trim_start();
        match RstDirective::at(self.lines, index, column, text) {
            Some(directive) if directive.name != "lessoncheck" => self.take_directive(&directive),
            _ if rest.starts_with('[') => {
                self.expects_body = true;
                self.nodes.push(Node::new(Markup::Paragraph, index + 1, text::plain(rest)));
                index + 1
            }
            // A link's target, or a substitution.
            _ if rest.starts_with(['_', '|']) => indent::past(self.lines, index + 1, column).end,
            // An empty comment only ends what is above it.
            _ if rest.is_empty() && self.lines.get(index + 1).and_then(indent::of).is_none() => {
                index + 1
            }
            _ => self.take_comment(index, column, rest),
        }
    }

    fn take_directive(&mut self, directive: &RstDirective) -> usize {
        let RstDirective { head, column, argument, .. } = directive;
        if directive.name == "highlight" {
            self.default_tag = tag_for_literal_blocks(argument);
        }
        match directive.read(self.lines, self.includes, &self.default_tag) {
            DirectiveBody::Taken(node) => {
                self.nodes.extend(node);
                indent::past(self.lines, head.end, *column).end
            }
            DirectiveBody::Read(node) => {
                self.nodes.extend(node);
                self.expects_body = true;
                head.end
            }
            DirectiveBody::Paragraph => {
                let below =
                    self.lines.get(head.start + 1).and_then(indent::of).filter(|it| it > column);
                let next = self.take_paragraph(
                    head.start,
                    below.unwrap_or(column + indent::BODY),
                    argument,
                );
                self.expects_body = true;
                next
            }
        }
    }

    /// Reads a comment. Any prompts in it become a doctest block, because doctest runs them too, which is how
    /// pages hide their set-up.
    fn take_comment(&mut self, index: usize, column: usize, first: &str) -> usize {
        let body = indent::past(self.lines, index + 1, column);
        let is_switched_off = self.lines.within(index..body.end).any(|line| line.contains("::"));
        let prompt = body.clone().find(|&at| text::is_prompt(self.lines.at(at).trim_start()));
        let end = match prompt {
            Some(prompt) if !is_switched_off && !first.contains("lessoncheck") => prompt,
            _ => body.end,
        };
        let mut comment = Node::new(Markup::Comment, index + 1, first.replacen("::", ":", 1));
        comment.text.extend(self.lines.within(index + 1..end).flat_map(|line| ["\n", line]));
        comment.span.fence = Some((index + 1, end));
        self.nodes.push(comment);
        if let Some(margin) = indent::least(self.lines, end..body.end) {
            self.nodes.push(self.doctest(end..body.end, margin));
        }
        body.end
    }
}

/// The tag of literal blocks after `.. highlight:: language`. Authors put output into literal blocks too, so
/// Python and shell get tags that leave the decision to the block's text.
fn tag_for_literal_blocks(language: &str) -> String {
    match Language::tagged(&language.to_lowercase()) {
        Some(Language::Shell) => "console".into(),
        _ if is_among(language, "default guess") => String::new(),
        Some(Language::Python) => String::new(),
        _ => language.to_lowercase(),
    }
}
