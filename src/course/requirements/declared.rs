//! What a `pyproject.toml` depends on, or a script by its inline metadata (PEP 723).

use anyhow::{Result, ensure};
use pep508_rs::pep440_rs::VersionSpecifiers;
use serde::Deserialize;

use crate::course::toml_file::Source;
use crate::text::regex;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Declared {
    pub dependencies: Vec<String>,
    pub requires_python: Option<VersionSpecifiers>,
    project: Option<Box<Declared>>,
    tool: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    uv: toml::Table,
}

impl Declared {
    pub fn of_project(name: &str, text: &str) -> Result<Self> {
        let whole = Self::parse(Source { name, first_line: 1, text })?;
        Ok(whole.project.map(|project| *project).unwrap_or_default())
    }

    /// `None` if the script has no such block.
    pub fn of_script(name: &str, code: &str) -> Result<Option<Self>> {
        let block = regex!(r"(?mR)^# /// script$\s+((?:^#(?: .*)?$\s+)+?)^# ///$");
        let Some(comments) = block.captures(code).and_then(|found| found.get(1)) else {
            return Ok(None);
        };
        let text = regex!(r"(?m)^# ?").replace_all(comments.as_str(), "");
        let first_line = code[..comments.start()].lines().count() + 1;
        Self::parse(Source { name, first_line, text: &text }).map(Some)
    }

    fn parse(source: Source) -> Result<Self> {
        let declared: Self = source.parse()?;
        // Without these, the names would go to an index that they are not meant for.
        let keys = ["sources", "index", "index-url", "extra-index-url", "find-links", "no-index"];
        ensure!(
            keys.iter().all(|key| !declared.tool.uv.contains_key(*key)),
            "{}: [tool.uv] says where packages come from, which pip cannot follow; name a file from `uv export` in its place",
            source.name
        );
        Ok(declared)
    }
}
