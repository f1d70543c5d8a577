//! One line of a snapshot: literal text, and masks such as `<uuid:1>` for the values that vary.

use std::collections::HashSet;
use std::fmt;

use crate::expect::varying::ValueType;
use crate::text::regex;

/// The most masks in one line. Matching recurses for each mask, so this bounds the stack.
pub const MOST_MASKS: usize = 400;
/// The most bytes that a mask matches, except `<varies>` and `<any>`.
const LONGEST_VALUE: usize = 100;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// A type and an optional label. Masks of one type match the same value if their labels are
    /// equal, and different values if their labels differ.
    Mask(ValueType, Option<usize>),
}

/// Matches text in the form of a mask. Literal text that would be read as a mask has its `<`
/// written as `<lt>`.
fn bracketed() -> &'static regex::Regex {
    regex!(r"<([a-z_-]+)(?::([0-9]{1,9}))?>")
}

impl Piece {
    pub fn drop_label(&mut self) {
        if let Self::Mask(_, label) = self {
            *label = None;
        }
    }
}

impl Line {
    pub fn literal(text: &str) -> Self {
        let mut line = Self::default();
        line.push_text(text);
        line
    }

    pub fn parse(text: &str) -> Self {
        let (mut line, mut done) = (Self::default(), 0);
        for found in bracketed().captures_iter(text) {
            let (whole, kind) = (found.get_match(), ValueType::named(&found[1]));
            if kind.is_some() || whole.as_str() == "<lt>" {
                line.push_text(&text[done..whole.start()]);
                let label = found.get(2).and_then(|label| label.as_str().parse().ok());
                match kind {
                    Some(kind) => line.0.push(Piece::Mask(kind, label)),
                    None => line.push_text("<"),
                }
                done = whole.end();
            }
        }
        line.push_text(&text[done..]);
        line
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Piece::Text(text.into())),
        }
    }

    pub fn masks(&self) -> impl Iterator<Item = (ValueType, Option<usize>)> {
        self.0.iter().filter_map(|piece| match *piece {
            Piece::Mask(kind, label) => Some((kind, label)),
            Piece::Text(_) => None,
        })
    }

    /// The literal pieces of the line.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(text.as_str()),
            Piece::Mask(..) => None,
        })
    }

    pub fn fits(&self, text: &str) -> bool {
        self.values(text).is_some()
    }

    /// The value that each mask matches in `text`. `None` if `text` does not fit.
    pub fn values<'a>(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let mut values = Vec::new();
        match_pieces(&self.0, text, &mut values, &mut HashSet::new()).then_some(values)
    }
}

/// Matches `pieces` with all of `text` by backtracking, and adds each mask's value to `values`. `dead_ends`
/// has the states that were already tried, as the remaining lengths of `pieces` and `text`.
fn match_pieces<'a>(
    pieces: &[Piece],
    text: &'a str,
    values: &mut Vec<&'a str>,
    dead_ends: &mut HashSet<(usize, usize)>,
) -> bool {
    let (kind, rest) = match pieces {
        [] => return text.is_empty(),
        [Piece::Text(start), rest @ ..] => {
            return text
                .strip_prefix(start)
                .is_some_and(|it| match_pieces(rest, it, values, dead_ends));
        }
        [Piece::Mask(kind, _), rest @ ..] => (*kind, rest),
    };
    if !dead_ends.insert((pieces.len(), text.len())) {
        return false;
    }
    let is_any_text = matches!(kind, ValueType::Varies | ValueType::Any);
    let longest = if is_any_text { text.len() } else { LONGEST_VALUE.min(text.len()) };
    (0..=longest).filter(|&end| text.is_char_boundary(end)).any(|end| {
        let (value, after) = text.split_at(end);
        let may_end_here = match rest.first() {
            Some(Piece::Text(next)) => after.starts_with(next),
            Some(Piece::Mask(..)) => true,
            None => after.is_empty(),
        };
        if !may_end_here || !(is_any_text || kind.accepts(value)) {
            return false;
        }
        values.push(value);
        match_pieces(rest, after, values, dead_ends) || {
            values.pop();
            false
        }
    })
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let escaped = |found: &regex::Captures| match ValueType::named(&found[1]) {
            None if &found[0] != "<lt>" => found[0].to_string(),
            _ => format!("<lt>{}", &found[0][1..]),
        };
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Text(text) => out.write_str(&bracketed().replace_all(text, escaped)),
            Piece::Mask(kind, None) => write!(out, "<{}>", kind.name()),
            Piece::Mask(kind, Some(label)) => write!(out, "<{}:{label}>", kind.name()),
        })
    }
}
