//! Gives a run's folders and secrets the same names on every machine, in or out of the sandbox.

use std::borrow::Cow;
use std::path::Path;

use super::SANDBOX_ROOT;
use crate::course::Entry;
use crate::expect::varying::{cut_paths, is_cut_path_of};
use crate::text::regex;

pub struct Neutral {
    root: String,
    is_from_a_sandbox: bool,
    /// Stars may stand for a secret, and their number is its length.
    may_have_secrets: bool,
}

impl Neutral {
    /// `root` holds the working folder, as the lesson's code saw it.
    pub fn new(root: &Path, entry: &Entry) -> Self {
        Self {
            root: root.display().to_string(),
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
        let slash = std::path::MAIN_SEPARATOR;
        for (folder, name) in [("work", "<work>"), ("home", "<home>"), ("tmp", "/tmp")] {
            text = text.replace(&format!("{}{slash}{folder}", self.root), name).into();
        }
        // A sandbox's root is a common word, and may be part of any other path.
        if self.is_from_a_sandbox { text } else { text.replace(&self.root, SANDBOX_ROOT).into() }
    }
}
