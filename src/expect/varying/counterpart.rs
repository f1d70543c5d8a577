//! Finds the values in a notebook's stored line that correspond to the varying values of a printed line.

use std::ops::Range;

use super::{Found, Shape, bare_durations, folder, shaped_values};

/// The most bytes that a value can have, unless it is a folder.
const LONGEST_VALUE: usize = 64;

/// The text in the `stored` line that corresponds to each of the `values` in the `line` of
/// `printed`. `None` if the rest of the two lines does not agree.
pub fn values_in<'a>(
    mut stored: &'a str,
    printed: &str,
    line: Range<usize>,
    values: &[Found],
) -> Option<Vec<&'a str>> {
    stored = strip_words(stored, &printed[line.start..values.first()?.range.start])?;
    let mut all = Vec::new();
    for (place, value) in values.iter().enumerate() {
        let next = values.get(place + 1);
        let words = &printed[value.range.end..next.map_or(line.end, |next| next.range.start)];
        let rest_after = |length: usize| {
            let rest = strip_words(&stored[length..], words)?;
            (next.is_some() || rest.is_empty()).then_some((length, rest))
        };
        let own = &printed[value.range.clone()];
        let (length, rest) = match value.shape {
            Shape::Folder => {
                folder::lengths(own, stored, words).into_iter().find_map(rest_after)?
            }
            shape => rest_after(length_of(shape, own, stored)?)?,
        };
        all.push(&stored[..length]);
        stored = rest;
    }
    Some(all)
}

/// Strips `words` from the start of `stored`. Spaces, table borders, case and digits may differ
/// here, since the comparison that follows reports or forgives those differences.
fn strip_words<'a>(mut stored: &'a str, words: &str) -> Option<&'a str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_gap = |c: char| c.is_whitespace() || "|│┆".contains(c);
    let mut words = words.trim_start_matches(is_gap);
    while let Some(next) = words.chars().next() {
        stored = stored.trim_start_matches(is_gap);
        (stored, words) = if is_digit(next) {
            (
                stored.strip_prefix(is_digit)?.trim_start_matches(is_digit),
                words.trim_start_matches(is_digit),
            )
        } else {
            (
                stored.strip_prefix(|c: char| c.eq_ignore_ascii_case(&next))?,
                &words[next.len_utf8()..],
            )
        };
        words = words.trim_start_matches(is_gap);
    }
    Some(stored.trim_start_matches(is_gap))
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
