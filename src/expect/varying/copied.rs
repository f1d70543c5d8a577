//! Finds what this run printed where a page shows a value that its readers are to copy.

use std::collections::{HashMap, HashSet};

use super::stored::counterparts;
use super::{Found, MOST_VALUES, Shape, find};
use crate::text::regex;

const COPYABLE: [Shape; 4] = [Shape::Uuid, Shape::Id, Shape::Epoch, Shape::Time];
/// The most paths that are read from one block, and from one output.
const MOST_PATHS: usize = 1000;

/// The ids and times of `text`.
pub fn copyable(text: &str) -> Vec<Found> {
    // Most code has no such value, and the pattern for them takes a while to compile.
    if !text.as_bytes().windows(4).any(|four| four.iter().all(u8::is_ascii_hexdigit)) {
        return Vec::new();
    }
    let mut all = find(text, &[]);
    all.retain(|it| COPYABLE.contains(&it.shape));
    all
}

/// Normalises a time to have a space after its date and no zone, since code may spell these
/// differently from the output. Any other value is returned as it is.
pub fn spelled_plainly(value: &str) -> String {
    match regex!(r"\A([0-9-]{10})[T ]([0-9:.,]+)").captures(value) {
        Some(time) => format!("{} {}", &time[1], &time[2]),
        None => value.into(),
    }
}

/// Maps the ids, times and paths that the page shows to those that this run printed.
#[derive(Default)]
pub struct Copies {
    /// By the page's value: this run's value, and whether the pair comes from a listing, whose
    /// order may be chance.
    values: HashMap<String, (String, bool)>,
    /// Each path that contains an id, as the page shows it and as this run printed it.
    paths: Vec<(String, String)>,
}

impl Copies {
    /// Pairs the values in `block` with those that its step `printed`. `folders` are the run's own folders.
    pub fn learn(&mut self, block: &str, printed: &str, folders: &[&str]) {
        let (shown, own) = (distinct(block), distinct(printed));
        if own.len() > MOST_VALUES {
            return;
        }
        let mut pairs = counterparts(printed, block, folders);
        // A block that is false in other ways still shows its values in their order.
        for kind in COPYABLE {
            let of_kind = |all: &[(Shape, &'_ str)]| -> Vec<String> {
                all.iter()
                    .filter(|(shape, _)| *shape == kind)
                    .map(|(_, it)| it.to_string())
                    .collect()
            };
            let (shown, own) = (of_kind(&shown), of_kind(&own));
            if shown.len() == own.len() {
                pairs.extend(shown.into_iter().zip(own).map(|(shown, own)| (shown, own, true)));
            }
        }
        // A value that is on both sides is a constant, and maps to itself wherever it appears.
        let printed_values: HashSet<&str> = own.iter().map(|it| it.1).collect();
        let constants = shown.iter().filter(|(_, it)| printed_values.contains(it));
        let constants = constants.map(|(_, it)| (it.to_string(), it.to_string(), false));
        for (shown, own, is_listed) in constants.chain(pairs) {
            let shown = spelled_plainly(&shown);
            if self.values.get(&shown).is_none_or(|(_, was_listed)| *was_listed && !is_listed) {
                self.values.insert(shown, (spelled_plainly(&own), is_listed));
            }
        }
        let own_paths = Vec::from_iter(paths(printed).take(MOST_PATHS).map(|it| it.as_str()));
        for path in paths(block).take(MOST_PATHS).map(|it| it.as_str()) {
            // Only the end of the name is matched, since the folder and a file's sequence number may differ.
            let own =
                self.end_of(path).and_then(|end| own_paths.iter().find(|it| it.ends_with(&end)));
            self.paths.extend(own.map(|own| (path.into(), own.to_string())));
        }
    }

    /// The file name of `path` from its first id onwards, with this run's ids in place of the page's.
    fn end_of(&self, path: &str) -> Option<String> {
        let name = self.values_in(path.rsplit('/').next()?, &mut Vec::new());
        Some(name[copyable(&name).first()?.range.start..].into())
    }

    /// `code` with this run's values. `made` gets each change: the page's text, and the run's.
    pub fn written_into(&self, code: &str, made: &mut Vec<(String, String)>) -> String {
        let (mut written, mut done) = (String::new(), 0);
        for typed in paths(code) {
            if let Some(own) = self.own_path(typed.as_str()).filter(|own| *own != typed.as_str()) {
                written.extend([&self.values_in(&code[done..typed.start()], made), own]);
                made.push((typed.as_str().into(), own.into()));
                done = typed.end();
            }
        }
        written + &self.values_in(&code[done..], made)
    }

    /// This run's path for the path `typed` in the code. A reader may copy a whole path, or only
    /// its last parts.
    fn own_path(&self, typed: &str) -> Option<&str> {
        self.paths.iter().find_map(|(shown, own)| match shown.strip_suffix(typed)? {
            rest if rest.ends_with('/') && !typed.starts_with('/') => {
                let slash = own.rmatch_indices('/').nth(typed.matches('/').count())?.0;
                Some(&own[slash + 1..])
            }
            rest if !rest.trim_end_matches('/').contains('/') => own.strip_prefix(rest),
            _ => None,
        })
    }

    fn values_in(&self, code: &str, made: &mut Vec<(String, String)>) -> String {
        let (mut written, mut done) = (String::new(), 0);
        for Found { range, .. } in copyable(code) {
            let typed = &code[range.clone()];
            let plain = spelled_plainly(typed);
            if let Some((own, _)) = self.values.get(&plain).filter(|(own, _)| *own != plain) {
                let separator = if typed.contains('T') { "T" } else { " " };
                let own = own.replacen(' ', separator, 1) + &typed[plain.len()..];
                written.extend([&code[done..range.start], &own]);
                made.push((typed.into(), own));
                done = range.end;
            }
        }
        written + &code[done..]
    }
}

fn distinct(text: &str) -> Vec<(Shape, &str)> {
    let mut seen = HashSet::new();
    let values = copyable(text).into_iter().map(|it| (it.shape, &text[it.range]));
    values.filter(|(_, value)| seen.insert(*value)).collect()
}

/// The file paths in `text` whose names contain an id. They have no quotes, spaces or other
/// characters that are special in code, so they are safe to write into it.
fn paths(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    regex!(r"(?:[-\w.:%+@]*/(?:[-\w.:%+@=]*/)*)?[-\w.]*[0-9a-f]{10}[-\w.]*\.[a-z]+").find_iter(text)
}
