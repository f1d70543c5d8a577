//! Replaces the values that change from run to run with placeholders.

use chrono::{NaiveDateTime, Utc};
use regex::Regex;

use super::atoms::{self, AtomKind};

/// A time this close to the clock was made by the run. A day covers every time zone.
const RECENT_SECONDS: i64 = 24 * 60 * 60;
/// A random 63-bit id has fewer digits about once in a million million.
const SHORTEST_SNAPSHOT_ID: usize = 7;

/// `text` without its UUIDs, its temp `folders`, the given snapshot ids and the given times.
///
/// Ids and times are named by the caller, so that a business value of the same shape stays.
pub fn redact(text: &str, folders: &Regex, snapshot_ids: &[i64], times_ms: &[i64]) -> String {
    let is_among = |word: &str, numbers: &[i64]| word.parse().is_ok_and(|n| numbers.contains(&n));
    (atoms::split(text, Some(folders)).into_iter())
        .map(|atom| match (atom.kind, &text[atom.range]) {
            (AtomKind::Folder, _) => "<path>",
            (AtomKind::Uuid, _) => "<uuid>",
            (AtomKind::Number, word) if is_among(word, snapshot_ids) => "<snapshot_id>",
            (AtomKind::Number, word) if is_among(word, times_ms) => "<timestamp>",
            (_, word) => word,
        })
        .collect()
}

/// The placeholder for an atom that was `first` in one run and `second` in the next.
pub fn placeholder_for(kind: AtomKind, first: &str, second: &str) -> Option<&'static str> {
    let changed = first != second;
    let is_id = |word: &str| word.len() >= SHORTEST_SNAPSHOT_ID && word.parse::<u64>().is_ok();
    match kind {
        AtomKind::Folder => Some("<path>"),
        AtomKind::Uuid if changed => Some("<uuid>"),
        AtomKind::DateTime if changed || is_recent_date(first) => Some("<timestamp>"),
        AtomKind::Number if is_recent_epoch(first) && is_recent_epoch(second) => {
            Some("<timestamp>")
        }
        AtomKind::Number
            if changed && is_id(first) && is_id(second) && first.len().max(second.len()) > 15 =>
        {
            Some("<snapshot_id>")
        }
        _ => None,
    }
}

fn is_recent(seconds: i64) -> bool {
    (Utc::now().timestamp() - seconds).abs() <= RECENT_SECONDS
}

fn is_recent_date(text: &str) -> bool {
    match NaiveDateTime::parse_and_remainder(&text.replacen('T', " ", 1), "%Y-%m-%d %H:%M") {
        Ok((time, _)) => is_recent(time.and_utc().timestamp()),
        // The `ls -l` form, which shows a time of day only for recent files.
        Err(_) => text.contains(':'),
    }
}

fn is_recent_epoch(text: &str) -> bool {
    let digits = text.split('.').next().unwrap_or(text);
    matches!(digits.len(), 10 | 13 | 16) && digits[..10].parse().is_ok_and(is_recent)
}
