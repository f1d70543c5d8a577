//! Reads, from a stored line, the values that stand where a printed line has its own.

use std::ops::Range;

use super::{Found, Shape, bare_durations, shaped_values};
use crate::text::regex;

/// No value but a folder is longer.
const LONGEST_VALUE: usize = 64;

/// `None` unless `stored` reads like the `line` of `printed` that has these `values`.
pub fn values_in<'a>(
    mut stored: &'a str,
    printed: &str,
    line: Range<usize>,
    values: &[Found],
) -> Option<Vec<&'a str>> {
    stored = after(stored, &printed[line.start..values.first()?.range.start])?;
    let mut all = Vec::new();
    for (place, value) in values.iter().enumerate() {
        let next = values.get(place + 1);
        let words = &printed[value.range.end..next.map_or(line.end, |next| next.range.start)];
        let rest_after = |length: usize| {
            let rest = after(&stored[length..], words)?;
            (next.is_some() || rest.is_empty()).then_some((length, rest))
        };
        let (length, rest) = match value.shape {
            Shape::Folder => lengths_of_folder(stored, words).find_map(rest_after)?,
            shape => rest_after(length_of(shape, &printed[value.range.clone()], stored)?)?,
        };
        all.push(&stored[..length]);
        stored = rest;
    }
    Some(all)
}

/// What follows `words` at the start of `stored`. Spaces and other numbers may differ here, so
/// that the comparison can name them.
fn after<'a>(mut stored: &'a str, words: &str) -> Option<&'a str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut words = words.trim_start();
    while let Some(next) = words.chars().next() {
        stored = stored.trim_start();
        (stored, words) = if is_digit(next) {
            (
                stored.strip_prefix(is_digit)?.trim_start_matches(is_digit),
                words.trim_start_matches(is_digit),
            )
        } else {
            (stored.strip_prefix(next)?, &words[next.len_utf8()..])
        };
        words = words.trim_start();
    }
    Some(stored.trim_start())
}

/// The length of the value that `stored` starts with, if it is of the same kind as `own`.
fn length_of(shape: Shape, own: &str, stored: &str) -> Option<usize> {
    let start = &stored[..stored.floor_char_boundary(LONGEST_VALUE)];
    let found = match shape {
        Shape::BareDuration => bare_durations(start, &[]).into_iter().next(),
        _ => shaped_values(start, 0).next(),
    };
    let found = found.filter(|found| found.range.start == 0)?;
    let whole_digits = |text: &str| text.split('.').next().map_or(0, str::len);
    let other = &start[found.range.clone()];
    let is_alike = match shape {
        Shape::Epoch => found.shape == shape && whole_digits(own) == whole_digits(other),
        Shape::Id => matches!(found.shape, Shape::Id | Shape::Epoch) && !other.contains('.'),
        Shape::Uuid => found.shape == shape && own.len() == other.len(),
        Shape::BareDuration => own.contains(':') == other.contains(':'),
        _ => found.shape == shape,
    };
    is_alike.then_some(found.range.end)
}

/// The lengths at which a folder at the start of `stored` may end, shortest first.
fn lengths_of_folder<'a>(stored: &'a str, words: &'a str) -> impl Iterator<Item = usize> {
    // A name may have single spaces in it, and none of the signs that part a path from a sentence.
    let path = regex!(
        r#"^(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\'"(),;:<>|\[\]{}]+(?: [^\s/\\'"(),;:<>|\[\]{}]+){0,3})+"#
    );
    let path = path.find(&stored[..stored.floor_char_boundary(1000)]).map_or("", |it| it.as_str());
    let is_file = |folder: &str| {
        regex!(r"(?i)\.(?:csv|tsv|parquet|avro|orc|jsonl?|txt|db|sqlite3?|duckdb|py|ipynb|log|xlsx?|zip|gz|ya?ml|toml|png|pkl)\b[^/\\]*$")
            .is_match(folder)
    };
    let ends = path.char_indices().skip(2).map(|(end, _)| end).chain([path.len()]);
    ends.filter(move |&end| {
        let cuts_a_word = path[end..].starts_with(char::is_alphanumeric);
        end > 1
            && !cuts_a_word
            && !path[..end].ends_with(' ')
            && (words.starts_with('/') || !is_file(&path[..end]))
    })
}
