//! The typed placeholders, and what each one accepts.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::varying::ValueType;
use crate::text::regex;

/// The built-in placeholders, plus those that a course adds.
#[derive(Clone, Debug, Default, Hash)]
pub struct Placeholders {
    extra: Arc<BTreeMap<String, String>>,
}

/// One `<…>` on a page.
#[derive(Clone, Debug, PartialEq)]
pub struct Placeholder {
    pub regex: String,
    /// All placeholders with the same label must match the same value.
    pub label: Option<String>,
    /// The labels whose values this placeholder must not match.
    pub unlike: Vec<String>,
}

impl Placeholders {
    /// Adds `<name>`, which accepts what `regex` matches.
    pub fn add(&mut self, name: &str, regex: &str) -> Result<()> {
        ensure!(is_word(name), "placeholder `{name}` may hold only letters, digits, `-` and `_`");
        ensure!(built_in(name).is_none(), "`<{name}>` is built in and cannot be redefined");
        match regex::Regex::new(regex) {
            Err(error) => bail!("placeholder `{name}` is not a regular expression: {error}"),
            Ok(compiled) => {
                ensure!(!compiled.is_match(""), "placeholder `{name}` matches empty text")
            }
        }
        Arc::make_mut(&mut self.extra).insert(name.to_string(), regex.to_string());
        Ok(())
    }

    /// Adds the placeholders of `other` that are not defined here.
    pub fn inherit(&mut self, other: &Self) {
        for (name, regex) in other.extra.iter() {
            Arc::make_mut(&mut self.extra).entry(name.clone()).or_insert_with(|| regex.clone());
        }
    }

    /// The byte range and the label of each labelled placeholder in `text`.
    pub fn labelled(&self, text: &str) -> Vec<(std::ops::Range<usize>, String)> {
        if !text.contains('<') {
            return Vec::new();
        }
        let found = regex!(r"<([-\w]+:[-\w!]+)>").captures_iter(text);
        found.filter_map(|it| Some((it.get_match().range(), self.parse(&it[1])?.label?))).collect()
    }

    /// Reads the text between `<` and `>`. `None` means that it is literal text.
    pub fn parse(&self, inner: &str) -> Option<Placeholder> {
        let (name, label) = match inner.split_once(':') {
            Some((name, label)) if is_word(name) && label.split('!').all(is_word) => {
                (name, Some(label))
            }
            _ => (inner, None),
        };
        let regex = built_in(name).or_else(|| self.extra.get(name).cloned())?;
        let mut labels = label.into_iter().flat_map(|labels| labels.split('!')).map(str::to_string);
        Some(Placeholder { regex, label: labels.next(), unlike: labels.collect() })
    }
}

fn built_in(name: &str) -> Option<String> {
    let first_word = name.split([' ', ',', ':']).next().unwrap_or(name);
    let kind = match name {
        "your-uuid" => ValueType::Uuid,
        _ if matches!(first_word, "snapshot_id" | "snapshot-id") => ValueType::SnapshotId,
        _ => ValueType::named(name).filter(|kind| kind.is_on_pages())?,
    };
    Some(kind.pattern())
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}
