//! Finds a phrase in a paragraph, whatever its case, emphasis, quotes or line breaks.

use crate::text::regex;

/// A paragraph as its [`words`], so that many phrases can be looked for in it.
#[derive(Clone, Debug)]
pub struct Paragraph {
    first_line: usize,
    /// The words, with a space before and after each.
    text: String,
    /// Where each of the paragraph's lines starts in `text`.
    line_starts: Vec<usize>,
}

/// The parts of a phrase between its `...`, each spelled as in a [`Paragraph`].
pub struct Phrase(Vec<String>);

impl Phrase {
    pub fn new(phrase: &str) -> Self {
        let spelled = |part| format!(" {}", String::from_iter(words(part).map(|word| word + " ")));
        Self(phrase.split("...").map(spelled).collect())
    }
}

impl Paragraph {
    pub fn new(first_line: usize, paragraph: &str) -> Self {
        let (mut text, mut line_starts) = (String::from(" "), Vec::new());
        for line in paragraph.lines() {
            line_starts.push(text.len());
            text.extend(words(line).map(|word| word + " "));
        }
        Self { first_line, text, line_starts }
    }

    /// The line of the page on which `phrase` starts.
    pub fn find(&self, phrase: &Phrase) -> Option<usize> {
        let (mut from, mut start) = (0, None);
        for part in &phrase.0 {
            let found = from + self.text[from..].find(part)?;
            start.get_or_insert(found + 1);
            // The space after one part is also the space before the next.
            from = found + part.len() - 1;
        }
        let row = self.line_starts.partition_point(|&line| line <= start.unwrap_or(0));
        Some(self.first_line + row.saturating_sub(1))
    }
}

/// The words of `text` in lower case. Signs, decimal points and comparison operators are kept, because they
/// change what a sentence claims.
fn words(text: &str) -> impl Iterator<Item = String> {
    regex!(r"(?:\B[-−])?[0-9]+(?:\.[0-9]+)*[\p{Alphabetic}\p{N}]*|[\p{Alphabetic}\p{N}]+| (?:[<>]=?|!=|[≤≥≠]) ")
        .find_iter(text.trim_start_matches([' ', '>']))
        .map(|word| word.as_str().trim().to_lowercase())
}

#[test]
fn a_sign_a_decimal_or_an_operator_is_no_punctuation() {
    let finds = |paragraph| Paragraph::new(1, paragraph).find(&Phrase::new("n < 5")).is_some();
    assert!(["So *N* < 5.", "> `n` < 5, always"].into_iter().all(finds));
    assert!(!["n > 5", "n < -5", "n < 5.5", "n <= 5"].into_iter().any(finds));
}
