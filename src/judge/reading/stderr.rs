//! Decides which lines of stderr a block shows, and whether it may leave the others out.

use std::collections::HashSet;

use super::{Reading, StepContext, noise};
use crate::expect::{Rule, TRACEBACK, arrange, terminal};
use crate::page::Step;
use crate::record::{Ending, StepRun};
use crate::text::{clip, regex};

/// The most lines of stderr, or warnings, that are compared with those on the page.
const MOST_LINES: usize = 1000;

/// The step's stderr as a reader sees it, without Spark's lines.
pub fn errors(reading: &mut Reading, context: &StepContext) -> String {
    let mut kept = String::new();
    for line in terminal::after_moves(&context.run.raw_stderr).split_inclusive('\n') {
        if noise::is_spark_noise(line) {
            reading.forgiven.add(Rule::SparkLog, "", line.trim_end());
        } else {
            kept.push_str(line);
        }
    }
    if context.step.has_recorded_block() {
        kept
    } else {
        with_warnings_placed_as_shown(reading, &kept)
    }
}

/// `errors` with the file and line of each warning as the page shows them. A warning names the file
/// that its code ran from, which is `<stdin>` for one reader and `a.py` for another.
fn with_warnings_placed_as_shown(reading: &mut Reading, errors: &str) -> String {
    let warning = regex!(r"(?m)^(\S.*?:[0-9]+): (\w*Warning): (.*)(\n  \S.*)?");
    let mut shown = Vec::from_iter(warning.captures_iter(&reading.page).take(MOST_LINES));
    let placed = warning.replace_all(errors, |printed: &regex::Captures| {
        let same = shown
            .iter()
            .position(|it| it[2] == printed[2] && it[3].trim_end() == printed[3].trim_end());
        let Some(place) = same
            .or_else(|| shown.iter().position(|it| it[2] == printed[2] && it[3].contains("...")))
        else {
            return printed[0].to_string();
        };
        let on_page = shown.remove(place);
        let mut code = printed.get(4).map_or("", |code| code.as_str());
        if on_page[1] != printed[1] {
            reading.forgiven.add(Rule::WarningPlace, &on_page[1], &printed[1]);
        }
        if on_page.get(4).is_none() && !code.is_empty() {
            reading.forgiven.add(Rule::WarningPlace, "", std::mem::take(&mut code).trim_start());
        }
        format!("{}: {}: {}{code}", &on_page[1], &printed[2], &printed[3])
    });
    placed.into()
}

/// The reading with all lines of `errors`: each line that the block shows in its place, and the
/// rest at the end.
pub fn with_all_errors(plain: &Reading, errors: &str, context: &StepContext) -> Reading {
    let (text, unshown) =
        arrange::interleaved(plain.output.text(), errors, &plain.page, &context.strictness);
    plain.with_both_streams(text + &unshown)
}

/// The reading with those lines of `errors` that the block shows, and whether it shows any.
pub fn with_shown_errors(plain: &Reading, errors: &str, context: &StepContext) -> (Reading, bool) {
    // A notebook stores stderr apart from the block, so the block shows none of it.
    let page =
        if context.step.has_recorded_block() || errors.is_empty() { "" } else { &plain.page };
    let (text, unshown) =
        arrange::interleaved(plain.output.text(), errors, page, &context.strictness);
    let shows_some = unshown.lines().count() < errors.lines().count();
    let mut reading = if shows_some { plain.with_both_streams(text) } else { plain.clone() };
    leave_out(&mut reading, &unshown, shows_some, context);
    (reading, shows_some)
}

/// Accounts for the lines of stderr that the block does not show.
///
/// A block may leave out a warning, but not an error. A block that shows part of stderr must show all of it.
pub fn leave_out(reading: &mut Reading, unshown: &str, shows_some: bool, context: &StepContext) {
    let StepContext { step, run, .. } = context;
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
    } else if let Some(line) =
        only_in(stored, &run.stderr).or(with_other_numbers(stored, &run.stderr))
    {
        reading
            .uncompared
            .push(format!("the cell stores `{line}` from stderr, which this run did not print"));
    } else {
        reading.forgiven.add(Rule::Stderr, stored, unshown.trim_end());
    }
}

/// The first stored line that this run printed with different numbers. Times, ids, progress bars
/// and warnings are ignored, since their numbers differ by chance.
fn with_other_numbers(stored: &str, printed: &str) -> Option<String> {
    let by_chance = regex!(
        r"[0-9]+[-/:][0-9][-/:0-9T.,]*|[0-9.]+ ?[mµu]?s(?:econds)?\b|[0-9a-f-]{16,}|.*(?:Warning|%).*"
    );
    let lasting = |line: &str| by_chance.replace_all(line.trim(), "").into_owned();
    let words = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
    let printed: HashSet<String> = printed.lines().take(MOST_LINES).map(lasting).collect();
    let printed_words: HashSet<String> = printed.iter().map(|line| words(line)).collect();
    let is_changed = |line: &&str| {
        !printed.contains(&lasting(line)) && printed_words.contains(&words(&lasting(line)))
    };
    stored.lines().take(MOST_LINES).find(is_changed).map(|line| clip(line.trim(), 120))
}

fn tells_of_an_error(line: &str) -> bool {
    regex!(concat!(
        r"Traceback \(most recent|Exception in thread |exception was never retrieved",
        r"|\b(?:ERROR|CRITICAL|FATAL|FAILED)\b|^[\w.]*(?:Error|Exception)\b|(?i:^(?:\S+: )*(?:error|fatal)\b)",
        r"|: (?:No such file or directory|command not found|Permission denied)$"
    ))
    .is_match(line)
}

/// Whether a thread, a child process or part of a pipeline crashed, although the step itself finished.
pub fn has_crashed_aside(step: &Step, run: &StepRun) -> bool {
    let signs = [TRACEBACK, "Exception in thread ", "exception was never retrieved"];
    run.ending == Ending::Finished
        && !step.may_fail()
        && signs.iter().any(|sign| run.stderr.contains(sign))
}
