//! What a terminal shows for output that moves the cursor.

use std::borrow::Cow;
use std::num::NonZeroU16;

use crate::text::regex;

/// The largest screen that is emulated. A cell takes 32 bytes.
const MOST_CELLS: usize = 1 << 21;

/// `text` once its carriage returns, backspaces and escape codes have had their effect.
pub fn after_moves(text: &str) -> Cow<'_, str> {
    let moves_up_or_down = regex!(r"\x1b(?:\[[0-9;]*[ABEFHJdf]|[M8])");
    if moves_up_or_down.is_match(text)
        && let Some(screen) = emulate(text)
    {
        return screen.into();
    }
    emulate_lines(text, regex!(r"\r[^\r\n]|\x08|\x1b(?:\[[0-9;?]*[@A-JL-Za-ln-z]|[7\]])"))
}

/// `text` with spaces up to each tab stop.
pub fn with_tab_stops(text: &str) -> Cow<'_, str> {
    emulate_lines(text, regex!(r"\t"))
}

fn emulate_lines<'a>(text: &'a str, needs_it: &regex::Regex) -> Cow<'a, str> {
    if !needs_it.is_match(text) {
        return text.into();
    }
    let shown = |line: &'a str| match needs_it.is_match(line) {
        true => emulate(line).map_or(Cow::from(line), Cow::from),
        false => line.into(),
    };
    text.split('\n').flat_map(|line| ["\n".into(), shown(line)]).skip(1).collect::<String>().into()
}

/// What a terminal shows after printing `text`, on a screen so wide that no line wraps. `None` if
/// that screen would be too large.
fn emulate(text: &str) -> Option<String> {
    let width = |piece: &str| piece.len() + 7 * piece.matches('\t').count();
    // An escape code may move the cursor anywhere in a terminal of the usual size.
    let margin = if text.contains('\x1b') { 80 } else { 2 };
    let columns = text.split(['\r', '\n']).map(width).max()? + margin;
    let rows = text.matches('\n').count() + 1;
    if rows * columns > MOST_CELLS {
        return None;
    }
    let size = |number: usize| NonZeroU16::new(number.try_into().ok()?);
    let mut terminal = vt100::Parser::new(size(rows)?, size(columns)?, 0);
    terminal.process(text.replace('\n', "\r\n").as_bytes());
    Some(terminal.screen().rows(0, size(columns)?.get()).collect::<Vec<_>>().join("\n"))
}
