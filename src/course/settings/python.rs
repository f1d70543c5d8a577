//! `[python]` and `[environments]`.

use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::Settings;
use crate::course::requirements::Requirements;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Python {
    #[serde(rename = "requirements")]
    listed: Vec<Spanned<String>>,
    /// The parsed form of `listed`, including the contents of the files that it names.
    #[serde(skip)]
    pub requirements: Requirements,
    /// Only releases published up to this day are installed.
    #[serde(deserialize_with = "day")]
    pub as_of: Option<NaiveDate>,
    /// Modules to import once, in the process that scripts are forked from.
    pub preload: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Environment {
    /// Requirements that replace the course's.
    pub with: Vec<String>,
    #[serde(deserialize_with = "day")]
    pub as_of: Option<NaiveDate>,
}

pub fn parse_day(text: &str) -> Result<NaiveDate, &'static str> {
    let day = if text.len() == "2024-05-31".len() { text.parse().ok() } else { None };
    day.ok_or("write the date as year, month and day, such as 2024-05-31")
}

/// Reads a TOML date, or a string in the same form.
fn day<'de, D: Deserializer<'de>>(from: D) -> Result<Option<NaiveDate>, D::Error> {
    let value = toml::Value::deserialize(from)?;
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    parse_day(&text).map(Some).map_err(serde::de::Error::custom)
}

impl Settings {
    /// Parses `listed`. A relative path to a project or archive that is not in the course's folder is
    /// resolved against `elsewhere`.
    pub(super) fn read_requirements(&mut self, elsewhere: &Path) -> Result<()> {
        let mut all = Requirements::default();
        for entry in &self.python.listed {
            let read = all.read(entry.get_ref(), &[&self.root, elsewhere]);
            read.map_err(|error| self.error(entry, format!("{error:#}")))?;
        }
        self.python.requirements = all;
        Ok(())
    }
}
