//! Replaces the varying values of a run's output with the values that a notebook stores for them.

use std::collections::{HashMap, HashSet};

use super::moment::{Moment, MomentPair};
use super::{
    Evidence, Found, MOST_VALUES, Shape, Varying, bare_durations, counterpart, find, folder,
};
use crate::expect::rich::as_javascript_has_it;
use crate::expect::{Forgiven, Rule};

/// How many lines ahead a printed line's stored counterpart is looked for.
const LOOKAHEAD: usize = 200;

/// Maps this run's values to the values that a notebook's passing cells store for them, and back.
#[derive(Clone, Default)]
pub struct StoredValues {
    by_own: HashMap<String, String>,
    by_stored: HashMap<String, String>,
    /// The last printed date or time that lay within the run, paired with the value stored for it.
    now: Option<MomentPair>,
}

impl StoredValues {
    /// Whether `own` is already paired with another stored value or, if `is_unique`, `stored` is
    /// already paired with another value of this run.
    ///
    /// An id in a JSON output may be stored rounded, and is still the same id.
    fn clash(&self, own: &str, stored: &str, is_unique: bool) -> bool {
        let is_rounded =
            |one: &str, other: &str| as_javascript_has_it(one).is_some_and(|it| it == other);
        let is_other = |known: &String| {
            known != stored && !is_rounded(known, stored) && !is_rounded(stored, known)
        };
        self.by_own.get(own).is_some_and(is_other)
            || (is_unique && self.by_stored.get(stored).is_some_and(|known| known != own))
    }

    pub fn insert(&mut self, own: &str, stored: &str) {
        self.by_own.insert(own.into(), stored.into());
        self.by_stored.insert(stored.into(), own.into());
    }

    pub fn extend(&mut self, more: Self) {
        self.by_own.extend(more.by_own);
        self.by_stored.extend(more.by_stored);
        self.now = more.now.or(self.now.take());
    }

    /// `text` with each id of this run as the notebook stores it.
    pub fn written_into(&self, text: &str) -> String {
        let (mut written, mut done) = (String::new(), 0);
        for Found { range, .. } in find(text, &[]) {
            if let Some(stored) = self.by_own.get(&text[range.clone()]) {
                written.extend([&text[done..range.start], stored]);
                done = range.end;
            }
        }
        written + &text[done..]
    }
}

#[derive(Default)]
pub struct AsStored {
    /// The output, with stored values in place of those that a rule covers.
    pub text: String,
    pub forgiven: Forgiven,
    /// The reason, if a stored value was substituted that could not be confirmed.
    pub doubt: Option<String>,
    /// Some stored value has another width than the run's.
    pub moves_columns: bool,
    /// The output has more than [`MOST_VALUES`] varying values.
    pub is_past_limit: bool,
    /// The pairs that later cells must agree with. Ids from a listing are left out, since its order
    /// may be chance.
    pub lasting: StoredValues,
    /// The first stored id that was not substituted, because it contradicts the cells above.
    pub contradicted: Option<String>,
}

/// A value of the output, and what the page has in its place.
struct StoredCandidate<'a> {
    found: &'a Found,
    own: &'a str,
    stored: &'a str,
    varying: &'a Varying,
    /// The value's line has ids, and is one of several similar lines or holds a list. The pairing
    /// may then be chance.
    is_listed: bool,
}

/// `printed`, with the `stored` text's values in place of the `varying` ones.
pub fn as_stored(
    printed: &str,
    stored: &str,
    varying: &[Varying],
    earlier: &StoredValues,
) -> AsStored {
    let folders = varying.iter().filter(|value| value.shape == Shape::Folder);
    let mut found = find(printed, &Vec::from_iter(folders.map(|folder| folder.text.as_str())));
    found.extend(bare_durations(printed, &found));
    found.sort_by_key(|value| value.range.start);
    let evidence: HashMap<_, _> =
        varying.iter().map(|value| (value.text.as_str(), value)).collect();
    found.retain(|value| evidence.contains_key(&printed[value.range.clone()]));
    if found.len() > MOST_VALUES {
        return AsStored { is_past_limit: true, ..AsStored::default() };
    }
    let candidates = candidates(printed, stored, &found, &evidence);

    let mut result = AsStored::default();
    let now: Vec<MomentPair> =
        candidates.iter().filter(|it| it.is_now()).filter_map(StoredCandidate::moments).collect();
    result.lasting.now = now.last().cloned();
    let is_by_time = is_ordered_by_time(&candidates);
    let (mut here, mut done) = (StoredValues::default(), 0);
    for candidate in &candidates {
        let StoredCandidate { found, own, stored, .. } = *candidate;
        let rule = candidate.varying.shape.rule();
        let is_unique = matches!(rule, Rule::Id | Rule::Address) && found.shape != Shape::IdAsFloat;
        // Two short times, or two durations, can be equal by chance, so they need not be paired consistently.
        let is_held = is_unique
            || (rule == Rule::Folder && folder::before_cut(own).is_none())
            || (rule == Rule::Time && candidate.is_precise());
        let is_placed = !candidate.is_listed || (is_by_time && found.shape == Shape::Id);
        let is_lasting = is_unique && rule == Rule::Id && is_placed;
        if is_lasting && earlier.clash(own, stored, true) {
            result.contradicted.get_or_insert(stored.into());
            continue;
        }
        let fits = rule != Rule::Time || candidate.fits_in_time(&now, earlier);
        if !fits || (is_held && here.clash(own, stored, is_unique)) {
            continue;
        }
        here.insert(own, stored);
        if is_lasting {
            result.lasting.insert(own, stored);
        }
        if own != stored {
            result.doubt = result.doubt.or(candidate.doubt(printed, &now, earlier));
        }
        result.moves_columns |= own.len() != stored.len();
        result.forgiven.add(rule, stored, own);
        result.text.extend([&printed[done..found.range.start], stored]);
        done = found.range.end;
    }
    result.text.push_str(&printed[done..]);
    result
}

/// Whether a listing has a time for each snapshot, and both sides have those times in the same
/// order, as in a table's history. The position of an id in such a listing is not chance.
fn is_ordered_by_time(candidates: &[StoredCandidate]) -> bool {
    let times: Vec<&StoredCandidate> =
        candidates.iter().filter(|it| it.is_now() && it.is_precise()).collect();
    let ids: HashSet<&str> =
        candidates.iter().filter(|it| it.varying.shape == Shape::Id).map(|it| it.own).collect();
    let agree = |pair: &[&StoredCandidate]| {
        pair[0].own.cmp(pair[1].own) == pair[0].stored.cmp(pair[1].stored)
    };
    let runs_one_way =
        times.is_sorted_by(|a, b| a.own < b.own) || times.is_sorted_by(|a, b| a.own > b.own);
    times.len() >= ids.len() && runs_one_way && times.windows(2).all(agree)
}

/// Pairs the values of the two texts. Each item has the stored value, the printed value, and
/// whether they are in a listing.
pub(super) fn counterparts(
    printed: &str,
    stored: &str,
    folders: &[&str],
) -> Vec<(String, String, bool)> {
    let found = find(printed, folders);
    let any = Varying { shape: Shape::Id, text: String::new(), evidence: Evidence::Made };
    let all = found.iter().map(|value| (&printed[value.range.clone()], &any)).collect();
    let pair = |it: StoredCandidate| (it.stored.into(), it.own.into(), it.is_listed);
    candidates(printed, stored, &found, &all).into_iter().map(pair).collect()
}

/// Pairs each printed line that has `found` values with the next stored line that has the same text
/// around its values.
fn candidates<'a>(
    printed: &'a str,
    stored: &'a str,
    found: &'a [Found],
    evidence: &HashMap<&str, &'a Varying>,
) -> Vec<StoredCandidate<'a>> {
    let stored_lines: Vec<&str> = stored.lines().collect();
    let on_one_line =
        |one: &Found, next: &Found| !printed[one.range.end..next.range.start].contains('\n');
    let (mut all, mut next) = (Vec::new(), 0);
    for values in found.chunk_by(on_one_line) {
        let (first, last) = (values[0].range.start, values[values.len() - 1].range.end);
        let start = printed[..first].rfind('\n').map_or(0, |end| end + 1);
        let end = printed[last..].find('\n').map_or(printed.len(), |end| last + end);
        let read =
            |row: usize| counterpart::values_in(stored_lines[row], printed, start..end, values);
        let ahead = next..stored_lines.len().min(next + LOOKAHEAD);
        let Some((row, others)) = ahead.clone().find_map(|row| Some((row, read(row)?))) else {
            continue;
        };
        next = row + 1;
        let ids = values.iter().filter(|value| value.shape.rule() == Rule::Id).count();
        let mut nearby = row.saturating_sub(LOOKAHEAD)..ahead.end;
        let is_listed = (ids > 1 && printed[start..end].contains(['[', '{']))
            || (ids > 0 && nearby.any(|other| other != row && read(other).is_some()));
        all.extend(values.iter().zip(others).filter_map(|(found, stored)| {
            let own = &printed[found.range.clone()];
            Some(StoredCandidate { found, own, stored, varying: evidence.get(own)?, is_listed })
        }));
    }
    all
}

impl StoredCandidate<'_> {
    fn is_now(&self) -> bool {
        self.varying.evidence == Evidence::Now
    }

    fn is_precise(&self) -> bool {
        self.own.contains('.') || (self.own.len() > 12 && self.own.parse::<u64>().is_ok())
    }

    fn moments(&self) -> Option<MomentPair> {
        Some(MomentPair { own: Moment::parse(self.own)?, stored: Moment::parse(self.stored)? })
    }

    /// The clock readings that this value may have been computed from: those that the cell prints
    /// or, for a date in a cell that prints none, the last reading above.
    fn anchors<'p>(&self, now: &'p [MomentPair], earlier: &'p StoredValues) -> &'p [MomentPair] {
        if now.is_empty() && self.found.shape == Shape::Date { earlier.now.as_slice() } else { now }
    }

    /// Whether the stored time is plausible. A time that was computed from the clock must be as far
    /// from the stored clock reading as it is from this run's.
    fn fits_in_time(&self, now: &[MomentPair], earlier: &StoredValues) -> bool {
        // The date of `ls -l` has no year, so its distance from other times cannot be checked.
        let Some(pair) = self.moments() else { return Moment::parse(self.own).is_none() };
        if !pair.has_one_form() || self.own.contains('T') != self.stored.contains('T') {
            return false;
        }
        if self.is_now() {
            // Two readings of the clock may have been any time apart for the author.
            let is_bound = |other: &&MomentPair| {
                pair.own.shares_reading_with(&other.own)
                    || (pair.own.is_date() && other.own.is_date())
            };
            return now
                .iter()
                .take(LOOKAHEAD)
                .find(is_bound)
                .is_none_or(|first| pair.keeps_distance_from(first));
        }
        let anchors = self.anchors(now, earlier);
        anchors.is_empty()
            || anchors.iter().take(LOOKAHEAD).any(|anchor| pair.keeps_distance_from(anchor))
    }

    fn doubt(&self, printed: &str, now: &[MomentPair], earlier: &StoredValues) -> Option<String> {
        match self.found.shape {
            Shape::Folder => folder::doubt(self.own, self.stored, &printed[self.found.range.end..]),
            _ if self.varying.evidence == Evidence::Arithmetic
                && self.anchors(now, earlier).is_empty() =>
            {
                Some(format!(
                    "`{}` may depend on the time of the run, and the notebook does not show which time that was",
                    self.stored
                ))
            }
            // The author may have run the two cells days apart.
            _ if now.is_empty()
                && self.varying.shape.rule() == Rule::Time
                && !self.is_now()
                && self
                    .moments()
                    .zip(earlier.now.as_ref())
                    .is_some_and(|(pair, now)| pair.days_adrift_from(now) > 0) =>
            {
                Some(format!("`{}` does not fit the time that a cell above stores", self.stored))
            }
            _ => None,
        }
    }
}
