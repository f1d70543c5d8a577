//! The pages of the course that `init` looks at, and the files around them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::InitDraft;
use crate::course::{Course, Plan, page_files};
use crate::files::with_slashes;
use crate::page::{Adaptation, Encoding, Origin, Page, Undecodable};
use crate::text::{first_group, regex};

/// The most files that are listed. Any further files are ignored.
const MOST_FILES: usize = 50_000;

pub struct SurveyedPage {
    /// The page's path, relative to the course's folder.
    pub path: PathBuf,
    pub page: Page,
    /// The code of all the page's steps, without comment lines.
    pub code: String,
    /// The lesson's id, if `verify` will run this page.
    pub lesson: Option<String>,
}

pub struct CourseSurvey<'a> {
    pub folder: &'a Path,
    /// The pages, in the order that they would run in with no settings.
    pub pages: Vec<SurveyedPage>,
    /// All files, relative to the course's folder, the shallowest first.
    pub files: Vec<PathBuf>,
    /// Some of the pages are those of the bundled course.
    pub is_bundled: bool,
}

impl<'a> CourseSurvey<'a> {
    pub fn of(course: &Course, folder: &'a Path, draft: &mut InitDraft) -> Result<Self> {
        let entries = Plan::new(course, &[folder]).map(|plan| plan.entries);
        let (mut pages, mut unreadable, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        let mut paths = page_files(folder)?;
        paths.sort_by(|a, b| {
            let by_name =
                || natord::compare_ignore_case(&a.to_string_lossy(), &b.to_string_lossy());
            a.parent().cmp(&b.parent()).then_with(by_name)
        });
        for file in paths {
            let path = inside(folder, &file);
            let lesson = match &entries {
                Ok(all) => {
                    all.iter().find(|it| it.path.as_ref() == Some(&file)).map(|it| it.id.clone())
                }
                Err(_) => file.file_stem().map(|stem| stem.to_string_lossy().into()),
            };
            match Page::read(&file, Origin { course: Some(folder), ..Origin::default() }) {
                Ok(page) => {
                    let lesson = if page.is_lesson() { lesson } else { None };
                    pages.push(SurveyedPage { path, code: code_of(&page), page, lesson });
                }
                // This page is not excluded, or it would never be checked. `verify` will ask for its
                // encoding.
                Err(error) if error.is::<Undecodable>() => {
                    draft.doubts.push(error.to_string());
                    errors.push(error);
                }
                Err(error) => {
                    draft.doubts.push(format!("{error:#}. It is under `exclude`"));
                    let pattern = regex!(r"[\[\]*?\\]")
                        .replace_all(&with_slashes(&path), r"\$0")
                        .into_owned();
                    unreadable.push(format!("/{pattern}"));
                    errors.push(error);
                }
            }
        }
        ensure!(
            pages.iter().any(|found| found.page.is_lesson()),
            "nothing to check: no page with code or output in {}{}",
            folder.display(),
            String::from_iter(errors.iter().map(|error| format!("\n{error}")))
        );
        draft.set_list("exclude", unreadable);
        let is_bundled = entries.is_ok_and(|all| all.iter().any(|entry| entry.module.is_some()));
        Ok(Self { folder, pages, files: files_in(folder), is_bundled })
    }

    /// Reads the pages again, as `verify` will with these settings.
    pub fn adapt(&mut self, adaptation: Adaptation) -> Result<()> {
        let adaptation = Arc::new(adaptation);
        let origin = Origin {
            course: Some(self.folder),
            adaptation: Some(&adaptation),
            ..Origin::default()
        };
        for found in &mut self.pages {
            found.page = Page::read(Path::new(&found.page.name), origin)?;
            found.code = code_of(&found.page);
        }
        Ok(())
    }

    pub fn lessons(&self) -> impl Iterator<Item = &SurveyedPage> + Clone {
        self.pages.iter().filter(|found| found.lesson.is_some())
    }

    /// Whether the code of some lesson has `text`.
    pub fn has(&self, text: &str) -> bool {
        self.lessons().any(|found| found.code.contains(text))
    }

    /// Applies [`groups`] to the code of every lesson.
    pub fn all(&self, pattern: &regex::Regex) -> Vec<String> {
        self.lessons().flat_map(|found| groups(pattern, &found.code)).collect()
    }

    /// The shallowest file of this name, relative to the course's folder.
    pub fn file_named(&self, name: &str) -> Option<&Path> {
        self.files.iter().find(|file| file.ends_with(name)).map(PathBuf::as_path)
    }
}

/// For each match of `pattern`, the text of the first capture group that took part in the match.
pub fn groups(pattern: &regex::Regex, text: &str) -> Vec<String> {
    pattern.captures_iter(text).filter_map(first_group).map(Into::into).collect()
}

/// The text of a small file of settings, if there is one that can be read.
pub fn text_of(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= 1 << 20)?;
    Some(Encoding::decode(&std::fs::read(file).ok()?).ok()?.0)
}

/// The files under `folder`, relative to it, the shallowest first. Files that git ignores are included,
/// since data files often are ignored.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_of_a_tool = name.starts_with('.')
            || name == "node_modules"
            || entry.path().join("pyvenv.cfg").exists();
        entry.depth() == 0 || !entry.file_type().is_dir() || !is_of_a_tool
    };
    let walk = walkdir::WalkDir::new(folder).max_depth(6).sort_by_file_name().into_iter();
    let files = walk.filter_entry(is_wanted).flatten().filter(|entry| entry.file_type().is_file());
    let mut files =
        Vec::from_iter(files.take(MOST_FILES).map(|entry| inside(folder, entry.path())));
    files.sort_by_key(|file| file.components().count());
    files
}

fn inside(folder: &Path, file: &Path) -> PathBuf {
    let without_dot = folder.strip_prefix(".").unwrap_or(folder);
    file.strip_prefix(folder).or(file.strip_prefix(without_dot)).unwrap_or(file).into()
}

/// The code of all the page's steps, without the lines that are only a `#` comment.
fn code_of(page: &Page) -> String {
    let lines = page.steps.iter().flat_map(|step| step.code.lines());
    Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with('#'))).join("\n")
}
