//! Replaces the lines of expected blocks, and keeps every other byte of the page.

use super::format::Change;
use crate::page::source::lines::lines_with_ends;

/// `source` with the changes made. After each change, `finish` may adjust the result. It gets the change, the
/// replacement text of every original line, and the page's line ending.
pub fn replace_blocks(
    source: &str,
    changes: &[Change],
    finish: impl Fn(&Change, &mut [String], &str),
) -> String {
    let old: Vec<(&str, &str)> = lines_with_ends(source).collect();
    let usual_end = old.iter().map(|(_, end)| *end).find(|end| !end.is_empty()).unwrap_or("\n");
    let end_of = |index: usize| {
        old.get(index).map(|(_, end)| *end).filter(|end| !end.is_empty()).unwrap_or(usual_end)
    };
    // The replacement text of each original line. The extra slot takes a block added at the very end.
    let mut slots: Vec<String> =
        (0..old.len()).map(|index| format!("{}{}", old[index].0, end_of(index))).collect();
    slots.push(String::new());

    for change @ (block, lines) in changes {
        let (start, length) = ((block.span.line - 1).min(old.len()), block.text.lines().count());
        let (margin, mut text) = (&block.span.margin, String::new());
        for line in lines {
            match line.kept {
                Some(index) => text.extend([old[start + index].0, end_of(start + index)]),
                None if line.text.is_empty() && !block.span.empty_line.is_empty() => {
                    text.extend([margin, block.span.empty_line, end_of(start)]);
                }
                None if line.text.is_empty() => text.extend([margin.trim_end(), end_of(start)]),
                None => text.extend([margin.as_str(), &line.text, end_of(start)]),
            }
        }
        slots[start..start + length].fill(String::new());
        slots[start].insert_str(0, &text);
        finish(change, &mut slots, usual_end);
    }

    let mut text = slots.concat();
    if old.last().is_some_and(|(_, end)| end.is_empty()) {
        text.truncate(text.strip_suffix(usual_end).map_or(text.len(), str::len));
    }
    text
}

/// A `finish` for formats with no closing fence. When an empty block gets text, this puts a blank line above
/// that text.
pub fn set_first_text_apart((block, _): &Change, slots: &mut [String], line_end: &str) {
    if block.text.is_empty() && !block.implied {
        slots[(block.span.line - 1).min(slots.len() - 1)].insert_str(0, line_end);
    }
}
