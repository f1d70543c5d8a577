//! Builds one field of a snapshot from its text in several runs, masking as little as possible.

use super::arrangement::{lines_in_any_order, shared_stretches};
use super::evidence::RunEvidence;
use super::masks::{self, Labeller, LineToken};
use crate::expect::varying::ValueType;
use crate::snapshot::{Digest, Field, Item, Key, Line, OutputLayout, masked_by_shape};

/// An output with more lines or bytes than this keeps only its ends, and a digest of the rest.
const MOST_LINES: usize = 200;
const MOST_BYTES: usize = 64 << 10;
const FIRST_LINES: usize = 30;
const LAST_LINES: usize = 10;
/// A line with more bytes than this is stored as a digest.
const LONGEST_LINE: usize = 10_000;
/// The most varying lines that may stand between the digests of one output.
const MOST_VARYING_LINES: usize = 50;
/// The most lines of a long output that are searched for values that would differ on another day.
const MOST_SEARCHED_LINES: usize = 1000;

/// One run's text of a field.
pub struct FieldText<'a> {
    pub text: String,
    pub evidence: &'a RunEvidence<'a>,
    pub step: Option<usize>,
}

struct Learner<'a> {
    runs: &'a [FieldText<'a>],
    /// The field's text is written by lessoncheck or the page, so it cannot depend on the clock or the
    /// machine.
    is_plain: bool,
    is_one_line: bool,
    layout: OutputLayout,
}

pub fn of(key: Key, runs: &[FieldText], labeller: &mut Labeller) -> Field {
    let is_output = matches!(key, Key::Stdout | Key::Stderr | Key::Found);
    let is_plain = !is_output
        && !matches!(
            key,
            Key::Raises | Key::Ends | Key::Unread | Key::Property | Key::Snapshot | Key::Ref
        );
    // A partly masked verdict or row would mean nothing, so one that varies is left open as a whole.
    if matches!(key, Key::Verdict | Key::Row)
        && runs.windows(2).any(|pair| pair[0].text != pair[1].text)
    {
        return Field { items: vec![Item::Gap], ..Field::empty(key) };
    }
    let is_one_line = runs.iter().all(|run| !run.text.contains('\n'));
    let mut learner = Learner { runs, is_plain, is_one_line, layout: OutputLayout::default() };
    if is_output {
        learner.layout.any_order = lines_in_any_order(runs);
        learner.layout.is_any_padding = runs.iter().any(|run| OutputLayout::is_padded(&run.text))
            && learner.items(&mut None).iter().any(has_no_fixed_width);
    }
    // If the lines may come in any order, an id's position is random, so ids get no labels.
    let mut labeller = learner.layout.any_order.is_none().then_some(labeller);
    Field { key, layout: learner.layout, items: learner.items(&mut labeller) }
}

fn has_no_fixed_width(item: &Item) -> bool {
    let is_fixed = |kind| matches!(kind, ValueType::Uuid | ValueType::Hex);
    let has_folder = |text: &str| {
        ["<work>", "<home>", "<cut path>", "<python>", "<secret>", "/tmp/"]
            .iter()
            .any(|it| text.contains(it))
    };
    match item {
        Item::Line(line) => {
            line.masks().any(|(kind, _)| !is_fixed(kind)) || line.texts().any(has_folder)
        }
        Item::Digest(digest) => !digest.without.iter().copied().all(is_fixed),
        Item::Gap => true,
    }
}

impl Learner<'_> {
    fn items(&self, labeller: &mut Option<&mut Labeller>) -> Vec<Item> {
        let texts: Vec<_> = self.runs.iter().map(|run| self.layout.applied(&run.text)).collect();
        let mut runs: Vec<Vec<&str>> = texts.iter().map(|text| text.lines().collect()).collect();
        let is_long = runs.iter().any(|lines| is_long(lines));
        for (run, lines) in runs.iter_mut().enumerate() {
            let loose = self.layout.loose(lines.len());
            if is_long {
                OutputLayout::sort(&mut lines[loose]);
            } else if texts.iter().any(|text| *text != texts[0]) {
                lines[loose].sort_by_cached_key(|line| masks::sort_key(&self.tokens(run, line)));
            }
        }
        let stretches = shared_stretches(&runs);
        let items: Vec<_> = stretches.iter().map(|it| self.of_equal_length(it, labeller)).collect();
        items.join(&Item::Gap)
    }

    fn tokens<'t>(&self, run: usize, line: &'t str) -> Vec<LineToken<'t>> {
        let FieldText { evidence, step, .. } = &self.runs[run];
        let made = if self.is_plain {
            Vec::new()
        } else {
            evidence.made_values(line, *step, self.is_one_line)
        };
        masks::tokens(line, &made)
    }

    fn line(&self, runs: &[&[&str]], row: usize, labeller: &mut Option<&mut Labeller>) -> Item {
        let tokens = runs.iter().enumerate().map(|(run, lines)| self.tokens(run, lines[row]));
        Item::Line(masks::line(&Vec::from_iter(tokens), labeller.as_deref_mut()))
    }

    fn of_equal_length(&self, runs: &[&[&str]], labeller: &mut Option<&mut Labeller>) -> Vec<Item> {
        let length = runs.first().map_or(0, |lines| lines.len());
        if !runs.iter().any(|lines| is_long(lines)) {
            return (0..length).map(|row| self.line(runs, row, labeller)).collect();
        }
        let is_short = |row: usize| runs.iter().all(|lines| lines[row].len() <= LONGEST_LINE);
        let is_at_an_end =
            |row: usize| (row < FIRST_LINES || row + LAST_LINES >= length) && is_short(row);
        let inner = || (0..length).filter(|&row| !is_at_an_end(row));

        let mut made: Vec<ValueType> = Vec::new();
        for row in inner().take(MOST_SEARCHED_LINES) {
            let start = &runs[0][row][..runs[0][row].floor_char_boundary(LONGEST_LINE)];
            made.extend(self.tokens(0, start).iter().filter_map(LineToken::made_type));
        }
        // A digest can leave out only the types that are recognised by their shape alone.
        made.retain(|kind| OutputLayout::UNSORTED.contains(kind) || *kind == ValueType::Date);
        let ladder = [
            &[][..],
            &OutputLayout::UNSORTED[..2],
            &OutputLayout::UNSORTED,
            &[&OutputLayout::UNSORTED[..], &[ValueType::Number]].concat(),
        ];
        let mut choices = ladder.iter().filter_map(|more| {
            let mut without = [&made, *more].concat();
            without.sort();
            without.dedup();
            let varies = |&row: &usize| {
                let own = || masked_by_shape(runs[0][row], &without);
                runs[1..].iter().any(|it| {
                    it[row] != runs[0][row] && masked_by_shape(it[row], &without) != own()
                })
            };
            let varying: Vec<usize> = inner().filter(varies).take(MOST_VARYING_LINES + 1).collect();
            (varying.len() <= MOST_VARYING_LINES).then_some((without, varying))
        });
        // Prefer the choice that masks least. But an overlong line that varies is guarded only if a
        // digest leaves out its varying values, so in that case try the wider choices too.
        let all: Vec<_> = match choices.next() {
            Some(first) if first.1.iter().all(|&row| is_short(row)) => vec![first],
            first => first.into_iter().chain(choices).collect(),
        };
        let best = all
            .into_iter()
            .min_by_key(|(_, varying)| varying.iter().filter(|&&row| !is_short(row)).count());

        let Some((without, varying)) = best else {
            let head = (0..length).take_while(|&row| is_at_an_end(row)).count();
            let tail = (head..length).rev().take_while(|&row| is_at_an_end(row)).count();
            let mut items: Vec<Item> = (0..head)
                .chain(length - tail..length)
                .map(|row| self.line(runs, row, labeller))
                .collect();
            items.insert(head, Item::Gap);
            return items;
        };
        let (mut items, mut start) = (Vec::new(), 0);
        for row in
            (0..=length).filter(|&row| row == length || is_at_an_end(row) || varying.contains(&row))
        {
            items.extend(
                (start < row).then(|| Item::Digest(Digest::of(&runs[0][start..row], &without))),
            );
            items.extend((row < length).then(|| match is_short(row) {
                true => self.line(runs, row, labeller),
                false => Item::Line(Line::parse(&ValueType::Varies.placeholder())),
            }));
            start = row + 1;
        }
        items
    }
}

pub fn is_long(lines: &[&str]) -> bool {
    lines.len() > MOST_LINES
        || lines.iter().any(|line| line.len() > LONGEST_LINE)
        || lines.iter().map(|line| line.len()).sum::<usize>() > MOST_BYTES
}
