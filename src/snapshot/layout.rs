//! The two things about an output that may vary besides its values: its order and its padding.

use std::borrow::Cow;
use std::ops::Range;

use super::masked_by_shape;
use crate::expect::varying::ValueType;
use crate::text::regex;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    /// Its lines may come in any order, and so may the items of a list within a line. The numbers
    /// say how many lines at its start and at its end keep their places all the same.
    pub any_order: Option<(usize, usize)>,
    /// Its columns are as wide as some value that varies.
    pub is_any_padding: bool,
}

impl Layout {
    const ANY_PADDING: &str = "<with any padding>";
    /// What must not decide a line's place when lines are sorted.
    pub const UNSORTED: [ValueType; 5] = {
        use ValueType::*;
        [Uuid, SnapshotId, Timestamp, Duration, Address]
    };

    /// `text` with one spelling for all the ways in which this layout lets each line be printed.
    pub fn applied(self, text: &str) -> Cow<'_, str> {
        if self == Self::default() {
            return text.into();
        }
        let (mut all, loose) = (String::new(), self.loose(text.lines().count()));
        for (row, line) in text.lines().enumerate() {
            let line = if self.is_any_padding { unpadded(line) } else { line.into() };
            all += &if loose.contains(&row) { with_sorted_items(&line) } else { line };
            all.push('\n');
        }
        all.into()
    }

    /// Which of so many `lines` may change places.
    pub fn loose(self, lines: usize) -> Range<usize> {
        let Some((head, tail)) = self.any_order else { return 0..0 };
        head.min(lines)..lines.saturating_sub(tail).max(head.min(lines))
    }

    /// The lines that say so in a snapshot.
    pub(super) fn notes(self) -> impl Iterator<Item = String> {
        let order = self.any_order.map(|ends| match ends {
            (0, 0) => "<in any order>".into(),
            (head, tail) => format!("<in any order, but for the first {head} and the last {tail}>"),
        });
        order.into_iter().chain(self.is_any_padding.then(|| Self::ANY_PADDING.into()))
    }

    /// This layout with what a note adds. `None` if `text` is no note.
    pub(super) fn with_note(self, text: &str) -> Option<Self> {
        if text == Self::ANY_PADDING {
            return Some(Self { is_any_padding: true, ..self });
        }
        let order =
            regex!(r"^<in any order(?:, but for the first ([0-9]+) and the last ([0-9]+))?>$");
        let found = order.captures(text)?;
        let number = |group| found.get(group).map_or(Some(0), |it| it.as_str().parse().ok());
        Some(Self { any_order: Some((number(1)?, number(2)?)), ..self })
    }

    pub fn sort(lines: &mut [&str]) {
        lines.sort_by_cached_key(|line| masked_by_shape(line, &Self::UNSORTED).into_owned());
    }

    /// Whether something in `text` is lined up, so that a wider value would move it.
    pub fn is_padded(text: &str) -> bool {
        regex!(r"\S  |[|│┃┆]|[-─━═=]{4}|\[-?[0-9.]+ |\[ |(?m:^ +[-0-9/<])").is_match(text)
    }
}

fn unpadded(line: &str) -> String {
    let line = regex!(r"[|│┃┆]").replace_all(line, " $0 ");
    let shortened = |rule: &regex::Captures| rule[0].chars().take(3).collect::<String>();
    let line = regex!("-{4,}|─{4,}|━{4,}|═{4,}|={4,}|╌{4,}").replace_all(&line, shortened);
    line.split_whitespace().collect::<Vec<_>>().join(" ").replace("[ ", "[").replace(" ]", "]")
}

/// Sorts the items of the line's first list. `tree` draws a folder's last entry in a way of its own.
fn with_sorted_items(line: &str) -> String {
    let line = line.replace("└──", "├──").replace("`--", "|--");
    let Some(open) = line.find(['[', '{']) else { return line };
    let (mut items, mut start, mut depth, mut quote) = (Vec::new(), open + 1, 0, None);
    for (place, c) in line.char_indices().skip_while(|(place, _)| *place <= open) {
        match (c, quote) {
            (_, Some(opening)) => quote = Some(opening).filter(|opening| *opening != c),
            ('\'' | '"', None) => quote = Some(c),
            ('[' | '{' | '(', None) => depth += 1,
            (']' | '}' | ')', None) if depth > 0 => depth -= 1,
            (',', None) if depth == 0 => {
                items.push(line[start..place].trim());
                start = place + 1;
            }
            (']' | '}', None) => {
                items.push(line[start..place].trim());
                Layout::sort(&mut items);
                return format!("{}{}{}", &line[..=open], items.join(", "), &line[place..]);
            }
            _ => {}
        }
    }
    line
}
