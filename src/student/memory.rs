//! What `check --run` has proved. It is kept in the cache, since a student's folder is only read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::StudentFolder;
use super::syllabus::code_of;
use crate::course::Lesson;
use crate::files::{cache_folder, remove_file, write_atomically};

#[derive(PartialEq, Serialize, Deserialize)]
struct Proof {
    /// The digest of the page's code, blocks and tests.
    page: String,
    /// The digest of each of the student's files that ran.
    files: BTreeMap<PathBuf, String>,
}

impl Proof {
    /// `None` if one of the files is gone.
    fn new<'a>(
        student: &StudentFolder,
        lesson: &Lesson,
        files: impl Iterator<Item = &'a PathBuf>,
    ) -> Option<Self> {
        let page = &student.course.entry(lesson).page;
        let blocks = page.steps.iter().filter_map(|step| Some(&step.block.as_ref()?.text));
        let promised = format!("{:?}", Vec::from_iter(code_of(page).chain(blocks)));
        let digest = |file: &Path| Some(blake3::hash(&std::fs::read(file).ok()?).to_string());
        let files = files.map(|file| Some((dunce::canonicalize(file).ok()?, digest(file)?)));
        Some(Self {
            page: blake3::hash(promised.as_bytes()).to_string(),
            files: files.collect::<Option<_>>()?,
        })
    }
}

/// Records that the lesson has passed with `files`, or deletes the record if `files` is empty. Errors are
/// ignored, since they lose only this record.
pub fn remember(student: &StudentFolder, lesson: &Lesson, files: &[PathBuf]) {
    let Some(path) = file_for(student, lesson) else { return };
    let proof = if files.is_empty() { None } else { Proof::new(student, lesson, files.iter()) };
    match proof.and_then(|proof| serde_json::to_vec(&proof).ok()) {
        Some(bytes) => {
            let _ = std::fs::create_dir_all(path.with_file_name(""));
            let _ = write_atomically(&path, &bytes);
        }
        None => _ = remove_file(&path),
    }
}

/// Whether the lesson has passed with the files and the page as they are now.
pub fn is_proved(student: &StudentFolder, lesson: &Lesson) -> bool {
    let read = |path| serde_json::from_slice::<Proof>(&std::fs::read(path).ok()?).ok();
    let stored = file_for(student, lesson).and_then(read);
    stored
        .is_some_and(|it| Proof::new(student, lesson, it.files.keys()).is_some_and(|now| now == it))
}

fn file_for(student: &StudentFolder, lesson: &Lesson) -> Option<PathBuf> {
    if student.is_handed_in {
        return None;
    }
    let real = |path: &PathBuf| dunce::canonicalize(path).ok();
    let course = student.course.pages.as_ref().and_then(real);
    let key = blake3::hash(format!("{:?}", (real(&student.path)?, course, &lesson.id)).as_bytes());
    Some(cache_folder().ok()?.join("progress").join(&key.to_hex()[..32]))
}
