//! Divides a long page for pulldown-cmark, whose tree takes up to 50 times the size of its text.

/// Past this size, a window ends at the next unindented line after a blank one, since such a line closes
/// every open block.
const USUAL_BYTES: usize = 128 << 10;
/// Past this size, a window also ends inside a list, a quote, a paragraph or a line.
const MOST_BYTES: usize = 256 << 10;

/// Splits `text` into windows that are parsed separately. A table or indented text is never split, because it
/// may be a block of output.
pub fn of(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (window, rest) = text.split_at(end_of_window(text));
        text = rest;
        (!window.is_empty()).then_some(window)
    })
}

fn end_of_window(text: &str) -> usize {
    let (mut length, mut follows_blank) = (0, false);
    for line in text.split_inclusive('\n') {
        let unquoted = line.trim_start_matches(['>', ' ', '\t']);
        let margin = &line[..line.len() - unquoted.len()];
        let is_blank = unquoted.trim().is_empty();
        let may_be_in_a_block =
            margin.contains("    ") || margin.contains('\t') || line.contains('|');
        let can_start_a_window = (length > USUAL_BYTES && follows_blank && margin.is_empty())
            || (length > MOST_BYTES && !may_be_in_a_block);
        if can_start_a_window && !is_blank {
            break;
        }
        if !may_be_in_a_block
            && let Some(space) = line.bytes().skip(MOST_BYTES).position(|byte| byte == b' ')
        {
            return length + MOST_BYTES + space;
        }
        length += line.len();
        follows_blank = line.trim().is_empty();
    }
    length
}
