//! The two things about an output that may vary besides its values: its order and its padding.

use std::borrow::Cow;

use super::masked_by_shape;
use crate::expect::varying::ValueType;
use crate::text::regex;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    /// Of its lines, and of the items of a list within a line.
    pub is_any_order: bool,
    /// Its columns are as wide as some value that varies.
    pub is_any_padding: bool,
}

impl Layout {
    pub(super) const ANY_ORDER: &str = "<in any order>";
    pub(super) const ANY_PADDING: &str = "<with any padding>";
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
        let mut all = String::new();
        for line in text.lines() {
            let line = if self.is_any_padding { unpadded(line) } else { line.into() };
            all += &if self.is_any_order { with_sorted_items(&line) } else { line };
            all.push('\n');
        }
        all.into()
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
