//! How the lines of several runs go together, when their order or their number differs.

use std::collections::HashMap;

use super::fields::{Printed, is_long};
use crate::expect::varying::ValueType;
use crate::snapshot::{Layout, masked_by_shape};

/// Lines that every run has are looked for among so many of those that come and go.
const MOST_SEARCHED_LINES: usize = 200;

/// If the order varies: how many lines at the start, and at the end, keep their places.
pub fn lines_in_any_order(runs: &[Printed]) -> Option<(usize, usize)> {
    let first = runs.first()?;
    let is_unordered = |step| first.evidence.route.leaves_unordered(&first.text, step);
    if first.text.contains(['\n', ',']) && first.step.is_some_and(is_unordered) {
        return Some((0, 0));
    } else if runs.iter().all(|run| run.text == first.text) {
        return None;
    }
    let lasting = |any_order| -> Vec<Vec<String>> {
        let lines = |run: &Printed| {
            let text = Layout { any_order, is_any_padding: true }.applied(&run.text);
            text.lines().map(|line| masked_by_shape(line, &Layout::UNSORTED).into()).collect()
        };
        runs.iter().map(lines).collect()
    };
    let (in_order, mut sorted) = (lasting(None), lasting(Some((0, 0))));
    sorted.iter_mut().for_each(|lines| lines.sort());
    let agree = |runs: &[Vec<String>]| runs.iter().all(|lines| *lines == runs[0]);
    if agree(&in_order) || !agree(&sorted) {
        return None;
    } else if runs.iter().any(|run| is_long(&Vec::from_iter(run.text.lines()))) {
        return Some((0, 0));
    }
    let stays = |row: &usize| in_order.iter().all(|lines| lines[*row] == in_order[0][*row]);
    let rows = || 0..in_order[0].len();
    Some((rows().take_while(stays).count(), rows().rev().take_while(stays).count()))
}

/// The stretches of lines that all runs have, each with one slice for each run.
///
/// Between two stretches, lines come and go. The first and the last may be empty.
pub fn shared_stretches<'a, 'b>(runs: &'b [Vec<&'a str>]) -> Vec<Vec<&'b [&'a str]>> {
    let shortest = runs.iter().map(Vec::len).min().unwrap_or(0);
    if runs.iter().all(|lines| lines.len() == shortest) {
        return vec![runs.iter().map(Vec::as_slice).collect()];
    }
    let (head, tail) = shared_ends(runs, shortest);
    let middles: Vec<&[&str]> = runs.iter().map(|lines| &lines[head..lines.len() - tail]).collect();
    let mut all = vec![runs.iter().map(|lines| &lines[..head]).collect()];
    for rows in anchors(&middles) {
        all.push(middles.iter().zip(rows).map(|(lines, row)| &lines[row..=row]).collect());
    }
    all.push(runs.iter().map(|lines| &lines[lines.len() - tail..]).collect());
    all
}

/// A line without its values, which is all that it shares with its counterpart in another run.
fn outline(line: &str) -> String {
    masked_by_shape(line, &[&Layout::UNSORTED[..], &[ValueType::Number]].concat()).into()
}

/// How many lines at the start, and at the end, read alike in all runs.
fn shared_ends(runs: &[Vec<&str>], shortest: usize) -> (usize, usize) {
    let agree = |at: &dyn Fn(&[&str]) -> usize| {
        let first = runs[0][at(&runs[0])];
        runs.iter()
            .all(|lines| lines[at(lines)] == first || outline(lines[at(lines)]) == outline(first))
    };
    let mut head = (0..shortest).take_while(|&row| agree(&|_| row)).count();
    let mut tail =
        (0..shortest - head).take_while(|&row| agree(&|lines| lines.len() - 1 - row)).count();
    // A line like those that come and go may be missing the next time too.
    let middles = runs.iter().map(|lines| &lines[head..lines.len() - tail]);
    let loose: Vec<String> =
        middles.flat_map(|it| it.iter().take(MOST_SEARCHED_LINES)).map(|it| outline(it)).collect();
    while head > 0 && loose.contains(&outline(runs[0][head - 1])) {
        head -= 1;
    }
    while tail > 0 && loose.contains(&outline(runs[0][runs[0].len() - tail])) {
        tail -= 1;
    }
    (head, tail)
}

/// The lines that every run has just once, and in the same order: each one's row in each run.
fn anchors(runs: &[&[&str]]) -> Vec<Vec<usize>> {
    let rows_by_outline = |lines: &&[&str]| {
        let mut rows: HashMap<String, Vec<usize>> = HashMap::new();
        for (row, line) in lines.iter().enumerate().take(MOST_SEARCHED_LINES) {
            rows.entry(outline(line)).or_default().push(row);
        }
        rows
    };
    let known: Vec<_> = runs.iter().map(rows_by_outline).collect();
    let mut all: Vec<Vec<usize>> = Vec::new();
    for line in runs[0].iter().take(MOST_SEARCHED_LINES).map(|line| outline(line)) {
        let only = |rows: &HashMap<String, Vec<usize>>| {
            rows.get(&line).filter(|it| it.len() == 1).map(|it| it[0])
        };
        let rows: Option<Vec<usize>> = known.iter().map(only).collect();
        let follows = |rows: &Vec<usize>| {
            all.last().is_none_or(|last| last.iter().zip(rows).all(|(a, b)| a < b))
        };
        all.extend(rows.filter(follows));
    }
    all
}
