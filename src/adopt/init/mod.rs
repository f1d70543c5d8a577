//! Writes a first `course.toml` from what the pages show. It runs none of their code.

mod data;
mod requirements;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use toml_edit::{Array, DocumentMut, value};

use crate::course::{Course, Plan, Settings, page_files};
use crate::engine::has_sandbox;
use crate::files::Replacement;
use crate::page::{Language, Origin, Page, Undecodable};
use crate::text::{count, inert_line, path_argument, program_name, regex, shell_word, some_of};

/// A page, and its path from the course's folder.
type Found = (PathBuf, Page);

/// Returns what to tell the author.
pub fn init(course: &Course, folder: &Path) -> Result<String> {
    let file = folder.join("course.toml");
    ensure!(folder.is_dir(), "{}: no such folder", folder.display());
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists already, and is left as it is",
        file.display()
    );
    let (mut pages, mut unreadable, mut doubts) = (Vec::<Found>::new(), Vec::new(), Vec::new());
    let mut errors = Vec::new();
    let mut paths = page_files(folder)?;
    paths.sort();
    for path in paths {
        let inside = path
            .strip_prefix(folder.strip_prefix(".").unwrap_or(folder))
            .unwrap_or(&path)
            .to_path_buf();
        match Page::read(&path, Origin { course: Some(folder), ..Origin::default() }) {
            Ok(page) => pages.push((inside, page)),
            // Excluded, it would never be checked. As it is, `verify` asks for the encoding.
            Err(error) if error.is::<Undecodable>() => {
                doubts.push(error.to_string());
                errors.push(error);
            }
            Err(error) => {
                doubts.push(format!("{error:#}. It is under `exclude`"));
                unreadable.push(format!(
                    "/{}",
                    regex!(r"[\[\]*?\\]").replace_all(&crate::files::with_slashes(&inside), r"\$0")
                ));
                errors.push(error);
            }
        }
    }
    ensure!(
        pages.iter().any(|(_, page)| page.is_lesson()),
        "nothing to check: no page with code or output in {}{}",
        folder.display(),
        String::from_iter(errors.iter().map(|error| format!("\n{error}")))
    );

    let mut settings = DocumentMut::new();
    settings["format"] = value(1);
    let lists = [("exclude", unreadable), ("data", data::named_by(&pages, folder, &mut doubts))];
    for (key, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        settings[key] = value(Array::from_iter(list));
    }
    if has_sandbox() {
        settings["sandbox"] = value(true);
    } else {
        doubts
            .push("there is no sandbox here, so the pages' code will run with your rights".into());
    }
    doubts.extend(servers(&pages));
    let is_bundled = Plan::new(course, &[folder])
        .is_ok_and(|plan| plan.entries.iter().any(|entry| entry.module.is_some()));
    let inherited = if is_bundled { course.settings()?.python.requirements } else { Vec::new() };
    let requirements = requirements::of(&pages, folder, &inherited, &mut doubts);
    if !requirements.is_empty() {
        settings["python"] = toml_edit::table();
        settings["python"]["requirements"] = value(Array::from_iter(requirements));
    }
    if let Some((key, name)) = sql(&pages, &mut doubts) {
        settings["sql"] = toml_edit::table();
        settings["sql"][key] = value(name);
    }

    let text = settings.to_string();
    Settings::parse("course.toml", &text)?;
    Replacement::new(&file, text.as_bytes())?.put_in_place_as_new()?;
    let lessons = pages.iter().filter(|(_, page)| page.is_lesson()).count();
    let mut lines =
        vec![format!("wrote {} for {}:", file.display(), count(lessons, "page")), String::new()];
    lines.extend(
        text.lines().map(|line| format!("    {line}").trim_end().into()).chain([String::new()]),
    );
    lines.extend(doubts.iter().map(|doubt| format!("look at this: {doubt}")));
    let argument = shell_word(&path_argument(&folder.to_string_lossy()));
    lines.push(format!("Next: `{} verify {argument}`", program_name()));
    Ok(lines.iter().map(|line| inert_line(line) + "\n").collect())
}

fn code_of(page: &Page) -> String {
    page.steps.iter().map(|step| step.code.as_str()).collect::<Vec<_>>().join("\n")
}

fn servers(pages: &[Found]) -> Option<String> {
    let mut hosts = std::collections::BTreeSet::new();
    for (_, page) in pages {
        let addresses = regex!(r#"(?m)^[^#\n]*?["' ]((?:https?|s3a?|thrift)://[-\w.:]+)"#);
        hosts.extend(addresses.captures_iter(&code_of(page)).map(|found| found[1].to_string()));
    }
    let hosts = some_of(&Vec::from_iter(hosts), 4);
    (!hosts.is_empty()).then(|| format!("the code names {hosts}. Start a server of your own under [services], or open the network under [sandbox-allows]"))
}

/// The key of `[sql]`, and its value.
fn sql(pages: &[Found], doubts: &mut Vec<String>) -> Option<(&'static str, String)> {
    let has_sql = |page: &&Page| page.steps.iter().any(|step| step.language == Language::Sql);
    let with_sql: Vec<&Page> = pages.iter().map(|(_, page)| page).filter(has_sql).collect();
    let connection = |page: &&Page| {
        let made = regex!(r"(?m)^(\w+) *= *[(\s]*(?:SparkSession\b|(?:duckdb|sqlite3)\.connect\()");
        Some(made.captures(&code_of(page))?[1].to_string())
    };
    let first = connection(with_sql.first()?);
    if let Some(name) =
        first.clone().filter(|_| with_sql.iter().all(|page| connection(page) == first))
    {
        return Some(("connection", name));
    }
    let is_named =
        |engine: &&str| pages.iter().any(|(_, page)| page.source.to_lowercase().contains(engine));
    match ["duckdb", "sqlite", "spark", "trino", "postgres", "mysql", "flink", "snowflake"]
        .into_iter()
        .filter(is_named)
        .collect::<Vec<_>>()[..]
    {
        [engine @ ("duckdb" | "sqlite")] => return Some(("engine", engine.into())),
        _ => doubts.push(format!(
            "{} has SQL, and the pages do not show what runs it. It is skipped until [sql] says",
            with_sql[0].name
        )),
    }
    None
}
