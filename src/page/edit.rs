//! Replaces the lines of expected blocks, and keeps every other byte of the page.

use super::{Block, Page, fence};
use crate::expect::NewLine;

/// Each line of `text`, and the LF, CRLF or CR that ends it.
pub fn lines_with_ends(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (line, rest) = text.split_at(text.find(['\n', '\r']).unwrap_or(text.len()));
        let (end, rest) =
            rest.split_at(if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) });
        let has_more = !text.is_empty();
        text = rest;
        has_more.then_some((line, end))
    })
}

impl Page {
    /// The page's text with new lines for some of its blocks.
    pub fn with_blocks(&self, changes: &[(&Block, Vec<NewLine>)]) -> String {
        let old: Vec<(&str, &str)> = lines_with_ends(&self.source).collect();
        let usual_end = old.iter().map(|(_, end)| *end).find(|end| !end.is_empty()).unwrap_or("\n");
        let end_of = |index: usize| {
            old.get(index).map(|(_, end)| *end).filter(|end| !end.is_empty()).unwrap_or(usual_end)
        };
        // What each old line becomes. The extra slot takes a block that is added at the very end.
        let mut slots: Vec<String> =
            (0..old.len()).map(|index| format!("{}{}", old[index].0, end_of(index))).collect();
        slots.push(String::new());

        for (block, lines) in changes {
            let (start, length) = ((block.line - 1).min(old.len()), block.text.lines().count());
            let mut text = String::new();
            if self.is_plain && length == 0 && !block.implied {
                text.push_str(usual_end);
            }
            for line in lines {
                match line.kept {
                    Some(index) => text.extend([old[start + index].0, end_of(start + index)]),
                    None if line.text.is_empty() => {
                        text.extend([block.margin.trim_end(), end_of(start)])
                    }
                    None => text.extend([block.margin.as_str(), &line.text, end_of(start)]),
                }
            }
            slots[start..start + length].fill(String::new());
            slots[start].insert_str(0, &text);
            if let Some((first, last)) = block.fence {
                let body: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
                lengthen_fence(&mut slots, &old, [first - 1, last - 1], &body.join("\n"));
            }
        }

        let mut text = slots.concat();
        if old.last().is_some_and(|(_, end)| end.is_empty()) {
            text.truncate(text.strip_suffix(usual_end).map_or(text.len(), str::len));
        }
        text
    }
}

/// Makes the fence on `lines` longer than any fence in its new `body`.
fn lengthen_fence(slots: &mut [String], old: &[(&str, &str)], lines: [usize; 2], body: &str) {
    for index in lines {
        let Some(opening) = fence::opening(old[index].0) else { continue };
        let character = if opening.marker.starts_with('`') { '`' } else { '~' };
        let needed = fence::marker_around(body, character).len();
        // The fence is the slot's last line: a block that was empty now stands in front of it.
        let slot = &mut slots[index];
        let line_start =
            slot.trim_end_matches(['\n', '\r']).rfind(['\n', '\r']).map_or(0, |end| end + 1);
        let present = fence::opening(slot[line_start..].trim_end())
            .map_or(needed, |opening| opening.marker.len());
        slot.insert_str(
            line_start + opening.before.len(),
            &character.to_string().repeat(needed.saturating_sub(present)),
        );
    }
}
