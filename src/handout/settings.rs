//! The `course.toml` and the snapshots of a handout, cut down to what `check` and `setup` read.

use std::path::PathBuf;

use anyhow::Result;
use toml::{Table, Value};

use crate::course::{Acknowledgement, Entry, id};
use crate::snapshot::{Key, LessonSnapshot, Subject};

/// The path and the text of each of these files. All of `lessons` belong to one course.
pub fn for_students(lessons: &[&Entry]) -> Result<Vec<(PathBuf, String)>> {
    let Some(settings) = lessons.first().map(|entry| &entry.settings) else {
        return Ok(Vec::new());
    };
    let mut files: Vec<(PathBuf, String)> =
        lessons.iter().filter_map(|it| known_faults(it)).collect();
    let path = settings.root.join("course.toml");
    if path.is_file() {
        // Parsing the file and writing it again drops the teacher's comments.
        let mut table: Table = settings.text.parse()?;
        if let Some(Value::Array(known)) = table.get_mut("known") {
            // Drop the `known` entries of lessons with exercises: their line numbers change in the
            // handout, and an entry may quote a solution.
            let is_plain = |entry: &&Entry| entry.page.exercises.is_empty();
            let plain: Vec<&Entry> = lessons.iter().copied().filter(is_plain).collect();
            known.retain(|known| {
                let lesson = known.get("lesson").and_then(Value::as_str).unwrap_or("");
                plain.iter().any(|entry| id::same(&entry.id, lesson))
            });
        }
        if table.remove("skip").is_some() {
            let skips =
                settings.skip.iter().filter_map(|skip| skip_in_the_copy(skip.get_ref(), lessons));
            table.insert("skip".into(), Value::Array(skips.collect::<Result<_>>()?));
        }
        files.push((path, toml::to_string(&table)?));
    }
    Ok(files)
}

/// A `skip` entry that names the same step as `skip` does, by its line in the handout's copy of the page.
fn skip_in_the_copy(skip: &Acknowledgement, lessons: &[&Entry]) -> Option<Result<Value>> {
    let entry = lessons.iter().find(|entry| id::same(&entry.id, &skip.lesson))?;
    // `skip` has marked its step already, and a `whole` entry matches only an unmarked step. So the step
    // is looked up in a copy with no skip marks.
    let mut unmarked = (*entry).clone();
    unmarked.page.steps.iter_mut().for_each(|step| step.marks.skip = None);
    let step = unmarked.step_named_by(skip)?;
    Some(entry.page.edited(&entry.page.for_a_handout()).map(|copy| {
        let line = copy.steps.get(step).map_or(0, |step| step.line) as i64;
        let fields: [(&str, Value); 3] = [
            ("lesson", (&*skip.lesson).into()),
            ("line", line.into()),
            ("reason", (&*skip.reason).into()),
        ];
        Value::Table(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }))
}

/// A snapshot with only the acknowledged faults, which no student is to be blamed for.
fn known_faults(entry: &Entry) -> Option<(PathBuf, String)> {
    let mut sections = entry.held_to()?.sections.clone();
    sections.retain(|section| section.known.is_some() && section.subject != Subject::Claim);
    if sections.is_empty() {
        return None;
    }
    for section in &mut sections {
        section.fields.retain(|field| matches!(field.key, Key::Verdict | Key::Page));
        // A section's title quotes a line of the step's code, which may be part of a solution.
        if !entry.page.exercises.is_empty() {
            section.title = "of this lesson".into();
        }
    }
    let snapshot =
        LessonSnapshot { lesson: entry.id.clone(), sections, ..LessonSnapshot::default() };
    Some((entry.snapshot.as_ref()?.path.clone(), snapshot.as_file()))
}
