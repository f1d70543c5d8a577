//! The ways in which a page may show what a step printed.
//!
//! A [`Reading`] starts as the block and the output. Its methods are the only way to change either,
//! and each lists the change under a rule.

mod exception;
mod layout;
mod noise;
mod separators;
mod stderr;
mod streams;

pub use noise::{is_slow_run, is_spark_noise, mentions_spark};
pub use separators::with_the_pages_slashes;
pub use stderr::has_crashed_aside;

use crate::course::Entry;
use crate::expect::{Comparison, Forgiven, Frameless, Output, Rule, Strictness, compare};
use crate::page::Step;
use crate::record::StepRun;
use crate::text::{clip, regex};

#[derive(Clone)]
pub struct Reading {
    page: String,
    output: Output,
    /// For each pass that removed lines from the block, the runs that it removed: the number of kept lines
    /// before the run, and the run's length. They map a difference back to the page's line.
    taken_out: Vec<Vec<(usize, usize)>>,
    forgiven: Forgiven,
    /// One sentence for each part that no rule compared.
    uncompared: Vec<String>,
}

/// What the readings of one step are made from.
struct StepContext<'a> {
    entry: &'a Entry,
    step: &'a Step,
    run: &'a StepRun,
    strictness: Strictness,
}

/// All readings of a step's output, the likeliest first. The `block` is true if it matches in any of them.
pub fn readings(entry: &Entry, step: &Step, block: &str, run: &StepRun) -> Vec<Reading> {
    let context = StepContext { entry, step, run, strictness: entry.strictness(&step.marks) };
    let mut plain = Reading {
        page: block.into(),
        output: run.output.clone(),
        taken_out: Vec::new(),
        forgiven: Forgiven::default(),
        uncompared: Vec::new(),
    };
    noise::take_out(&mut plain, &context);
    let mut all: Vec<Reading> = Vec::new();
    for reading in streams::readings(plain, &context) {
        let slashed = with_the_pages_slashes(reading.output.text(), block, run)
            .map(|text| reading.shown_as(Rule::PathSeparator, &text));
        let spellings = slashed.into_iter().chain([reading]);
        for laid_out in spellings.flat_map(|it| layout::readings(it, &context)) {
            if all.iter().all(|known| known.output != laid_out.output) {
                all.push(laid_out);
            }
        }
    }
    all
}

impl Reading {
    pub fn output(&self) -> &Output {
        &self.output
    }

    pub fn compare(&self, strictness: &Strictness) -> Comparison {
        self.compare_with(&self.output, strictness)
    }

    /// Compares the block with `output`, a changed copy of this reading's output. The caller must
    /// list its changes as forgiven.
    pub fn compare_with(&self, output: &Output, strictness: &Strictness) -> Comparison {
        let mut comparison = compare(&self.page, output, strictness);
        if let Some(difference) = &mut comparison.difference {
            for runs in self.taken_out.iter().rev() {
                let above = runs.iter().filter(|(place, _)| *place <= difference.offset);
                difference.offset += above.map(|(_, count)| count).sum::<usize>();
            }
        }
        comparison.uncompared.extend(self.uncompared.iter().cloned());
        comparison.forgiven.extend(self.forgiven.clone());
        comparison
    }

    pub fn page(&self) -> &str {
        &self.page
    }

    /// The same reading, with slashes in the block's paths that were stored on Windows.
    pub fn with_slashes_in_paths(&self) -> Self {
        let mut other = self.clone();
        let slashed = |path: &regex::Captures| {
            let slashed = regex!(r"\\+").replace_all(&path[0], "/").into_owned();
            other.forgiven.add(Rule::Folder, &path[0], &slashed);
            slashed
        };
        let path = regex!(r#"\b[A-Z]:(?:\\+[^\\\n'"]+)*\\+[^\\\s'"]*"#);
        other.page = path.replace_all(&self.page, slashed).into();
        other
    }

    /// Replaces the output with `text`, and lists the change under `rule`.
    fn show_as(&mut self, rule: Rule, text: &str) {
        let (old, new) = (self.output.text(), text);
        if old == new {
            return;
        }
        if old.lines().count() == new.lines().count() {
            let changed = old.lines().zip(new.lines()).filter(|(old, new)| old != new);
            changed.take(100).for_each(|(old, new)| self.forgiven.add(rule, new, old));
        } else {
            let (old, new) = without_shared_lines(old, new);
            self.forgiven.add(rule, new, old);
        }
        self.output = self.output.with_text(text);
    }

    fn shown_as(&self, rule: Rule, text: &str) -> Self {
        let mut other = self.clone();
        other.show_as(rule, text);
        other
    }

    /// This reading with `text` as its output, which has lines of stderr among those of stdout. The
    /// step printed both, so no rule is needed.
    fn with_both_streams(&self, text: String) -> Self {
        Self { output: Output::new(text), ..self.clone() }
    }

    /// Takes the traceback frames out of the block and the output. `more` has the frames from stderr.
    fn take_out_frames(&mut self, more: &Frameless) {
        let (page, output) = (Frameless::new(&self.page), Frameless::new(self.output.text()));
        let mut printed = output.frames.iter().chain(&more.frames).rev();
        let mut written = page.frames.iter().rev();
        while let pair @ ((Some(_), _) | (_, Some(_))) = (written.next(), printed.next()) {
            let [page, output] = [pair.0, pair.1].map(|side| side.map_or("", |(_, frames)| frames));
            self.forgiven.add(Rule::TracebackFrames, page, output);
        }
        self.uncompared.extend(page.stray_line.map(|line| {
            format!("`{}` stands among a traceback's frames, and was not compared", clip(&line, 80))
        }));
        let counts = page.frames.iter().map(|(place, frames)| (*place, frames.split('\n').count()));
        self.taken_out.push(counts.collect());
        (self.page, self.output) = (page.text, self.output.with_text(output.text));
    }

    /// Takes the lines that `rule` covers out of the block and the output.
    fn take_out_lines(&mut self, rule: Rule, is_covered: impl Fn(&str) -> bool) {
        let (mut page, mut taken_out) = (Vec::new(), Vec::new());
        for line in self.page.split_inclusive('\n') {
            if is_covered(line) {
                self.forgiven.add(rule, line.trim_end(), "");
                taken_out.push((page.len(), 1));
            } else {
                page.push(line);
            }
        }
        let mut output = String::new();
        for line in self.output.text().split_inclusive('\n') {
            if is_covered(line) {
                self.forgiven.add(rule, "", line.trim_end());
            } else {
                output.push_str(line);
            }
        }
        self.taken_out.push(taken_out);
        (self.page, self.output) = (page.concat(), self.output.with_text(output));
    }
}

/// Trims the lines that both texts start with, and those that both end with.
fn without_shared_lines<'a>(one: &'a str, other: &'a str) -> (&'a str, &'a str) {
    let (one, other) = (one.trim_end(), other.trim_end());
    let shared = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
        pairs.take_while(|(one, other)| one == other).map(|(line, _)| line.len() + 1).sum()
    };
    let start = shared(&mut one.split('\n').zip(other.split('\n')));
    let [one, other] = [one, other].map(|text| text.get(start..).unwrap_or(""));
    let end = shared(&mut one.rsplit('\n').zip(other.rsplit('\n')));
    (&one[..one.len().saturating_sub(end)], &other[..other.len().saturating_sub(end)])
}
