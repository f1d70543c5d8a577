//! The lists under `include` and `exclude`, written as in `.gitignore`.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Patterns(Option<Gitignore>);

impl TryFrom<Vec<String>> for Patterns {
    type Error = ignore::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut builder = GitignoreBuilder::new("");
        for pattern in &patterns {
            builder.add_line(None, pattern)?;
        }
        Ok(Self(Some(builder.build()?)))
    }
}

impl Patterns {
    /// Whether the patterns match `inside` or a folder above it. `inside` is relative to the course's folder.
    pub fn fit(&self, inside: &Path, is_folder: bool) -> bool {
        let fits = |all: &Gitignore| all.matched_path_or_any_parents(inside, is_folder).is_ignore();
        self.0.as_ref().is_some_and(fits)
    }
}
