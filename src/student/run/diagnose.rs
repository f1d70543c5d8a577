//! What went wrong with a student's scripts, in words for a beginner.

use std::path::Path;

use crate::expect::Side;
use crate::report::{Check, Status};
use crate::student::setup::moves::names_in;
use crate::student::{Code, Diagnosis};
use crate::text::{clip, closest};

pub fn missing_script(name: &str, folder: &Path) -> Diagnosis {
    let names = names_in(folder).unwrap_or_default();
    let is_it = |own: &&String| own.to_lowercase().starts_with(&name.to_lowercase());
    let near = names
        .iter()
        .find(is_it)
        .map(String::as_str)
        .or(closest(name, names.iter().map(String::as_str)));
    let is_below = |path: &String| path.ends_with(&format!("/{name}"));
    let below = super::files::modules(folder).unwrap_or_default().into_keys().find(is_below);
    let (found, cause, fix) = match near {
        _ if let Some(path) = below => (
            path,
            "It is in another folder than the page has it in.".into(),
            format!("Move it to {name}."),
        ),
        Some(near) if near == name => (
            "a link or a folder of that name".into(),
            "Links are not followed.".into(),
            format!("Put the file itself at {name}."),
        ),
        Some(near) => (
            near.to_string(),
            format!("Your {near} has nearly that name."),
            format!("If it is this lesson's script, rename it to {name}."),
        ),
        None => (
            "no such file".into(),
            "It has not been written yet, or it is in another folder.".into(),
            format!("Save the lesson's code as {name}."),
        ),
    };
    Diagnosis::new(Code::NoScript, format!("There is no file {name}."), found, name.into(), &cause)
        .fixed_by(fix, None)
}

/// `page` names the lesson's page.
pub fn of_check(check: &Check, page: &str) -> Option<Diagnosis> {
    let name = check
        .name
        .clone()
        .unwrap_or_else(|| format!("The command at {page}:{}", check.line.unwrap_or(1)));
    let reason = clip(check.reason.as_deref()?.lines().next().unwrap_or(""), 300);
    match check.status {
        Status::Error => {
            let place = match (check.cell, check.fault_line.filter(|_| check.name.is_some())) {
                (Some(cell), None) => format!("{name}, cell {cell},"),
                (_, Some(line)) => format!("{name}:{line}"),
                (None, None) => name,
            };
            let fix = format!("Compare {} with the page.", place.trim_end_matches(','));
            let cause = "It ran on the tables that the lesson starts from, so your own tables are not the cause.";
            let message = format!("{place} stopped with an error.");
            Some(
                Diagnosis::new(Code::ScriptCrashed, message, reason, "no error".into(), cause)
                    .fixed_by(fix, None),
            )
        }
        Status::Fail => {
            let first = |side: Side| {
                check
                    .diff
                    .iter()
                    .find(|line| line.side == side)
                    .map_or("nothing there".into(), |line| clip(line.text.trim(), 200))
            };
            let message = format!("{name} prints something other than the page shows.");
            let fix = format!(
                "Compare the code that prints this with the page's, above {page}:{}.",
                check.line.unwrap_or(1)
            );
            let cause = format!("They differ in this: {reason}.");
            Some(
                Diagnosis::new(
                    Code::OutputDiffers,
                    message,
                    first(Side::Output),
                    first(Side::Page),
                    &cause,
                )
                .fixed_by(fix, None),
            )
        }
        _ => None,
    }
}
