//! The file that a script is saved as, and the way from its lines back to the page's.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::engine::Workbench;
use crate::page::Step;
use crate::text::regex;

pub struct ScriptFile {
    /// What a student types after `python`.
    pub name: String,
    pub path: PathBuf,
    pub import_folder: PathBuf,
    pub is_named: bool,
    pub page: String,
}

impl ScriptFile {
    /// Starts an empty file for `step`, under its own name or, if it has none, out of sight.
    pub fn create(step: &Step, page: &str, folder: &Path, bench: &mut Workbench) -> Result<Self> {
        let name = step.file.clone().unwrap_or("session.py".into());
        let mut path = bench.private().join(&name);
        if step.file.is_some() {
            path = folder.join(&name).components().collect();
            let existing =
                path.ancestors().skip(1).find_map(|parent| dunce::canonicalize(parent).ok());
            ensure!(
                existing.is_some_and(|real| real.starts_with(bench.work())),
                "{name} would be saved outside the lesson's folder"
            );
        }
        let parent = path.parent().unwrap_or(folder).to_path_buf();
        // Removed first, because it may be a link to somewhere else.
        let _ = std::fs::remove_file(&path);
        std::fs::create_dir_all(&parent)
            .and_then(|()| std::fs::write(&path, ""))
            .with_context(|| format!("cannot save {name}"))?;
        bench.scripts.insert(path.clone(), (page.into(), Vec::new()));
        Ok(Self {
            import_folder: if step.file.is_some() { parent } else { folder.into() },
            is_named: step.file.is_some(),
            name,
            path,
            page: page.into(),
        })
    }

    /// Adds a step's code. Returns how many lines come before it.
    pub fn append(&self, step: &Step, bench: &mut Workbench) -> Result<usize> {
        let opened = std::fs::File::options().append(true).create(true).open(&self.path);
        opened
            .and_then(|mut file| file.write_all(format!("{}\n", step.code).as_bytes()))
            .with_context(|| format!("cannot save {}", self.name))?;
        let (_, lines) = bench.scripts.entry(self.path.clone()).or_default();
        let before = lines.len();
        lines.extend((0..=step.code.matches('\n').count()).map(|row| step.line_of(row)));
        Ok(before)
    }
}

/// Rewrites a traceback's frames to the pages' lines. Also returns the innermost line of `page`.
pub fn point_at_pages(stderr: &str, page: &str, bench: &Workbench) -> (String, Option<usize>) {
    let mut innermost = None;
    let rewritten = regex!(r#"File "([^"\n]+)", line ([0-9]+)"#).replace_all(
        stderr,
        |frame: &regex::Captures| {
            let place =
                bench.scripts.get(&bench.work().join(&frame[1])).and_then(|(source, lines)| {
                    let index = frame[2].parse::<usize>().ok()?.saturating_sub(1);
                    Some((source, *lines.get(index).or(lines.last())?))
                });
            let Some((source, line)) = place else { return frame[0].to_string() };
            if source == page {
                innermost = Some(line);
            }
            format!("File \"{source}\", line {line}")
        },
    );
    (rewritten.into_owned(), innermost)
}
