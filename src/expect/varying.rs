//! Values that may change on every run, and how a notebook's stored ones stand for this run's.

use std::collections::HashMap;

use chrono::NaiveDateTime;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::placeholder::{DATE_TIME, UUID};
use crate::text::regex;

const DURATION: &str = r"\b[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)? ?(?:[nµμum]?s|secs?|seconds?)\b";
const BARE_UUID: &str = r"\b[0-9a-f]{32}\b";
/// As pandas shows a column of snapshot ids that has a null in it.
const ID_AS_FLOAT: &str = r"\b[0-9]\.[0-9]+e\+1[4-8]\b";
const DATE: &str = r"\b[0-9]{4}-[0-9]{2}-[0-9]{2}\b";
/// On Linux, macOS and Windows.
const TEMP_PATH: &str = r"(?:/tmp/|/var/folders/\S+/T/|AppData\\+Local\\+Temp\\+)[-\w.]+";
const MOST_VALUES: usize = 5000;
const DAY: i64 = 24 * 60 * 60;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Folder,
    Uuid,
    Time,
    Address,
    Duration,
    /// Ten digits or more: an id, or a time since 1970.
    Number,
    Date,
}

/// A value in some output that has one of those shapes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Varying {
    pub shape: Shape,
    pub text: String,
}

/// All that have such a shape, whether or not they vary. `folders` matches the run's own.
pub fn candidates(text: &str, folders: &Regex) -> Vec<Varying> {
    use Shape::*;
    const SHAPES: [Shape; 7] = [Uuid, Time, Address, Duration, Number, Folder, Date];
    let others = regex!(&format!(
        r"({UUID}|{BARE_UUID})|({DATE_TIME}|datetime\([0-9]{{4}}(?:, [0-9]+){{4,6}})|(\b0x[0-9a-fA-F]{{6,16}}\b)|({DURATION})|({ID_AS_FLOAT}|[0-9]{{10,}}(?:\.[0-9]+)?)|({TEMP_PATH})|({DATE})"
    ));
    let own =
        folders.find_iter(text).map(|found| Varying { shape: Folder, text: found.as_str().into() });
    let rest =
        folders.split(text).flat_map(|part| others.captures_iter(part)).filter_map(|found| {
            let (_, shape) = (1..).zip(SHAPES).find(|(group, _)| found.get(*group).is_some())?;
            Some(Varying { shape, text: found[0].into() })
        });
    own.chain(rest).take(MOST_VALUES).collect()
}

/// The moment that a value of that shape names, in seconds since 1970. Steps run in UTC.
pub fn seconds(shape: Shape, text: &str) -> Option<i64> {
    let digits = text.split('.').next()?;
    match shape {
        Shape::Number if matches!(digits.len(), 10 | 13 | 16) => digits[..10].parse().ok(),
        Shape::Time => {
            let text = text.replacen('T', " ", 1);
            let (time, _) = NaiveDateTime::parse_and_remainder(&text, "%Y-%m-%d %H:%M:%S").ok()?;
            Some(time.and_utc().timestamp())
        }
        _ => None,
    }
}

impl Varying {
    fn is_id(&self) -> bool {
        self.shape == Shape::Uuid || (self.shape == Shape::Number && self.text.len() > 16)
    }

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
            Shape::Date => DATE.into(),
            Shape::Address => "0x[0-9a-fA-F]{6,16}".into(),
            Shape::Duration => DURATION.into(),
            Shape::Number if digits < 14 => format!(r"[0-9]{{{digits}}}(?:\.[0-9]+)?"),
            Shape::Number => "[0-9]{10,20}".into(),
        }
    }
}

/// The id that a page stores for each id of this run.
#[derive(Clone, Default)]
pub struct StoredIds(HashMap<String, String>);

impl StoredIds {
    /// Whether one id would stand for two, or two for one.
    fn clash(&self, value: &Varying, stored: &str) -> bool {
        self.0.iter().any(|(own, theirs)| match *own == value.text {
            true => theirs != stored,
            false => value.is_id() && theirs == stored,
        })
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn written_into(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, (own, stored)| text.replace(own, stored))
    }
}

#[derive(Default)]
pub struct AsStored {
    pub text: String,
    /// The stored values that were put in.
    pub taken: Vec<String>,
    /// Only those whose pairing does not depend on the order of a listing.
    pub ids: StoredIds,
    /// A stored id that was left out, since the earlier ones rule it out.
    pub contradicted: Option<String>,
}

/// `printed` with the `stored` text's values in place of the `varying` ones.
///
/// One id stays one id, here and in the `earlier` cells. Times that are days apart stay so.
pub fn as_stored(
    printed: &str,
    stored: &str,
    varying: &[Varying],
    earlier: &StoredIds,
) -> AsStored {
    let mut longest_first: Vec<&Varying> = varying.iter().collect();
    longest_first.sort_by_key(|value| std::cmp::Reverse(value.text.len()));
    let texts: Vec<String> = longest_first.iter().map(|value| regex::escape(&value.text)).collect();
    let Some(any) = Regex::new(&texts.join("|")).ok().filter(|_| !varying.is_empty()) else {
        return AsStored { text: printed.into(), ..AsStored::default() };
    };
    let all: Vec<&str> = stored.lines().collect();
    let (mut result, mut here) = (AsStored::default(), StoredIds::default());
    let (mut lines, mut next, mut first_time) = (Vec::new(), 0, None);
    for line in printed.lines() {
        let values: Vec<&Varying> = any
            .find_iter(line)
            .filter_map(|found| varying.iter().find(|it| it.text == found.as_str()))
            .collect();
        let parts: Vec<&str> = any.split(line).collect();
        let pattern = counterpart(&parts, &values);
        let Some((pattern, (place, others))) = pattern.as_ref().and_then(|pattern| {
            let mut rest = all.iter().enumerate().skip(next);
            Some((pattern, rest.find_map(|(place, line)| Some((place, pattern.captures(line)?)))?))
        }) else {
            lines.push(line.to_string());
            continue;
        };
        next = place + 1;
        let is_listed = all.iter().filter(|line| pattern.is_match(line)).nth(1).is_some()
            || (line.contains(['[', '{']) && values.iter().filter(|it| it.is_id()).count() > 1);
        let mut text = parts[0].to_string();
        let others = others.iter().skip(1).flatten().map(|other| other.as_str());
        for ((value, other), part) in values.iter().zip(others).zip(&parts[1..]) {
            let is_sure_id = value.is_id() && !is_listed;
            let is_contradicted = is_sure_id && earlier.clash(value, other);
            let times = seconds(value.shape, &value.text).zip(seconds(value.shape, other));
            let is_displaced =
                times.is_some_and(|times| is_displaced(*first_time.get_or_insert(times), times));
            if is_contradicted || is_displaced || here.clash(value, other) {
                result.contradicted = result.contradicted.or(is_contradicted.then(|| other.into()));
                text.extend([&value.text, *part]);
                continue;
            }
            // Only times to the second are equal by chance.
            if value.is_id() || (value.shape == Shape::Number && value.text.len() > 12) {
                here.0.insert(value.text.clone(), other.into());
            }
            result.ids.0.extend(is_sure_id.then(|| (value.text.clone(), other.into())));
            result.taken.extend((other != value.text).then(|| other.to_string()));
            text.extend([other, part]);
        }
        lines.push(text);
    }
    result.taken.dedup();
    AsStored { text: lines.join("\n"), ..result }
}

/// Whether two times of this run are a day or more apart, and the stored two not as far. Each pair
/// is this run's and the stored one. A time zone can account for 15 hours.
fn is_displaced(first: (i64, i64), second: (i64, i64)) -> bool {
    let (own, stored) = (second.0 - first.0, second.1 - first.1);
    own.abs() >= DAY - 60 && (own - stored).abs() > DAY * 15 / 24
}

/// `text` with slashes in the paths that were stored on Windows.
pub fn with_slashes_in_paths(text: &str) -> String {
    let slashed = |path: &regex::Captures| regex!(r"\\+").replace_all(&path[0], "/").into_owned();
    regex!(r#"\b[A-Z]:\\[^\s'"]*"#).replace_all(text, slashed).into()
}

/// Matches a line that is `parts` with other values between them, and captures those.
fn counterpart(parts: &[&str], values: &[&Varying]) -> Option<Regex> {
    // Other numbers may be false, and that is for the comparison to say.
    let loosely = |part: &&str| {
        let spaced = regex!(r"\s+").replace_all(&regex::escape(part), r"\s*").into_owned();
        regex!("[0-9]+").replace_all(&spaced, "[0-9]+").into_owned()
    };
    values.first()?;
    let groups = values.iter().map(|value| format!("({})", value.regex())).chain([String::new()]);
    let pattern: String =
        parts.iter().map(loosely).zip(groups).flat_map(|(part, group)| [part, group]).collect();
    Regex::new(&format!(r"^\s*{pattern}\s*$")).ok()
}
