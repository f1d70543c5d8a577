//! Detects files that would give away a solution or a hidden test.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use super::Plan;
use crate::page::{Encoding, MOST_BYTES, bare_lines, is_recorded};
use crate::text::is_among;

/// Folders that hold earlier or compiled copies of a course's files. They are not searched, and always
/// count as spoilers.
const BY_PRODUCTS: &str = ".git __pycache__ .ipynb_checkpoints";

#[derive(Default)]
pub struct Spoilers {
    /// Each exercise's file name, with the lines of its solution stripped of whitespace and comment lines.
    solutions: Vec<(String, Vec<String>)>,
    /// The name of each hidden test.
    tests: Vec<String>,
}

impl Spoilers {
    pub fn of(plan: &Plan) -> Self {
        let mut all = Self::default();
        let exercises = plan.entries.iter().flat_map(|entry| &entry.page.exercises);
        for exercise in exercises.filter(|exercise| !exercise.is_withheld()) {
            all.solutions.push((exercise.file.clone(), bare_lines(&exercise.solution)));
            let hidden = exercise.tests.iter().filter(|test| test.is_hidden);
            all.tests.extend(hidden.map(|test| test.name.clone()));
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.solutions.is_empty()
    }

    /// Whether the file at `path` may give something away. `inside` is its path relative to the
    /// course's folder or the working folder.
    pub fn may_be_in(&self, path: &Path, inside: &Path) -> bool {
        let is_by_product =
            inside.iter().any(|part| is_among(&part.to_string_lossy(), BY_PRODUCTS))
                || inside.extension().is_some_and(|end| end == "snap");
        !self.is_empty()
            && (is_by_product
                || texts_in(path).iter().any(|text| self.found_in(text, inside).is_some()))
    }

    /// Describes the solution or hidden test that `text`, the content of the file `name`, gives away.
    pub fn found_in(&self, text: &str, name: &Path) -> Option<String> {
        let notebook =
            is_recorded(&name.to_string_lossy()).then(|| serde_json::from_str(text).ok());
        let text = notebook.flatten().map_or(text.into(), |notebook| strings_of(&notebook));
        let unquoted = text.lines().map(|line| line.trim_start_matches(['>', ' ']));
        let lines = bare_lines(&unquoted.collect::<Vec<_>>().join("\n"));
        let has = |solution: &[String]| lines.windows(solution.len()).any(|it| it == solution);
        let solution = self.solutions.iter().find(|(_, solution)| has(solution));
        let test = self.tests.iter().find(|name| text.contains(&format!("hidden-test \"{name}\"")));
        (solution.map(|(file, _)| format!("the solution of {file}")))
            .or(test.map(|name| format!("the hidden test \"{name}\"")))
    }
}

/// The text of a file, or of each file that is packed in it, up to the size that a page may have.
fn texts_in(path: &Path) -> Vec<String> {
    let text = |content: &mut dyn Read| {
        let mut bytes = Vec::new();
        content.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
        let decoded = Encoding::decode(&bytes).map(|(text, _)| text);
        // A tar file has NUL bytes before each member. As line breaks, they let its first line match too.
        Some(decoded.unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into()).replace('\0', "\n"))
    };
    if !path.is_file() {
        return Vec::new();
    }
    let Ok(mut file) = File::open(path) else { return Vec::new() };
    match path.extension().and_then(|end| end.to_str()).map(str::to_lowercase).as_deref() {
        Some("zip") => {
            let Ok(mut archive) = zip::ZipArchive::new(file) else { return Vec::new() };
            (0..archive.len())
                .filter_map(|place| text(&mut archive.by_index(place).ok()?))
                .collect()
        }
        Some("gz" | "tgz") => Vec::from_iter(text(&mut flate2::read::MultiGzDecoder::new(file))),
        Some("parquet" | "avro") => Vec::new(),
        _ => Vec::from_iter(text(&mut file)),
    }
}

fn strings_of(json: &Value) -> String {
    match json {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings_of).collect(),
        Value::Object(fields) => fields.values().map(strings_of).collect(),
        _ => String::new(),
    }
}
