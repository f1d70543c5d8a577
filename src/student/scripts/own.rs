//! The code in a student's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files::{BACKUP_PREFIX, with_slashes};
use crate::page::{Encoding, Language, MOST_BYTES, Page, is_recorded};
use crate::student::setup::moves::names_in;
use crate::student::{StudentFolder, Syllabus};
use crate::text::{is_among, regex};

const MOST_FILES: usize = 500;
const MOST_ENTRIES: usize = 20_000;
const MOST_TOGETHER: usize = 32 << 20;
/// How many folders down code is looked for.
const DEEPEST: usize = 3;

/// One of a student's files.
#[derive(Clone)]
pub struct CodeFile {
    /// The name that the student knows the file by: its path from their folder.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

pub struct OwnCode {
    top: PathBuf,
    /// The path of the folder that the lessons were done in, with a slash. It is empty if that is `top`.
    home: String,
    /// The path of each file of code, from `top`.
    pub(super) names: Vec<String>,
}

impl OwnCode {
    pub fn of(student: &StudentFolder) -> Self {
        let (top, mut names) = (student.top.clone(), Vec::new());
        let home = student.path.strip_prefix(&top).unwrap_or(Path::new(""));
        let walk = walkdir::WalkDir::new(&top).min_depth(1).sort_by_file_name();
        let walk = walk.max_depth(DEEPEST + 1 + home.iter().count()).into_iter();
        for entry in walk.filter_entry(|it| is_students_own(it.path())).flatten().take(MOST_ENTRIES)
        {
            // Symlinks are left out, since they may lead to anybody's files.
            if entry.file_type().is_file()
                && is_code(entry.path())
                && !student.course.includes(entry.path())
            {
                names.extend(entry.path().strip_prefix(&top).map(with_slashes));
            }
        }
        let home = home.iter().map(|part| format!("{}/", part.display())).collect();
        Self { top, home, names }
    }

    /// The path from `top` of the file that a page calls `name`, if that file exists at exactly the
    /// page's path and not through a symlink.
    pub(super) fn in_place(&self, name: &str) -> Option<String> {
        let name = format!("{}{}", self.home, name.trim_start_matches("./"));
        let mut parts = Path::new(&name).ancestors().filter(|part| !part.as_os_str().is_empty());
        let is_plain = !parts.any(|part| self.top.join(part).is_symlink());
        (is_plain && self.top.join(&name).is_file()).then_some(name)
    }

    pub fn read(&self, name: &str) -> Result<CodeFile> {
        CodeFile::read(&self.top.join(name), name.strip_prefix(&self.home).unwrap_or(name))
    }

    /// The Python files that `scripts` could import, by their paths from the working folder.
    ///
    /// Python looks beside a script first, so the files beside a student's script are mapped to the
    /// folder in which the page has that script.
    pub fn modules<'a>(
        &self,
        scripts: impl Iterator<Item = (&'a str, &'a CodeFile)>,
    ) -> Result<BTreeMap<String, CodeFile>> {
        let mut moves = vec![(self.top.join(&self.home), PathBuf::new())];
        for (name, script) in scripts {
            let beside = script.path.with_file_name("");
            moves.push((beside, Path::new(name).with_file_name("")));
        }
        let (mut found, mut bytes) = (BTreeMap::new(), 0);
        let modules = self.names.iter().filter(|name| name.ends_with(".py"));
        for source in modules.flat_map(|name| self.read(name)) {
            bytes += source.text.len();
            ensure!(
                found.len() <= MOST_FILES && bytes <= MOST_TOGETHER,
                "it has more than the limit of {MOST_FILES} Python files, or of {} MiB of them",
                MOST_TOGETHER >> 20
            );
            for (rank, (from, to)) in moves.iter().enumerate() {
                let Ok(rest) = source.path.strip_prefix(from) else { continue };
                let name = with_slashes(&to.join(rest));
                if found.get(&name).is_none_or(|(other, _)| *other <= rank) {
                    found.insert(name, (rank, source.clone()));
                }
            }
        }
        Ok(found.into_iter().map(|(name, (_, source))| (name, source)).collect())
    }
}

impl CodeFile {
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        let read = || {
            let found = path.metadata()?;
            ensure!(found.is_file(), "it is not a file");
            let limit = MOST_BYTES >> 20;
            ensure!(found.len() <= MOST_BYTES, "it is larger than the limit of {limit} MiB");
            Ok(Encoding::decode(&std::fs::read(path)?)?.0.replace("\r\n", "\n").replace('\r', "\n"))
        };
        let text = read().with_context(|| format!("{name} cannot be read"))?;
        Ok(Self { name: name.into(), path: path.into(), text })
    }

    /// The student's cell for the exercise `file`, if this file is a copy of the exercise's notebook.
    pub(super) fn cell_for(&self, file: &str) -> Option<Self> {
        let page = is_recorded(&self.name).then(|| Page::parse(&self.name, &self.text))?.ok()?;
        let exercise = page.exercises.into_iter().find(|exercise| exercise.file == file)?;
        let name = format!("{}'s cell", self.name);
        Some(Self { name, path: self.path.clone(), text: without_magics(&exercise.solution) })
    }

    /// The file's text, or for a notebook the code of its cells as one script.
    pub fn code(&self) -> String {
        if !is_recorded(&self.name) {
            return self.text.clone();
        }
        let cells = Page::parse(&self.name, &self.text).map(|page| page.steps).unwrap_or_default();
        Vec::from_iter(cells.iter().map(|cell| without_magics(&cell.code))).join("\n")
    }
}

/// A cell's code as plain Python: each line with an IPython magic or shell escape becomes `pass`.
pub fn without_magics(code: &str) -> String {
    regex!(r"(?m)^([ \t]*)([%!][%A-Za-z])").replace_all(code, "${1}pass # $2").into()
}

/// Whether `path` is neither hidden, nor a backup, nor something that a tool installed.
pub fn is_students_own(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !(name.starts_with('.')
        || name.starts_with(BACKUP_PREFIX)
        || is_among(&name, "__MACOSX __pycache__ node_modules site-packages")
        || path.join("pyvenv.cfg").exists())
}

/// Whether a path has a folder whose name says that it holds an earlier attempt.
pub fn is_old_copy(folders: &str) -> bool {
    regex!(r"(?i)(?:^|[^a-z])(?:old|older|bak|backups?|copy|try|attempt|draft|prev|previous|archive|trash|tmp)(?:[^a-z]|$)")
        .is_match(folders)
}

fn is_code(path: &Path) -> bool {
    let name = path.to_string_lossy();
    is_recorded(&name) || Language::of_file(&name).is_some()
}

/// Whether any code or notebook lies right in `folder`.
pub fn has_scripts(folder: &Path) -> bool {
    let mut inside = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    inside.any(|path| is_code(&path) && is_students_own(&path))
}

/// The names of the code files directly in `folder`, without the untouched starters and notebooks of a
/// handout.
pub fn begun_scripts(folder: &Path, course: &Syllabus) -> BTreeSet<String> {
    let is_begun = |name: &String| {
        let Ok(source) = CodeFile::read(&folder.join(name), name) else { return false };
        let exercises = course.plan.entries.iter().flat_map(|entry| &entry.page.exercises);
        let cells: Vec<_> =
            exercises.filter_map(|it| Some((it, source.cell_for(&it.file)?))).collect();
        let has_no_work =
            !cells.is_empty() && cells.iter().all(|(it, cell)| it.is_untouched(&cell.text));
        !has_no_work && !course.is_untouched(name, &source.text)
    };
    let names = names_in(folder).unwrap_or_default().into_iter();
    names
        .filter(|name| is_code(Path::new(name)) && !folder.join(name).is_symlink())
        .filter(is_begun)
        .collect()
}
