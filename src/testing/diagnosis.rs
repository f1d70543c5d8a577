//! Makes a mistake, reads its diagnosis, applies the advised fix, and expects a pass.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Engine, Student};
use crate::course::Course;

/// Tests the mistake of lesson `id` whose diagnosis is `code`. `binary` is the course's own executable.
pub fn check(course: &Course, binary: &Path, id: &str, code: &str, engine: Engine) -> Result<()> {
    let mut student = Student::new(course, engine, "lessoncheck-")?;
    let folder = student.folder();
    let run =
        |arguments: &[&str]| Command::new(binary).args(arguments).current_dir(&folder).output();
    let verdict = || {
        let output = run(&["check", id, "--format", "json"])?;
        anyhow::Ok((output.status.code(), serde_json::from_slice::<Value>(&output.stdout)?))
    };

    ensure!(run(&["setup", id])?.status.success(), "setup failed");
    student.make_mistake(id, code)?;
    let (exit, report) = verdict()?;
    ensure!(exit == Some(1) && report["diagnoses"][0]["code"] == code, "{report:#}");
    ensure!(
        report["diagnoses"][1].is_null(),
        "a consequence is reported beside its cause: {report:#}"
    );

    let command = report["diagnoses"][0]["command"].as_str().context("the fix has no command")?;
    ensure!(report["diagnoses"][0]["fix"].as_str().is_some_and(|fix| fix.contains(command)));
    ensure!(
        run(&command.split(' ').skip(1).collect::<Vec<_>>())?.status.success(),
        "`{command}` failed"
    );
    student.follow(id)?;
    let (exit, report) = verdict()?;
    ensure!(exit == Some(0) && report["diagnoses"][0].is_null(), "{report:#}");
    Ok(())
}
