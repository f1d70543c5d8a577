//! Writes and parses a snapshot's text. A file with any line that is not understood is rejected.

use std::collections::BTreeMap;
use std::fmt;

use super::{Field, Item, Key, LessonSnapshot, MOST_MASKS, Section, Subject};
use crate::text::{count, inert_line, regex};

const FORMAT: u32 = 1;
/// The start of the header that insta expects. A header that insta writes itself is accepted too.
const HEADER: &str = "---\nsource: lessoncheck\n";
const VERSIONS: &str = "description: recorded with ";
const KNOWN: &str = "known";
const REASON: &str = "reason";

/// Why a file is not a valid snapshot. The file's text is never quoted, since it could be any file.
#[derive(Clone, Debug, PartialEq)]
pub struct Damage {
    pub line: usize,
    pub cause: &'static str,
}

impl LessonSnapshot {
    pub fn as_file(&self) -> String {
        let versions = self.recorded_with.iter().map(|(name, version)| format!("{name} {version}"));
        let versions = inert_line(&Vec::from_iter(versions).join(", "));
        let description =
            if versions.is_empty() { versions } else { format!("{VERSIONS}{versions}\n") };
        format!("{HEADER}{description}---\n{self}\n")
    }

    /// The lesson that a file says it is the snapshot of, even if the rest is damaged.
    pub(super) fn lesson_of(file: &str) -> Option<&str> {
        let start = regex!(r"\A---\r?\n(?:.*\n)*?---\r?\nlesson (.+), snapshot format [0-9]+\s*\n");
        Some(start.captures(file)?.get(1)?.as_str())
    }

    pub fn parse(file: &str) -> Result<Self, Damage> {
        let mut lines = (1..).zip(file.trim_end().lines().map(str::trim_end));
        let damage = |line, cause| Err(Damage { line, cause });
        if lines.next() != Some((1, "---")) || !lines.any(|(_, text)| text == "---") {
            return damage(1, "it does not start with a header between two lines of `---`");
        }
        let (mut last, first) = lines.next().unwrap_or((1, ""));
        let Some(found) = regex!(r"^lesson (.+), snapshot format ([0-9]+)$").captures(first) else {
            return damage(last, "it does not name its lesson");
        };
        if found[2].parse() != Ok(FORMAT) {
            return damage(last, "its format needs a newer lessoncheck");
        }
        let mut snapshot =
            Self { lesson: found[1].into(), recorded_with: versions_in(file), ..Self::default() };
        while let Some((line, text)) = lines.next() {
            last = line;
            if let Some(judged) = judged_in(text) {
                return match lines.next() {
                    Some((line, _)) => damage(line, "it goes on past its end"),
                    None => Ok(Self { judged, ..snapshot }),
                };
            }
            snapshot.add(text).map_err(|cause| Damage { line, cause })?;
        }
        damage(last, "it is cut short: its last line is not `== end`, with what was judged")
    }

    fn add(&mut self, text: &str) -> Result<(), &'static str> {
        const UNKNOWN: &str = "this line is no part of a snapshot";
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        if regex!(r"^(?:<{7}|={7}|>{7}|\|{7})$").is_match(word) {
            return Err("it has a merge conflict");
        } else if word == "==" {
            let (subject, title) = rest.split_once(' ').unwrap_or((rest, ""));
            let subject = Subject::of_word(subject).ok_or(UNKNOWN)?;
            let (known, reason, fields) = Default::default();
            self.sections.push(Section { subject, title: title.into(), known, reason, fields });
            return check_masks(&super::Line::parse(title));
        } else if text.is_empty() {
            return Ok(());
        }
        let section = self.sections.last_mut().ok_or(UNKNOWN)?;
        // Only the margin that aligns the values is dropped. Any further spaces are part of the output.
        let rest = text.strip_prefix(&margin(word)).unwrap_or(rest.trim_start());
        match word {
            KNOWN => section.known = Some(rest.into()),
            REASON => section.reason = Some(rest.into()),
            _ => section.add(Key::of_word(word).ok_or(UNKNOWN)?, rest)?,
        }
        Ok(())
    }
}

impl Section {
    fn add(&mut self, key: Key, text: &str) -> Result<(), &'static str> {
        let mut field = match self.fields.pop_if(|field| field.key >= key) {
            Some(field) if field.key > key => return Err("this line is out of its place"),
            field => field.unwrap_or(Field::empty(key)),
        };
        match field.layout.with_note(text) {
            Some(layout) => field.layout = layout,
            None => field.items.push(Item::parse(text)),
        }
        if let Some(Item::Line(line)) = field.items.last() {
            check_masks(line)?;
        }
        self.fields.push(field);
        Ok(())
    }
}

fn check_masks(line: &super::Line) -> Result<(), &'static str> {
    if line.masks().count() > MOST_MASKS {
        Err("this line has more than 400 masks")
    } else {
        Ok(())
    }
}

fn versions_in(file: &str) -> BTreeMap<String, String> {
    let mut header = file.lines().skip(1).map(str::trim_end).take_while(|line| *line != "---");
    let list = header.find_map(|line| line.strip_prefix(VERSIONS)).unwrap_or("");
    let pairs = list.split(", ").filter_map(|pair| pair.split_once(' '));
    pairs.map(|(name, version)| (name.into(), version.into())).collect()
}

fn judged_in(text: &str) -> Option<[usize; 3]> {
    let end =
        regex!(r"^== end: ([0-9]+) blocks?, ([0-9]+) facts? and ([0-9]+) claims? were judged$");
    let [blocks, facts, claims] = end.captures(text)?.extract().1.map(|it| it.parse().ok());
    Some([blocks?, facts?, claims?])
}

/// The start of a line: its key, padded so that the values align. The `|` and `!` of output get one space.
fn margin(word: &str) -> String {
    if word.len() == 1 { format!("{word} ") } else { format!("{word:<9} ") }
}

impl Key {
    /// The line of the file that has this key and `text`.
    pub fn with(self, text: &str) -> String {
        (margin(self.word()) + text).trim_end().into()
    }
}

impl fmt::Display for Section {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", format!("== {} {}", self.subject.word(), self.title).trim_end())?;
        for (word, text) in [(KNOWN, &self.known), (REASON, &self.reason)] {
            if let Some(text) = text {
                writeln!(out, "{}{}", margin(word), inert_line(text.trim()))?;
            }
        }
        for Field { key, layout, items } in &self.fields {
            for text in layout.notes().chain(items.iter().map(Item::to_string)) {
                writeln!(out, "{}", key.with(&text))?;
            }
        }
        Ok(())
    }
}

/// The text below insta's header.
impl fmt::Display for LessonSnapshot {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "lesson {}, snapshot format {FORMAT}\n", inert_line(&self.lesson))?;
        self.sections.iter().try_for_each(|section| writeln!(out, "{section}"))?;
        let [blocks, facts, claims] = self.judged;
        let (blocks, facts, claims) =
            (count(blocks, "block"), count(facts, "fact"), count(claims, "claim"));
        write!(out, "== end: {blocks}, {facts} and {claims} were judged")
    }
}
