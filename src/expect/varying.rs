//! Values that may change on every run, and how a notebook's stored ones stand for this run's.

use std::collections::HashMap;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::placeholder::{DATE_TIME, UUID};
use crate::text::regex;

const DURATION: &str = r"\b[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)? ?(?:[nµμum]?s|secs?|seconds?)\b";
const BARE_UUID: &str = r"\b[0-9a-f]{32}\b";
/// As pandas shows a column of snapshot ids that has a null in it.
const ID_AS_FLOAT: &str = r"\b[0-9]\.[0-9]+e\+1[4-8]\b";
const MOST_VALUES: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Folder,
    Uuid,
    Time,
    Address,
    Duration,
    /// Ten digits or more: an id, or a time since 1970.
    Number,
}

/// A value in some output that has one of those shapes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Varying {
    pub shape: Shape,
    pub text: String,
}

/// All that have such a shape, whether or not they vary. `folders` matches the run's own.
pub fn candidates(text: &str, folders: &Regex) -> Vec<Varying> {
    const SHAPES: [Shape; 6] =
        [Shape::Uuid, Shape::Time, Shape::Address, Shape::Duration, Shape::Number, Shape::Folder];
    let others = regex!(&format!(
        r"({UUID}|{BARE_UUID})|({DATE_TIME}|datetime\([0-9]{{4}}(?:, [0-9]+){{4,6}})|(\b0x[0-9a-fA-F]{{6,16}}\b)|({DURATION})|({ID_AS_FLOAT}|[0-9]{{10,}}(?:\.[0-9]+)?)|(/tmp/[-\w.]+)"
    ));
    let own = folders
        .find_iter(text)
        .map(|found| Varying { shape: Shape::Folder, text: found.as_str().into() });
    let rest =
        folders.split(text).flat_map(|part| others.captures_iter(part)).filter_map(|found| {
            let (_, shape) = (1..).zip(SHAPES).find(|(group, _)| found.get(*group).is_some())?;
            Some(Varying { shape, text: found[0].into() })
        });
    own.chain(rest).take(MOST_VALUES).collect()
}

impl Varying {
    /// What another run's value may look like.
    fn regex(&self) -> String {
        let digits = self.text.split('.').next().map_or(0, str::len);
        match self.shape {
            Shape::Folder => r#"(?:[A-Za-z]:)?[/\\][^'"]*?"#.into(),
            Shape::Uuid if self.text.contains('-') => UUID.into(),
            Shape::Uuid => BARE_UUID.into(),
            Shape::Number if self.text.contains('e') => ID_AS_FLOAT.into(),
            Shape::Time if self.text.starts_with("datetime") => {
                r"datetime\([0-9]{4}(?:, [0-9]+){4,6}".into()
            }
            Shape::Time => DATE_TIME.into(),
            Shape::Address => "0x[0-9a-fA-F]{6,16}".into(),
            Shape::Duration => DURATION.into(),
            Shape::Number if digits < 14 => format!(r"[0-9]{{{digits}}}(?:\.[0-9]+)?"),
            Shape::Number => "[0-9]{10,20}".into(),
        }
    }
}

/// `printed` with the `stored` text's values in place of the `varying` ones, and those values.
///
/// One id stays one id: two that differ cannot stand for the same, nor the other way round.
pub fn as_stored(printed: &str, stored: &str, varying: &[Varying]) -> (String, Vec<String>) {
    let mut longest_first: Vec<&Varying> = varying.iter().collect();
    longest_first.sort_by_key(|value| std::cmp::Reverse(value.text.len()));
    let texts: Vec<String> = longest_first.iter().map(|value| regex::escape(&value.text)).collect();
    let Some(any) = Regex::new(&texts.join("|")).ok().filter(|_| !varying.is_empty()) else {
        return (printed.into(), Vec::new());
    };
    let mut stored: Vec<&str> = stored.lines().collect();
    let (mut ids, mut taken): (HashMap<&str, &str>, Vec<String>) = Default::default();
    let mut lines = Vec::new();
    for line in printed.lines() {
        let values: Vec<&Varying> = any
            .find_iter(line)
            .filter_map(|found| varying.iter().find(|it| it.text == found.as_str()))
            .collect();
        let parts: Vec<&str> = any.split(line).collect();
        let Some((place, others)) = counterpart(&parts, &values, &stored) else {
            lines.push(line.to_string());
            continue;
        };
        stored.drain(..=place);
        let mut text = parts[0].to_string();
        for ((value, other), part) in values.iter().zip(others).zip(&parts[1..]) {
            let is_id = value.shape == Shape::Uuid
                || (value.shape == Shape::Number && value.text.len() > 16);
            // Only times to the second are equal by chance.
            let is_unique = is_id || (value.shape == Shape::Number && value.text.len() > 12);
            let clashes = ids.iter().any(|(own, theirs)| match *own == value.text {
                true => *theirs != other,
                false => is_id && *theirs == other,
            });
            if is_unique && !clashes {
                ids.insert(&value.text, other);
            }
            taken.extend((!clashes && other != value.text).then(|| other.to_string()));
            text.extend([if clashes { &value.text } else { other }, part]);
        }
        lines.push(text);
    }
    taken.dedup();
    (lines.join("\n"), taken)
}

/// The first line that is `parts` with other values between them: its place, and those values.
fn counterpart<'a>(
    parts: &[&str],
    values: &[&Varying],
    lines: &[&'a str],
) -> Option<(usize, Vec<&'a str>)> {
    // Other numbers may be false, and that is for the comparison to say.
    let loosely = |part: &&str| {
        let spaced = regex!(r"\s+").replace_all(&regex::escape(part), r"\s*").into_owned();
        regex!("[0-9]+").replace_all(&spaced, "[0-9]+").into_owned()
    };
    values.first()?;
    let groups = values.iter().map(|value| format!("({})", value.regex())).chain([String::new()]);
    let pattern: String =
        parts.iter().map(loosely).zip(groups).flat_map(|(part, group)| [part, group]).collect();
    let pattern = Regex::new(&format!(r"^\s*{pattern}\s*$")).ok()?;
    lines.iter().enumerate().find_map(|(place, line)| {
        Some((
            place,
            pattern.captures(line)?.iter().skip(1).flatten().map(|value| value.as_str()).collect(),
        ))
    })
}
