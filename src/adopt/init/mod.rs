//! Writes a first `course.toml` from what the pages show. It runs none of their code.

mod buckets;
mod compose;
mod data;
mod dotenv;
mod draft;
mod env;
mod order;
mod pages;
mod places;
mod preload;
mod python;
mod reading;
mod services;
mod spark;
mod sql;

use std::path::Path;

use anyhow::{Result, ensure};

use crate::course::{Course, Settings};
use crate::engine::has_sandbox;
use crate::files::Replacement;
use crate::text::{count, inert_line, path_argument, program_name, shell_word, without_passwords};
use compose::Compose;
use draft::InitDraft;
use pages::CourseSurvey;
use python::PythonDraft;
use services::Servers;

/// Writes a `course.toml` into `folder`, and returns the report to print for the author.
pub fn init(course: &Course, folder: &Path) -> Result<String> {
    let file = folder.join("course.toml");
    ensure!(folder.is_dir(), "{}: no such folder", folder.display());
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists already, and is left as it is",
        file.display()
    );
    let mut draft = InitDraft::default();
    draft.set("format", 1);
    let mut survey = CourseSurvey::of(course, folder, &mut draft)?;
    if has_sandbox() {
        draft.set("sandbox", true);
    } else {
        draft
            .doubts
            .push("there is no sandbox here, so the pages' code will run with your rights".into());
    }
    reading::work_out(&mut survey, &mut draft)?;
    order::work_out(&survey, &mut draft);
    data::work_out(&survey, &mut draft);
    let compose = Compose::find(&survey, &mut draft);
    let servers = Servers::of(&compose, &survey, &mut draft);
    env::work_out(&survey, &compose, &servers, &mut draft);
    places::work_out(&survey, &compose, &servers, &mut draft);
    let spark_runs_sql = sql::work_out(&survey, &mut draft);
    let inherited =
        if survey.is_bundled { course.settings()?.python.requirements } else { Default::default() };
    let python = PythonDraft::of(&survey, &compose, &inherited);
    let prelude = spark::work_out(
        &survey,
        &compose,
        &servers,
        &python.requirements(),
        spark_runs_sql,
        &mut draft,
    );
    python.finish(&mut draft);

    let text = draft.text();
    Settings::parse(&file, &text)?;
    let settings = Replacement::new(&file, text.as_bytes())?;
    if let Some((name, code)) = &prelude {
        Replacement::new(&folder.join(name), code.as_bytes())?.put_in_place_as_new()?;
        draft.doubts.push(format!(
            "the pages take a Spark session for granted, so {name} was written to make one"
        ));
    }
    settings.put_in_place_as_new()?;
    let lessons = count(survey.lessons().count(), "page");
    let mut lines = vec![format!("wrote {} for {lessons}:", file.display()), String::new()];
    lines.extend(
        text.lines().map(|line| format!("    {line}").trim_end().into()).chain([String::new()]),
    );
    lines.extend(draft.doubts.iter().map(|doubt| format!("look at this: {doubt}")));
    let argument = shell_word(&path_argument(&folder.to_string_lossy()));
    lines.push(format!("Next: `{} verify {argument}`", program_name()));
    Ok(lines.iter().map(|line| inert_line(&without_passwords(line)) + "\n").collect())
}
