//! The file that a script is saved as, and the way from its lines back to the page's.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use cap_std::fs::{Dir, File, OpenOptions};
use regex::{Captures, Regex};

use crate::engine::JobStep;
use crate::engine::Workbench;
use crate::engine::wording::StepWording;
use crate::files::Mount;
use crate::record::Frame;
use crate::text::regex;

pub struct ScriptFile {
    /// What a student types after `python`.
    pub name: String,
    /// The file's path, as the page's code sees it.
    pub path: PathBuf,
    pub import_folder: PathBuf,
    pub is_named: bool,
    /// A handle that confines paths to its folder, whatever symlinks a page has made.
    root: Dir,
    relative: PathBuf,
    /// Closed after the last step is written, since a file that is open for writing cannot be executed.
    file: Option<File>,
}

impl ScriptFile {
    /// Starts an empty file for the script whose whole text is `code`.
    ///
    /// A script with no name is saved outside the working folder, unless its code uses `__file__`.
    pub fn create(
        name: Option<String>,
        code: &str,
        page: &str,
        folder: &Path,
        bench: &mut Workbench,
    ) -> Result<Self> {
        let is_free = |name: &String| {
            bench.real_path(&folder.join(name)).is_some_and(|path| path.symlink_metadata().is_err())
        };
        let mut names = (0..100).map(|number| format!("session{}.py", "_".repeat(number)));
        let own_name = code.contains("__file__").then(|| names.find(is_free)).flatten();
        let mut mounts = bench.state_mounts();
        let is_named = name.is_some();
        let (name, base) = match name.or(own_name) {
            Some(name) => (name, folder),
            None => {
                mounts.push(Mount {
                    seen: bench.seen.harness.clone(),
                    real: bench.real.harness.clone(),
                });
                ("session.py".into(), bench.seen.harness.as_path())
            }
        };
        let path: PathBuf = base.join(&name).components().collect();
        let outside = || anyhow!("{name} would be saved outside the lesson's folder");
        let (root, relative) = (mounts.iter())
            .find_map(|mount| {
                Some((&mount.real, path.strip_prefix(&mount.seen).ok()?.to_path_buf()))
            })
            .ok_or_else(outside)?;

        let has_link = || root.join(&relative).ancestors().skip(1).any(Path::is_symlink);
        let (root, file) = create_inside(root, &relative).map_err(|error| match error.kind() {
            ErrorKind::StorageFull => anyhow!(error).context(format!("cannot save {name}")),
            _ if has_link() => outside(),
            _ => anyhow!("{name} cannot be saved: {error}"),
        })?;
        bench.scripts.insert(path.clone(), (page.into(), Vec::new()));
        Ok(Self {
            import_folder: if is_named { path.parent().unwrap_or(folder) } else { folder }.into(),
            is_named,
            name,
            path,
            root,
            relative,
            file: Some(file),
        })
    }

    /// Adds a step's code. Returns how many lines come before it.
    pub fn append(
        &mut self,
        step: &JobStep,
        wording: StepWording,
        is_last: bool,
        bench: &mut Workbench,
    ) -> Result<usize> {
        if let Some(mut file) = self.file.take()
            && !step.is_secret
        {
            file.write_all(format!("{}\n", step.code).as_bytes())
                .with_context(|| format!("cannot save {}", self.name))?;
            // An exercise's file holds only its solution. Later steps share its process, but are not
            // added to the file.
            self.file = (!is_last && step.exercise.is_none()).then_some(file);
        }
        let (_, lines) = bench.scripts.entry(self.path.clone()).or_default();
        let before = lines.len();
        lines.extend((0..=step.code.matches('\n').count()).map(|row| wording.line_of(row)));
        Ok(before)
    }

    /// Removes the file of a finished script unless the page named it, so that later steps do not see it.
    pub fn finish(&self) {
        if !self.is_named {
            let _ = self.root.remove_file(&self.relative);
        }
    }
}

/// Saves an exercise that does not run as a Python script, so that its tests find its file.
pub fn save_exercise(step: &JobStep, bench: &Workbench) -> Result<()> {
    let (Some(name), None) = (&step.exercise, &step.file) else { return Ok(()) };
    let saved = create_inside(&bench.work(), Path::new(name))
        .and_then(|(_, mut file)| file.write_all(format!("{}\n", step.code).as_bytes()));
    saved.with_context(|| format!("cannot save {name}"))
}

fn create_inside(root: &Path, file: &Path) -> std::io::Result<(Dir, File)> {
    let root = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
    root.create_dir_all(file.parent().unwrap_or(file))?;
    // Remove any old file first, because it may be a link to another file.
    let _ = root.remove_file(file);
    let file = root.open_with(file, OpenOptions::new().append(true).create_new(true))?;
    Ok((root, file))
}

fn frame_pattern() -> &'static Regex {
    regex!(r#"File "([^"\n]+)", line ([0-9]+)"#)
}

/// The page and the line that a frame stands for, if a step saved its file.
fn on_its_page<'a>(frame: &Captures, bench: &'a Workbench) -> Option<(&'a str, usize)> {
    let (source, lines) = bench.scripts.get(&bench.seen.work.join(&frame[1]))?;
    let index = frame[2].parse::<usize>().ok()?.saturating_sub(1);
    Some((source, *lines.get(index).or(lines.last())?))
}

/// Rewrites a traceback's frames to name pages and their lines. Also returns the line of each frame
/// that is on `page`.
pub fn point_at_pages(stderr: &str, page: &str, bench: &Workbench) -> (String, Vec<usize>) {
    let mut frames = Vec::new();
    let rewritten = frame_pattern().replace_all(stderr, |frame: &Captures| {
        let Some((source, line)) = on_its_page(frame, bench) else { return frame[0].to_string() };
        if source == page {
            frames.push(line);
        }
        format!("File \"{source}\", line {line}")
    });
    (rewritten.into_owned(), frames)
}

/// The innermost frames of the tracebacks in `stderr`. `page` is the source of the steps that ran.
pub fn frames_in(stderr: &str, page: &str, bench: &Workbench) -> Vec<Frame> {
    const MOST: usize = 200;
    let read = |frame: Captures| {
        let saved = on_its_page(&frame, bench).filter(|(source, _)| *source == page);
        let step_line = saved.map(|(_, line)| line);
        Some(Frame { file: frame[1].into(), line: frame[2].parse().ok()?, step_line })
    };
    let mut frames: Vec<Frame> = frame_pattern().captures_iter(stderr).filter_map(read).collect();
    frames.split_off(frames.len().saturating_sub(MOST))
}
