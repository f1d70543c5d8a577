//! Says how a run differs from one section of its snapshot.

use std::collections::HashSet;

use super::pairing::{SectionFlaw, SectionPair};
use super::{Observed, rows};
use crate::expect::{DiffLine, Edit, Sequences, Side, align, first_difference};
use crate::snapshot::{
    Digest, Field, Item, Key, OutputLayout, Piece, Section, Subject, Verdict, masked_by_shape,
};
use crate::text::clip;

/// A diff is for reading, so it takes in at most this many more lines than the snapshot has.
const MOST_LINES: usize = 200;
/// A line up to this length is quoted whole in a headline.
const LONGEST_QUOTE: usize = 70;

const HAS_GONE: &str = "the fault that the snapshot records has gone";

pub struct SectionChange {
    pub headline: String,
    pub diff: Vec<DiffLine>,
}

impl SectionChange {
    pub fn of(pair: &SectionPair) -> Self {
        let (subject, title) = match (pair.stored, pair.seen) {
            (_, Some(seen)) => (seen.subject, seen.title.as_str()),
            (stored, None) => stored.map_or((Subject::Step, ""), |it| (it.subject, &it.title)),
        };
        let (headline, diff) = match &pair.mismatch {
            Some(SectionFlaw::Differs(keys)) => differences(pair, keys),
            Some(SectionFlaw::Mislabelled(key, line, cause)) => {
                (cause.clone(), vec![DiffLine { side: Side::Page, text: key.with(line) }])
            }
            _ => (
                "its output comes at another place among that of the other steps".into(),
                Vec::new(),
            ),
        };
        let headline = match subject {
            Subject::Table | Subject::Fact | Subject::Claim => {
                format!("{} {title}: {headline}", subject.word())
            }
            _ if pair.seen.is_none() => format!("{} `{title}`: {headline}", subject.word()),
            _ => headline,
        };
        Self { headline, diff }
    }
}

fn differences(pair: &SectionPair, keys: &[Key]) -> (String, Vec<DiffLine>) {
    // When the columns change, every row differs too. The rows are left out, since they would hide
    // the real change.
    let is_shown = |key: &&Key| !(keys.contains(&Key::Column) && **key >= Key::Values);
    let of_key = |&key: &Key| {
        let stored = pair.stored.and_then(|section| section.field(key));
        (key, lines(stored.unwrap_or(&Field::empty(key)), pair.seen.map_or("", |it| it.text(key))))
    };
    let fields: Vec<(Key, Vec<DiffLine>)> = keys.iter().filter(is_shown).map(of_key).collect();
    let first = || fields.first().map(|(key, lines)| first_change(*key, lines)).unwrap_or_default();
    let headline = match (pair.stored, pair.seen) {
        (stored, Some(seen)) if keys.contains(&Key::Verdict) => new_verdict(stored, seen),
        (None, Some(seen)) if seen.subject == Subject::Table => {
            "the lesson changes it, and its snapshot does not have it".into()
        }
        (Some(section), None) if section.subject == Subject::Table => {
            "the lesson no longer changes it".into()
        }
        (Some(Section { known: Some(_), .. }), None) => HAS_GONE.into(),
        (Some(_), None) => "the snapshot has it, and this run has nothing like it".into(),
        (Some(section), Some(seen)) if keys.iter().all(|key| *key >= Key::Values) => {
            rows::headline(section, seen).unwrap_or_else(first)
        }
        _ => first(),
    };
    let keyed = fields.iter().flat_map(|(key, lines)| {
        lines.iter().map(|line| DiffLine {
            side: line.side,
            text: match key {
                Key::Stdout => line.text.clone(),
                _ => key.with(&line.text),
            },
        })
    });
    let located = pair.seen.and_then(|seen| seen.changed_row.as_ref());
    let located = located.map(|row| DiffLine { side: Side::Output, text: Key::Row.with(row) });
    let mut diff: Vec<DiffLine> = keyed.collect();
    diff.extend(located.filter(|row| !diff.contains(row)));
    (headline, diff)
}

fn new_verdict(stored: Option<&Section>, seen: &Observed) -> String {
    let (then, why) = (stored.and_then(Section::verdict), seen.reason.as_deref().unwrap_or(""));
    match (then, seen.verdict) {
        (_, Some(Verdict::NotJudged)) => {
            format!("it is not judged, and the snapshot does not say so: {why}")
        }
        (Some(Verdict::False | Verdict::Crash | Verdict::SyntaxError), None) => HAS_GONE.into(),
        _ => {
            let [then, now] = [then, seen.verdict].map(|it| it.map_or("pass", Verdict::word));
            format!("its verdict was `{then}`, and is now `{now}`")
        }
    }
}

fn first_change(key: Key, lines: &[DiffLine]) -> String {
    let of_side =
        |side| lines.iter().filter(move |line| line.side == side).map(|line| line.text.as_str());
    let words = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    // A wider value also moves its table's borders, so prefer a line whose letters or digits changed.
    let first = |side| {
        let other = if side == Side::Page { Side::Output } else { Side::Page };
        let others: HashSet<String> = of_side(other).map(words).collect();
        of_side(side).find(|line| !others.contains(&words(line))).or(of_side(side).next())
    };
    let what = match key {
        Key::Stdout => "output",
        Key::Stderr => "stderr",
        Key::Raises => "exception",
        Key::Ends => "ending",
        Key::Page => "the false text of the page",
        Key::Ref => "branches and tags",
        _ => key.word(),
    };
    let quoted = |text: &str| format!("`{}`", clip(text, 2 * LONGEST_QUOTE));
    let how = match (first(Side::Page), first(Side::Output)) {
        (Some(old), Some(new)) if old.len().max(new.len()) > LONGEST_QUOTE => {
            first_difference(("the snapshot", old), ("the run", new))
        }
        (Some(old), Some(new)) => {
            format!("the snapshot has {} where the run has {}", quoted(old), quoted(new))
        }
        (Some(old), None) => format!("the snapshot has {}, and the run does not", quoted(old)),
        (None, Some(new)) => format!("the run has {}, and the snapshot does not", quoted(new)),
        (None, None) => "the run has other lines than the snapshot".into(),
    };
    format!("{what}: {how}")
}

struct ItemsAndLines<'a>(&'a [Item], &'a [&'a str]);

impl Sequences for ItemsAndLines<'_> {
    fn lengths(&self) -> (usize, usize) {
        (self.0.len(), self.1.len())
    }

    fn is_gap(&self, item: usize) -> bool {
        self.0[item] == Item::Gap
    }

    fn accepts(&self, item: usize, line: usize) -> Option<usize> {
        matches!(&self.0[item], Item::Line(stored) if stored.fits(self.1[line])).then_some(1)
    }
}

fn lines(field: &Field, text: &str) -> Vec<DiffLine> {
    let text = field.layout.applied(text);
    let actual = field.arranged(&text);
    let mut all = Vec::new();
    let mut push = |side, text: String| all.push(DiffLine { side, text: clip(&text, 2000) });
    if field.items.iter().any(|item| matches!(item, Item::Digest(_))) {
        by_place(field, &actual, &mut push);
    } else {
        let actual = &actual[..actual.len().min(field.items.len() + MOST_LINES)];
        for edit in align(&ItemsAndLines(&field.items, actual)) {
            match edit {
                Edit::Keep(item, _) => push(Side::Both, field.items[item].to_string()),
                Edit::Drop(item) => push(Side::Page, field.items[item].to_string()),
                Edit::Insert(line) => push(
                    Side::Output,
                    masked_by_shape(actual[line], &OutputLayout::UNSORTED[..2]).into(),
                ),
                Edit::Replace(item, line) => replace(&field.items[item], actual[line], &mut push),
            }
        }
    }
    for change in all.split_mut(|line| line.side == Side::Both) {
        change.sort_by_key(|line| line.side == Side::Output);
    }
    all
}

/// Diffs by position, since a digest cannot be aligned with lines. The first gap, or else the first
/// digest, absorbs the difference in the number of lines.
fn by_place(field: &Field, mut actual: &[&str], push: &mut dyn FnMut(Side, String)) {
    let first_digest = field.items.iter().position(|item| matches!(item, Item::Digest(_)));
    let taker = field.items.iter().position(|item| *item == Item::Gap).or(first_digest);
    let others = field.items.iter().enumerate().filter(|(place, _)| Some(*place) != taker);
    let fixed = others.filter_map(|(_, item)| item.length()).fold(0, usize::saturating_add);
    let spare = actual.len().saturating_sub(fixed);
    for (place, item) in field.items.iter().enumerate() {
        let length = if Some(place) == taker { spare } else { item.length().unwrap_or(spare) };
        let own;
        (own, actual) = actual.split_at(length.min(actual.len()));
        match (item, own) {
            (Item::Digest(old), _)
                if let new = Digest::of(own, &old.without)
                    && new != *old =>
            {
                push(Side::Page, old.to_string());
                push(Side::Output, new.to_string());
            }
            (Item::Line(_), []) => push(Side::Page, item.to_string()),
            (Item::Line(line), [text]) if !line.fits(text) => replace(item, text, push),
            _ => push(Side::Both, item.to_string()),
        }
    }
}

/// Adds a stored line and the run's line to the diff. Both get the same masks for varying values,
/// so that only the real difference shows.
fn replace(item: &Item, text: &str, push: &mut dyn FnMut(Side, String)) {
    let Item::Line(line) = item else { return };
    let mut line = line.clone();
    line.0.iter_mut().for_each(Piece::drop_label);
    let types: Vec<_> = line
        .masks()
        .map(|(kind, _)| kind)
        .filter(|kind| OutputLayout::UNSORTED.contains(kind))
        .collect();
    push(Side::Page, line.to_string());
    push(Side::Output, masked_by_shape(text, &types).into());
}
