//! Replaces one folder's path with another's, in each of the ways that programs spell a path.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::bytes::{Captures, Regex};

use crate::files::{remove_file, with_slashes};

/// The old path and the new path, both spelled in the same way.
pub struct Spelling {
    pub old: String,
    pub new: String,
}

pub struct Renaming {
    from: PathBuf,
    to: PathBuf,
    native: Spelling,
    /// With forward slashes. It differs from `native` only on Windows.
    slashed: Spelling,
    /// Escaped as in a string literal of JSON or Python.
    escaped: Spelling,
    any_spelling: Regex,
    /// Matches the last two parts of the old path with any separator, to detect it in an unknown spelling.
    trace: Regex,
}

impl Renaming {
    pub fn new(from: &Path, to: &Path) -> Result<Self> {
        to.to_str().with_context(|| format!("the path {} is not valid Unicode", to.display()))?;
        let spelled = |spell: fn(&Path) -> String| Spelling { old: spell(from), new: spell(to) };
        let native = spelled(|path| path.display().to_string());
        let slashed = spelled(with_slashes);
        let escaped = spelled(|path| {
            let quoted = serde_json::Value::from(path.to_string_lossy()).to_string();
            quoted[1..quoted.len() - 1].into()
        });
        let spellings = [&native, &slashed, &escaped].map(|it| regex::escape(&it.old));
        let mut last_parts: Vec<String> =
            slashed.old.rsplit('/').take(2).map(regex::escape).collect();
        last_parts.reverse();
        Ok(Self {
            from: from.into(),
            to: to.into(),
            any_spelling: Regex::new(&spellings.join("|"))?,
            trace: Regex::new(&last_parts.join(r"(?:[/\\]+|%2[Ff]|%5[Cc])"))?,
            native,
            slashed,
            escaped,
        })
    }

    /// The distinct spellings without escapes, which are those that a value in a database can have.
    pub fn plain_spellings(&self) -> Vec<&Spelling> {
        let mut spellings = vec![&self.native, &self.slashed];
        spellings.dedup_by_key(|spelling| &spelling.old);
        spellings
    }

    pub fn is_mentioned(&self, bytes: &[u8]) -> bool {
        self.trace.is_match(bytes)
    }

    /// Fails if `bytes` have the old path in a spelling that would not be replaced.
    pub fn check_spellings(&self, bytes: &[u8]) -> Result<()> {
        ensure!(
            !self.any_spelling.split(bytes).any(|rest| self.is_mentioned(rest)),
            "it holds the path of the folder where the earlier lessons ran, in a form that cannot be rewritten"
        );
        Ok(())
    }

    pub fn in_location(&self, location: &str) -> Result<String> {
        let renamed = self.in_text(location.as_bytes())?;
        Ok(renamed.map_or(Ok(location.into()), String::from_utf8)?)
    }

    /// Replaces the old path in plain text. `None` if the text does not contain it.
    pub fn in_text(&self, text: &[u8]) -> Result<Option<Vec<u8>>> {
        self.replace(text, [&self.native, &self.slashed, &self.escaped])
    }

    /// Like [`Self::in_text`] for JSON, where a quote or a backslash in the new path must be escaped.
    pub fn in_json(&self, json: &[u8]) -> Result<Option<Vec<u8>>> {
        self.replace(json, [&self.escaped, &self.slashed, &self.native])
    }

    /// Where several `spellings` of the old path are identical, the first decides how the new path is
    /// spelled.
    fn replace(&self, text: &[u8], spellings: [&Spelling; 3]) -> Result<Option<Vec<u8>>> {
        if !self.is_mentioned(text) {
            return Ok(None);
        }
        self.check_spellings(text)?;
        let new = |found: &Captures| {
            let spelling = spellings.iter().find(|it| it.old.as_bytes() == &found[0]);
            spelling.unwrap_or(&spellings[0]).new.as_bytes()
        };
        Ok(Some(self.any_spelling.replace_all(text, new).into_owned()))
    }

    /// Points a symbolic link that leads into the old folder at the same place in the new folder.
    pub fn link(&self, link: &Path) -> Result<()> {
        if let Ok(inside) = link.read_link()?.strip_prefix(&self.from) {
            let leads_to_a_folder = link.is_dir();
            remove_file(link)?;
            crate::platform::symlink(&self.to.join(inside), link, leads_to_a_folder)?;
        }
        Ok(())
    }
}
