//! The keys that supply what a page takes for granted, such as preludes, replacements and tabs.

use anyhow::Result;

use super::Settings;
use crate::course::toml_file::TomlSource;
use crate::page::{Adaptation, Announcers, Replacements};

impl Settings {
    /// The course's preludes, and those of all its lessons.
    pub fn prelude_names(&self) -> impl Iterator<Item = &String> {
        let of_lessons = self.lessons.values().flat_map(|lesson| &lesson.get_ref().prelude);
        self.prelude.iter().chain(of_lessons).map(|name| name.get_ref())
    }

    pub(super) fn adaptation(&self, source: TomlSource) -> Result<Adaptation> {
        let mut pairs = Vec::new();
        for (written, replacement) in &self.replace {
            let both = [written, replacement.get_ref()];
            // Reports give the lines of the page, so no replacement may move one.
            if written.trim().is_empty() || both.iter().any(|text| text.contains(['\n', '\r'])) {
                let cause =
                    "[replace] needs some text to look for, and neither side may have a line break";
                return Err(source.error(replacement.span().start, cause));
            }
            pairs.push((written.clone(), replacement.get_ref().clone()));
        }
        let start = self.replace.values().map(|it| it.span().start).min().unwrap_or(0);
        let replacements = Replacements::new(pairs).map_err(|error| source.error(start, error))?;
        let phrases = &self.reading.output;
        if let Some(empty) = phrases.iter().find(|it| !it.get_ref().contains(char::is_alphanumeric))
        {
            return Err(source.error(empty.span().start, "each text under `output` needs a word"));
        }
        Ok(Adaptation {
            announcers: Announcers::new(phrases.iter().map(|phrase| phrase.get_ref().as_str())),
            replacements,
            tabs: self.tabs.clone(),
            kernels: self
                .kernels
                .iter()
                .map(|(tag, name)| (tag.to_lowercase(), name.clone()))
                .collect(),
            has_example_values: self.example_values,
            placeholders: self.compiled_placeholders.clone(),
        })
    }
}
