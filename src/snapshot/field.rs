//! The lines of a section that share a key, and whether a run's text fits them.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::{Digest, Key, Line, OutputLayout};
use crate::expect::varying::ValueType;

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub key: Key,
    pub layout: OutputLayout,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Line(Line),
    Digest(Digest),
    /// Any number of lines.
    Gap,
}

/// The value that each label has been bound to so far in a lesson.
#[derive(Default)]
pub struct MaskLabels {
    taken: HashSet<(ValueType, usize)>,
    by_value: HashMap<String, (ValueType, usize)>,
}

impl Field {
    pub fn empty(key: Key) -> Self {
        Self { key, layout: OutputLayout::default(), items: Vec::new() }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.items.iter().filter_map(Item::as_line)
    }

    pub fn has_masks(&self) -> bool {
        self.layout.any_order.is_some()
            || self.items.iter().any(|item| match item {
                Item::Line(line) => line.masks().next().is_some(),
                Item::Digest(digest) => !digest.without.is_empty(),
                Item::Gap => true,
            })
    }

    /// Whether the field has only punctuation and masks that match nearly anything, so that it
    /// guards nothing.
    pub fn is_masked_whole(&self) -> bool {
        let is_wide = |kind| {
            matches!(kind, ValueType::Number | ValueType::Hex | ValueType::Varies | ValueType::Any)
        };
        let says_nothing = |item: &Item| match item {
            Item::Line(line) => {
                line.masks().all(|(kind, _)| is_wide(kind))
                    && !line.texts().any(|text| text.contains(char::is_alphanumeric))
            }
            Item::Digest(_) => false,
            Item::Gap => true,
        };
        self.has_masks() && self.items.iter().all(says_nothing)
    }

    /// Whether `text` matches the field. Labels are ignored here, and checked by [`Self::bind`].
    pub fn fits(&self, text: &str) -> bool {
        let text = self.layout.applied(text);
        let lines = self.arranged(&text);
        self.pair_with_lines(&lines)
            .is_some_and(|all| all.iter().all(|(item, lines)| item.fits(lines)))
    }

    /// Binds the labels to their values in `text`, which must fit. Returns the first line that
    /// contradicts an earlier binding, with a message.
    pub fn bind(&self, text: &str, labels: &mut MaskLabels) -> Option<(&Line, String)> {
        if self.lines().flat_map(Line::masks).all(|(_, label)| label.is_none()) {
            return None;
        }
        let text = self.layout.applied(text);
        let lines = self.arranged(&text);
        self.pair_with_lines(&lines)?.into_iter().find_map(|(item, lines)| {
            let (Item::Line(line), [text]) = (item, lines) else { return None };
            let mut masks = line.masks().zip(line.values(text)?);
            let wrong =
                masks.find_map(|((kind, label), value)| labels.bind((kind, label?), value))?;
            Some((line, wrong))
        })
    }

    /// The lines of `text`. Where the layout allows any order, they are reordered to match the field's items.
    pub fn arranged<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut lines: Vec<&str> = text.lines().collect();
        let loose = self.layout.loose(lines.len());
        if self.items.iter().any(|item| matches!(item, Item::Digest(_))) {
            OutputLayout::sort(&mut lines[loose]);
        } else if !loose.is_empty() {
            let items = &self.items[self.layout.loose(self.items.len())];
            lines.splice(loose.clone(), in_the_order_of(items, lines[loose].to_vec()));
        }
        lines
    }

    /// Pairs each item other than a gap with its lines. `None` if there are too few or too many
    /// lines, or the items between two gaps fit nowhere.
    fn pair_with_lines<'a, 'b>(
        &self,
        mut lines: &'b [&'a str],
    ) -> Option<Vec<(&Item, &'b [&'a str])>> {
        let stretches: Vec<&[Item]> = self.items.split(|item| *item == Item::Gap).collect();
        let mut all = Vec::new();
        for (place, stretch) in stretches.iter().enumerate() {
            let length = stretch.iter().filter_map(Item::length).fold(0, usize::saturating_add);
            let latest = lines.len().checked_sub(length)?;
            // Between two gaps, the earliest position that fits leaves the most lines for the later items.
            let start = match place {
                0 => 0,
                _ if place + 1 == stretches.len() => latest,
                _ => (0..=latest).find(|&start| {
                    distribute_lines(stretch, &lines[start..]).all(|(item, own)| item.fits(own))
                })?,
            };
            all.extend(distribute_lines(stretch, &lines[start..]));
            lines = &lines[start + length..];
        }
        lines.is_empty().then_some(all)
    }
}

/// Gives each of `items` as many of `lines` as it stands for. Panics if there are too few lines.
fn distribute_lines<'i, 'a, 'b>(
    items: &'i [Item],
    mut lines: &'b [&'a str],
) -> impl Iterator<Item = (&'i Item, &'b [&'a str])> {
    items.iter().map(move |item| {
        let own;
        (own, lines) = lines.split_at(item.length().unwrap_or(0));
        (item, own)
    })
}

/// Reorders `lines` so that each is at the position of an item that it fits. Lines that fit no item
/// fill the unmatched positions, and the rest go to the first gap.
fn in_the_order_of<'a>(items: &[Item], mut lines: Vec<&'a str>) -> Vec<&'a str> {
    // Items with more literal text choose first, so that a more general item does not take their line.
    let mut choosers: Vec<(usize, &Line)> =
        items.iter().filter_map(Item::as_line).enumerate().collect();
    choosers.sort_by_key(|(_, line)| std::cmp::Reverse(line.texts().map(str::len).sum::<usize>()));
    let mut partners = vec![None; choosers.len()];
    for (place, line) in choosers {
        partners[place] = lines.iter().position(|it| line.fits(it)).map(|it| lines.remove(it));
    }
    let mut spare = lines.into_iter();
    let mut all: Vec<&str> =
        partners.into_iter().filter_map(|it| it.or_else(|| spare.next())).collect();
    let gap = items.iter().position(|item| *item == Item::Gap).unwrap_or(usize::MAX).min(all.len());
    all.splice(gap..gap, spare);
    all
}

impl Item {
    const GAP: &str = "<any lines>";

    pub fn parse(text: &str) -> Self {
        match Digest::parse(text) {
            Some(digest) => Self::Digest(digest),
            None if text == Self::GAP => Self::Gap,
            None => Self::Line(Line::parse(text)),
        }
    }

    fn as_line(&self) -> Option<&Line> {
        if let Self::Line(line) = self { Some(line) } else { None }
    }

    /// How many lines the item stands for. `None` for a gap.
    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Line(_) => Some(1),
            Self::Digest(digest) => Some(digest.lines),
            Self::Gap => None,
        }
    }

    fn fits(&self, lines: &[&str]) -> bool {
        match self {
            Self::Line(line) => lines.iter().all(|text| line.fits(text)),
            Self::Digest(digest) => Digest::of(lines, &digest.without) == *digest,
            Self::Gap => true,
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = match self {
            Self::Line(line) => line.to_string(),
            Self::Digest(digest) => return digest.fmt(out),
            Self::Gap => return out.write_str(Self::GAP),
        };
        let is_note = text == Self::GAP || OutputLayout::default().with_note(&text).is_some();
        match is_note || Digest::parse(&text).is_some() {
            true => write!(out, "<lt>{}", &text[1..]),
            false => out.write_str(&text),
        }
    }
}

impl MaskLabels {
    /// Binds `label` to `value`. Returns a message if the label already has another value, or the
    /// value another label.
    fn bind(&mut self, label: (ValueType, usize), value: &str) -> Option<String> {
        let named = |(kind, number): (ValueType, usize)| format!("<{}:{number}>", kind.name());
        match (self.by_value.get(value), self.taken.contains(&label)) {
            (Some(&own), _) if own == label => None,
            (Some(&other), _) => {
                Some(format!("the run has {} in place of {}", named(other), named(label)))
            }
            (None, true) => Some(format!("the run has a new id in place of {}", named(label))),
            (None, false) => {
                self.taken.insert(label);
                self.by_value.insert(value.into(), label);
                None
            }
        }
    }
}
