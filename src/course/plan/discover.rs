//! Reads the pages under the given paths, each with the `course.toml` that it belongs to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::candidates::{self, CandidateFile};
use super::roots::Roots;
use super::walk::{has_page_extension, walk};
use super::{Plan, PlanOptions};
use crate::course::{Course, Settings, id};
use crate::page::{Looks, Origin, Page, Undecodable};

pub struct DiscoveredPage {
    pub path: PathBuf,
    pub page: Page,
    /// The argument that asked for this page; `None` if it is read only as a prerequisite.
    pub asked_by: Option<PathBuf>,
}

/// Pages that share their settings.
pub struct PageGroup {
    pub settings: Arc<Settings>,
    pub pages: Vec<DiscoveredPage>,
}

/// Reads the pages under `plan.paths`, grouped by course. Also adds to `plan.notes` and `plan.files`.
pub fn discover(course: &Course, reading: &PlanOptions, plan: &mut Plan) -> Result<Vec<PageGroup>> {
    let mut roots = Roots::new(reading, reading.is_sandboxed || course.settings()?.sandbox);
    let mut groups = Vec::new();
    for candidates in candidates::find(&mut roots, plan)? {
        let mut group = PageGroup { settings: candidates.settings, pages: Vec::new() };
        group.read(course, candidates.files.into_values(), roots.is_sandboxed)?;
        if group.settings.name.is_empty() {
            group.add_declared_neighbours(course, &mut roots)?;
        }
        plan.notes.extend(group.leave_out_readme_of_notebooks());
        plan.notes.extend(group.unused_tabs());
        plan.files.extend(group.pages.iter().flat_map(|found| found.page.included.clone()));
        group.pages.sort_by(|a, b| {
            folder_of(&a.path)
                .cmp(folder_of(&b.path))
                .then_with(|| natord::compare_ignore_case(&a.page.name, &b.page.name))
        });
        groups.push(group);
    }
    // If the only argument has no page, that is an error later. Among several arguments, a folder with
    // no page would go unnoticed, so it gets a note.
    if plan.paths.len() > 1 {
        let folders = plan.paths.iter().filter(|path| path.is_dir());
        let has_a_page = |folder: &PathBuf| {
            let mut pages = groups.iter().flat_map(|group| &group.pages);
            let folder_in_paths = folder.strip_prefix(".").unwrap_or(folder);
            pages.any(|found| found.path.starts_with(folder_in_paths))
        };
        for folder in folders.filter(|folder| !has_a_page(folder)) {
            plan.notes.push(format!("{}: it has no page with code or output", folder.display()));
        }
    }
    Ok(groups)
}

impl PageGroup {
    /// Reads `files`, and adds to the group each page that promises anything.
    fn read(
        &mut self,
        course: &Course,
        files: impl Iterator<Item = CandidateFile>,
        is_sandboxed: bool,
    ) -> Result<()> {
        let (settings, mut errors) = (&self.settings, Vec::new());
        let files = Vec::from_iter(files);
        let pages = crate::parallel::map(&files, |CandidateFile { path, asked_by }| {
            let argument = asked_by.as_deref().filter(|argument| argument.is_dir());
            let origin = Origin {
                course: if settings.name.is_empty() { argument } else { Some(&*settings.root) },
                charset: settings.encoding,
                is_sandboxed,
                adaptation: Some(&settings.adaptation),
            };
            let is_named = asked_by.as_ref() == Some(path);
            let must_be_lesson =
                is_named || course.ids().iter().any(|id| id::starts_name(id, &stem(path)));
            match Page::read(path, origin) {
                Ok(page)
                    if page.is_lesson()
                        || (is_named && page.steps.len() + page.not_run.len() > 0) =>
                {
                    Ok(Some(page))
                }
                Ok(page) if must_be_lesson && page.source.trim().is_empty() => {
                    Err(format!("{}: the page is empty", page.name))
                }
                Ok(page) if must_be_lesson => {
                    Err(format!("{}: the page has no Python or shell code to check", page.name))
                }
                Ok(_) => Ok(None),
                Err(error)
                    if error.is::<Undecodable>() && !must_be_lesson && is_only_text(path) =>
                {
                    Ok(None)
                }
                Err(error) => Err(format!("{error:#}")),
            }
        });
        for (CandidateFile { path, asked_by }, page) in files.into_iter().zip(pages) {
            match page {
                Ok(page) => {
                    self.pages.extend(page.map(|page| DiscoveredPage { path, page, asked_by }))
                }
                Err(error) => errors.push(error),
            }
        }
        errors.sort();
        errors.dedup();
        ensure!(errors.is_empty(), "{}", errors.join("\n"));
        Ok(())
    }

    /// Also reads the pages in the same folder as a page that was named directly, if its `after` may
    /// refer to them.
    fn add_declared_neighbours(&mut self, course: &Course, roots: &mut Roots) -> Result<()> {
        let needs_neighbours = |found: &&DiscoveredPage| {
            found.asked_by.as_ref() == Some(&found.path)
                && found.page.front.after.iter().flatten().any(|id| course.get(id).is_none())
        };
        let needy = self.pages.iter().filter(needs_neighbours);
        for folder in Vec::from_iter(needy.map(|found| folder_of(&found.path).to_path_buf())) {
            let limit = dunce::canonicalize(&folder)?;
            let is_beside =
                |path: &Path| dunce::canonicalize(folder_of(path)).is_ok_and(|real| real == limit);
            let is_read = |path: &Path| {
                let mut read = self.pages.iter().map(|found| &found.path);
                read.any(|other| other.file_name() == path.file_name() && is_beside(other))
            };
            let beside = walk(&folder, |path, is_link| {
                Ok(!is_link && has_page_extension(path) && is_beside(path) && !is_read(path))
            })?;
            beside.files.iter().try_for_each(|path| roots.keep_within(path, &limit))?;
            let files = beside.files.into_iter().map(|path| CandidateFile { path, asked_by: None });
            self.read(course, files, roots.is_sandboxed)?;
        }
        Ok(())
    }

    /// A note for each label under `tabs` that no page has. Such a label selects nothing, so all tabs run.
    fn unused_tabs(&self) -> impl Iterator<Item = String> {
        let tabs = || self.pages.iter().flat_map(|found| &found.page.tabs).flatten();
        let labels = self.settings.adaptation.tabs.iter();
        let unused = labels.filter(move |label| !tabs().any(|tab| tab.is_called(label)));
        unused.map(|label| format!("{}: no tab has the label `{label}`", self.settings.name))
    }

    /// In a course of notebooks, drops a README that shows no output: it usually explains how to start
    /// Jupyter, and those commands never end. Returns a note for each dropped README that was asked
    /// for.
    fn leave_out_readme_of_notebooks(&mut self) -> Vec<String> {
        let compares = |page: &Page| {
            page.steps.iter().any(|step| step.block.is_some() || !step.values.is_empty())
                || !page.facts.is_empty()
                || !page.claims.is_empty()
        };
        let pages = || self.pages.iter().map(|found| &found.page);
        if !pages().any(Page::is_recorded) || pages().any(|it| !it.is_recorded() && compares(it)) {
            return Vec::new();
        }
        let is_readme = |found: &mut DiscoveredPage| {
            let is_included = |inside| self.settings.include.fit(inside, false);
            let inside = found.path.strip_prefix(&self.settings.root).ok();
            stem(&found.path).eq_ignore_ascii_case("readme")
                && !found.page.is_recorded()
                && found.page.unjudged.iter().all(|item| item.looks == Looks::LikeCode)
                && found.asked_by.as_ref() != Some(&found.path)
                && !inside.filter(|inside| inside.is_relative()).is_some_and(is_included)
        };
        let left_out =
            self.pages.extract_if(.., is_readme).filter(|found| found.asked_by.is_some());
        left_out.map(|found| format!("{} shows no output and lies among notebooks, so its commands were not run; `include` in course.toml takes it in", found.page.name)).collect()
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// Whether an undecodable file is a `.txt` file with no code or output, such as data or a licence.
fn is_only_text(path: &Path) -> bool {
    let Ok(bytes) = std::fs::read(path) else { return false };
    // A NUL byte suggests UTF-16, in which the lossy decoding below would miss any code.
    path.extension().is_some_and(|extension| extension == "txt")
        && !bytes.contains(&0)
        && Page::parse("text.txt", &String::from_utf8_lossy(&bytes))
            .is_ok_and(|page| !page.is_lesson())
}
