//! The dependencies that a `pyproject.toml`, or a script's inline metadata (PEP 723), declares.

use anyhow::{Result, ensure};
use pep508_rs::pep440_rs::VersionSpecifiers;
use serde::Deserialize;

use crate::course::toml_file::TomlSource;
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
        let whole = Self::parse(TomlSource { name, first_line: 1, text })?;
        Ok(whole.project.map(|project| *project).unwrap_or_default())
    }

    /// Reads a script's `# /// script` block. `None` if there is no such block.
    pub fn of_script(name: &str, code: &str) -> Result<Option<Self>> {
        let block = regex!(r"(?mR)^# /// script$\s+((?:^#(?: .*)?$\s+)+?)^# ///$");
        let Some(comments) = block.captures(code).and_then(|found| found.get(1)) else {
            return Ok(None);
        };
        let text = regex!(r"(?m)^# ?").replace_all(comments.as_str(), "");
        let first_line = code[..comments.start()].lines().count() + 1;
        Self::parse(TomlSource { name, first_line, text: &text }).map(Some)
    }

    fn parse(source: TomlSource) -> Result<Self> {
        let declared: Self = source.parse()?;
        // pip ignores these keys, so it would ask the wrong index for the packages.
        let keys = ["sources", "index", "index-url", "extra-index-url", "find-links", "no-index"];
        ensure!(
            keys.iter().all(|key| !declared.tool.uv.contains_key(*key)),
            "{}: [tool.uv] says where packages come from, which pip cannot follow; name a file from `uv export` in its place",
            source.name
        );
        Ok(declared)
    }
}
