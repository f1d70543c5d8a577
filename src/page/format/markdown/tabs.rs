//! Finds the groups of tabs on a page, as each site generator writes them.

use std::collections::HashMap;

use super::fence::{split_margin, width};
use crate::page::markup::format::Tab;
use crate::page::markup::node::Markup;
use crate::page::markup::nodes::Nodes;
use crate::page::source::lines::IndexedLines;
use crate::text::regex;

/// The most lines that an opening tag such as `<TabItem …>` may span.
const LONGEST_TAG: usize = 40;

/// A construct that is still open: a tab, or another wrapper whose end must not be taken for a tab's end.
struct Open {
    end: End,
    /// For a tab: the index of its group, and its index in that group.
    tab: Option<(usize, usize)>,
}

/// What ends an open construct.
#[derive(PartialEq)]
enum End {
    /// The first line that is indented no further than this.
    Dedent(usize),
    /// A closing tag, such as `</TabItem>` or `{% endtab %}`.
    Tag,
    /// A line that is only this marker, such as `:::`.
    Marker(String, Holds),
    /// The next heading of at most this level, or the end of the enclosing wrapper.
    Heading(usize),
}

/// What starts a tab inside a wrapper.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Text,
    /// Each heading starts a tab, as in Quarto's `.panel-tabset`.
    Headings,
    /// Each fence is a tab, as in VitePress's `code-group` and MyST's `tab-set-code`.
    Fences,
}

#[derive(Default)]
struct TabReader {
    groups: Vec<Vec<Tab>>,
    open: Vec<Open>,
    /// The last line that was not blank.
    last: usize,
    /// The group of the tab that has just ended. The next tab joins it if only blank lines follow.
    ended: Option<usize>,
    /// The labels that Docusaurus's `<Tabs values={…}>` gives its tabs, by their values.
    labels: HashMap<String, String>,
}

pub fn groups(lines: &IndexedLines, nodes: &Nodes) -> Vec<Vec<Tab>> {
    if !lines.iter().any(|line| regex!("===|(?i:tab)|code-group").is_match(line)) {
        return Vec::new();
    }
    let verbatim = nodes.iter().filter(|it| it.span.fence.is_some() || it.kind == Markup::Comment);
    let ends: HashMap<usize, usize> = verbatim.map(|node| node.extent().into_inner()).collect();
    let mut reader = TabReader::default();
    for (number, line) in (1..).zip(lines.iter()) {
        let (margin, text) = split_margin(line);
        if number > reader.last && !text.trim().is_empty() {
            let last = ends.get(&number).copied();
            // The attributes of a tag may be on lines of their own.
            let mut rest = lines.starting_at(number - 1).take(LONGEST_TAG);
            let more = if text.starts_with("<Tab") && !text.contains('>') {
                rest.position(|it| it.trim_end().ends_with('>')).unwrap_or(0)
            } else {
                0
            };
            let below =
                String::from_iter(lines.within(number..number + more).flat_map(|line| [" ", line]));
            reader.read(number, width(margin), &(text.trim_end().to_string() + &below), last);
            reader.last = last.unwrap_or(number + more);
        }
    }
    while !reader.open.is_empty() {
        reader.close(reader.last);
    }
    reader.groups.retain(|group| group.len() > 1);
    reader.groups
}

impl TabReader {
    /// `verbatim_to` is the last line of the fence or the comment that starts here.
    fn read(&mut self, number: usize, indent: usize, text: &str, verbatim_to: Option<usize>) {
        let level = text.len() - text.trim_start_matches('#').len();
        let heading = if level > 0 { text[level..].strip_prefix(' ') } else { None };
        let is_over = |open: &Open| match open.end {
            End::Dedent(own) => indent <= own,
            End::Heading(own) => {
                heading.is_some() && level <= own || text.bytes().all(|it| it == b':')
            }
            _ => false,
        };
        while self.open.last().is_some_and(is_over) {
            self.close(self.last);
        }
        if text.starts_with("<Tabs") {
            let field = |object: &str, name: &str| {
                let mut fields = regex!(r#"(\w+)["']?: *["']([^"']*)"#).captures_iter(object);
                Some(fields.find(|found| found[1] == *name)?[2].to_string())
            };
            self.labels = text
                .split('}')
                .filter_map(|it| field(it, "value").zip(field(it, "label")))
                .collect();
        }
        let before = self.ended.take();
        let is_closing_tag =
            || regex!(r"(?i)^(?:</|\{% *end|\{\{[<%] */ *)tab(?:item)?\b").is_match(text);
        match (self.open.last().map(|open| &open.end), heading) {
            (Some(End::Marker(_, Holds::Fences)), _) if let Some(last) = verbatim_to => {
                let language = text.rsplit(['`', '~', '}']).next().unwrap_or(text);
                let label = text.rsplit_once('[').map_or(language, |(_, label)| label);
                self.begin(label.trim_end_matches(']'), number, End::Tag, before);
                self.close(last);
            }
            _ if verbatim_to.is_some() => {}
            (Some(End::Marker(marker, _)), _) if marker == text => self.close(number),
            (Some(End::Tag), _) if is_closing_tag() => self.close(number),
            (Some(End::Marker(_, Holds::Headings)), Some(label)) => {
                self.begin(label, number, End::Heading(level), before);
            }
            _ => match opening(text, indent) {
                // MkDocs starts another group with `===!`.
                Some((Some(label), end)) => {
                    let group = if text.starts_with("===!") { None } else { before };
                    self.begin(label, number, end, group);
                }
                Some((None, end)) => self.open.push(Open { end, tab: None }),
                None => {}
            },
        }
    }

    fn begin(&mut self, label: &str, line: usize, end: End, group: Option<usize>) {
        let group = group.unwrap_or_else(|| {
            self.groups.push(Vec::new());
            self.groups.len() - 1
        });
        self.open.push(Open { end, tab: Some((group, self.groups[group].len())) });
        // An icon such as `:material-console:` is not part of the label that a reader sees.
        let label =
            regex!(r":[-\w]+:|[`*]").replace_all(self.labels.get(label).map_or(label, |it| it), "");
        self.groups[group].push(Tab { label: label.trim().into(), lines: line..=line });
    }

    fn close(&mut self, last: usize) {
        let tab = self.open.pop().and_then(|open| open.tab);
        if let Some((group, place)) = tab {
            let lines = &mut self.groups[group][place].lines;
            *lines = *lines.start()..=last;
        }
        self.ended = tab.map(|(group, _)| group);
    }
}

/// If a line opens a tab or another wrapper: the label, which only a tab has, and what will end it.
fn opening(text: &str, indent: usize) -> Option<(Option<&str>, End)> {
    let first_group = |pattern: &regex::Regex| Some(pattern.captures(text)?.get(1)?.as_str());
    if !text.starts_with(['=', '<', '{', ':', '/', '`', '~']) {
        None
    } else if let Some(label) = first_group(regex!(r#"^===[+!]* +"(.*)"$"#)) {
        Some((Some(label), End::Dedent(indent)))
    } else if regex!(r"(?i)^(?:<|\{% *|\{\{[<%] *)tab(?:item)? ").is_match(text) {
        let named = first_group(regex!(r#"\b(?:label|title|header|name|tabName)=["']([^"']*)"#));
        Some((named.or_else(|| first_group(regex!(r#"["']([^"']*)"#))), End::Tag))
    } else {
        let marker = first_group(regex!(r"^(:{3,}|/{3,}|`{3,}|~{3,}) *[^\s:/`~]"))?;
        let label =
            first_group(regex!(r"^\S{3,}? *(?:\{(?:tab|tab-item|group-tab)\}|tab +\|) *(.+)$"));
        let holds = match text {
            _ if text.contains("panel-tabset") => Holds::Headings,
            _ if text.contains("code-group") || text.contains("tab-set-code") => Holds::Fences,
            _ => Holds::Text,
        };
        Some((label, End::Marker(marker.into(), holds)))
    }
}
