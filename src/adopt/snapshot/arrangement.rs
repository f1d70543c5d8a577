//! Aligns the lines of several runs, when their order or their number differs.

use std::collections::HashMap;

use super::fields::{FieldText, is_long};
use crate::expect::varying::ValueType;
use crate::snapshot::{OutputLayout, masked_by_shape};

/// In the part of an output whose length varies, only this many lines are searched for common lines.
const MOST_SEARCHED_LINES: usize = 200;

/// If the order of the lines varies: how many lines at the start, and at the end, stay in position.
pub fn lines_in_any_order(runs: &[FieldText]) -> Option<(usize, usize)> {
    let first = runs.first()?;
    let is_unordered = |step| first.evidence.route.leaves_unordered(&first.text, step);
    if first.text.contains(['\n', ',']) && first.step.is_some_and(is_unordered) {
        return Some((0, 0));
    } else if runs.iter().all(|run| run.text == first.text) {
        return None;
    }
    let lasting = |any_order| -> Vec<Vec<String>> {
        let lines = |run: &FieldText| {
            let text = OutputLayout { any_order, is_any_padding: true }.applied(&run.text);
            text.lines().map(|line| masked_by_shape(line, &OutputLayout::UNSORTED).into()).collect()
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
/// The lines between two stretches differ in number from run to run. The first and last stretches may
/// be empty.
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

/// A line with its ids, times and numbers masked, by which it is matched to its counterpart in another run.
fn outline(line: &str) -> String {
    masked_by_shape(line, &[&OutputLayout::UNSORTED[..], &[ValueType::Number]].concat()).into()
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
    // A shared line that looks like the lines in the varying middle may be missing from a later run, so
    // it joins the middle.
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

/// The lines that occur exactly once in every run, in the same order. Returns each such line's row in
/// each run.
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
