//! The new lines of one false block.

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use super::authorship;
use crate::course::Entry;
use crate::expect::likeness::resembles;
use crate::expect::{Frameless, NewLine, Sample, ShownException, rewrite};
use crate::judge::readings;
use crate::page::{Block, Language, Printed, Step};
use crate::record::{Ending, StepRun};
use crate::syntax::names::Names;
use crate::text::{has_word, regex};

/// Refuses a step that may print something else for a reader. `runs` are the page's runs, up to and
/// including that step's.
pub fn ensure_ran_as_for_a_reader(entry: &Entry, runs: &[StepRun]) -> Result<()> {
    let steps = &entry.page.steps[..runs.len().min(entry.page.steps.len())];
    let Some(own) = steps.last() else { return Ok(()) };
    for (step, run) in steps.iter().zip(runs) {
        let is_before_it = step.line != own.line && step.language == own.language;
        let cause = if run.wanted_a_key() {
            "read past the end of its input"
        } else if is_before_it && run.ends_session {
            "ended its session, with all that it held"
        } else if is_before_it && step.marks.skip.is_some() && share_a_variable(step, own, steps) {
            "is skipped, and may change what this one prints"
        } else {
            continue;
        };
        bail!("the step at line {} {cause}", entry.page.line_in_file(step.line));
    }
    Ok(())
}

/// Whether `later` reads a Python variable that `earlier` mentions too. A name counts as a variable if
/// one of `steps` binds it, other than by an import.
fn share_a_variable(earlier: &Step, later: &Step, steps: &[Step]) -> bool {
    let is_variable = |name: &str| {
        let mut bound = steps
            .iter()
            .filter(|step| has_word(&step.code, name))
            .flat_map(|step| Names::of(&step.code).bound);
        bound.any(|binding| binding.name == name && !binding.is_import)
    };
    later.language == Language::Python
        && Names::of(&later.code)
            .read
            .iter()
            .any(|(name, _)| has_word(&earlier.code, name) && is_variable(name))
}

/// All the code of a page. A value that appears in the code is a constant, and never treated as varying.
pub fn code_of(entry: &Entry) -> String {
    entry.page.steps.iter().map(|step| step.code.as_str()).collect()
}

/// The corrected lines of `block`, or the reason to leave it alone. `runs` are the step's two runs,
/// each with the pattern of its temp folders. `code` is all the page's code.
pub fn new_lines(
    entry: &Entry,
    step: &Step,
    block: &Block,
    runs: [(&StepRun, &Regex); 2],
    code: &str,
) -> Result<Vec<NewLine>> {
    ensure!(!block.span.is_included, "its text is in the file that the page includes");
    ensure!(
        block.is_recorded || !entry.page.is_recorded(),
        "it is in a Markdown cell, and only outputs are written in a notebook"
    );
    if block.is_recorded {
        ensure!(
            !runs[0].0.has_new_drawing(block),
            "it now shows an image or HTML, which only Jupyter can save"
        );
        runs.iter().try_for_each(|(run, _)| ended_as_shown(step, run))?;
        return without_replacements(entry, block, recorded(entry, step, runs[0].0)?);
    }
    let outputs = runs.map(|(run, _)| readings(entry, step, &block.text, run)[0].output().clone());
    let samples = [0, 1].map(|run| Sample { output: &outputs[run], folders: runs[run].1 });
    ensure!(!runs[0].0.is_suspect, "{}", runs[0].0.note.as_deref().unwrap_or_default());
    if let Some(failure) = runs[0].0.hidden_failure(step) {
        bail!("{failure}");
    }
    ensure!(
        !outputs[0].lines().is_empty(),
        "the step printed nothing, so this may not be its output at all"
    );
    authorship::ensure_is_output(block, outputs[0].text())?;
    runs.iter().try_for_each(|(run, _)| ended_as_shown(step, run))?;
    let lines = corrected(entry, step, block, samples, runs[0].0, code)?;
    authorship::ensure_keeps_sentences(step, block, &lines, outputs[0].text())?;
    ensure!(
        !block.is_markup || lines.iter().all(|line| line.text.contains('|')),
        "the step prints more than a table, which would read as prose; put the block in a fence"
    );
    let has_a_sign =
        |line: &NewLine| line.kept.is_none() && regex!(r"[*`\\|]|\w_\b").is_match(&line.text);
    ensure!(
        !block.span.has_inline_markup || !lines.iter().any(has_a_sign),
        "the output has signs that would be read as markup there; put the block in a plain literal"
    );
    let is_written = |text: &str| lines.iter().any(|line| line.text == text);
    let mut errors = runs[0].0.raw_stderr.lines().filter(|line| !is_written(line)).take(100);
    let mut lost: Vec<&str> = authorship::lost_lines(block, &lines).collect();
    lost.retain(|line| line.contains(char::is_alphabetic));
    ensure!(
        runs[0].0.ending != Ending::Finished
            || !errors.any(|error| lost.iter().any(|line| resembles(line, error))),
        "a line of it that is false comes from stderr, whose place among the others is not known"
    );
    // An error that the block shows in its middle was caught, or the commands after it went on.
    let last = block.text.lines().count().checked_sub(1);
    let ends_as_before = lines.last().is_some_and(|line| line.kept == last);
    let ends_in_error = step.shown_exception().is_some_and(|shown| shown.text.lines().count() == 1);
    ensure!(
        runs[0].0.ending == Ending::Finished || step.marks.fails || ends_as_before || ends_in_error,
        "the step crashed, and the block shows it going on"
    );
    without_replacements(entry, block, lines)
}

fn recorded(entry: &Entry, step: &Step, run: &StepRun) -> Result<Vec<NewLine>> {
    let error = match &run.ending {
        Ending::Raised(raised) => Some((raised.short_kind(), raised.message.as_str())),
        _ => None,
    };
    ensure!(error.is_none() || step.may_fail(), "the cell crashed");
    Ok(entry.page.recording_of(&Printed {
        text: run.output.text(),
        displays: &run.displays,
        error,
    }))
}

/// `lines`, with the page's own texts where `[replace]` has put others into the output.
fn without_replacements(
    entry: &Entry,
    block: &Block,
    mut lines: Vec<NewLine>,
) -> Result<Vec<NewLine>> {
    let replacements = &entry.settings.adaptation.replacements;
    if replacements.is_empty() {
        return Ok(lines);
    }
    let is_lost = |row: &usize| lines.iter().all(|line| line.kept != Some(*row));
    let (saved, lost) = (entry.page.lines(), (0..block.text.lines().count()).filter(is_lost));
    let old: Vec<&str> =
        lost.filter_map(|row| saved.get(block.line_of(row) - 1)).copied().collect();
    let new = lines.iter_mut().filter(|line| line.kept.is_none());
    let mut new: Vec<&mut String> = new.map(|line| &mut line.text).collect();
    replacements.take_back(&old.join("\n"), &mut new, &entry.page.replaced)?;
    Ok(lines)
}

fn ended_as_shown(step: &Step, run: &StepRun) -> Result<()> {
    let Some(shown) = step.shown_exception() else { return Ok(()) };
    let raised = match &run.ending {
        Ending::Raised(raised) => Some(raised.kind.clone()),
        Ending::Finished => {
            ensure!(
                !run.shows_caught_traceback(step),
                "it shows a traceback, whose frames are yours to keep"
            );
            ensure!(
                run.output.text().contains(&shown.kind),
                "the page shows an exception, and none was raised"
            );
            return Ok(());
        }
        _ => ShownException::parse(&run.raw_stderr).map(|printed| printed.kind),
    };
    ensure!(
        raised.is_some_and(|kind| kind.rsplit('.').next() == shown.kind.rsplit('.').next()),
        "the step crashed with another exception than the page shows"
    );
    ensure!(!shown.is_group, "it shows a group of exceptions, whose frames are yours to keep");
    Ok(())
}

fn corrected(
    entry: &Entry,
    step: &Step,
    block: &Block,
    samples: [Sample; 2],
    run: &StepRun,
    code: &str,
) -> Result<Vec<NewLine>> {
    let shown = if run.ending == Ending::Finished { None } else { step.shown_exception() };
    let Some(shown) = shown else {
        let lines = rewrite(&block.text, samples, code, &entry.strictness(&step.marks))?;
        ensure!(
            !(entry.page.is_plain() && authorship::is_cut_at_a_gap(block, &lines)),
            "its last paragraph is not printed, and may be prose; `import` gives the page fences"
        );
        return Ok(lines);
    };
    // The frames are the author's, and stay as they are.
    let frameless = Frameless::new(&block.text);
    ensure!(
        frameless.frames.len() <= 1,
        "it shows several tracebacks, whose frames are yours to keep"
    );
    let mut lines = rewrite(&frameless.text, samples, code, &entry.strictness(&step.marks))?;
    for index in lines.iter_mut().filter_map(|line| line.kept.as_mut()) {
        *index = frameless.original_row(*index);
    }
    let exception = lines
        .iter()
        .rposition(|line| line.text.starts_with(&shown.kind))
        .context("the step failed in another way than the page shows")?;
    let frames =
        frameless.frames.iter().flat_map(|(first, frames)| (*first..).zip(frames.split('\n')));
    lines.splice(
        exception..exception,
        frames.map(|(index, text)| NewLine { kept: Some(index), text: text.into() }),
    );
    Ok(lines)
}
