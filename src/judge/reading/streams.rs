//! What may count as a step's output: its stdout, with or without stderr, its exception and its value.

use super::stderr::{errors, leave_out, with_all_errors, with_shown_errors};
use super::{Reading, StepContext, exception};
use crate::expect::{Frameless, Rule};
use crate::record::Ending;
use crate::text::regex;

/// The combinations of streams that the block may show, the likeliest first.
pub fn readings(mut plain: Reading, context: &StepContext) -> Vec<Reading> {
    let StepContext { step, run, .. } = context;
    let errors = errors(&mut plain, context);
    let shown = step.shown_exception();
    match &run.ending {
        Ending::Raised(_) if shown.is_some() || run.is_error_shown(step) => {
            exception::readings(plain, &errors, shown, context)
        }
        _ if let Some(messages) = run.sql_errors(step) => {
            let mut all = vec![with_sql_errors(&plain, &messages, &errors)];
            if step.may_fail() {
                plain.forgiven.add(Rule::Stderr, "", errors.trim_end());
                all.push(plain);
            }
            all
        }
        Ending::Failed { .. } if shown.is_some() => {
            exception::readings(plain, &errors, shown, context)
        }
        Ending::Failed { .. } | Ending::Broken { .. } => {
            let mut all = vec![with_all_errors(&plain, &errors, context)];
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
            vec![with_shown_errors(&plain, &errors.text, context).0]
        }
        _ => without_exception(plain, &errors, context),
    }
}

/// The reading with the SQL error `messages` among the results. The output has an empty line where
/// each message belongs.
fn with_sql_errors(plain: &Reading, messages: &[String], errors: &str) -> Reading {
    let (mut text, mut left) = (String::new(), messages.iter().map(String::as_str));
    for line in plain.output.text().split_inclusive('\n') {
        text.push_str(if line == "\n" { left.next().unwrap_or("") } else { line });
    }
    text.extend(left);
    let mut reading = plain.with_both_streams(text);
    reading.forgiven.add(Rule::SqlError, messages.concat().trim_end(), errors.trim_end());
    reading
}

fn without_exception(mut plain: Reading, errors: &str, context: &StepContext) -> Vec<Reading> {
    let (run, mut all) = (context.run, Vec::new());
    let (with_errors, shows_some) = with_shown_errors(&plain, errors, context);
    leave_out(&mut plain, errors, false, context);
    let printed = plain.output.text();
    if let Some(echo) = &run.echo {
        all.push(plain.shown_as(Rule::LastValue, &followed_by(printed, echo)));
        // A notebook that was saved as Markdown has blank lines between its text and its value.
        if let Some(gap) = regex!(r"\n(\n{2,})").captures(&plain.page) {
            let text = followed_by(printed, &format!("{}{echo}", &gap[1]));
            all.push(plain.shown_as(Rule::LastValue, &text));
        }
    }
    if !run.unshown.is_empty() && !context.step.is_inline {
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

fn followed_by(printed: &str, more: &str) -> String {
    let gap = if printed.is_empty() || printed.ends_with('\n') { "" } else { "\n" };
    format!("{printed}{gap}{more}")
}
