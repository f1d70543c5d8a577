//! The YAML or TOML header of a page.

use yaml_rust2::Yaml;

use super::lines::IndexedLines;
use crate::page::promise::flaw::{Parsed, flaw};
use crate::yaml::scalar;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrontMatter {
    pub lesson: Option<String>,
    /// A fallback for `lesson`. It ranks lower because site generators use the `id` key too.
    pub id: Option<String>,
    pub title: Option<String>,
    /// The prerequisites, when the page declares them.
    pub after: Option<Vec<String>>,
    /// The whole header, kept for the keys by which a site generator says which cells run.
    pub values: Option<Yaml>,
    /// How many lines the header takes.
    pub lines: usize,
}

impl FrontMatter {
    /// Reads the header and blanks its lines.
    pub fn take(lines: &mut IndexedLines) -> Parsed<Self> {
        let Some(start) = lines.iter().position(|line| !line.trim().is_empty()) else {
            return Ok(Self::default());
        };
        let marker = lines.at(start).trim_end();
        let length = lines.starting_at(start + 1).position(|line| line.trim_end() == marker);
        let (Some(length), "---" | "+++") = (length, marker) else { return Ok(Self::default()) };
        let header = lines.joined(start + 1..start + 1 + length);
        // The `---` lines may be horizontal rules around ordinary Markdown, so require a key at the start.
        if !crate::text::regex!(r#"\A(?:#.*\n)*["']?[A-Za-z_][-A-Za-z0-9_]*["']? *[:=]"#)
            .is_match(&header)
        {
            return Ok(Self::default());
        }
        let values =
            if marker == "---" { yaml(&header, start + 1)? } else { toml(&header, start + 1)? };
        let text = |key: &str| scalar(&values[key]);
        let after = match &values["after"] {
            Yaml::BadValue => None,
            Yaml::Null => Some(Vec::new()),
            Yaml::Array(items) if items.iter().all(|item| scalar(item).is_some()) => {
                Some(items.iter().filter_map(scalar).collect())
            }
            one if scalar(one).is_some() => Some(scalar(one).into_iter().collect()),
            _ => return flaw(start + 1, "`after` must be a lesson id or a list of them"),
        };
        let end = start + length + 2;
        lines.blank_the_first(end);
        Ok(Self {
            lesson: text("lesson"),
            id: text("id"),
            title: text("title"),
            after,
            lines: end,
            values: Some(values),
        })
    }
}

fn yaml(header: &str, lines_above: usize) -> Parsed<Yaml> {
    crate::yaml::load(header)
        .or_else(|(line, cause)| flaw(lines_above + line, format!("the front matter {cause}")))
}

fn toml(header: &str, lines_above: usize) -> Parsed<Yaml> {
    fn convert(value: &toml::Value) -> Yaml {
        match value {
            toml::Value::String(text) => Yaml::String(text.clone()),
            toml::Value::Integer(number) => Yaml::Integer(*number),
            toml::Value::Array(items) => Yaml::Array(items.iter().map(convert).collect()),
            _ => Yaml::Boolean(false),
        }
    }
    match header.parse::<toml::Table>() {
        Ok(table) => Ok(Yaml::Hash(
            table.iter().map(|(key, value)| (Yaml::String(key.clone()), convert(value))).collect(),
        )),
        Err(error) => {
            flaw(lines_above + 1, format!("the front matter is not TOML: {}", error.message()))
        }
    }
}
