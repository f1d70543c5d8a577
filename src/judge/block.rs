//! Judges a step's block by each reading of its output.

use super::reading::{Reading, readings};
use crate::course::Entry;
use crate::expect::varying::{MOST_VALUES, Shape, StoredValues, as_stored};
use crate::expect::{
    Comparison, Difference, Rule, Spacing, Strictness, TRACEBACK, likeness, table,
};
use crate::page::{Block, Step};
use crate::record::{Ending, StepRun};
use crate::report::{Check, Status};
use crate::text::clip;

/// Compares a step's block with its run, and fills in `check`. `earlier` has the example values of the
/// earlier cells. A cell that passes adds its own values to it.
pub fn judge_block(
    entry: &Entry,
    step: &Step,
    block: &Block,
    run: &StepRun,
    earlier: &mut StoredValues,
    check: Check,
) -> Check {
    let strictness = entry.strictness(&step.marks);
    if let Some(more) = &block.maybe_more {
        let longer = format!("{}\n\n{}", block.text, more.text);
        let (_, comparison) = best_reading(&readings(entry, step, &longer, run), &strictness);
        if comparison.holds() {
            return Check { expected: longer, ..check }.compared(comparison);
        }
    }
    let readings = readings(entry, step, &block.text, run);
    if block.is_markup
        && step.marks.query.is_none()
        && !readings.iter().any(|reading| table::is_in(reading.output().text()))
    {
        return check.with(Status::Skipped, "the step prints no table with borders to hold this one against; put what it prints in a fence");
    }
    let (place, mut comparison) = best_reading(&readings, &strictness);
    let check = Check { actual: readings[place].output().shown_start(super::MOST_KEPT), ..check };
    if comparison.difference.is_some() && !run.varying.is_empty() {
        match with_stored_values(&readings[0], comparison, step, run, earlier, &strictness) {
            Some(other) => comparison = other,
            None => {
                let reason =
                    format!("it prints more than the limit of {MOST_VALUES} ids, times and paths");
                return check.with(Status::Skipped, reason);
            }
        }
    }
    comparison.uncompared.extend(block.maybe_more.as_ref().filter(|more| !more.reads_as_prose).map(|more| {
        format!("line {} is either a heading or output that was not printed; `import` gives the page fences", more.line)
    }));
    if run.has_new_drawing(block) {
        comparison
            .uncompared
            .push("it also showed an image or HTML, which the page does not have".into());
    }
    let Some(difference) = &mut comparison.difference else { return check.compared(comparison) };
    // On public pages, such a block is more often an exercise or a sketch than false output.
    if block.is_weakly_guessed && !likeness::is_alike(&block.text, &check.actual) {
        return check.with(Status::Skipped, "it is nothing like what the code above prints, and prose parts the two; put \"Output:\" above it if it is that output");
    }
    if run.ending == Ending::Finished
        && block.text.contains(TRACEBACK)
        && !run.shows_caught_traceback(step)
    {
        difference.cause = "the page shows an exception, and none was raised".into();
    } else if check.actual.is_empty() && !run.raw_stderr.is_empty() {
        difference.cause =
            "the step printed nothing to stdout, and the block is not what it printed to stderr"
                .into();
    }
    let fault_line = if block.implied { step.line } else { block.line_of(difference.offset) };
    Check { fault_line: Some(fault_line), ..check }.compared(comparison)
}

/// The index and the comparison of the first reading that fully matches. Failing that, of the first
/// that partly matches, or else of the first reading, which is the likeliest.
fn best_reading(readings: &[Reading], strictness: &Strictness) -> (usize, Comparison) {
    let mut all = Vec::new();
    for (place, reading) in readings.iter().enumerate() {
        let comparison = reading.compare(strictness);
        if comparison.holds() {
            return (place, comparison);
        }
        all.push((place, comparison));
    }
    all.swap_remove(all.iter().position(|(_, it)| it.difference.is_none()).unwrap_or(0))
}

/// Compares a block again, with its example values in place of the run's own.
///
/// If the step does not allow example values, the block stays false, and the cause names the value that
/// varies. Returns `None` if the output has too many varying values.
fn with_stored_values(
    reading: &Reading,
    plain: Comparison,
    step: &Step,
    run: &StepRun,
    earlier: &mut StoredValues,
    strictness: &Strictness,
) -> Option<Comparison> {
    let has_folder = run.varying.iter().any(|value| value.shape == Shape::Folder);
    let reading =
        if has_folder && !run.ran_on_windows { &reading.with_slashes_in_paths() } else { reading };
    let stored = as_stored(reading.output().text(), reading.page(), &run.varying, earlier);
    let because = |comparison: Comparison, cause: Option<String>| Comparison {
        difference: comparison
            .difference
            .map(|it| Difference { cause: cause.unwrap_or(it.cause), ..it }),
        ..comparison
    };
    if !step.has_example_values {
        let cause = stored.forgiven.spans().first().map(|span| format!(
            "`{}` changes on every run; write a placeholder such as `<snapshot_id>` or `<uuid>` for it, or set `example-values` in course.toml",
            clip(&span.page, 60)
        ));
        return Some(because(plain, cause));
    }
    if stored.is_past_limit {
        return None;
    }
    let output = reading.output().with_text(stored.text);
    let mut comparison = reading.compare_with(&output, strictness);
    if comparison.difference.is_some()
        && stored.moves_columns
        && strictness.spacing == Spacing::Exact
    {
        comparison = reading
            .compare_with(&output, &Strictness { spacing: Spacing::Loose, ..strictness.clone() });
        comparison.forgiven.credit(Rule::Loose, Rule::Padding);
    }
    if comparison.difference.is_none() {
        earlier.extend(stored.lasting);
    }
    comparison.forgiven.extend(stored.forgiven);
    comparison.uncompared.extend(stored.doubt);
    let cause = stored.contradicted.map(|id| format!(
        "`{id}` does not fit the ids of the cells above: the page has two ids where this run has one, or one where it has two"
    ));
    Some(because(comparison, cause))
}
