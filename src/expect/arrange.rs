//! Rearranges output to match the page where a student could see either arrangement: the columns of
//! `ls`, the order of a set, and the interleaving of stdout and stderr.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use super::lines::clean;
use super::pattern::{Meaning, Pattern, PatternToken};
use super::{Spacing, Strictness};
use crate::syntax::python;
use crate::text::regex;

/// The limit on the names of one folder, the `{…}` pairs of one text, and the lines of stderr that
/// are searched for one line of the page.
const MOST_ITEMS: usize = 1000;

/// `output` with the names of one `ls` in the columns that `page` shows them in.
pub fn in_columns(output: &str, listing: &str, page: &str, strictness: &Strictness) -> String {
    let loose = Strictness { spacing: Spacing::Loose, ..strictness.clone() };
    let page: Vec<(&str, Pattern)> =
        page.lines().map(|line| (line, Pattern::parse(line, &loose))).collect();
    let mut text = format!("\n{output}");
    for folder in listing.split("\n\n") {
        // When `ls` lists several folders, each starts with a heading such as `data:`.
        let names: Vec<&str> = folder.lines().skip_while(|line| line.ends_with(':')).collect();
        let heights = if names.len() > MOST_ITEMS { 0..0 } else { 1..names.len() + 1 };
        let in_columns =
            |names: &[&str]| heights.clone().find_map(|height| rows(names, height, &page));
        // Most people's locale sorts by the letters alone, whatever their case.
        let mut by_letters = names.clone();
        if names.is_sorted() {
            by_letters.sort_by_cached_key(|name| {
                name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
            });
        }
        if let Some(rows) = in_columns(&names).or_else(|| in_columns(&by_letters)) {
            let [plain, in_rows] =
                [names.join("\n"), rows.join("\n")].map(|it| format!("\n{it}\n"));
            text = text.replacen(&plain, &in_rows, 1);
        }
    }
    text.split_off(1)
}

/// Lays `names` out column by column in `height` rows. `None` unless the page shows those rows.
fn rows(names: &[&str], height: usize, page: &[(&str, Pattern)]) -> Option<Vec<String>> {
    let row = |index: usize, (written, pattern): &(&str, Pattern)| {
        let cells = || names[index..].iter().step_by(height);
        let plain = cells().copied().collect::<Vec<_>>().join("  ");
        let quoted = || cells().map(|name| as_gnu_shows(name)).collect::<Vec<_>>().join("  ");
        let text = if pattern.fits_text(&plain) { plain } else { quoted() };
        (!pattern.says_nothing() && pattern.fits_text(&text)).then(|| spaced_as(written, &text))
    };
    page.windows(height)
        .find_map(|lines| lines.iter().enumerate().map(|(index, line)| row(index, line)).collect())
}

fn as_gnu_shows(name: &str) -> String {
    if name.contains([' ', '(', '&', '=']) { format!("'{name}'") } else { name.into() }
}

/// The words of `text` with the spacing of `model`, if both have the same number of words.
fn spaced_as(model: &str, text: &str) -> String {
    if model.split_whitespace().count() != text.split_whitespace().count() {
        return text.into();
    }
    let mut words = text.split_whitespace();
    regex!(r"\S+").replace_all(model, |_: &regex::Captures| words.next().unwrap_or("")).into()
}

/// `output` with the members of each Python set in the order that `page` gives them.
///
/// A set that `code` spells out in a string is text, and stays as it is.
pub fn with_sets_in_order(output: &str, page: &str, code: &str) -> String {
    let mut written: HashMap<_, VecDeque<&str>> = HashMap::new();
    for set in braces(page).into_iter().map(|range| &page[range]) {
        if let Some(key) = set_key(set) {
            written.entry(key).or_default().push_back(set);
        }
    }
    if written.is_empty() {
        return output.into();
    }
    let strings = python::outline(code).unwrap_or_default().strings;
    let (mut text, mut done) = (String::new(), 0);
    for range in braces(output) {
        let printed = &output[range.clone()];
        if range.start >= done
            && let Some(same) = set_key(printed).and_then(|key| written.get_mut(&key)?.pop_front())
            && !strings.iter().any(|string| string.contains(printed))
        {
            text.extend([&output[done..range.start], same]);
            done = range.end;
        }
    }
    text + &output[done..]
}

/// A key that is equal for two Python values whose texts differ only in the order of their sets.
fn set_key(text: &str) -> Option<(String, Vec<u8>)> {
    // Python puts a space or a line break after a comma. Other programs print `{1,2}`, where the
    // order matters.
    if !text.contains(", ") && !text.contains(",\n") {
        return None;
    }
    let value = python::value(text)?;
    let mut bytes: Vec<u8> = regex!(r"\n *").replace_all(text, " ").bytes().collect();
    bytes.sort_unstable();
    Some((value, bytes))
}

/// Each `{…}` outside quotes, the outer ones first.
fn braces(text: &str) -> Vec<Range<usize>> {
    let tokens = regex!(r#"\B'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[{}]"#).find_iter(text);
    let (mut open, mut pairs) = (Vec::new(), Vec::new());
    for token in tokens {
        match token.as_str() {
            "{" => open.push(token.start()),
            "}" => pairs.extend(open.pop().map(|start| start..token.end())),
            _ => {}
        }
    }
    pairs.truncate(MOST_ITEMS);
    pairs.sort_by_key(|pair| pair.start);
    pairs
}

/// The lines of both streams, with those of `stderr` where `page` shows them.
///
/// Which stream comes first depends on buffers, so only the order within each is kept. Returns the
/// text, and the lines of `stderr` that the page does not show.
pub fn interleaved(
    stdout: &str,
    stderr: &str,
    page: &str,
    strictness: &Strictness,
) -> (String, String) {
    let (mut text, mut unshown) = (String::new(), String::new());
    let add = |text: &mut String, line: &str| text.extend([line, "\n"]);
    let mut printed = stdout.lines().skip_while(|line| line.trim().is_empty()).peekable();
    let mut errors = stderr.lines();
    let (mut is_after_gap, mut shows_an_error) = (false, false);
    for pattern in page.lines().map(|line| Pattern::parse(line.trim_end(), strictness)) {
        let fits = |line: &&str| pattern.fits_text(&clean(line));
        if pattern.is_gap() {
            is_after_gap = true;
            continue;
        }
        let error = errors.clone().take(MOST_ITEMS).position(|line| fits(&line));
        let is_next_error = error == Some(0) && pattern.literal() == Some("");
        match error {
            Some(index)
                if !printed.peek().is_some_and(fits)
                    && (is_next_error || has_own_text(&pattern)) =>
            {
                for (place, line) in errors.by_ref().take(index + 1).enumerate() {
                    add(
                        if is_after_gap || place == index { &mut text } else { &mut unshown },
                        line,
                    );
                }
                shows_an_error = true;
            }
            _ => {
                while let Some(line) = printed.next_if(|line| is_after_gap && !fits(line)) {
                    add(&mut text, line);
                }
                printed.next().into_iter().for_each(|line| add(&mut text, line));
            }
        }
        is_after_gap = false;
    }
    printed.for_each(|line| add(&mut text, line));
    errors.for_each(|line| {
        add(if is_after_gap && shows_an_error { &mut text } else { &mut unshown }, line)
    });
    (text, unshown)
}

/// Whether a line of `page` matches `line` and has text of its own, so that a bare wildcard does not count.
pub fn shows_line(page: &str, line: &str, strictness: &Strictness) -> bool {
    let line = clean(line);
    (page.lines().map(|written| Pattern::parse(written.trim_end(), strictness)))
        .any(|pattern| has_own_text(&pattern) && pattern.fits_text(&line))
}

fn has_own_text(pattern: &Pattern) -> bool {
    let is_word = |token: &PatternToken| {
        matches!(token.meaning, Meaning::Literal | Meaning::Number(_))
            && token.text.contains(char::is_alphanumeric)
    };
    pattern.tokens.iter().any(is_word) || pattern.literal().is_some_and(|text| !text.is_empty())
}
