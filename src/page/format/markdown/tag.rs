//! A fence's tag, its title and its options.

use crate::page::markup::node::{Markup, Node};
use crate::page::markup::tags::{DRAWINGS, TEXT};
use crate::page::promise::language::Language;
use crate::page::promise::marks::{Marks, doctest_marks};
use crate::text::{is_among, regex};

/// MyST directives whose argument is a language.
const CODE_DIRECTIVES: &str = "code code-block code-cell code-tab sourcecode";
/// MyST directives that hold more of the page. So does any other that has a long fence.
const WRAPPING_DIRECTIVES: &str = "admonition attention card caution danger deprecated dropdown epigraph error exercise \
    figure grid hint important margin note seealso sidebar solution tab tab-item tab-set tip toggle topic \
    versionadded versionchanged warning";

/// The text after a fence's opening marker.
pub struct Info<'a> {
    text: &'a str,
    /// The name in `{code-block} python`.
    pub directive: Option<&'a str>,
    /// What follows the directive.
    pub argument: &'a str,
}

impl<'a> Info<'a> {
    pub fn new(text: &'a str) -> Self {
        let name = text.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let is_name =
            |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || "-:".contains(c));
        match name.filter(|(name, _)| is_name(name)) {
            Some((name, argument)) => {
                Self { text, directive: Some(name), argument: argument.trim() }
            }
            None => Self { text, directive: None, argument: "" },
        }
    }

    /// Whether the lines under `marker` are more of the page, and not one verbatim text.
    pub fn is_wrapper(&self, marker: &str) -> bool {
        let Some(name) = self.directive else { return marker.starts_with(':') };
        let is_verbatim =
            [CODE_DIRECTIVES, TEXT, DRAWINGS, "testoutput literalinclude include eval-rst"]
                .iter()
                .any(|list| is_among(name, list))
                || Language::tagged(name).is_some();
        is_among(name, WRAPPING_DIRECTIVES)
            || (!is_verbatim && (marker.len() > 3 || marker.starts_with(':')))
    }

    fn language(&self) -> String {
        let words = self.text.split(|c: char| c.is_whitespace() || "{},:[".contains(c));
        let mut words =
            words.map(|word| word.trim_start_matches('.').trim_start_matches("language-"));
        let is_quoted_text = |word: &str| word.contains(['=', '"', '#']);
        let first = words.find(|word| !word.is_empty() && !is_among(word, CODE_DIRECTIVES));
        match first.filter(|word| !is_quoted_text(word)) {
            None if self.directive == Some("code-cell") => "python".into(),
            word => word.unwrap_or("").to_lowercase(),
        }
    }

    /// The value of an attribute such as `title="a.py"`.
    pub fn attribute(&self, names: &str) -> Option<&'a str> {
        if !self.text.contains('=') {
            return None;
        }
        let pattern = regex!(r#"([-a-z]+) ?= ?(?:"([^"]*)"|'([^']*)'|([^ ,}]+))"#);
        let found = pattern.captures_iter(self.text).find(|found| is_among(&found[1], names))?;
        Some(found.get(2).or(found.get(3)).or(found.get(4))?.as_str())
    }
}

/// The `name: value` options at the top of a fence, MyST's or Quarto's.
pub struct Options(Vec<(String, String)>);

impl Options {
    /// Takes MyST's options off the node's text. Quarto's are comments, and stay.
    pub fn take(info: &Info, node: &mut Node) -> Self {
        let pair = |line: &str| {
            let (name, value) = line.trim().split_once(':')?;
            Some((name.to_string(), value.trim().trim_matches(['"', '\'']).to_string()))
        };
        let lines: Vec<&str> = node.text.lines().collect();
        let (mut options, mut length) = (Vec::new(), 0);
        if info.directive.is_some() && lines.first() == Some(&"---") {
            length = lines[1..].iter().position(|line| *line == "---").map_or(0, |end| end + 2);
            options.extend(lines[..length].iter().filter_map(|line| pair(line)));
        } else if info.directive.is_some() {
            options.extend(lines.iter().map_while(|line| pair(line.trim().strip_prefix(':')?)));
            length = options.len();
        }
        options.extend(lines.iter().map_while(|line| pair(line.strip_prefix("#|")?)));
        if length > 0 {
            length += usize::from(lines.get(length).is_some_and(|line| line.trim().is_empty()));
            node.text = lines[length..].join("\n");
            node.span.line += length;
        }
        Self(options)
    }

    pub fn get(&self, names: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| is_among(name, names)).map(|(_, value)| value.as_str())
    }
}

/// Sets the node's kind, title and marks.
pub fn describe(node: &mut Node, info: &Info, options: &Options) {
    let after_colon = info.text.split_once(':').filter(|(tag, file)| {
        tag.chars().all(|c| c.is_ascii_alphanumeric()) && file.contains('.') && !file.contains(' ')
    });
    let in_brackets = info.text.split_once(" [").and_then(|(_, rest)| rest.strip_suffix(']'));
    let title = (info.attribute("title filename file name").or(options.get("caption filename")))
        .or(after_colon.map(|(_, file)| file))
        .or(in_brackets);
    node.title = title.map(|title| title.trim_matches('`').to_string());
    node.marks = marks(info, options);
    let tag = info.language();
    node.kind = match tag.strip_prefix("eval-") {
        Some(extension) if info.directive.is_some() => Markup::Embedded(extension.into()),
        _ => Markup::Fence(tag),
    };
}

/// What the options of other tools say about running the code.
fn marks(info: &Info, options: &Options) -> Marks {
    let setting = |name: &str| options.get(name).or(info.attribute(name)).map(str::to_lowercase);
    let has_tag = |tag: &str| options.get("tags").is_some_and(|tags| tags.contains(tag));
    let mut marks = doctest_marks(options.get("options").unwrap_or(""));
    let refusals = [
        (setting("eval").as_deref() == Some("false"), "eval: false"),
        (setting("test").as_deref() == Some("skip"), "test=\"skip\""),
        (has_tag("skip-execution"), "skip-execution"),
    ];
    if let Some((_, option)) = refusals.iter().find(|(is_given, _)| *is_given) {
        marks.skip = Some(format!("it is marked `{option}`; remove that to have it run"));
    }
    marks.may_fail = setting("error").as_deref() == Some("true") || has_tag("raises-exception");
    marks
}
