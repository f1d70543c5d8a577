//! One expected line as a pattern, anchored at both ends.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};

use super::lines::ComparedLine;
use super::placeholder::Placeholder;
use super::{Dots, Rounding, Strictness, number};

/// The value that each label stands for so far.
pub type Labels = HashMap<String, String>;

/// The longest `<…>` that is read as a placeholder. The limit keeps parsing linear for a line full of `<`.
const LONGEST_PLACEHOLDER: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Literal,
    /// `...`
    Any,
    /// `^A`: that control character, or the two characters as written.
    Control(char),
    Value(Placeholder),
    /// A number that also matches the numbers near it.
    Number(Rounding),
}

#[derive(Clone, Debug)]
pub struct PatternToken {
    pub text: String,
    pub meaning: Meaning,
}

#[derive(Debug)]
pub struct Pattern {
    /// The line as the page has it.
    pub source: String,
    pub tokens: Vec<PatternToken>,
    loose: bool,
    /// The regular expression for the tokens between the literal text at the two ends, built on first use.
    middle: OnceCell<String>,
}

impl PatternToken {
    pub fn regex(&self) -> String {
        let written = regex::escape(&self.text);
        match &self.meaning {
            Meaning::Literal | Meaning::Number(_) => written,
            Meaning::Any => "(?s:.*)".into(),
            Meaning::Control(c) => format!(r"(?:\x{:02x}|{written})", *c as u32),
            // Code may print a placeholder's own spelling.
            Meaning::Value(placeholder) => format!("(?:{}|{written})", placeholder.regex),
        }
    }

    /// Like [`Self::regex`], but a number also matches each number in `line` that is near enough to it.
    fn regex_for(&self, line: &str) -> String {
        let Meaning::Number(rounding) = self.meaning else { return self.regex() };
        let numbers = number::find(line).map(|range| &line[range]);
        let near = numbers.filter(|number| rounding.allows(&self.text, number));
        near.chain([self.text.as_str()]).map(regex::escape).collect::<Vec<_>>().join("|")
    }

    pub fn unlike(&self) -> &[String] {
        if let Meaning::Value(placeholder) = &self.meaning { &placeholder.unlike } else { &[] }
    }

    pub fn label(&self) -> Option<&str> {
        match &self.meaning {
            Meaning::Value(placeholder) => placeholder.label.as_deref(),
            _ => None,
        }
    }
}

impl Pattern {
    pub fn parse(source: &str, strictness: &Strictness) -> Self {
        let tokens = if strictness.is_loose() {
            tokenize(&squeeze(source), strictness)
        } else {
            tokenize(source, strictness)
        };
        Self {
            source: source.to_string(),
            tokens,
            loose: strictness.is_loose(),
            middle: OnceCell::new(),
        }
    }

    /// Whether the line is only `...`, which matches any number of lines.
    pub fn is_gap(&self) -> bool {
        self.source.trim() == "..." && self.has_wildcard()
    }

    /// Whether the line is blank or has only wildcards.
    pub fn says_nothing(&self) -> bool {
        self.source.trim().is_empty()
            || (self.has_wildcard() && self.source.replace("...", "").trim().is_empty())
    }

    fn has_wildcard(&self) -> bool {
        self.tokens.iter().any(|token| token.meaning == Meaning::Any)
    }

    /// The one line that this pattern accepts, if there is only one.
    pub fn literal(&self) -> Option<&str> {
        match self.tokens.as_slice() {
            [] => Some(""),
            [PatternToken { text, meaning: Meaning::Literal }] => Some(text),
            _ => None,
        }
    }

    pub fn has_labels(&self) -> bool {
        self.tokens.iter().any(|token| token.label().is_some())
    }

    /// Whether the line fits, whatever the labels stand for elsewhere.
    pub fn fits(&self, line: &ComparedLine) -> bool {
        self.matches(line, &mut Labels::new())
    }

    pub fn fits_text(&self, text: &str) -> bool {
        self.fits(&ComparedLine { text, unjudged: None })
    }

    /// Whether the line fits and agrees with `labels`, which gains the labels first seen here.
    pub fn matches(&self, line: &ComparedLine, labels: &mut Labels) -> bool {
        let text = self.spaced(line.text);
        if line.unjudged.is_some() {
            return self.could_start_with(&text);
        }
        if let Some(literal) = self.literal() {
            return literal == text;
        }
        if !self.has_labels() {
            return self.middle_of(&text).is_some_and(|(regex, middle)| regex.is_match(middle));
        }
        let Some(values) = self.values_in(line.text) else { return false };
        values.into_iter().all(|(token, value)| {
            let Some(label) = token.label() else { return true };
            // Two labels that must differ are stored as the key `a!b`, which no label can be,
            // because the other label may only get its value later.
            labels.extend(
                token.unlike().iter().map(|other| (format!("{label}!{other}"), String::new())),
            );
            *labels.entry(label.to_string()).or_insert_with(|| value.clone()) == value
                && (labels.keys().filter_map(|key| key.split_once('!')))
                    .all(|(one, other)| labels.get(one) != labels.get(other))
        })
    }

    /// Each token that is not literal, with the text that it matches in `line`. `None` if `line`
    /// does not fit.
    pub fn values_in(&self, line: &str) -> Option<Vec<(&PatternToken, String)>> {
        let text = self.spaced(line);
        let (regex, middle) = self.middle_of(&text)?;
        let found = regex.captures(middle)?;
        let value =
            |(index, token)| Some((token, found.name(&format!("token{index}"))?.as_str().into()));
        Some(self.parts().1.iter().enumerate().filter_map(value).collect())
    }

    fn spaced<'a>(&self, line: &'a str) -> Cow<'a, str> {
        if self.loose { squeeze(line).into() } else { line.into() }
    }

    /// The regular expression for the pattern's middle, and `line` without the pattern's literal ends.
    fn middle_of<'a>(&self, line: &'a str) -> Option<(Rc<Regex>, &'a str)> {
        let (start, middle, end) = self.parts();
        let text = line.strip_prefix(start)?.strip_suffix(end)?;
        let regex = if middle.iter().any(|token| matches!(token.meaning, Meaning::Number(_))) {
            anchored(&regex_of(middle, line))
        } else {
            anchored(self.middle.get_or_init(|| regex_of(middle, line)))
        };
        Some((regex?, text))
    }

    /// The literal start, the tokens in the middle, and the literal end. Only the middle is
    /// compiled, so lines that differ only at their ends share one regex.
    fn parts(&self) -> (&str, &[PatternToken], &str) {
        let (mut start, mut middle, mut end) = ("", self.tokens.as_slice(), "");
        if let [PatternToken { text, meaning: Meaning::Literal }, rest @ ..] = middle {
            (start, middle) = (text, rest);
        }
        if let [rest @ .., PatternToken { text, meaning: Meaning::Literal }] = middle {
            (middle, end) = (rest, text);
        }
        (start, middle, end)
    }

    fn could_start_with(&self, mut known: &str) -> bool {
        for token in &self.tokens {
            let rest = match token.meaning {
                _ if token.text.starts_with(known) => return true,
                Meaning::Any | Meaning::Value(_) | Meaning::Number(_) => return true,
                Meaning::Control(c) => known.strip_prefix(c).or(known.strip_prefix(&token.text)),
                Meaning::Literal => known.strip_prefix(&token.text),
            };
            let Some(rest) = rest else { return false };
            known = rest;
        }
        known.is_empty()
    }
}

fn regex_of(tokens: &[PatternToken], line: &str) -> String {
    (tokens.iter().enumerate())
        .map(|(index, token)| match token.meaning {
            Meaning::Literal => token.regex(),
            _ => format!("(?<token{index}>{})", token.regex_for(line)),
        })
        .collect()
}

/// Compiles `body` to match a whole text. The cache is bounded, since a regex takes tens of kilobytes.
pub fn anchored(body: &str) -> Option<Rc<Regex>> {
    const MOST_KEPT: usize = 512;
    thread_local! {
        static COMPILED: RefCell<HashMap<String, Option<Rc<Regex>>>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.get(body) {
            return regex.clone();
        }
        if compiled.len() == MOST_KEPT {
            compiled.clear();
        }
        let regex = RegexBuilder::new(&format!("^{body}$")).size_limit(1 << 30).build();
        compiled.entry(body.into()).or_insert(regex.ok().map(Rc::new)).clone()
    })
}

/// The words of a line, one space apart.
pub fn squeeze(line: &str) -> String {
    line.split_whitespace().flat_map(|word| [" ", word]).skip(1).collect()
}

pub fn tokenize(mut rest: &str, strictness: &Strictness) -> Vec<PatternToken> {
    let mut tokens: Vec<PatternToken> = Vec::new();
    while let Some(first) = rest.chars().next() {
        let (length, meaning) =
            special_token(rest, strictness).unwrap_or((first.len_utf8(), Meaning::Literal));
        let (text, after) = rest.split_at(length);
        match tokens.last_mut() {
            Some(last) if last.meaning == Meaning::Literal && meaning == Meaning::Literal => {
                last.text.push_str(text);
            }
            _ => tokens.push(PatternToken { text: text.to_string(), meaning }),
        }
        rest = after;
    }
    match strictness.rounding {
        Rounding::Exact => tokens,
        rounding => tokens.into_iter().flat_map(|token| with_numbers(token, rounding)).collect(),
    }
}

/// Cuts the numbers out of a literal token.
fn with_numbers(token: PatternToken, rounding: Rounding) -> Vec<PatternToken> {
    if token.meaning != Meaning::Literal {
        return vec![token];
    }
    let piece = |text: &str, meaning| PatternToken { text: text.into(), meaning };
    let (mut pieces, mut done) = (Vec::new(), 0);
    for range in number::find(&token.text) {
        pieces.push(piece(&token.text[done..range.start], Meaning::Literal));
        done = range.end;
        pieces.push(piece(&token.text[range], Meaning::Number(rounding)));
    }
    pieces.push(piece(&token.text[done..], Meaning::Literal));
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}

fn special_token(text: &str, strictness: &Strictness) -> Option<(usize, Meaning)> {
    match text.as_bytes() {
        [b'.', b'.', b'.', ..] if strictness.dots != Dots::Literal => Some((3, Meaning::Any)),
        [b'^', letter @ b'?'..=b'_', ..] => Some((2, Meaning::Control((letter ^ 0x40) as char))),
        [b'<', rest @ ..] => {
            let end = rest.iter().take(LONGEST_PLACEHOLDER).position(|&byte| byte == b'>')?;
            Some((end + 2, Meaning::Value(strictness.placeholders.parse(&text[1..=end])?)))
        }
        _ => None,
    }
}
