//! `--report FORMAT=FILE`, which must never replace a file of the course.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::course::requirements::Requirement;
use crate::course::{Plan, Settings, has_page_extension, settings_above};
use crate::files::{real_path, write_atomically};
use crate::report::{Report, ReportFormat};
use crate::text::{is_among, regex};

pub fn write(files: &[(ReportFormat, PathBuf)], report: &Report) -> Result<()> {
    let plain = |text: String| anstream::adapter::strip_str(&text).to_string();
    files.iter().try_for_each(|(format, file)| {
        write_atomically(file, plain(report.render(*format)?).as_bytes())
    })
}

/// Fails if a report would overwrite a course's file or another report. `with` has the values of `--with`.
pub fn check(files: &[(ReportFormat, PathBuf)], plan: &Plan, with: &[String]) -> Result<()> {
    let mut taken = HashSet::new();
    for (_, file) in files {
        ensure!(!file.is_dir(), "--report needs a file, and {} is a folder", file.display());
        // A device such as /dev/null holds nothing that could be lost.
        if file.exists() && !file.is_file() {
            continue;
        }
        let real = real_path(file)?;
        // The file may belong to a course that this run does not check.
        let home = settings_above(&real)?;
        let checked = plan.entries.iter().map(|entry| &entry.settings);
        let mut courses: Vec<&Settings> = checked.chain(&home).map(|it| &**it).collect();
        courses.dedup_by_key(|settings| &settings.name);
        if let Some(what) = part_of_a_course(file, &real, &courses, plan, with) {
            bail!("--report would overwrite {what} {}; choose another file", file.display());
        }
        ensure!(taken.insert(real), "--report names {} twice", file.display());
    }
    Ok(())
}

fn part_of_a_course(
    file: &Path,
    real: &Path,
    courses: &[&Settings],
    plan: &Plan,
    with: &[String],
) -> Option<&'static str> {
    let is_it = |path: &Path| dunce::canonicalize(path).is_ok_and(|other| other == real);
    let is_settings = |course: &&Settings| is_it(&course.root.join("course.toml"));

    if file.ends_with("course.toml")
        || real.ends_with("course.toml")
        || courses.iter().any(is_settings)
    {
        Some("the settings")
    } else if real.extension().is_some_and(|extension| extension == "snap") {
        Some("what may be a snapshot,")
    } else if courses.iter().any(|course| is_data(real, course)) {
        Some("the course's data at")
    } else if courses.iter().any(|it| it.prelude_names().any(|name| is_it(&it.root.join(name)))) {
        Some("the prelude")
    } else if courses.iter().any(|course| is_installed(real, course, with)) {
        Some("the requirement")
    } else if plan.entries.iter().flat_map(|entry| &entry.page.included).any(|path| is_it(path)) {
        Some("the included file")
    } else if plan.entries.iter().flat_map(|entry| &entry.path).any(|path| is_it(path)) {
        Some("the page")
    } else if !real.exists() || is_an_earlier_report(real) {
        None
    } else if plan.files.iter().any(|path| is_it(path))
        || lies_among_pages(file, real, courses, plan)
    {
        Some("the course's file")
    } else {
        None
    }
}

/// Whether `real` lies among the course's data. A new file in a data folder counts too, since the next
/// run would hand it to the lessons.
fn is_data(real: &Path, course: &Settings) -> bool {
    let of_lessons = course.lessons.values().flat_map(|lesson| &lesson.get_ref().data);
    course.data.iter().chain(of_lessons).any(|path| {
        let top = course.root.join(path.get_ref());
        let entries = walkdir::WalkDir::new(&top).follow_links(true).into_iter();
        let copied = entries.filter_entry(|entry| !crate::files::leads_above(entry, &top));
        copied.flatten().filter(|entry| entry.depth() == 0 || entry.path_is_symlink()).any(
            |entry| dunce::canonicalize(entry.path()).is_ok_and(|place| real.starts_with(place)),
        )
    })
}

/// Whether a requirement names the file `real`, or names a project that has it as a source file.
fn is_installed(real: &Path, course: &Settings, with: &[String]) -> bool {
    let extension = real.extension().unwrap_or_default().to_string_lossy();
    let is_source = real.exists() && is_among(&extension, "py pyi pyx toml cfg in lock c");
    let of_environments = course.environments.values().flat_map(|environment| &environment.with);
    let folders = [course.root.as_path(), Path::new(".")];
    let more = of_environments.chain(with).map(|text| Requirement::new(text));
    let more = more.flat_map(|it| folders.map(|folder| it.place(&[folder]))).flatten();
    let own = &course.python.requirements;
    let mut places = more.chain(own.places()).chain(own.files.clone());
    places.any(|place| real == place || (is_source && real.starts_with(place)))
}

/// Whether the file has a page's extension and lies in a course or a checked folder, even if this run
/// does not check it.
fn lies_among_pages(file: &Path, real: &Path, courses: &[&Settings], plan: &Plan) -> bool {
    let given = plan
        .paths
        .iter()
        .map(|path| if path.is_dir() { path.clone() } else { path.with_file_name("") });
    let with_settings = courses.iter().filter(|course| !course.name.is_empty());
    let folders: HashSet<PathBuf> =
        given.chain(with_settings.map(|course| course.root.clone())).collect();
    let real_folder = |folder: &Path| dunce::canonicalize(Path::new(".").join(folder)).ok();
    let above: Vec<PathBuf> = file
        .ancestors()
        .skip(1)
        .take_while(|it| it.file_name().is_some())
        .chain(real.ancestors())
        .filter_map(real_folder)
        .collect();
    has_page_extension(real)
        && folders.iter().filter_map(|folder| real_folder(folder)).any(|it| above.contains(&it))
}

/// Whether the file is empty or holds a report. Text and Markdown reports have a page's extension, and
/// a second run must still be able to replace them.
fn is_an_earlier_report(file: &Path) -> bool {
    let report = regex!(concat!(
        r#"\A(?:\z|## lessoncheck: |\{\s*"schema": )"#,
        r"|(?:\A|\n)(?:ok|FAILED|nothing compared): [0-9]+ lessons?\b.*\s*\z",
    ));
    std::fs::read_to_string(file).is_ok_and(|text| report.is_match(&text))
}
