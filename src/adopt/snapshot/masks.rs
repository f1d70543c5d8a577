//! One line as several runs printed it, with a mask for each value that varies.

use std::collections::HashMap;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::evidence::Made;
use crate::expect::varying::{SHORTEST_RANDOM_ID, Shape, ValueType, find};
use crate::snapshot::{Line, MOST_MASKS, Piece};
use crate::text::regex;

/// A shorter run of the letters a to f may be a word.
const SHORTEST_HEX: usize = 8;

/// A piece of a line: a value, a word, a run of spaces or a single other character.
#[derive(Clone, Copy)]
pub struct LineToken<'a> {
    text: &'a str,
    /// The mask type that the token would get if it varied.
    kind: Option<ValueType>,
    /// The evidence of this one run already shows that the token varies.
    is_made: bool,
}

/// Numbers the ids of a lesson. Two masks get one label if they had one value in every run.
#[derive(Default)]
pub struct Labeller {
    /// Keyed by a run's index and a value in that run: the mask's values in all runs, and its label.
    known: HashMap<(usize, String), (Vec<String>, usize)>,
    latest: HashMap<ValueType, usize>,
}

impl LineToken<'_> {
    pub fn made_type(&self) -> Option<ValueType> {
        if self.is_made { self.kind } else { None }
    }

    /// The text by which the token is matched to its counterpart in another run. For an id or a
    /// generated value, that is the name of its type.
    fn lasting(&self) -> &str {
        match self.kind {
            Some(kind @ (ValueType::Uuid | ValueType::SnapshotId)) => kind.name(),
            _ => self.made_type().map_or(self.text, |kind| kind.name()),
        }
    }
}

/// Splits `line` into tokens. `made` are the values in it that are known to vary, in order.
pub fn tokens<'a>(line: &'a str, made: &[Made]) -> Vec<LineToken<'a>> {
    let (mut all, mut done) = (Vec::new(), 0);
    for (range, kind) in made {
        push_shaped(&line[done..range.start], &mut all);
        all.push(LineToken { text: &line[range.clone()], kind: Some(*kind), is_made: true });
        done = range.end;
    }
    push_shaped(&line[done..], &mut all);
    all
}

fn push_shaped<'a>(text: &'a str, all: &mut Vec<LineToken<'a>>) {
    let plain = |text: &'a str| {
        let word = regex!(r"(?:\B-)?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?\b|\w+| +|(?s:.)");
        word.find_iter(text).map(|word| LineToken {
            text: word.as_str(),
            kind: None,
            is_made: false,
        })
    };
    let mut done = 0;
    for found in find(text, &[]) {
        // Digits inside a longer word, as in a hash, are no value of their own.
        let is_inside = text[..found.range.start].ends_with(char::is_alphanumeric)
            || text[found.range.end..].starts_with(char::is_alphanumeric);
        let kind = match found.shape {
            Shape::Id | Shape::Epoch | Shape::Duration if is_inside => continue,
            Shape::Id if found.range.len() < SHORTEST_RANDOM_ID => ValueType::Number,
            Shape::Epoch => ValueType::Number,
            shape => shape.value_type(),
        };
        all.extend(plain(&text[done..found.range.start]));
        done = found.range.end;
        all.push(LineToken { text: &text[found.range], kind: Some(kind), is_made: false });
    }
    all.extend(plain(&text[done..]));
}

/// A key that sorts corresponding lines of different runs to the same position: by words, and then by
/// numbers.
pub fn sort_key(tokens: &[LineToken]) -> (String, String) {
    let lasting = || tokens.iter().map(LineToken::lasting).filter(|text| !text.starts_with(' '));
    (lasting().filter(|text| !ValueType::Number.accepts(text)).collect(), lasting().collect())
}

/// The line that the `runs` all fit.
pub fn line(runs: &[Vec<LineToken>], mut labeller: Option<&mut Labeller>) -> Line {
    let mut line = Line::default();
    for column in columns(runs) {
        let texts: Vec<String> =
            column.iter().map(|span| span.iter().map(|it| it.text).collect()).collect();
        let only = |span: &&[LineToken]| {
            if let [token] = span { Some((token.kind, token.is_made)) } else { None }
        };
        let is_made = column.iter().all(|span| only(span).is_some_and(|(_, is_made)| is_made));
        if !is_made && texts.iter().all(|text| *text == texts[0]) {
            line.push_text(&texts[0]);
            continue;
        }
        let kind = type_of(column.iter().filter_map(|span| only(span)?.0), &texts);
        let label = labeller.as_mut().and_then(|labeller| labeller.label(kind, texts));
        push_mask(&mut line, kind, label);
    }
    if runs.iter().any(|run| run.len() != runs[0].len()) {
        mask_truncated_line(&mut line);
    }
    if line.masks().count() > MOST_MASKS {
        Line(vec![Piece::Mask(ValueType::Varies, None)])
    } else {
        line
    }
}

/// A line that was truncated to some width, at its end or inside a path, is cut at another point when
/// the folder's path has another length. So the line is masked from its first folder on.
fn mask_truncated_line(line: &mut Line) {
    let any_text = Piece::Mask(ValueType::Varies, None);
    let folder = regex!("<work>|<home>");
    let is_in_a_path = |pair: &[Piece]| {
        matches!(&pair[0], Piece::Text(text) if regex!(r#"<(?:work|home)>[^\s'"]*$"#).is_match(text))
            && pair[1] == any_text
    };
    if line.0.last() != Some(&any_text) && !line.0.windows(2).any(is_in_a_path) {
        return;
    }
    for place in 0..line.0.len() {
        if let Piece::Text(text) = &mut line.0[place]
            && let Some(start) = folder.find(text).map(|found| found.start())
        {
            text.truncate(start);
            line.0.truncate(place + usize::from(start > 0));
            return line.0.push(any_text);
        }
    }
}

/// The narrowest type that accepts all `texts`. The tokens' `own` types are tried first.
fn type_of(own: impl Iterator<Item = ValueType>, texts: &[String]) -> ValueType {
    let mut kinds: Vec<ValueType> = own.collect();
    kinds.extend(kinds.contains(&ValueType::Timestamp).then_some(ValueType::Date));
    kinds.push(ValueType::Number);
    kinds.extend(texts.iter().all(|text| text.len() >= SHORTEST_HEX).then_some(ValueType::Hex));
    kinds
        .into_iter()
        .find(|kind| texts.iter().all(|it| kind.accepts(it)))
        .unwrap_or(ValueType::Varies)
}

/// Appends a mask. Two masks for any text with only spaces between them are merged, since the number of
/// words may vary.
fn push_mask(line: &mut Line, kind: ValueType, label: Option<usize>) {
    let is_any_text = |piece: &Piece| *piece == Piece::Mask(ValueType::Varies, None);
    match line.0.as_slice() {
        [.., last] if kind == ValueType::Varies && is_any_text(last) => {}
        [.., before, Piece::Text(gap)]
            if kind == ValueType::Varies && is_any_text(before) && gap.trim().is_empty() =>
        {
            line.0.pop();
        }
        _ => line.0.push(Piece::Mask(kind, label)),
    }
}

/// Cuts all runs' tokens at the same places. Each column has one span of each run.
fn columns<'a, 't>(runs: &'a [Vec<LineToken<'t>>]) -> Vec<Vec<&'a [LineToken<'t>]>> {
    let Some(first) = runs.first() else { return Vec::new() };
    let at = |place: usize| runs.iter().map(|run| &run[place..=place]).collect();
    if runs.iter().all(|run| run.len() == first.len()) {
        return (0..first.len()).map(at).collect();
    }
    let partners: Vec<HashMap<usize, usize>> =
        runs.iter().map(|run| partners(first, run)).collect();
    let (mut all, mut done) = (Vec::new(), vec![0; runs.len()]);
    for place in 0..=first.len() {
        let anchors: Option<Vec<usize>> = match place == first.len() {
            true => Some(runs.iter().map(Vec::len).collect()),
            false => partners.iter().map(|it| it.get(&place).copied()).collect(),
        };
        let Some(anchors) = anchors else { continue };
        let each = || runs.iter().zip(&anchors);
        all.push(each().zip(&done).map(|((run, &end), &start)| &run[start..end]).collect());
        all.push(each().map(|(run, &at)| &run[at..run.len().min(at + 1)]).collect());
        done = anchors.iter().map(|at| at + 1).collect();
    }
    all
}

/// Maps the index of each token of `one` to the index of its counterpart in `other`, where it has one.
fn partners(one: &[LineToken], other: &[LineToken]) -> HashMap<usize, usize> {
    let [one, other] = [one, other].map(|run| Vec::from_iter(run.iter().map(LineToken::lasting)));
    let equal = |edit: DiffOp| match edit {
        DiffOp::Equal { old_index, new_index, len } => {
            Some((old_index..old_index + len).zip(new_index..))
        }
        _ => None,
    };
    // Between two varying stretches, punctuation may match by chance. So an inner match must contain a word.
    let edits = capture_diff_slices(Algorithm::Myers, &one, &other);
    let last = edits.len().saturating_sub(1);
    let has_a_word =
        |edit: &DiffOp| one[edit.old_range()].iter().any(|it| it.contains(char::is_alphanumeric));
    let anchors = edits
        .iter()
        .enumerate()
        .filter(|(place, edit)| [0, last].contains(place) || has_a_word(edit));
    anchors.filter_map(|(_, edit)| equal(*edit)).flatten().collect()
}

impl Labeller {
    /// The label for a mask that has these `values`, one for each run. `None` if the mask is not an id,
    /// or if it equals an earlier id in some runs but not in all.
    fn label(&mut self, kind: ValueType, values: Vec<String>) -> Option<usize> {
        if !matches!(kind, ValueType::Uuid | ValueType::SnapshotId) {
            return None;
        }
        let keys = || values.iter().cloned().enumerate();
        if let Some((known, label)) = keys().find_map(|key| self.known.get(&key)) {
            return (*known == values).then_some(*label);
        }
        let label = *self.latest.entry(kind).and_modify(|latest| *latest += 1).or_insert(1);
        self.known.extend(keys().map(|key| (key, (values.clone(), label))));
        Some(label)
    }
}
