//! The text after a fence's opening marker: its language, its directive and its attributes.

use crate::page::markup::tags::{DRAWINGS, TEXT};
use crate::page::promise::language::Language;
use crate::text::{is_among, regex};

/// MyST directives whose argument is a language.
const CODE_DIRECTIVES: &str = "code code-block code-cell code-tab sourcecode";
/// MyST directives whose body is ordinary page content. An unknown directive with a long fence is treated the
/// same way.
const WRAPPING_DIRECTIVES: &str = "admonition attention card caution danger deprecated dropdown epigraph error exercise \
    figure grid hint important margin note seealso sidebar solution tab tab-item tab-set tip toggle topic \
    versionadded versionchanged warning";

pub struct Info<'a> {
    pub text: &'a str,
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

    /// Whether the fence that `marker` opens holds ordinary page content, and not verbatim text.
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

    /// The fence's language tag. `of_cells` is the default for a `{code-cell}` that names none.
    pub fn language(&self, of_cells: Option<&str>) -> String {
        let words = self.text.split(|c: char| c.is_whitespace() || "{},:[".contains(c));
        let mut words =
            words.map(|word| word.trim_start_matches('.').trim_start_matches("language-"));
        let is_quoted_text = |word: &str| word.contains(['=', '"', '#']);
        let first = words.find(|word| !word.is_empty() && !is_among(word, CODE_DIRECTIVES));
        match first.filter(|word| !is_quoted_text(word)) {
            None if self.directive == Some("code-cell") => of_cells.unwrap_or("python").into(),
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
