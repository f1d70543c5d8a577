//! The keys of `course.toml` that gave a lesson something which its page does not show.

use serde::Serialize;

use crate::course::Entry;
use crate::text::some_of;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct World {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    prelude: Vec<String>,
    /// The names of the environment variables. The values are left out, since one may be a password.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    env: Vec<String>,
    /// The keys of `[replace]` that occur in this page.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    replace: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u32>,
    /// The labels that chose a tab of this page.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tabs: Vec<String>,
}

impl World {
    /// The settings that apply when the lesson's page code runs.
    pub fn of(entry: &Entry) -> Self {
        let settings = &entry.settings;
        let chosen = entry.page.tabs.iter().filter_map(|group| settings.adaptation.chosen(group));
        let tabs = std::collections::BTreeSet::from_iter(chosen.map(|tab| tab.label.clone()));
        Self {
            prelude: entry.preludes.iter().map(|prelude| prelude.name.clone()).collect(),
            env: settings.env.keys().cloned().collect(),
            replace: entry.page.replaced.iter().cloned().collect(),
            seed: settings.seed,
            tabs: tabs.into_iter().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The settings in words, such as "ran under prelude `a.py`; seed `7`". `None` if there are none.
    pub(super) fn sentence(&self) -> Option<String> {
        let seed = Vec::from_iter(self.seed.map(|seed| seed.to_string()));
        let keys = [
            ("prelude", &self.prelude),
            ("env", &self.env),
            ("replace", &self.replace),
            ("seed", &seed),
            ("tabs", &self.tabs),
        ];
        let part = |(key, values): (&str, &Vec<String>)| {
            let quoted = Vec::from_iter(values.iter().map(|value| format!("`{value}`")));
            (!quoted.is_empty()).then(|| format!("{key} {}", some_of(&quoted, 3)))
        };
        let parts: Vec<String> = keys.into_iter().filter_map(part).collect();
        (!parts.is_empty()).then(|| format!("ran under {}", parts.join("; ")))
    }
}
