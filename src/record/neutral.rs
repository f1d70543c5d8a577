//! Gives a run's folders and secrets the same names on every machine, in or out of the sandbox.

use std::borrow::Cow;
use std::path::Path;

use regex::Regex;

use super::SANDBOX_ROOT;
use crate::course::Entry;
use crate::expect::varying::{cut_paths, is_cut_path_of};
use crate::text::regex;

pub struct Neutral {
    /// With slashes, on every system.
    root: String,
    /// Matches a path in `root`, if that is a Windows path, which code may spell in several ways.
    windows_path: Option<Regex>,
    is_from_a_sandbox: bool,
    /// Output may have secrets that were replaced by stars, whose number depends on the secret's length.
    may_have_secrets: bool,
}

impl Neutral {
    /// `root` is the parent of the working folder, as the lesson's code saw it.
    pub fn new(root: &Path, entry: &Entry) -> Self {
        let native = root.display().to_string();
        let below = r#"((?:[/\\]{1,2}[^/\\\s'"]+)*)"#;
        let (root_with_slashes, windows_path) = if regex!(r"^[A-Za-z]:\\").is_match(&native) {
            let pattern = format!("(file://)?/?{}{below}", in_any_spelling(&native));
            (native.replace('\\', "/"), Regex::new(&pattern).ok())
        } else {
            (native, None)
        };
        Self {
            root: root_with_slashes,
            windows_path,
            is_from_a_sandbox: root.starts_with(SANDBOX_ROOT),
            may_have_secrets: entry.settings.may_have_secrets(),
        }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::from(text);
        if self.may_have_secrets && text.contains("******") {
            text = regex!(r"\*{6,}").replace_all(&text, "<secret>").into_owned().into();
        }
        if self.root.is_empty() {
            return text;
        }
        if let Some(path) = &self.windows_path {
            let slashed = |found: &regex::Captures| {
                let scheme = found.get(1).map_or("", |it| it.as_str());
                format!("{scheme}{}{}", self.root, regex!(r"\\+").replace_all(&found[2], "/"))
            };
            text = path.replace_all(&text, slashed).into_owned().into();
        }
        // Where a printer cuts a path short depends on the length of the folder's name.
        let is_own = |path: &&str| is_cut_path_of(&self.root, path);
        let cut: std::collections::BTreeSet<String> =
            cut_paths(&text).filter(is_own).map(Into::into).collect();
        for path in cut.iter().rev().take(1000) {
            text = text.replace(path, "<cut path>").into();
        }
        if !text.contains(&self.root) {
            return text;
        }
        for (folder, name) in [("work", "<work>"), ("home", "<home>"), ("tmp", "/tmp")] {
            text = text.replace(&format!("{}/{folder}", self.root), name).into();
        }
        // Elsewhere the root gets the name that it has in a sandbox, so a sandbox's root is left as it is.
        if self.is_from_a_sandbox { text } else { text.replace(&self.root, SANDBOX_ROOT).into() }
    }
}

/// A pattern for `path`, in which a backslash may also be doubled, as in a `repr`, or be a slash.
pub fn in_any_spelling(path: &str) -> String {
    Vec::from_iter(path.split('\\').map(regex::escape)).join(r"(?:\\{1,2}|/)")
}
