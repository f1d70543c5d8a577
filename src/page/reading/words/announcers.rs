//! The words that announce output: those of `words.toml`, and a course's own.

use super::lists::{any_of, phrases};
use super::sentences;
use crate::page::reading::part::LeadIn;
use crate::text::regex;

const COLONS: [char; 2] = [':', '：'];
/// The longest lead-in, in bytes. A longer line is prose, whatever it ends in.
const LONGEST_LEAD_IN: usize = 300;

#[derive(Clone, Debug, Default)]
pub struct Announcers {
    /// The course's phrases from `[reading] output`, normalised by [`plain_words`].
    own: Vec<String>,
}

impl Announcers {
    pub fn new<'a>(own: impl Iterator<Item = &'a str>) -> Self {
        Self { own: own.map(|phrase| without_colon(&plain_words(phrase)).into()).collect() }
    }

    /// Whether `text` starts with a phrase that certainly announces output, and the remainder matches `rest`.
    fn starts_with_phrase(&self, text: &str, rest: &regex::Regex) -> bool {
        let initial =
            text.chars().find(|c| c.is_alphanumeric()).and_then(|c| c.to_lowercase().next());
        let all = phrases("output").iter().chain(&self.own);
        let mut candidates = all.filter(|phrase| phrase.chars().next() == initial).peekable();
        let words = if candidates.peek().is_some() { plain_words(text) } else { String::new() };
        candidates
            .any(|phrase| words.strip_prefix(phrase).is_some_and(|after| rest.is_match(after)))
    }

    /// Whether the text is "What to expect", "Output" or the like, with any emphasis and a remark in
    /// brackets.
    pub fn is_sure(&self, text: &str) -> bool {
        self.starts_with_phrase(text, regex!(r"^[ :：]*(?:\(.*\)|\[.*\])?[ :：.]*$"))
    }

    /// Whether the text has a looser wording, such as "You should see:", that announces output unless code
    /// follows.
    pub fn is_likely(&self, text: &str) -> bool {
        if text.len() >= LONGEST_LEAD_IN {
            return false;
        }
        let words = plain_words(text);
        let words = without_colon(&words);
        let pattern = regex!(&format!(
            "^{}$|{}{}$",
            any_of("likely_lines"),
            any_of("likely_endings"),
            any_of("pointers")
        ));
        let ends_in = |phrase: &String| {
            words
                .strip_suffix(phrase)
                .is_some_and(|before| !before.ends_with(|c: char| c.is_ascii_alphabetic()))
        };
        pattern.is_match(words) || self.own.iter().any(ends_in)
    }

    /// Whether a heading, a tab's label or a fence's title names output.
    pub fn names_output(&self, label: &str) -> bool {
        self.is_sure(label) || self.is_likely(label)
    }

    /// How surely a paragraph announces output, if it does.
    pub fn lead_in(&self, paragraph: &str) -> Option<LeadIn> {
        let last_line = paragraph.lines().last().unwrap_or("");
        if self.is_sure(paragraph) || self.is_sure(last_line) {
            return Some(LeadIn::Sure);
        }
        let points_ahead = last_line.trim_end_matches(['*', '_', ' ']).ends_with(COLONS);
        (points_ahead && self.is_likely(last_line)).then_some(LeadIn::Likely)
    }

    /// Whether a line has both the announcement and the output, as in "Output: 3".
    fn has_inline_output(&self, line: &str) -> bool {
        line.contains(COLONS)
            && !line
                .trim_start_matches(|c: char| !c.is_alphanumeric())
                .starts_with(char::is_lowercase)
            && self.starts_with_phrase(line, regex!(r"^ ?(?:\([^)]*\))? ?[:：] ?[^ ]"))
    }

    /// Whether a line announces output in words that leave no doubt, whatever comes before it.
    pub fn is_announcement(&self, line: &str) -> bool {
        let is_stressed = || {
            line.contains(COLONS)
                || line.contains('*')
                || plain_words(line)
                    .split(['(', '['])
                    .next()
                    .is_some_and(|words| words.trim().contains(' '))
        };
        (self.is_sure(line) && is_stressed() && !may_be_a_name(line))
            || self.has_inline_output(line)
    }

    /// Whether a paragraph gives output in its own words: "This prints `3`."
    pub fn quotes_output(&self, text: &str) -> bool {
        let quotes = regex!(&format!(r"{}\s+(?:[`\x22“]|-?[0-9]|\*)", any_of("quoting_verbs")));
        text.lines().any(|line| self.has_inline_output(line))
            || quotes.is_match(&regex!(r"\*+:\**|:\*+").replace_all(text, ":"))
    }

    /// Whether a paragraph tells what the code after it prints: "The following prints `3`:".
    pub fn foretells_output(&self, text: &str) -> bool {
        text.trim_end().ends_with(':') && self.quotes_output(sentences::last_sentence(text))
    }

    /// Whether a line of plain text is certainly a lead-in. This is stricter than [`Self::is_sure`], because
    /// no fence sets code apart there.
    pub fn is_sure_in_plain_text(&self, line: &str) -> bool {
        let text = line.trim_start_matches(['*', '\u{a0}']);
        text.starts_with(char::is_alphabetic)
            && self.is_sure(text)
            && (!may_be_a_name(text) || text.trim_end().ends_with(COLONS))
    }
}

/// One word in lower case, as `output`, is more likely a variable or a folder than a lead-in.
fn may_be_a_name(line: &str) -> bool {
    regex!(r"^\s*[a-z]+\b *(?:[^ a-z]|$)").is_match(line)
}

/// The words of `text` in lower case, without emphasis.
fn plain_words(text: &str) -> String {
    let bare = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let words = bare
        .split(|c: char| c.is_whitespace() || "*_#".contains(c))
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase().replace('’', "'")
}

fn without_colon(words: &str) -> &str {
    words.trim_end_matches([':', '：', ' '])
}
