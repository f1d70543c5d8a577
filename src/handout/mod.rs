//! `handout`: the students' copy of a course, with no solution and no hidden test.

mod contents;
mod settings;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cleanup::TempFolder;
use crate::course::{Course, Plan};
use crate::files::real_path;
use crate::text::{count, inert, path_argument, program_name, shell_word, some_of};
use contents::HandoutFiles;

/// Writes the whole handout to `out`, or nothing. Returns the message for the teacher.
pub fn handout(course: &Course, source: &Path, out: &Path) -> Result<String> {
    ensure!(source.exists(), "{}: no such course", source.display());
    let is_free = out.read_dir().map_or(!out.exists(), |mut inside| inside.next().is_none());
    ensure!(is_free, "{} is not empty; give a new folder", out.display());
    let plan = Plan::new(course, &[source])?;
    let contents = HandoutFiles::of(&plan, source)?;
    let target = std::path::absolute(out)?;
    let parent = target.ancestors().skip(1).find(|above| above.exists()).unwrap_or(&target);
    ensure!(
        !real_path(parent)?.starts_with(&contents.top),
        "{} is inside the course, whose pages would then be there twice; give a folder outside it",
        out.display()
    );

    let staging = TempFolder::new(parent, ".lessoncheck-handout-", false)?;
    let copy = staging.path().join("handout");
    contents.write_to(&copy)?;
    ensure_has_the_same_steps(course, &plan, &copy).context("no handout was written")?;
    std::fs::create_dir_all(target.parent().unwrap_or(parent))?;
    let _ = std::fs::remove_dir(&target);
    std::fs::rename(&copy, &target).with_context(|| format!("cannot write {}", out.display()))?;
    Ok(inert(&summary(&plan, &contents, out)))
}

fn ensure_has_the_same_steps(course: &Course, plan: &Plan, copy: &Path) -> Result<()> {
    let copied = Plan::new(course, &[copy])?;
    for entry in &plan.entries {
        let twin = copied.entries.iter().find(|twin| twin.id == entry.id);
        ensure!(
            twin.is_some_and(|twin| twin.page.steps.len() == entry.page.steps.len()),
            "{} includes code from a file that also has a solution; give the solution its own file",
            entry.page.name
        );
    }
    Ok(())
}

fn summary(plan: &Plan, contents: &HandoutFiles, out: &Path) -> String {
    let exercises = || plan.entries.iter().flat_map(|entry| &entry.page.exercises);
    let hidden = exercises().flat_map(|it| &it.tests).filter(|test| test.is_hidden);
    let mut lines = vec![format!(
        "Wrote {} to {}, without {} and {}.",
        count(plan.entries.iter().filter(|entry| entry.path.is_some()).count(), "lesson"),
        out.display(),
        count(exercises().count(), "solution"),
        count(hidden.count(), "hidden test"),
    )];
    if !contents.left_out.is_empty() {
        let names = some_of(&contents.left_out, 8);
        lines.push(format!("Left out, since they may give one away: {names}"));
    }
    let folder = shell_word(&path_argument(&out.file_name().unwrap_or_default().to_string_lossy()));
    lines.push(format!("Students start with `{} check --course {folder}`.\n", program_name()));
    lines.join("\n")
}
