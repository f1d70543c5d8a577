//! Python requirements, as pip reads them.

use std::path::{Path, PathBuf};

use crate::text::regex;

/// `base`, with `overrides` in place of its entries for the same packages.
///
/// Extras stay unless an override names its own.
pub fn merge_requirements(base: &[String], overrides: &[String]) -> Vec<String> {
    let is_same = |one: &str, other: &str| {
        !package_name(one).is_empty() && package_name(one) == package_name(other)
    };
    let kept = base.iter().filter(|old| !overrides.iter().any(|new| is_same(old, new))).cloned();
    let with_extras = |new: &String| match (split(new), base.iter().find(|old| is_same(old, new))) {
        ((name, "", version), Some(old)) => format!("{name}{}{version}", split(old).1),
        _ => new.trim().to_string(),
    };
    kept.chain(overrides.iter().map(with_extras)).collect()
}

/// A requirement's package, as an index spells it. It is empty for a path or an address.
pub fn package_name(requirement: &str) -> String {
    match split(requirement) {
        (name, _, rest) if name.starts_with('.') || rest.starts_with(['/', '\\', ':', '+']) => {
            String::new()
        }
        (name, ..) => name.to_lowercase().replace(['_', '.'], "-"),
    }
}

/// The project or the archive that a requirement installs from, if it is on this machine.
pub fn local_path(requirement: &str) -> Option<&str> {
    if !requirement.starts_with('.')
        && !["/", "\\", ".whl", ".tar"].iter().any(|it| requirement.contains(it))
    {
        return None;
    }
    let place = regex!(concat!(
        r"^(?:[-\w.\[\], ]+@ *)?(?:file://)?",
        r"((?:[A-Za-z]:)?(?:\.|[^:\[;@=<>]*(?:[/\\]|\.whl|\.tar\.gz))[^:\[;]*?)\s*(?:[\[;].*)?$",
    ));
    Some(place.captures(requirement.trim())?.get(1)?.as_str())
}

/// `requirement`, with a relative path made absolute: from the first of `folders` that has it.
pub fn anchored(requirement: &str, folders: &[&Path]) -> String {
    let Some(path) = local_path(requirement) else { return requirement.into() };
    let is_installable = |place: &PathBuf| {
        place.is_file() || ["pyproject.toml", "setup.py"].iter().any(|it| place.join(it).is_file())
    };
    let found = folders.iter().map(|folder| folder.join(path)).find(is_installable);
    match found.and_then(|place| dunce::canonicalize(place).ok()) {
        Some(place) => requirement.replacen(path, &place.to_string_lossy(), 1),
        None => requirement.into(),
    }
}

/// Name, extras and the rest.
fn split(requirement: &str) -> (&str, &str, &str) {
    let text = requirement.trim();
    let (name, rest) = text.split_at(
        text.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(text.len()),
    );
    let length = if rest.starts_with('[') { rest.find(']').map_or(0, |end| end + 1) } else { 0 };
    let (extras, version) = rest.split_at(length);
    (name, extras, version)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(base: &[&str], overrides: &[&str]) -> Vec<String> {
        let list = |items: &[&str]| items.iter().map(|item| item.to_string()).collect::<Vec<_>>();
        merge_requirements(&list(base), &list(overrides))
    }

    #[test]
    fn an_override_replaces_the_pin_and_keeps_its_extras() {
        let all = merged(&["py-ice[sql]==2", "arrow==1"], &["Py_Ice==1", "new"]);
        assert_eq!(all, ["arrow==1", "Py_Ice[sql]==1", "new"]);
    }

    #[test]
    fn overrides_do_not_replace_each_other() {
        assert_eq!(merged(&["x==3; a", "x==4; b"], &["x>=1", "x<2"]), ["x>=1", "x<2"]);
        assert_eq!(merged(&["./a", "git+https://a"], &["./b", "git+https://b"]).len(), 4);
    }

    #[test]
    fn only_a_place_on_this_machine_is_local() {
        for (requirement, path) in [
            (".", Some(".")),
            (".[test]", Some(".")),
            ("libs/shop ; python_version > '3'", Some("libs/shop")),
            ("shop @ file:///a/b", Some("/a/b")),
            ("shop-1-py3-none-any.whl", Some("shop-1-py3-none-any.whl")),
            ("shop.tools[a]==1.0", None),
            ("shop @ https://a/b.whl", None),
        ] {
            assert_eq!(local_path(requirement), path, "{requirement}");
        }
    }
}
