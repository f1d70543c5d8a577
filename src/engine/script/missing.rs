//! The packages that a course requires, and that the Python which the user named does not have.

use pep508_rs::VersionOrUrl;

use super::Needs;
use crate::course::requirements::{Named, Requirement, Requirements};
use crate::engine::environment::{Installation, plain_name};
use crate::record::{Ending, StepRun};
use crate::text::regex;

/// The normalised names of the required packages that `python` lacks, including packages that extras require.
pub fn packages(requirements: &Requirements, python: &Installation) -> Vec<String> {
    let mut required = requirements.names();
    for Named { name, extras, .. } in requirements.installed().filter_map(Requirement::named) {
        let metadata = python.metadata_of(name.as_ref()).unwrap_or_default();
        let lines = metadata.lines().filter_map(|line| line.strip_prefix("Requires-Dist:"));
        let is_of_an_extra =
            |it: &Named| it.marker.evaluate_extras(&extras) && !it.marker.evaluate_extras(&[]);
        let brought = lines.filter_map(|line| line.parse().ok()).filter(is_of_an_extra);
        required.extend(brought.map(|it| it.name.to_string()));
    }
    let installed = python.packages();
    required.retain(|name| !installed.contains_key(name));
    required
}

/// Whether nothing is missing: `python` surely has all that a lesson needs, in versions that the course
/// allows.
pub fn is_nothing(needs: &Needs, python: &Installation) -> bool {
    let installed = python.packages();
    let is_met = |requirement: &Requirement| {
        let Some(Named { name, version_or_url, .. }) = requirement.named() else { return false };
        let version = installed.get(name.as_ref()).map(|version| version.parse());
        match (version_or_url, version) {
            (Some(VersionOrUrl::VersionSpecifier(allowed)), Some(Ok(it))) => allowed.contains(&it),
            (None, _) | (_, None) => true,
            _ => false,
        }
    };
    // An environment does not record the date that it was resolved for, so under `as-of` only pins can
    // be checked.
    let is_dated = needs.as_of.is_some()
        && !needs.requirements.names().iter().all(|name| needs.requirements.pins(name));
    !is_dated
        && needs.requirements.list.iter().all(is_met)
        && packages(&needs.requirements, python).is_empty()
        && needs.tools.iter().all(|tool| installed.contains_key(*tool))
}

/// The package among `missing` that a step's error says could not be found.
pub fn named_by<'a>(run: &StepRun, missing: &'a [String]) -> Option<&'a String> {
    let error = match &run.ending {
        Ending::Raised(raised) => raised.as_line(raised.short_kind()),
        Ending::Broken { cause, .. } => cause.clone(),
        Ending::Failed { .. } => run.raw_stderr.trim_end().lines().next_back()?.into(),
        _ => return None,
    };
    if !regex!(r"(?i)ImportError|no module named|install|command not found").is_match(&error) {
        return None;
    }
    let words: Vec<String> =
        regex!(r"[-\w]+").find_iter(&error).map(|it| plain_name(it.as_str())).collect();
    missing.iter().find(|name| words.contains(name))
}
