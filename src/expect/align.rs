//! Aligns expected items (lines or tokens) with the actual items that they nearly match. A diff library
//! cannot do this: it needs equality, and here one expected item may accept many different actual items.

use std::ops::Range;

/// The largest cost table that is filled in. Beyond it, items are paired by position, which keeps
/// time and memory linear.
const MOST_CELLS: usize = 4_000_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// The index of an expected item, and the range of actual items that it accepts.
    Keep(usize, Range<usize>),
    Replace(usize, usize),
    Drop(usize),
    Insert(usize),
}

pub trait Sequences {
    /// How many expected and actual items there are.
    fn lengths(&self) -> (usize, usize);
    /// Whether this expected item accepts any number of actual ones.
    fn is_gap(&self, expected: usize) -> bool;
    /// How many actual items the item at `expected` accepts, starting at `actual`. `None` if it
    /// does not match there.
    fn accepts(&self, expected: usize, actual: usize) -> Option<usize>;
}

/// The cheapest edits that turn the expected items into a pattern for the actual ones.
pub fn align(items: &impl Sequences) -> Vec<Edit> {
    let (mut rows, mut columns) = items.lengths();
    let same = |row, column| !items.is_gap(row) && items.accepts(row, column) == Some(1);
    let head = (0..rows.min(columns)).take_while(|&index| same(index, index)).count();
    let mut tail = Vec::new();
    while rows > head && columns > head && same(rows - 1, columns - 1) {
        (rows, columns) = (rows - 1, columns - 1);
        tail.push(Edit::Keep(rows, columns..columns + 1));
    }
    let mut edits: Vec<Edit> = (0..head).map(|index| Edit::Keep(index, index..index + 1)).collect();
    if (rows - head + 1).saturating_mul(columns - head + 1) <= MOST_CELLS {
        edits.extend(cheapest(items, head..rows, head..columns));
    } else {
        edits.extend((head..rows.max(columns)).map(|index| {
            match (index < rows, index < columns) {
                (true, true) if same(index, index) => Edit::Keep(index, index..index + 1),
                (true, true) => Edit::Replace(index, index),
                (true, false) => Edit::Drop(index),
                (false, _) => Edit::Insert(index),
            }
        }));
    }
    edits.extend(tail.into_iter().rev());
    edits
}

#[derive(Clone, Copy)]
enum Move {
    Accept(u32),
    Absorb,
    Replace,
    Drop,
    Insert,
}

fn cheapest(items: &impl Sequences, rows: Range<usize>, columns: Range<usize>) -> Vec<Edit> {
    // Replacing is cheaper than dropping, so a false value next to a gap is corrected, not lost.
    const REPLACE: u32 = 3;
    const DROP: u32 = 4;
    const INSERT: u32 = 2;
    let width = columns.len() + 1;
    let cell = |row: usize, column: usize| (row - rows.start) * width + column - columns.start;
    let mut best = vec![(0, Move::Drop); (rows.len() + 1) * width];
    for row in (rows.start..=rows.end).rev() {
        for column in (columns.start..=columns.end).rev() {
            let cost = |down: usize, right: usize| best[cell(row + down, column + right)].0;
            let (has_row, has_column) = (row < rows.end, column < columns.end);
            let options = if has_row && items.is_gap(row) {
                [
                    has_column.then(|| (cost(0, 1), Move::Absorb)),
                    Some((cost(1, 0), Move::Accept(0))),
                    None,
                    None,
                ]
            } else {
                let accepted =
                    (has_row && has_column).then(|| items.accepts(row, column)).flatten();
                let accepted = accepted.filter(|length| column + length <= columns.end);
                [
                    accepted.map(|length| (cost(1, length), Move::Accept(length as u32))),
                    (has_row && has_column).then(|| (cost(1, 1) + REPLACE, Move::Replace)),
                    has_row.then(|| (cost(1, 0) + DROP, Move::Drop)),
                    has_column.then(|| (cost(0, 1) + INSERT, Move::Insert)),
                ]
            };
            if let Some(choice) = options.into_iter().flatten().min_by_key(|(cost, _)| *cost) {
                best[cell(row, column)] = choice;
            }
        }
    }

    let (mut row, mut column, mut absorbed) = (rows.start, columns.start, 0);
    let mut edits = Vec::new();
    while row < rows.end || column < columns.end {
        let (edit, down, right) = match best[cell(row, column)].1 {
            Move::Absorb => {
                (absorbed, column) = (absorbed + 1, column + 1);
                continue;
            }
            Move::Accept(length) => {
                let start = column - std::mem::take(&mut absorbed);
                (Edit::Keep(row, start..column + length as usize), 1, length as usize)
            }
            Move::Replace => (Edit::Replace(row, column), 1, 1),
            Move::Drop => (Edit::Drop(row), 1, 0),
            Move::Insert => (Edit::Insert(column), 0, 1),
        };
        edits.push(edit);
        (row, column) = (row + down, column + right);
    }
    edits
}
