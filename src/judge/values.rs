//! Judges the value in a comment by what its statement printed, or else by what the statement evaluated to.

use super::reading::with_the_pages_slashes;
use crate::course::Entry;
use crate::expect::{Output, Rule, Spacing, Strictness, compare, terminal};
use crate::page::{CommentValue, Says, Step, leading_value};
use crate::record::{Ending, StepRun, Watched};
use crate::report::{Check, Status};
use crate::syntax::python;
use crate::text::{clip, regex};

/// `times` has one item for each time that the statement ran, in this step or a later one.
pub fn judge_value(
    entry: &Entry,
    step: &Step,
    run: &StepRun,
    value: &CommentValue,
    times: &[&Watched],
) -> Check {
    let check = Check {
        line: Some(value.line),
        last_line: Some(value.last_line),
        expected: value.text.clone(),
        code: Some(clip(&step.code, 4000)),
        ..Check::default()
    };
    if matches!(value.says, Says::Raises | Says::Errs) {
        return judge_exception(entry, step, run, value, times, check);
    }
    let mut readings = match value.statement {
        Some(_) => readings(value, times),
        None if run.ending == Ending::Finished => vec![run.output.text().to_string()],
        None => Vec::new(),
    };
    let slashed = readings.iter().filter_map(|it| with_the_pages_slashes(it, &value.text, run));
    readings.extend(Vec::from_iter(slashed));
    if times.iter().any(|time| time.is_cut_off) {
        return check.with(
            Status::Skipped,
            "its line ran more than 1,000 times, so the comment was not compared",
        );
    }
    let Some(likeliest) = readings.first() else {
        let (status, reason) = why_unread(step, run, times);
        return check.with(status, reason);
    };

    let strictness = Strictness {
        spacing: step.marks.spacing.max(Spacing::Loose),
        ..entry.strictness(&step.marks)
    };
    let check = Check { actual: clip(&Output::new(likeliest).shown(), 4000), ..check };
    // `print` drops a string's quotes, so a comment may put quotes around printed text. It may not
    // put them around the `repr` of a value that was not printed: `'1'` is not `1`.
    let is_unprinted = |reading: &String| {
        times.iter().any(|time| time.printed.is_empty() && time.values.first() == Some(reading))
            && python::value(reading).is_some()
    };
    let says = |reading: &String| {
        let mut meanings = std::iter::once(value.text.as_str()).chain(leading_value(&value.text));
        meanings.any(|meaning| {
            agrees(meaning, reading, &strictness)
                || (!is_unprinted(reading) && is_quoted_form(meaning, reading, &strictness))
        })
    };
    if readings.iter().any(says) {
        passed(check, &entry.strictness(&step.marks))
    } else if times.len() > 1
        && times.iter().flat_map(|time| shown(time)).any(|reading| says(&reading))
    {
        let reason =
            format!("its line ran {} times, and the comment is true of only some", times.len());
        check.with(Status::Partial, reason)
    } else if value.says == Says::Perhaps {
        check.with(Status::Skipped, "the comment is not what its line prints, and may be a remark; if it is, make it a sentence")
    } else {
        match compare(&value.text, &Output::new(likeliest), &entry.strictness(&step.marks))
            .difference
        {
            Some(difference) => {
                let help = Some("correct the comment, or reword it as a remark".into());
                Check { help, ..check }.compared(difference.into())
            }
            None => {
                check.with(Status::Partial, "the comment is only `...`, so nothing was compared")
            }
        }
    }
}

fn judge_exception(
    entry: &Entry,
    step: &Step,
    run: &StepRun,
    value: &CommentValue,
    times: &[&Watched],
    check: Check,
) -> Check {
    match &run.ending {
        Ending::Raised(raised) if raised.is_named_by(value, step) => {
            let check = Check { actual: clip(&raised.as_line(raised.short_kind()), 4000), ..check };
            let strictness = Strictness { spacing: Spacing::Loose, ..entry.strictness(&step.marks) };
            match value.text.split_once(": ") {
                Some((_, message))
                    if !agrees(message, &raised.message, &strictness)
                        && !is_quoted_form(message, &raised.message, &strictness) =>
                {
                    check.with(Status::Fail, "the exception has another message")
                }
                _ => passed(check, &entry.strictness(&step.marks)),
            }
        }
        // The statement may print an exception that the code caught.
        _ if let Some(actual) = times.iter().flat_map(|time| shown(time)).find(|text| text.contains(&value.text)) => {
            passed(Check { actual: clip(actual.trim_end(), 4000), ..check }, &entry.strictness(&step.marks))
        }
        _ if !times.is_empty() && value.says == Says::Errs => check.with(
            Status::Skipped,
            "the comment speaks of an error, and none was raised; if it is a remark, make it a sentence",
        ),
        _ if !times.is_empty() => {
            check.with(Status::Fail, "the comment names an exception, and none was raised")
        }
        Ending::Finished if value.statement.is_none() => {
            check.with(Status::Fail, "the page names an exception, and none was raised")
        }
        _ => {
            let (status, reason) = why_unread(step, run, times);
            check.with(status, reason)
        }
    }
}

/// What one run of the statement shows: what it printed, and its value unless that is `None`.
fn shown(time: &Watched) -> Vec<String> {
    let printed = terminal::after_moves(&time.printed).into_owned();
    let printed = Some(printed).filter(|printed| !printed.is_empty());
    let values = time.values.iter().filter(|value| *value != "None").cloned();
    printed.into_iter().chain(values).collect()
}

/// The texts that the comment may stand for, the likeliest first.
fn readings(value: &CommentValue, times: &[&Watched]) -> Vec<String> {
    let each: Vec<Vec<String>> = times.iter().map(|time| shown(time)).collect();
    let Some(first) = each.first() else { return Vec::new() };
    let brackets = |text: &str| text.chars().next().filter(|first| "[{(".contains(*first));
    let aside = times[0].aside.clone().filter(|aside| {
        brackets(aside) == brackets(&value.text)
            && times.iter().all(|it| it.aside == times[0].aside)
    });
    if each.iter().all(Vec::is_empty) {
        let is_about_none = leading_value(&value.text) == Some("None");
        return if is_about_none { times[0].values.clone() } else { Vec::from_iter(aside) };
    }
    let mut readings = if each.iter().all(|one| one == first) { first.clone() } else { Vec::new() };
    if times.len() > 1 {
        let lines: Vec<&str> =
            each.iter().filter_map(|one| Some(one.first()?.trim_end())).collect();
        readings.extend(["\n", " ", ", "].map(|joint| lines.join(joint)));
        readings.push(times.iter().map(|time| time.printed.as_str()).collect());
    }
    readings
        .extend(readings.iter().filter_map(|it| short_form(it)).chain(aside).collect::<Vec<_>>());
    if !value.label.is_empty() {
        let unlabelled =
            |reading: &String| Some(reading.trim_start().strip_prefix(&value.label)?.to_string());
        readings.extend(readings.iter().filter_map(unlabelled).collect::<Vec<_>>());
    }
    if value.is_below {
        readings.push(times.iter().flat_map(|time| [&*time.before, &*time.printed]).collect());
    }
    readings
}

/// What a comment often gives of a `repr`: the list in `array([1], dtype=int8)`, or a class's name.
fn short_form(repr: &str) -> Option<String> {
    let long_form = regex!(r"(?s)\A(?:(?:array|tensor)\((\[.*\])[^\]]*\)|<class '(\w+)'>\s*)\z");
    let found = long_form.captures(repr)?;
    Some(found.get(1).or(found.get(2))?.as_str().into())
}

/// Passes a true comment, and lists what was forgiven: the matcher's spans if the matcher accepts
/// the comment, or else the whole comment under the rule `comment-value`.
fn passed(mut check: Check, strictness: &Strictness) -> Check {
    let comparison = compare(&check.expected, &Output::new(&check.actual), strictness);
    if comparison.holds() {
        return check.compared(comparison);
    }
    check.forgiven.add(Rule::CommentValue, &check.expected, &check.actual);
    check.passed()
}

/// Whether the comment is `reading` between quotes. Quotes show where a text ends, so every space counts.
fn is_quoted_form(comment: &str, reading: &str, strictness: &Strictness) -> bool {
    let unquoted =
        ['\'', '"'].iter().find_map(|&quote| comment.strip_prefix(quote)?.strip_suffix(quote));
    let exact = Strictness { spacing: Spacing::Exact, ..strictness.clone() };
    let reading = Output::new(format!("'{}'", reading.strip_suffix('\n').unwrap_or(reading)));
    unquoted.is_some_and(|text| compare(&format!("'{text}'"), &reading, &exact).holds())
}

fn agrees(comment: &str, reading: &str, strictness: &Strictness) -> bool {
    let value = python::value(comment);
    // The spaces inside a string are part of its value.
    let has_string = value.as_ref().is_some_and(|value| value.contains('\''));
    let spacing = if has_string { Spacing::Exact } else { strictness.spacing };
    compare(comment, &Output::new(reading), &Strictness { spacing, ..strictness.clone() }).holds()
        || (value.is_some() && value == python::value(reading.trim()))
}

fn why_unread(step: &Step, run: &StepRun, times: &[&Watched]) -> (Status, String) {
    let skipped = |reason: &str| (Status::Skipped, reason.to_string());
    match &run.ending {
        _ if !times.is_empty() => {
            skipped("its line prints nothing and has no value; print what the comment is about")
        }
        Ending::Skipped(reason) => skipped(reason),
        Ending::Blocked(reason) => (Status::Blocked, reason.clone()),
        _ if run.crash(step).is_some() => {
            (Status::Blocked, "its step had an error before this line was done".into())
        }
        Ending::Saved { .. } => skipped(
            "another step runs this file, so its lines are not watched; show the value in that step's block",
        ),
        Ending::LeftToModule => {
            skipped("the native engine does not run this line; --engine script judges it")
        }
        _ => skipped(
            "its line did not run to its end in this script, so the comment was not compared",
        ),
    }
}
