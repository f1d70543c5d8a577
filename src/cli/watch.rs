//! Runs a command again whenever its files change.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecursiveMode, Watcher};

use super::{complain, try_print};
use crate::progress::Progress;

/// How long the files must stay unchanged before a run starts. An editor saves in a moment, but a
/// student's script goes on writing.
pub const AFTER_A_SAVE: Duration = Duration::from_millis(15);
pub const AFTER_A_SCRIPT: Duration = Duration::from_millis(200);
/// A file that never stops changing must not hold a run back for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Calls `run` now and after each change under `paths`. `run` returns its report, and whether to show
/// the report even if it equals the last one.
///
/// Changes to `ignored` start no run. This returns `Ok` only when the reader has closed stdout.
pub fn forever(
    paths: &[PathBuf],
    ignored: &[PathBuf],
    quiet: Duration,
    mut run: impl FnMut() -> Result<(String, bool)>,
) -> Result<bool> {
    let (sender, changes) = mpsc::channel();
    let ignored = Vec::from_iter(ignored.iter().flat_map(|file| crate::files::real_path(file)));
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let matters = |path: &PathBuf| !ignored.contains(path) && !is_scratch(path);
        let is_change = |kind: EventKind| {
            !kind.is_access() || kind == EventKind::Access(AccessKind::Close(AccessMode::Write))
        };
        if event.is_ok_and(|event| {
            is_change(event.kind) && (event.paths.is_empty() || event.paths.iter().any(matters))
        }) {
            let _ = sender.send(());
        }
    })?;
    for path in paths {
        let real = dunce::canonicalize(path)
            .with_context(|| format!("cannot watch {}", path.display()))?;
        // Editors replace a file to save it, so its folder is what has to be watched.
        let (folder, mode) = if real.is_dir() {
            (&*real, RecursiveMode::Recursive)
        } else {
            (real.parent().unwrap_or(&real), RecursiveMode::NonRecursive)
        };
        watcher.watch(folder, mode).with_context(|| format!("cannot watch {}", path.display()))?;
    }

    let mut last = String::new();
    loop {
        let result = run();
        let (text, is_new) =
            result.as_ref().map_or_else(|error| (format!("{error:#}"), false), Clone::clone);
        if is_new || text != last {
            if std::io::stdout().is_terminal() {
                // An old problem left on the screen would read as a new one.
                let _ = std::io::stdout()
                    .write_all(b"\x1b[2J\x1b[H")
                    .and_then(|()| std::io::stdout().flush());
            }
            match &result {
                Ok(_) if !try_print(&text)? => return Ok(true),
                Ok(_) => {}
                Err(error) => complain(error),
            }
            Progress::on_stderr().say(&format!(
                "[{}] watching for changes; Ctrl-C stops\n",
                chrono::Local::now().format("%H:%M:%S")
            ));
        }
        last = text;
        changes.recv().context("the folder can no longer be watched")?;
        let first = Instant::now();
        while first.elapsed() < LONGEST_WAIT && changes.recv_timeout(quiet).is_ok() {}
    }
}

/// Whether this is a file that an editor, git or lessoncheck writes for its own use.
fn is_scratch(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_editors = name.starts_with(".#")
        || name.starts_with(".lessoncheck-")
        || ["~", ".swp", ".swx"].iter().any(|end| name.ends_with(end));
    is_editors || path.components().any(|part| part.as_os_str() == ".git")
}
