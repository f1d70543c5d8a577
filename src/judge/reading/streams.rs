//! What may count as a step's output: its stdout, with or without stderr, its exception and its value.

use super::{Evidence, Reading, noise};
use crate::expect::{Frameless, Rule, ShownException, TRACEBACK, arrange, terminal};
use crate::page::Step;
use crate::record::{Ending, StepRun};
use crate::text::{clip, regex};

/// The likeliest first.
pub fn readings(mut plain: Reading, evidence: &Evidence) -> Vec<Reading> {
    let Evidence { step, run, .. } = evidence;
    let errors = errors(&mut plain, evidence);
    let shown = step.shown_exception();
    match &run.ending {
        Ending::Raised(_) if shown.is_some() || run.is_error_shown(step) => {
            with_exception(plain, &errors, shown, evidence)
        }
        Ending::Failed { .. } if shown.is_some() => with_exception(plain, &errors, shown, evidence),
        Ending::Failed { .. } | Ending::Broken { .. } => {
            let mut all = vec![with_all_errors(&plain, &errors, evidence)];
            all.push(plain.with_both_streams(followed_by(plain.output.text(), &run.stderr)));
            if step.may_fail() {
                plain.forgiven.add(Rule::Stderr, "", errors.trim_end());
                all.push(plain);
            }
            all
        }
        _ if run.shows_caught_traceback(step) => {
            let errors = Frameless::new(&errors);
            plain.take_out_frames(&errors);
            vec![with_shown_errors(&plain, &errors.text, evidence).0]
        }
        _ => without_exception(plain, &errors, evidence),
    }
}

/// The step's stderr as a reader sees it, without Spark's lines.
fn errors(reading: &mut Reading, evidence: &Evidence) -> String {
    let Evidence { step, run, .. } = evidence;
    let errors = if step.is_cell { run.stderr.clone() } else { run.errors_for(step) };
    if !step.is_cell {
        reading.forgiven.add(Rule::SqlError, errors.trim_end(), run.raw_stderr.trim_end());
    }
    let mut kept = String::new();
    for line in terminal::after_moves(&errors).split_inclusive('\n') {
        if noise::is_sparks(line) {
            reading.forgiven.add(Rule::SparkLog, "", line.trim_end());
        } else {
            kept.push_str(line);
        }
    }
    kept
}

fn without_exception(mut plain: Reading, errors: &str, evidence: &Evidence) -> Vec<Reading> {
    let (run, mut all) = (evidence.run, Vec::new());
    let (with_errors, shows_some) = with_shown_errors(&plain, errors, evidence);
    leave_out(&mut plain, errors, false, evidence);
    let printed = plain.output.text();
    if let Some(echo) = &run.echo {
        all.push(plain.shown_as(Rule::LastValue, &followed_by(printed, echo)));
        // A notebook that was saved as Markdown has blank lines between its text and its value.
        if let Some(gap) = regex!(r"\n(\n{2,})").captures(&plain.page) {
            let text = followed_by(printed, &format!("{}{echo}", &gap[1]));
            all.push(plain.shown_as(Rule::LastValue, &text));
        }
    }
    if !run.unshown.is_empty() {
        all.push(plain.shown_as(Rule::EarlierOutput, &format!("{}{printed}", run.unshown)));
    }
    let shown = plain.page.lines().count();
    all.insert(0, plain);
    if all.len() > 1 {
        all.sort_by_cached_key(|reading| reading.output.lines().len().abs_diff(shown));
    }
    if shows_some {
        all.insert(0, with_errors);
    }
    all
}

/// Readings that end in the exception that the step ended in: as Python prints it, and shorter.
fn with_exception(
    mut plain: Reading,
    errors: &str,
    shown: Option<ShownException>,
    evidence: &Evidence,
) -> Vec<Reading> {
    let Evidence { step, run, .. } = evidence;
    let errors = Frameless::new(errors);
    plain.take_out_frames(&errors);
    let lines: Vec<&str> = errors.text.lines().collect();
    let raised = if let Ending::Raised(raised) = &run.ending { Some(raised) } else { None };
    let (first, last) = match errors.last_chain() {
        [first, .., last] | [first @ last] => (*first, *last),
        [] => (lines.len(), lines.len()),
    };
    let before = with_shown_errors(&plain, &lines[..first].join("\n"), evidence).0;
    let ending_in = |exception: &str| format!("{}\n{exception}", before.output.text().trim_end());
    let in_full = match raised {
        Some(raised) if first == lines.len() => raised.as_line(&raised.kind),
        _ => lines[first..].join("\n"),
    };
    let whole = before.with_both_streams(ending_in(&in_full));

    let without_modules =
        |text: &str| regex!(r"(?m)^(?:\w+\.)+(\w+(?::|$))").replace_all(text, "$1").into_owned();
    let mut shorter = vec![lines[last..].join("\n"), without_modules(&in_full)];
    if let Some(raised) = raised {
        let has_module =
            shown.as_ref().map_or(plain.page.contains(&raised.kind), |it| it.kind.contains('.'));
        let plainest = raised.as_line(if has_module { &raised.kind } else { raised.short_kind() });
        let is_plain =
            !plain.page.contains("Did you") && !shown.as_ref().is_some_and(|it| it.is_group);
        shorter.insert(if is_plain { 0 } else { shorter.len() }, plainest);
    }
    shorter.retain(|text| !text.is_empty());
    let mut all: Vec<Reading> =
        shorter.iter().map(|text| whole.shown_as(Rule::ShortException, &ending_in(text))).collect();
    if let (Some(shown), Some(raised)) = (&shown, raised)
        && step.marks.any_message
        && shown.kind.rsplit('.').next() == Some(raised.short_kind())
    {
        all.push(whole.shown_as(Rule::ExceptionDetail, &ending_in(&shown.text)));
    }
    let shows_causes = plain.page.contains("above exception");
    all.insert(if shows_causes { 0 } else { all.len() }, whole);
    // In a shell, more commands may have run after the one that failed.
    all.extend(raised.is_none().then(|| with_all_errors(&plain, &errors.text, evidence)));
    all
}

fn with_all_errors(plain: &Reading, errors: &str, evidence: &Evidence) -> Reading {
    let (text, unshown) =
        arrange::interleaved(plain.output.text(), errors, &plain.page, &evidence.strictness);
    plain.with_both_streams(text + &unshown)
}

/// The reading with those lines of `errors` that the block shows, and whether it shows any.
fn with_shown_errors(plain: &Reading, errors: &str, evidence: &Evidence) -> (Reading, bool) {
    // A cell's block has only what was stored of stdout.
    let page = if evidence.step.is_cell || errors.is_empty() { "" } else { &plain.page };
    let (text, unshown) =
        arrange::interleaved(plain.output.text(), errors, page, &evidence.strictness);
    let shows_some = unshown.lines().count() < errors.lines().count();
    let mut reading = if shows_some { plain.with_both_streams(text) } else { plain.clone() };
    leave_out(&mut reading, &unshown, shows_some, evidence);
    (reading, shows_some)
}

/// Accounts for the lines of stderr that the block does not show.
///
/// A warning may go unshown. An error may not, and a block that shows some of stderr promises all of it.
fn leave_out(reading: &mut Reading, unshown: &str, shows_some: bool, evidence: &Evidence) {
    let Evidence { step, run, .. } = evidence;
    let stored = step.block.as_ref().map_or("", |block| block.stderr.trim_end());
    let ends_unshown = run.ending != Ending::Finished && !run.is_error_shown(step);
    let is_meant = step.marks.fails || step.marks.may_fail || ends_unshown;
    let counts = |line: &&str| {
        if shows_some { !line.trim().is_empty() } else { tells_of_an_error(line) && !is_meant }
    };
    let only_in = |text: &'_ str, other: &str| {
        text.lines()
            .filter(counts)
            .find(|line| !other.contains(line.trim()))
            .map(|line| clip(line.trim(), 120))
    };
    if let Some(line) = only_in(unshown, stored) {
        reading.uncompared.push(format!(
            "the step also printed `{line}` to stderr, which the page does not show"
        ));
    } else if let Some(line) = only_in(stored, &run.stderr) {
        reading
            .uncompared
            .push(format!("the cell stores `{line}` from stderr, which this run did not print"));
    } else {
        reading.forgiven.add(Rule::Stderr, stored, unshown.trim_end());
    }
}

fn tells_of_an_error(line: &str) -> bool {
    regex!(concat!(
        r"Traceback \(most recent|Exception in thread |exception was never retrieved",
        r"|\b(?:ERROR|CRITICAL|FATAL)\b|^[\w.]*(?:Error|Exception)\b|(?i:^(?:\S+: )*(?:error|fatal)\b)",
        r"|: (?:No such file or directory|command not found|Permission denied)$"
    ))
    .is_match(line)
}

/// Whether a thread, a child or part of a pipeline crashed, which leaves no exit status.
pub fn has_crashed_aside(step: &Step, run: &StepRun) -> bool {
    let signs = [TRACEBACK, "Exception in thread ", "exception was never retrieved"];
    run.ending == Ending::Finished
        && !step.may_fail()
        && signs.iter().any(|sign| run.stderr.contains(sign))
}

fn followed_by(printed: &str, more: &str) -> String {
    let gap = if printed.is_empty() || printed.ends_with('\n') { "" } else { "\n" };
    format!("{printed}{gap}{more}")
}
