//! Finds a page's blocks in the output of a student's file, which may also print lines of its own.

use crate::course::Entry;
use crate::expect::{Output, table};
use crate::judge::judge_step;
use crate::page::{Block, Step};
use crate::record::{Ending, StepRun};
use crate::report::{Check, Status};

/// The most lines of output that are searched for one block.
const MOST_LINES: usize = 400;
/// A printed line with at least this similarity to a block's line is shown as the student's version of
/// that line.
const ALIKE: f64 = 0.5;

/// The most border lines that a client may draw around a table beyond those that the page shows.
const MOST_BORDERS: usize = 6;
pub const AS_ON_A_FALSE_PAGE: &str = "The code prints what the page shows, and the page's own code prints something else. A person has to judge this.";

/// A step of the page whose block the student's output must contain.
pub struct Promised<'a> {
    /// The step's index among the page's steps.
    pub place: usize,
    pub step: &'a Step,
    /// What the page's code really prints, if the page's block is false or the page shows none.
    pub truth: Option<&'a Block>,
    /// The student's run that ended in the error which this block shows.
    pub failed: Option<&'a StepRun>,
}

#[derive(Default)]
pub struct ScriptOutput {
    pub blocks: Vec<Seen>,
    pub lines: Vec<String>,
    /// For each line, whether it is in one of the blocks.
    pub is_taken: Vec<bool>,
}

impl ScriptOutput {
    /// The indexes of the lines that have text, and are in no block.
    pub fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.lines.len()).filter(|&it| !self.is_taken[it] && !self.lines[it].trim().is_empty())
    }
}

/// The result of searching the output for one block.
pub struct Seen {
    pub place: usize,
    pub check: Check,
    /// The indexes of the printed lines that were taken for the block.
    pub lines: Vec<usize>,
    /// The output was compared with what the page's code prints, since the page's block is false.
    pub is_corrected: bool,
}

pub fn compare(entry: &Entry, promised: &[Promised], runs: &[StepRun]) -> ScriptOutput {
    let texts = runs.iter().map(|run| run.output.text()).filter(|text| !text.is_empty());
    let mut readings = vec![texts.clone().collect::<String>()];
    if texts.clone().any(|text| !text.ends_with('\n')) {
        // Also try a newline after each command's output, since on a terminal the next prompt ends an
        // unfinished line.
        readings
            .push(texts.flat_map(|text| [text.strip_suffix('\n').unwrap_or(text), "\n"]).collect());
    }
    let all = readings.iter().map(|text| compare_text(entry, promised, text, runs));
    let worst = |printed: &ScriptOutput| printed.blocks.iter().map(|seen| seen.check.status).max();
    all.min_by_key(worst).unwrap_or_default()
}

fn compare_text(
    entry: &Entry,
    promised: &[Promised],
    text: &str,
    runs: &[StepRun],
) -> ScriptOutput {
    let lines: Vec<&str> = text.lines().collect();
    let (mut blocks, mut is_taken, mut next) = (Vec::new(), vec![false; lines.len()], 0);
    for (number, promise) in promised.iter().enumerate() {
        let ending = promise.failed.map_or(Ending::Finished, |run| run.ending.clone());
        let last = promise.failed.or(runs.last()).cloned().unwrap_or_default();
        let varying = runs.iter().flat_map(|run| run.varying.clone()).collect();
        let search = BlockSearch {
            entry,
            lines: &lines,
            first: next + lines[next..].iter().take_while(|line| line.trim().is_empty()).count(),
            is_last: number + 1 == promised.len(),
            run: StepRun { output: Output::default(), ending, varying, ..last },
        };
        let written = promise.step.written_block().map(|_| search.find(promise.step));
        let corrected =
            promise.truth.map(|it| Step { block: Some(it.clone()), ..promise.step.clone() });
        let (check, taken) = match (corrected.map(|step| search.find(&step)), written) {
            (Some((truth, _)), Some((check, taken)))
                if truth.status != Status::Pass && check.status == Status::Pass =>
            {
                (check.with(Status::Partial, AS_ON_A_FALSE_PAGE), taken)
            }
            (Some(found), _) | (None, Some(found)) => found,
            (None, None) => continue,
        };
        next = taken.last().map_or(next, |last| last + 1);
        taken.iter().for_each(|&index| is_taken[index] = true);
        let is_corrected = promise.truth.is_some() && promise.step.written_block().is_some();
        blocks.push(Seen { place: promise.place, check, lines: taken, is_corrected });
    }
    ScriptOutput { blocks, lines: lines.into_iter().map(String::from).collect(), is_taken }
}

/// The search for one block, from the line at `first` on.
struct BlockSearch<'a> {
    entry: &'a Entry,
    lines: &'a [&'a str],
    first: usize,
    is_last: bool,
    /// The run, without its output.
    run: StepRun,
}

impl BlockSearch<'_> {
    /// The verdict on the lines that fit the block best, and their indexes.
    fn find(&self, step: &Step) -> (Check, Vec<usize>) {
        let (first, count) = (self.first, self.lines.len());
        let length = step.written_block().map_or(0, |block| block.text.lines().count());
        let end = count.min(first + MOST_LINES);
        let likeliest = first..if self.is_last { count } else { count.min(first + length) };
        let judged = |places: Vec<usize>| (self.judge(step, &places), places);
        let holds = |(check, _): &(Check, Vec<usize>)| check.status == Status::Pass;
        let whole = judged(likeliest.collect());
        if holds(&whole) {
            return whole;
        }
        let picked = judged(self.line_by_line(step, end));
        if holds(&picked) {
            return picked;
        }
        // A gap, a table's borders or an error may give a block another length than its output's.
        let is_table =
            step.written_block().is_some_and(|block| table::is_in(&block.text) || block.is_markup);
        let lengths = length..=length + if is_table { MOST_BORDERS } else { 0 };
        let windows = lengths
            .flat_map(|length| (first..end).map(move |start| start..count.min(start + length)));
        let ranges = (first..=end).map(|end| first..end).chain(windows);
        let is_mostly_there = picked.1.len() * 2 > length && picked.0.status == Status::Fail;
        let nearest = if is_mostly_there { picked } else { whole };
        ranges.map(|range| judged(range.collect())).find(holds).unwrap_or(nearest)
    }

    /// For each line of the block, the index of the next printed line that matches it, or else of the
    /// next similar line.
    fn line_by_line(&self, step: &Step, end: usize) -> Vec<usize> {
        let Some(block) = step.written_block() else { return Vec::new() };
        let mut picked: Vec<usize> = Vec::new();
        for wanted in block.text.lines().filter(|line| line.trim() != "...") {
            let start = match picked.last() {
                Some(last) if !step.marks.any_order => last + 1,
                _ => self.first,
            };
            let mut free = (start..end).filter(|index| !picked.contains(index));
            let block = Some(Block { text: wanted.into(), maybe_more: None, ..block.clone() });
            let alone = Step { block, ..step.clone() };
            let is_plain = !wanted.contains(['<', '.']) && !step.has_example_values;
            let fits = |&index: &usize| match is_plain {
                true => wanted.split_whitespace().eq(self.lines[index].split_whitespace()),
                false => self.judge(&alone, &[index]).status == Status::Pass,
            };
            let is_alike = |&index: &usize| {
                let line = self.lines[index];
                line.len() < 4 * wanted.len()
                    && strsim::normalized_levenshtein(wanted, line) >= ALIKE
            };
            let found = free.clone().find(fits).or_else(|| free.find(is_alike));
            picked.extend(found);
        }
        picked.sort_unstable();
        picked
    }

    fn judge(&self, step: &Step, places: &[usize]) -> Check {
        let text = Vec::from_iter(places.iter().map(|&index| self.lines[index])).join("\n");
        judge_step(self.entry, step, &StepRun { output: Output::new(text), ..self.run.clone() })
    }
}
