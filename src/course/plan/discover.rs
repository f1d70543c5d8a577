//! Finds the pages under the given paths, and the `course.toml` that each belongs to.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::course::{Course, Settings, id};
use crate::page::{Page, is_notebook};
use crate::text::some_of;

/// The most pages that one run reads.
const MOST_PAGES: usize = 10_000;
const EXTENSIONS: [&str; 6] = ["md", "markdown", "mdx", "qmd", "txt", "ipynb"];
const SETTINGS_FILE: &str = "course.toml";

pub struct Found {
    pub path: PathBuf,
    pub page: Page,
    /// The argument that asked for this page; `None` if it is read only as a prerequisite.
    pub asked_by: Option<PathBuf>,
}

/// Pages that share their settings.
pub struct Group {
    pub settings: Settings,
    pub pages: Vec<Found>,
}

pub fn discover(course: &Course, paths: &[PathBuf], notes: &mut Vec<String>) -> Result<Vec<Group>> {
    let mut roots = Roots::default();
    // For each `course.toml`: each page's real path, its path as given, and the argument behind it.
    let mut asked: BTreeMap<Option<PathBuf>, HashMap<PathBuf, (PathBuf, PathBuf)>> =
        BTreeMap::new();
    for argument in paths {
        let is_settings = argument.file_name().is_some_and(|name| name == SETTINGS_FILE);
        let start = if is_settings { folder_of(argument) } else { argument };
        for path in
            if start.is_dir() { files_under(start, &mut roots)? } else { vec![start.to_path_buf()] }
        {
            let real = dunce::canonicalize(&path)
                .with_context(|| format!("{}: cannot read the page", path.display()))?;
            asked
                .entry(roots.of(folder_of(&path)))
                .or_default()
                .entry(real)
                .or_insert((path, argument.clone()));
        }
    }
    ensure!(asked.values().map(HashMap::len).sum::<usize>() <= MOST_PAGES, too_many());

    let mut groups = Vec::new();
    for (root, asked) in asked {
        let shown_root =
            root.as_ref().zip(asked.values().next()).map(|(root, (path, _))| as_given(root, path));
        let settings = shown_root.as_deref().map(settings_in).transpose()?.unwrap_or_default();
        let mut files: HashMap<PathBuf, (PathBuf, Option<PathBuf>)> = HashMap::new();
        for path in
            shown_root.iter().map(|root| page_files(root)).collect::<Result<Vec<_>>>()?.concat()
        {
            if roots.of(folder_of(&path)) == root {
                files.insert(dunce::canonicalize(&path).unwrap_or(path.clone()), (path, None));
            }
        }
        files.extend(
            asked.into_iter().map(|(real, (path, argument))| (real, (path, Some(argument)))),
        );
        let mut pages =
            read_with_notebooks(course, &settings, files.into_values().collect(), notes)?;
        if root.is_none() {
            add_declared_neighbours(course, &settings, &mut pages)?;
        }
        pages.sort_by(|a, b| {
            folder_of(&a.path)
                .cmp(folder_of(&b.path))
                .then_with(|| natord::compare_ignore_case(&a.page.name, &b.page.name))
        });
        groups.push(Group { settings, pages });
    }
    Ok(groups)
}

/// A course's `exclude` also leaves out the pages of a course inside it.
fn files_under(folder: &Path, roots: &mut Roots) -> Result<Vec<PathBuf>> {
    let (mut files, own) = (page_files(folder)?, roots.of(folder));
    let inner = files.iter().find(|path| roots.of(folder_of(path)) != own);
    if let (Some(root), Some(page)) = (&own, inner) {
        let settings = settings_in(&as_given(root, page))?;
        let is_excluded = matcher(&settings, "exclude", &settings.exclude)?;
        files.retain(|path| roots.of(folder_of(path)) == own || !is_excluded(path));
    }
    Ok(files)
}

fn settings_in(root: &Path) -> Result<Settings> {
    Settings::read(&root.strip_prefix(".").unwrap_or(root).join(SETTINGS_FILE))
}

/// A page that was named alone may come `after` one that lies beside it.
fn add_declared_neighbours(
    course: &Course,
    settings: &Settings,
    pages: &mut Vec<Found>,
) -> Result<()> {
    let needs_neighbours = |found: &&Found| {
        found.asked_by.as_ref() == Some(&found.path)
            && found.page.front.after.iter().flatten().any(|id| course.get(id).is_none())
    };
    let folders: Vec<PathBuf> =
        pages.iter().filter(needs_neighbours).map(|found| folder_of(&found.path).into()).collect();
    for folder in folders {
        let is_read = |path: &Path| {
            pages.iter().any(|found| {
                folder_of(&found.path) == folder && found.path.file_name() == path.file_name()
            })
        };
        let beside = page_files(&folder)?.into_iter().filter(|path| {
            folder_of(path) == folder && !is_read(path) && !is_notebook(&path.to_string_lossy())
        });
        pages.extend(read_all(course, settings, beside.map(|path| (path, None)).collect())?);
    }
    Ok(())
}

/// Beside other pages, a notebook is one only if it is named or included, as before they were read.
fn read_with_notebooks(
    course: &Course,
    settings: &Settings,
    files: Vec<(PathBuf, Option<PathBuf>)>,
    notes: &mut Vec<String>,
) -> Result<Vec<Found>> {
    let is_included = matcher(settings, "include", &settings.include)?;
    let is_excluded = matcher(settings, "exclude", &settings.exclude)?;
    let (notebooks, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|(path, asked_by)| {
        let is_bundled = course
            .lessons
            .iter()
            .any(|lesson| Path::new(&lesson.page_name).file_name() == path.file_name());
        is_notebook(&path.to_string_lossy())
            && asked_by.as_ref() != Some(path)
            && !is_included(path)
            && !is_bundled
    });
    let mut pages = read_all(course, settings, others)?;
    // A README that only says how to start Jupyter is no lesson to keep them out.
    let compares = |found: &Found| {
        !found.page.is_notebook()
            && (found.page.steps.iter().any(|step| step.block.is_some() || !step.values.is_empty())
                || !found.page.facts.is_empty()
                || !found.page.claims.is_empty())
    };
    if settings.include.is_empty() && !notebooks.is_empty() && !pages.iter().any(compares) {
        pages.retain(|found| {
            found.page.is_notebook()
                || found.asked_by.as_ref() == Some(&found.path)
                || !stem(&found.path).eq_ignore_ascii_case("readme")
        });
        pages.extend(read_all(course, settings, notebooks)?);
        return Ok(pages);
    }
    let left = notebooks.iter().filter(|(path, asked_by)| asked_by.is_some() && !is_excluded(path));
    let mut names: Vec<String> = left.map(|(path, _)| path.display().to_string()).collect();
    names.sort();
    if !names.is_empty() {
        notes.push(format!("these notebooks were not checked: {}. `include = [\"*.ipynb\"]` in course.toml takes them in", some_of(&names, 8)));
    }
    Ok(pages)
}

/// Tells whether a path fits one of the `patterns` under `key`.
fn matcher<'a>(
    settings: &'a Settings,
    key: &str,
    patterns: &[String],
) -> Result<impl Fn(&Path) -> bool + use<'a>> {
    let mut builder = ignore::gitignore::GitignoreBuilder::new("");
    for pattern in patterns {
        builder
            .add_line(None, pattern)
            .with_context(|| format!("{}: wrong pattern under `{key}`", settings.name))?;
    }
    let patterns = builder.build()?;
    Ok(move |path: &Path| {
        let inside = path.strip_prefix(&settings.root).ok().filter(|inside| inside.is_relative());
        inside.is_some_and(|inside| patterns.matched_path_or_any_parents(inside, false).is_ignore())
    })
}

fn read_all(
    course: &Course,
    settings: &Settings,
    files: Vec<(PathBuf, Option<PathBuf>)>,
) -> Result<Vec<Found>> {
    let is_excluded = matcher(settings, "exclude", &settings.exclude)?;
    let (mut pages, mut errors) = (Vec::new(), Vec::new());
    for (path, asked_by) in files {
        let is_named = asked_by.as_ref() == Some(&path);
        if !is_named && is_excluded(&path) {
            continue;
        }
        let must_be_lesson =
            is_named || course.ids().iter().any(|id| id::starts_name(id, &stem(&path)));
        let argument = asked_by.as_deref().filter(|argument| argument.is_dir());
        let top = if settings.name.is_empty() { argument } else { Some(settings.root.as_path()) };
        match Page::read(&path, top) {
            Ok(page)
                if page.is_lesson() || (is_named && page.steps.len() + page.not_run.len() > 0) =>
            {
                pages.push(Found { path, page, asked_by })
            }
            Ok(page) if must_be_lesson && page.source.trim().is_empty() => {
                errors.push(format!("{}: the page is empty", page.name))
            }

            Ok(page) if must_be_lesson => {
                errors.push(format!("{}: the page has no Python or shell code to check", page.name))
            }
            Ok(_) => {}
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    errors.sort();
    ensure!(errors.is_empty(), "{}", errors.join("\n"));
    Ok(pages)
}

/// The files that may be pages. Links to folders are not followed, so a loop of them is harmless.
pub fn page_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_installed = |entry: &ignore::DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_some_and(|kind| kind.is_dir())
            && (entry.file_name() == "node_modules" || entry.path().join("pyvenv.cfg").exists())
    };
    let mut walker = ignore::WalkBuilder::new(folder);
    walker.require_git(false).git_global(false).filter_entry(move |entry| !is_installed(entry));
    let mut files = Vec::new();
    for entry in walker.build() {
        let path = entry
            .with_context(|| format!("cannot read the folder {}", folder.display()))?
            .into_path();
        let is_page = path
            .extension()
            .is_some_and(|end| EXTENSIONS.iter().any(|known| end.eq_ignore_ascii_case(known)));
        if is_page && (path.is_file() || !path.exists()) {
            files.push(path.strip_prefix("./").unwrap_or(&path).to_path_buf());
        }
        if files.len() > MOST_PAGES {
            bail!(too_many());
        }
    }
    Ok(files)
}

fn too_many() -> String {
    "there are more pages than the limit of 10,000; check one folder at a time".into()
}

/// Remembers, for each folder, the nearest one at or above it with a `course.toml`.
#[derive(Default)]
struct Roots(HashMap<PathBuf, Option<PathBuf>>);

impl Roots {
    fn of(&mut self, folder: &Path) -> Option<PathBuf> {
        let find = || {
            let real = dunce::canonicalize(folder).ok()?;
            let top = real.ancestors().find(|folder| {
                folder.join(SETTINGS_FILE).is_file() || folder.join(".git").exists()
            })?;
            top.join(SETTINGS_FILE).is_file().then(|| top.to_path_buf())
        };
        self.0.entry(folder.into()).or_insert_with(find).clone()
    }
}

/// `root`, spelled the way that the path of a page inside it was.
fn as_given(root: &Path, page: &Path) -> PathBuf {
    let is_root =
        |folder: &&Path| dunce::canonicalize(folder.join(".")).is_ok_and(|real| real == root);
    let given = page.ancestors().skip(1).find(is_root).unwrap_or(root);
    if given.as_os_str().is_empty() { ".".into() } else { given.into() }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}
