//! `[spark]` in `course.toml`: jars that are fetched beforehand, since a sandbox has no network.

use serde::Deserialize;

use crate::text::regex;

/// The Maven artifacts for Spark. Each is written as `group:artifact:version`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spark {
    /// The jars on every session's class path, like those in the `jars` folder of a Spark image.
    pub jars: Vec<String>,
    /// What a page's own `spark.jars.packages` may ask for.
    pub packages: Vec<String>,
}

pub fn is_artifact(text: &str) -> bool {
    regex!(r"\A[A-Za-z0-9][-\w.]*(?::[A-Za-z0-9][-\w.]*){2}\z").is_match(text)
}
