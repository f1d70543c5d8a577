//! The commands that write pages or their snapshots.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::print;
use crate::adopt::{self, Recording};
use crate::course::{Course, Plan, page_files, settings_above};
use crate::engine::ScriptOptions;
use crate::files::write_atomically;
use crate::page::{Origin, Page};
use crate::progress::Progress;
use crate::report::style::{GREEN, RED, paint};
use crate::text::{count, inert_line, some_of};
use crate::update::corrections;

/// Returns whether no block is left false.
pub fn update(plan: &Plan, script: ScriptOptions, dry_run: bool) -> Result<bool> {
    ensure!(
        plan.selected().all(|entry| entry.path.is_some()),
        "`update` needs the path of a page: the bundled pages are compiled in"
    );
    ensure!(
        plan.selected().any(|entry| entry.has_blank_facts()
            || entry.page.steps.iter().any(|step| step.block.is_some() || !step.values.is_empty())),
        "nothing to update: these pages have no expected block"
    );
    let (mut lines, mut is_all_true, mut failures) = (Vec::new(), true, Vec::new());
    let mut acknowledged = 0;
    for correction in corrections(plan, script, Progress::on_stderr())? {
        acknowledged += correction.acknowledged;
        is_all_true &= correction.refusals.is_empty() && (!dry_run || correction.new.is_none());
        let saved = if dry_run { Ok(Vec::new()) } else { correction.save() };
        if let Err(error) = &saved {
            failures.push(format!("{error:#}"));
        } else if correction.new.is_some() {
            lines.extend(correction.diff().lines().map(diff_line));
            for warning in correction.warnings.iter().chain(saved.iter().flatten()) {
                Progress::on_stderr().say(&format!("warning: {warning}"));
            }
            let verbs = if dry_run {
                ["would correct", "would fill in"]
            } else {
                ["corrected", "filled in"]
            };
            let changed = [("block", &correction.corrected), ("facts section", &correction.filled)];
            for (verb, (noun, lines)) in
                verbs.iter().zip(changed).filter(|(_, (_, lines))| !lines.is_empty())
            {
                let lines: Vec<String> = lines.iter().map(usize::to_string).collect();
                let (page, what) = (&correction.old.name, count(lines.len(), noun));
                Progress::on_stderr()
                    .say(&format!("{page}: {verb} {what} (line {})", some_of(&lines, 12)));
            }
        }
        lines.extend(correction.refusals.iter().map(|refusal| paint(RED, refusal)));
    }
    if lines.is_empty() && failures.is_empty() {
        lines.push(match acknowledged {
            0 => "nothing to change: no block is false".into(),
            known => format!(
                "nothing to change, but for {} acknowledged as `known`. To correct those, first delete the `known` comment or the lesson's snapshot",
                count(known, "block")
            ),
        });
    }
    print(&lines.iter().map(|line| format!("{line}\n")).collect::<String>())?;
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(is_all_true)
}

/// Returns whether `verify` would now pass.
pub fn record(course: &Course, targets: &[PathBuf], request: &Recording) -> Result<bool> {
    let outcome = adopt::record(course, targets, request)?;
    let diff: String = outcome.diff.lines().map(|line| diff_line(line) + "\n").collect();
    print(&(diff + &outcome.text())).map(|()| outcome.is_green())
}

fn diff_line(line: &str) -> String {
    match line.as_bytes().first() {
        Some(b'-') => paint(RED, line),
        Some(b'+') => paint(GREEN, line),
        _ => inert_line(line),
    }
}

/// Converts every page before it writes any, and replaces no file.
pub fn import(sources: &[PathBuf], out: &Path) -> Result<()> {
    let mut converted: BTreeMap<PathBuf, String> = BTreeMap::new();
    for source in sources {
        for file in if source.is_dir() { page_files(source)? } else { vec![source.clone()] } {
            if source.is_dir() && crate::page::is_recorded(&file.to_string_lossy()) {
                continue;
            }
            let charset = settings_above(&file)?.map(|it| it.encoding).unwrap_or_default();
            let page = Page::read(&file, Origin { charset, ..Origin::default() })?;
            if source.is_dir() && !(page.is_plain() && page.is_lesson()) {
                continue;
            }
            ensure!(!page.source.trim().is_empty(), "{}: the page is empty", page.name);
            let inside = if source.is_dir() { file.strip_prefix(source).ok() } else { None };
            let target = out
                .join(inside.unwrap_or(Path::new(file.file_name().unwrap_or_default())))
                .with_extension("md");
            let markdown = page.to_markdown()?;
            if std::fs::read(&target).is_ok_and(|existing| existing != markdown.as_bytes()) {
                bail!("{} exists already; move it away, or choose another --out", target.display());
            }
            ensure!(
                converted.insert(target.clone(), markdown).is_none(),
                "two pages would both become {}",
                target.display()
            );
        }
    }
    ensure!(!converted.is_empty(), "nothing to import: no plain-text page with code was found");
    for (target, markdown) in converted {
        write_atomically(&target, markdown.as_bytes())?;
        print(&format!("wrote {}\n", inert_line(&target.to_string_lossy())))?;
    }
    Ok(())
}
