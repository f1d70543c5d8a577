//! Finds a phrase in a paragraph, whatever its case, emphasis, quotes or line breaks.

use crate::text::regex;

/// The line of `paragraph`, counted from 0, on which `phrase` starts.
pub fn find(paragraph: &str, phrase: &str) -> Option<usize> {
    let mut text = String::from(" ");
    let mut line_starts = Vec::new();
    for line in paragraph.lines() {
        line_starts.push(text.len());
        text.extend(words(line).map(|word| word + " "));
    }
    let (mut from, mut start) = (0, None);
    for part in phrase.split("...") {
        let wanted: String = words(part).map(|word| word + " ").collect();
        let found = from + text[from..].find(&format!(" {wanted}"))?;
        start.get_or_insert(found + 1);
        from = found + wanted.len();
    }
    Some(line_starts.partition_point(|&line| line <= start.unwrap_or(0)).saturating_sub(1))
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
    let finds = |paragraph| find(paragraph, "n < 5").is_some();
    assert!(["So *N* < 5.", "> `n` < 5, always"].into_iter().all(finds));
    assert!(!["n > 5", "n < -5", "n < 5.5", "n <= 5"].into_iter().any(finds));
}
