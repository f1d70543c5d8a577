//! Finds the line of a student's script that a wrong value comes from, by comparing the script with the
//! page's code.

use super::scripts::{MatchedScript, WantedKind};
use crate::course::Mismatch;
use crate::page::is_recorded;
use crate::text::{clip, has_word, regex};

/// One of the student's files, beside the page's code for it.
struct ScriptCopy<'a> {
    name: &'a str,
    own: &'a str,
    page: &'a str,
}

fn copies(parts: &[MatchedScript]) -> impl Iterator<Item = ScriptCopy<'_>> {
    let examples = parts.iter().filter(|part| part.wanted.kind != WantedKind::Exercise);
    examples.flat_map(|part| {
        let scripts = part.sources.iter().filter(|source| !is_recorded(&source.name));
        scripts.map(|it| ScriptCopy { name: &it.name, own: &it.text, page: &part.wanted.text })
    })
}

/// A sentence that points to the line of code behind one of a table's wrong rows.
pub fn mistyped_line(parts: &[MatchedScript], mismatches: &[Mismatch]) -> Option<String> {
    let explain = |copy: &ScriptCopy, mismatch: &Mismatch| match mismatch {
        Mismatch::Cell { key, expected, actual, .. } => {
            copy.other_value_in_row(key).or_else(|| copy.other_word(&actual.text, &expected.text))
        }
        Mismatch::Missing { key } => copy.lacking_line(key),
        Mismatch::Unexpected { key } if has_word(copy.page, key) => None,
        Mismatch::Unexpected { key } => {
            let (number, _) = lines_with(copy.own, key).next()?;
            Some(format!("Line {number} of {} has {key}, which the page does not have.", copy.name))
        }
        Mismatch::Repeated { key, .. } => {
            let numbers = Vec::from_iter(lines_with(copy.own, key).map(|(number, _)| number));
            let (&[first, second, ..], 1) = (&numbers[..], lines_with(copy.page, key).count())
            else {
                return None;
            };
            Some(format!("Lines {first} and {second} of {} both have {key}.", copy.name))
        }
        Mismatch::ColumnOrder { .. } => None,
    };
    mismatches.iter().find_map(|mismatch| copies(parts).find_map(|copy| explain(&copy, mismatch)))
}

/// A sentence that points to the line of code behind the first word in which `printed` differs from
/// `expected`.
pub fn mistyped_word(parts: &[MatchedScript], printed: &str, expected: &str) -> Option<String> {
    let words = |line| regex!(r"\w+(?:[-.]\w+)*").find_iter(line).map(|word| word.as_str());
    let (wrong, right) = words(printed).zip(words(expected)).find(|(one, other)| one != other)?;
    copies(parts).find_map(|copy| copy.other_word(wrong, right))
}

impl ScriptCopy<'_> {
    fn other_value_in_row(&self, key: &str) -> Option<String> {
        let values = |line: &str| -> Vec<String> {
            let plain = |word: &str| word.parse::<f64>().map_or(word.into(), |it| it.to_string());
            regex!(r"[-\w.:]+").find_iter(line).map(|word| plain(word.as_str())).collect()
        };
        let [own, page] = [self.own, self.page].map(|code| Vec::from_iter(lines_with(code, key)));
        // The lines can be compared only if each side has exactly one line with the key, and both have as
        // many values.
        let (&[(number, own)], &[(_, page)]) = (&own[..], &page[..]) else { return None };
        let (own, page) = (values(own), values(page));
        if own.len() != page.len() {
            return None;
        }
        let (wrong, right) = own.iter().zip(&page).find(|(one, other)| one != other)?;
        Some(format!(
            "Line {number} of {}, about {key}, has {wrong} where the page has {right}.",
            self.name
        ))
    }

    /// A sentence that points to the student's line that has `wrong` where the page's code has `right`.
    fn other_word(&self, wrong: &str, right: &str) -> Option<String> {
        let bare = |line: &str| line.replace([' ', '"', '\''], "");
        let is_the_pages = |line: &str| {
            let mut pages = lines_with(self.page, right).map(|(_, page)| bare(page));
            pages.any(|page| page != bare(line) && page == bare(&line.replace(wrong, right)))
        };
        let is_foreign =
            !has_word(self.page, wrong) && has_word(self.page, right) && !has_word(self.own, right);
        let (number, _) =
            lines_with(self.own, wrong).find(|(_, line)| is_foreign || is_the_pages(line))?;
        Some(format!("Line {number} of {} has {wrong} where the page has {right}.", self.name))
    }

    fn lacking_line(&self, key: &str) -> Option<String> {
        if lines_with(self.own, key).next().is_some() {
            return None;
        }
        let (_, line) = lines_with(self.page, key).next()?;
        Some(format!("{} lacks this line of the page: {}", self.name, clip(line.trim(), 200)))
    }
}

/// The number and the code of each line that has `word` outside a comment.
fn lines_with<'a>(code: &'a str, word: &str) -> impl Iterator<Item = (usize, &'a str)> {
    let lines = (1..).zip(code.lines().map(|line| line.split(" #").next().unwrap_or(line)));
    lines.filter(move |(_, line)| !line.starts_with('#') && has_word(line, word))
}
