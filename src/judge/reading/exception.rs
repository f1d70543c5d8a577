//! The ways in which a page may show the exception that ended a step.

use super::stderr::{with_all_errors, with_shown_errors};
use super::{Reading, StepContext};
use crate::expect::{Frameless, Rule, ShownException};
use crate::record::Ending;
use crate::text::regex;

/// The readings that end with the step's exception: in full as Python prints it, and in shortened forms.
pub fn readings(
    mut plain: Reading,
    errors: &str,
    shown: Option<ShownException>,
    context: &StepContext,
) -> Vec<Reading> {
    let StepContext { step, run, .. } = context;
    let errors = Frameless::new(errors);
    plain.take_out_frames(&errors);
    let lines: Vec<&str> = errors.text.lines().collect();
    let raised = if let Ending::Raised(raised) = &run.ending { Some(raised) } else { None };
    let (first, last) = match errors.last_chain() {
        [first, .., last] | [first @ last] => (*first, *last),
        [] => (lines.len(), lines.len()),
    };
    let before = with_shown_errors(&plain, &lines[..first].join("\n"), context).0;
    let ending_in = |exception: &str| match before.output.text().trim_end() {
        "" => exception.to_string(),
        printed => format!("{printed}\n{exception}"),
    };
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
    all.extend(raised.is_none().then(|| with_all_errors(&plain, &errors.text, context)));
    all
}
