//! A directive: `.. name:: argument`, its options, and its body.

use std::ops::Range;

use super::{indent, text};
use crate::page::markup::included::included;
use crate::page::markup::node::{Markup, Node};
use crate::page::markup::tags;
use crate::page::promise::marks::{Marks, doctest_marks};
use crate::page::source::excerpt;
use crate::page::source::includes::Includes;
use crate::page::source::lines::IndexedLines;
use crate::text::{is_among, regex};

/// Directives whose argument is the language of their body.
const CODE: &str = "code code-block code-cell code-tab sourcecode";
/// Directives whose name is the tag of their body.
const SELF_TAGGED: &str = "doctest testcode testoutput parsed-literal ipython jupyter-execute";
/// Directives whose body is neither code nor page content, and is skipped.
const PASSIVE: &str = "autosummary contents currentmodule graphviz highlight index math mermaid meta module moduleauthor \
    productionlist sectionauthor tabularcolumns toctree";
/// Directives that only lay out their content.
const CONTAINERS: &str = "card compound container dropdown grid group-tab ifconfig only rst-class tab tab-item tab-set tabs toggle";
/// Directives that start a new topic, as a heading does.
const HEADINGS: &str = "attribute class classmethod data decorator describe exception function method rubric staticmethod";
/// Notes whose argument is a title. For any other note, the argument is the start of its text.
const TITLED_NOTES: &str = "admonition sidebar topic";

pub struct RstDirective<'a> {
    /// In lower case, without a domain such as `py:`.
    pub name: String,
    pub argument: &'a str,
    options: Vec<(&'a str, &'a str)>,
    /// The indices of the directive's first line and of its option lines.
    pub head: Range<usize>,
    pub column: usize,
}

/// How the lines under a directive's options are read.
pub enum DirectiveBody {
    /// The lines belong to this node, or are skipped if there is no node.
    Taken(Option<Node>),
    /// The lines are ordinary page content, which follows this node.
    Read(Option<Node>),
    /// The lines continue a paragraph that starts in the directive's argument.
    Paragraph,
}

impl<'a> RstDirective<'a> {
    /// `text` is the line at `index`, from `column` on.
    pub fn at(
        lines: &IndexedLines<'a>,
        index: usize,
        column: usize,
        text: &'a str,
    ) -> Option<Self> {
        let found = regex!(r"^\.\. +(?:\w+:)?([-\w]+) ?::(?:\s+(.*))?$").captures(text)?;
        let (mut options, mut end, mut last_column) = (Vec::new(), index + 1, usize::MAX);
        while let Some(own) = lines.get(end).and_then(indent::of).filter(|own| *own > column) {
            match regex!(r"^:([-\w]+):(?:\s+(.*))?$").captures(lines.at(end).trim()) {
                Some(option) => {
                    options.push((
                        option.get(1)?.as_str(),
                        option.get(2).map_or("", |it| it.as_str()),
                    ));
                    last_column = own;
                }
                None if own > last_column => {}
                None => break,
            }
            end += 1;
        }
        let argument = found.get(2).map_or("", |argument| argument.as_str().trim());
        Some(Self { name: found[1].to_lowercase(), argument, options, head: index..end, column })
    }

    fn option(&self, name: &str) -> Option<&'a str> {
        self.options.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
    }

    /// Decides how the directive's body is read. `default_tag` is the tag for code that names no language.
    pub fn read(
        &self,
        lines: &IndexedLines,
        includes: &Includes,
        default_tag: &str,
    ) -> DirectiveBody {
        let (name, line) = (self.name.as_str(), self.head.start + 1);
        let named = |kind| Some(Node::new(kind, line, self.argument));
        let whole_line = |kind| Some(Node::new(kind, line, lines.at(self.head.start).trim()));
        let verbatim = |kind| DirectiveBody::Taken(Some(self.verbatim(kind, lines)));
        let language = self.argument.split(' ').next().filter(|word| !word.is_empty());
        match name {
            _ if is_among(name, CODE) => {
                verbatim(Markup::Fence(language.unwrap_or(default_tag).to_lowercase()))
            }
            _ if is_among(name, SELF_TAGGED) => verbatim(Markup::Fence(name.into())),
            "plot" if language.is_none() => verbatim(Markup::Fence("python".into())),
            "jupyter-input" => verbatim(Markup::Fence("python".into())),
            "jupyter-output" => verbatim(Markup::Fence("output".into())),
            "testsetup" => verbatim(Markup::HiddenCode("python".into())),
            "testcleanup" => {
                verbatim(Markup::Illustration("it only tidies up after Sphinx's own run".into()))
            }
            // Docutils has its own files of character names, such as `<isonum.txt>`.
            "include" if self.argument.starts_with('<') => DirectiveBody::Taken(None),
            "include" | "literalinclude" => DirectiveBody::Taken(Some(self.included(includes))),
            "image" | "plot" => DirectiveBody::Taken(whole_line(Markup::Image)),
            "figure" => DirectiveBody::Read(whole_line(Markup::Image)),
            "raw" | "csv-table" => {
                DirectiveBody::Taken(whole_line(Markup::Element { is_open: false }))
            }
            // Sphinx-Gallery puts this ahead of what an example printed.
            "rst-class" if self.argument == "sphx-glr-script-out" => {
                DirectiveBody::Read(named(Markup::OutputWrapper))
            }
            _ if is_among(name, PASSIVE) => DirectiveBody::Taken(None),
            _ if is_among(name, HEADINGS) => DirectiveBody::Read(named(Markup::Heading(6))),
            _ if is_among(name, CONTAINERS) || is_among(name, TITLED_NOTES) => {
                DirectiveBody::Read(named(Markup::Label))
            }
            _ if is_among(name, tags::NOTES) && language.is_some() => DirectiveBody::Paragraph,
            _ if is_among(name, tags::NOTES) => DirectiveBody::Read(None),
            _ => {
                let next = lines.starting_at(self.head.end).find_map(indent::of);
                DirectiveBody::Read(whole_line(Markup::Element {
                    is_open: next.is_some_and(|it| it > self.column),
                }))
            }
        }
    }

    fn verbatim(&self, kind: Markup, lines: &IndexedLines) -> Node {
        let body = indent::past(lines, self.head.end, self.column);
        // Option lines count towards the margin, so a body may be indented on every one of its lines.
        let margin = indent::least(lines, self.head.start + 1..body.end)
            .unwrap_or(self.column + indent::BODY);
        let mut node = indent::verbatim(kind, lines, self.head.start, body, margin);
        node.title = self.option("caption").map(|caption| caption.trim_matches('`').into());
        if self.name == "parsed-literal" {
            node.text = text::without_bold(&node.text);
            node.span.has_inline_markup = true;
        }
        if is_among(&self.name, "doctest testoutput") {
            // Sphinx turns this flag on unless the page turns it off.
            node.marks =
                doctest_marks(&format!("+ELLIPSIS {}", self.option("options").unwrap_or("")));
        }
        if let Some(condition) = self.option("skipif").or(self.option("pyversion")) {
            node.marks.merge(&Marks::skipped_if(condition));
        }
        node
    }

    fn included(&self, includes: &Includes) -> Node {
        let text = includes
            .read_part(self.argument, |lines| excerpt::by_options(lines, |name| self.option(name)));
        let mut node = Node::new(Markup::Paragraph, self.head.start + 1, self.argument);
        node.span.fence = Some((self.head.start + 1, self.head.end));
        let language = self.option("language").or(self.option("code")).filter(|it| !it.is_empty());
        let mut node = included(node, self.argument, text, language);
        // `literalinclude` only displays another page's source, so nothing in it runs.
        if let (Markup::IncludedPage(_), "literalinclude") = (&node.kind, self.name.as_str()) {
            node.kind = Markup::Illustration(format!("a listing of `{}`", self.argument));
        }
        node
    }
}
