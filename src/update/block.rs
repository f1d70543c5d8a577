//! The new lines of one false block.

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use crate::course::Entry;
use crate::expect::{NewLine, Sample, rewrite};
use crate::judge::readings;
use crate::page::{Block, Step};
use crate::record::{Ending, StepRun};

/// `runs` are the step's two runs, each with the pattern of its folders. `code` is the page's.
pub fn new_lines(
    entry: &Entry,
    step: &Step,
    block: &Block,
    runs: [(&StepRun, &Regex); 2],
    code: &str,
) -> Result<Vec<NewLine>> {
    ensure!(!block.span.is_included, "its text is in the file that the page includes");
    let outputs = runs.map(|(run, _)| readings(step, run).swap_remove(0));
    let samples = [0, 1].map(|run| Sample { output: &outputs[run], folders: runs[run].1 });
    ensure!(!runs[0].0.is_suspect, "{}", runs[0].0.note.as_deref().unwrap_or_default());
    ensure!(
        !outputs[0].lines().is_empty(),
        "the step printed nothing, so this may not be its output at all"
    );
    let shown = step.shown_exception();
    if let Some(shown) = &shown {
        let raised = match &runs[0].0.ending {
            Ending::Raised(raised) => Some(raised.short_kind()),
            _ => None,
        };
        if raised.is_some_and(|kind| Some(kind) != shown.kind.rsplit('.').next()) {
            bail!("the step crashed with another exception than the page shows");
        }
    }
    let Some(shown) = shown.filter(|_| runs[0].0.ending != Ending::Finished) else {
        let lines = rewrite(&block.text, samples, code, &entry.rules(&step.marks))?;
        let is_cut_at_a_gap = lines.iter().all(|line| line.kept.is_some())
            && block.text.lines().nth(lines.len()).is_some_and(|next| next.trim().is_empty());
        ensure!(
            !(entry.page.is_plain() && is_cut_at_a_gap),
            "its last paragraph is not printed, and may be prose; `import` gives the page fences"
        );
        return Ok(lines);
    };
    // The frames are the author's, and stay as they are.
    let mut lines = rewrite(&shown.compared, samples, code, &entry.rules(&step.marks))?;
    lines
        .iter_mut()
        .filter_map(|line| line.kept.as_mut())
        .filter(|index| **index >= shown.lines_before)
        .for_each(|index| *index += shown.frame_lines);
    let frames = block.text.lines().enumerate().skip(shown.lines_before).take(shown.frame_lines);
    let exception = lines
        .iter()
        .rposition(|line| line.text.starts_with(&shown.kind))
        .context("the step failed in another way than the page shows")?;
    lines.splice(
        exception..exception,
        frames.map(|(index, text)| NewLine { kept: Some(index), text: text.into() }),
    );
    Ok(lines)
}
