//! The packages that a course requires, and that the Python which the user named does not have.

use crate::course::requirements::package_name;
use crate::engine::environment::Installation;
use crate::record::{Ending, StepRun};
use crate::text::regex;

/// By their names in an index, with those that a requirement's extras bring.
pub fn packages(requirements: &[String], python: &Installation) -> Vec<String> {
    let mut required = Vec::new();
    for requirement in requirements {
        let name = package_name(requirement);
        let extras = regex!(r"^[^\[;@]*\[([^\]]*)\]").captures(requirement);
        let extras: Vec<String> =
            extras.iter().flat_map(|it| it[1].split(',')).map(plain).collect();
        let of_an_extra = regex!(r#"(?m)^Requires-Dist: *([-\w.]+).*\bextra *== *["']([^"']+)"#);
        for found in of_an_extra.captures_iter(&python.metadata_of(&name).unwrap_or_default()) {
            if extras.contains(&plain(&found[2])) {
                required.push(plain(&found[1]));
            }
        }
        required.push(name);
    }
    let installed = python.packages();
    required.retain(|name| !name.is_empty() && !installed.contains_key(name));
    required
}

/// The one of the `missing` packages that a step's error says it could not find.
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
        regex!(r"[-\w]+").find_iter(&error).map(|it| plain(it.as_str())).collect();
    missing.iter().find(|name| words.contains(name))
}

fn plain(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}
