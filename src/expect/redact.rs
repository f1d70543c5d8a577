//! Replaces the values that change from run to run with placeholders.

use chrono::Utc;
use regex::Regex;

use super::atoms::{self, AtomKind};
use super::varying::{Moment, ValueType};

/// A time this close to the clock was made by the run. A day covers every time zone.
const RECENT_SECONDS: i64 = 24 * 60 * 60;
/// A random 63-bit id has fewer digits about once in a million million.
const SHORTEST_SNAPSHOT_ID: usize = 7;

/// `text` with placeholders for its UUIDs, its temp `folders`, the given snapshot ids and the given times.
///
/// Ids and times are named by the caller, so that a business value of the same shape stays.
pub fn redact(text: &str, folders: &Regex, snapshot_ids: &[i64], times_ms: &[i64]) -> String {
    let is_among = |word: &str, numbers: &[i64]| word.parse().is_ok_and(|n| numbers.contains(&n));
    let redacted = |atom: atoms::Atom| {
        let word = &text[atom.range];
        match atom.kind {
            AtomKind::Folder => ValueType::Path.placeholder(),
            AtomKind::Uuid => ValueType::Uuid.placeholder(),
            AtomKind::Number if is_among(word, snapshot_ids) => ValueType::SnapshotId.placeholder(),
            AtomKind::Number if is_among(word, times_ms) => ValueType::Timestamp.placeholder(),
            _ => word.into(),
        }
    };
    atoms::split(text, Some(folders)).into_iter().map(redacted).collect()
}

/// The placeholder type for an atom, given its text in the `first` run and in the `second`. `None`
/// if it is not a known kind of varying value.
pub fn varying_type(kind: AtomKind, first: &str, second: &str) -> Option<ValueType> {
    let changed = first != second;
    let is_id = |word: &str| word.len() >= SHORTEST_SNAPSHOT_ID && word.parse::<u64>().is_ok();
    // `Moment` cannot parse the date column of `ls -l`, which has a time of day only for a recent file.
    let is_recent = |word: &str| match Moment::parse(word) {
        Some(moment) => (Utc::now().timestamp() - moment.seconds).abs() <= RECENT_SECONDS,
        None => word.contains(':'),
    };
    match kind {
        AtomKind::Folder => Some(ValueType::Path),
        AtomKind::Uuid if changed => Some(ValueType::Uuid),
        AtomKind::DateTime if changed || is_recent(first) => Some(ValueType::Timestamp),
        AtomKind::Number if is_recent(first) && is_recent(second) => Some(ValueType::Timestamp),
        AtomKind::Number
            if changed && is_id(first) && is_id(second) && first.len().max(second.len()) > 15 =>
        {
            Some(ValueType::SnapshotId)
        }
        _ => None,
    }
}
