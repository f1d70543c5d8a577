//! Reads the files that a page includes. Nothing outside the course is opened.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use super::{Encoding, MOST_BYTES, read_limited};
use crate::text::regex;

/// Where a page's files are looked for. The default finds none.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    /// The page's folder, then each one above it up to the course's.
    nearest_first: Vec<PathBuf>,
}

pub struct Includes<'a> {
    folders: &'a Folders,
    /// What a page includes counts towards its limit of size.
    bytes_read: Cell<u64>,
}

impl Folders {
    pub fn new(page: &Path, course: Option<&Path>) -> Self {
        let real = |folder: &Path| dunce::canonicalize(Path::new(".").join(folder)).ok();
        let Some(folder) = page.parent().and_then(real) else { return Self::default() };
        let top = course.and_then(real).filter(|top| folder.starts_with(top));
        let top = top.as_deref().unwrap_or(&folder);
        let inside = folder.ancestors().take_while(|above| above.starts_with(top));
        Self { nearest_first: inside.map(Path::to_path_buf).collect() }
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let top = self.nearest_first.last()?;
        let places =
            self.nearest_first.iter().map(|folder| folder.join(name.trim_start_matches('/')));
        let mut real = places.filter_map(|place| dunce::canonicalize(place).ok());
        real.find(|file| file.starts_with(top) && file.is_file())
    }
}

impl<'a> Includes<'a> {
    pub fn new(folders: &'a Folders) -> Self {
        Self { folders, bytes_read: Cell::new(0) }
    }

    /// The text of `file`, `file:first:last` or `file:section`, or why it cannot be had.
    pub fn read(&self, reference: &str) -> Result<String, String> {
        let (name, part) = reference.split_once([':', '#']).unwrap_or((reference, ""));
        let refusal = |why: &str| format!("it includes `{name}`, which {why}");
        let file = self.folders.find(name).ok_or_else(|| {
            refusal("is not in the course; put a course.toml in a folder that holds both")
        })?;
        if self.bytes_read.get() > MOST_BYTES {
            return Err(refusal("takes the page past its limit of 10 MiB"));
        }
        let decoded = read_limited(&file).and_then(|bytes| Encoding::decode(&bytes));
        let (text, _) = decoded.map_err(|error| refusal(&format!("cannot be read: {error:#}")))?;
        self.bytes_read.set(self.bytes_read.get() + text.len() as u64);

        let lines: Vec<&str> =
            super::format::lines_with_ends(&text).map(|(line, _)| line).collect();
        let mut chosen = choose(&lines, part)
            .ok_or_else(|| refusal("has no such part; include it whole, by lines or by a section"))?
            .to_vec();
        chosen.retain(|line| section_mark(line).is_none());
        Ok(super::directive::dedent(&chosen.join("\n")))
    }
}

fn choose<'a>(lines: &'a [&'a str], part: &str) -> Option<&'a [&'a str]> {
    if part.is_empty() {
        return Some(lines);
    }
    if let Some(range) = regex!(r"^L?([0-9]*)(?::|-L)([0-9]*)$").captures(part) {
        let (first, last) =
            (range[1].parse().unwrap_or(1_usize), range[2].parse().unwrap_or(lines.len()));
        return lines.get(first.checked_sub(1)?..last.min(lines.len()));
    }
    let is_mark = |line: &&str| section_mark(line) == Some(part);
    lines.get(lines.iter().position(is_mark)? + 1..lines.iter().rposition(is_mark)?)
}

/// The section that a line such as `# --8<-- [start:load]` starts or ends.
fn section_mark(line: &str) -> Option<&str> {
    let mark = regex!(r"(?:8<-+ *\[ *(?:start|end) *:|ANCHOR(?:_END)?:) *([-A-Za-z0-9_]+)");
    Some(mark.captures(line)?.get(1)?.as_str())
}
