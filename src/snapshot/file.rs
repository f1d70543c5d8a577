//! The files of a course's snapshots.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::text::Damage;
use super::{LessonSnapshot, short_hash};
use crate::text::inert_line;

const MOST_BYTES: u64 = 64 << 20;
/// The most bytes of a lesson's id in a file name. File systems allow 255, and insta appends `.new`.
const LONGEST_NAME: usize = 200;

/// Where one lesson's snapshot belongs, and what is there.
#[derive(Clone, Debug)]
pub struct SnapshotFile {
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Missing,
    /// The file cannot be read as a snapshot. The message has the location and the cause.
    Damaged(String),
    Read(Arc<LessonSnapshot>),
}

impl SnapshotFile {
    pub fn read(folder: &Path, lesson: &str) -> Self {
        let path = folder.join(file_name(lesson));
        let name = path.display();
        let content = match text_of(&path).map(|text| LessonSnapshot::parse(&text)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Content::Missing,
            Err(error) => Content::Damaged(format!("{name}: {error}")),
            Ok(Err(Damage { line, cause })) => Content::Damaged(format!("{name}:{line}: {cause}")),
            Ok(Ok(snapshot)) if snapshot.lesson != inert_line(lesson) => {
                Content::Damaged(format!("{name}: it is the snapshot of another lesson"))
            }
            Ok(Ok(snapshot)) => Content::Read(snapshot.into()),
        };
        Self { path, content }
    }

    pub fn snapshot(&self) -> Option<&LessonSnapshot> {
        match &self.content {
            Content::Read(snapshot) => Some(snapshot),
            _ => None,
        }
    }

    /// Whether the file at this path is not a lesson's snapshot, and so must not be replaced.
    ///
    /// With `may_be_there`, the course already keeps snapshots, so a plain file that does not parse
    /// counts as a damaged snapshot, unless it is a Rust test's insta snapshot.
    pub fn is_foreign(&self, may_be_there: bool) -> bool {
        let Content::Damaged(_) = self.content else { return false };
        let text = text_of(&self.path).unwrap_or_default();
        let is_of_a_test = crate::text::regex!(r"\A---\s*\nsource: .*\.rs\s*\n").is_match(&text);
        !self.path.symlink_metadata().is_ok_and(|found| found.is_file())
            || (LessonSnapshot::lesson_of(&text).is_none() && (is_of_a_test || !may_be_there))
    }
}

/// The name of a lesson's snapshot file. Punctuation becomes `_`, which is safe because the ids of
/// one course differ in more than their punctuation.
pub fn file_name(lesson: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let mut stem: String = lesson.chars().map(|c| if is_plain(c) { c } else { '_' }).collect();
    if stem.len() > LONGEST_NAME || !stem.contains(char::is_alphanumeric) {
        stem =
            format!("{}-{}", &stem[..stem.floor_char_boundary(LONGEST_NAME)], short_hash(lesson));
    }
    stem + ".snap"
}

/// Each lesson that has a snapshot in `folder`, with the file's path. A copy under another name is ignored.
pub fn snapshots_in(
    folder: &Path,
    is_passed_over: impl Fn(&Path) -> bool,
) -> Vec<(String, PathBuf)> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let own = |path: PathBuf| {
        let lesson = LessonSnapshot::lesson_of(&text_of(&path).ok()?)?.to_string();
        path.ends_with(file_name(&lesson)).then_some((lesson, path))
    };
    let is_candidate =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "snap") && !is_passed_over(path);
    let mut all: Vec<_> = paths.filter(is_candidate).filter_map(own).collect();
    all.sort();
    all
}

/// Reads a snapshot file. A symbolic link is refused, since it could lead to a page or out of a
/// sandboxed course.
fn text_of(path: &Path) -> std::io::Result<String> {
    let found = path.symlink_metadata()?;
    if !found.is_file() {
        return Err(std::io::Error::other("it is not a plain file"));
    } else if found.len() > MOST_BYTES {
        return Err(std::io::Error::other("it is larger than the limit of 64 MiB"));
    }
    match encoding_rs::UTF_8.decode(&std::fs::read(path)?) {
        (text, _, false) => Ok(text.into()),
        _ => Err(std::io::Error::other("it is not UTF-8")),
    }
}
