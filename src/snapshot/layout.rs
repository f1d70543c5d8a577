//! The two things about an output that may vary besides its values: its order and its padding.

use std::borrow::Cow;
use std::ops::Range;

use super::masked_by_shape;
use crate::expect::varying::ValueType;
use crate::text::regex;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OutputLayout {
    /// Set if the lines may come in any order, as may the items of a list within a line. The two
    /// numbers say how many lines at the start and at the end keep their positions.
    pub any_order: Option<(usize, usize)>,
    /// Padding is ignored, because the width of the columns depends on a value that varies.
    pub is_any_padding: bool,
}

impl OutputLayout {
    const ANY_PADDING: &str = "<with any padding>";
    /// The types that are masked before lines are sorted, since their values would give each run
    /// another order.
    pub const UNSORTED: [ValueType; 5] = {
        use ValueType::*;
        [Uuid, SnapshotId, Timestamp, Duration, Address]
    };

    /// Normalises the padding and the order of list items in `text`, as far as this layout lets them vary.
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

    /// The range of lines that may come in any order, in a text with this number of `lines`.
    pub fn loose(self, lines: usize) -> Range<usize> {
        let Some((head, tail)) = self.any_order else { return 0..0 };
        head.min(lines)..lines.saturating_sub(tail).max(head.min(lines))
    }

    /// The notes that describe this layout in a snapshot file, such as `<in any order>`.
    pub(super) fn notes(self) -> impl Iterator<Item = String> {
        let order = self.any_order.map(|ends| match ends {
            (0, 0) => "<in any order>".into(),
            (head, tail) => format!("<in any order, but for the first {head} and the last {tail}>"),
        });
        order.into_iter().chain(self.is_any_padding.then(|| Self::ANY_PADDING.into()))
    }

    /// This layout, updated by the note in `text`. `None` if `text` is not a note.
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

    /// Whether `text` seems to have aligned columns, which a wider value would shift.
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

/// Sorts the items of the line's first list. Also normalises the branch that `tree` draws for a
/// folder's last entry, since another entry may come last.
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
                OutputLayout::sort(&mut items);
                return format!("{}{}{}", &line[..=open], items.join(", "), &line[place..]);
            }
            _ => {}
        }
    }
    line
}
