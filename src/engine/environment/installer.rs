//! Runs the programs that fill a folder of the cache, such as pip.

use std::collections::VecDeque;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::cleanup::Group;
use crate::platform;
use crate::progress::Progress;

/// Keeps other runs from installing `what` into `folder`, until the file is dropped.
pub fn lock(folder: &Path, what: &str, progress: &Progress) -> Result<File> {
    let lock = std::fs::create_dir_all(folder.with_file_name(""))
        .and_then(|()| File::create(folder.with_extension("lock")));
    let lock = lock.with_context(|| {
        format!(
            "cannot write to {}; set LESSONCHECK_CACHE_DIR to a writable folder",
            folder.display()
        )
    })?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        progress.say(&format!("waiting for another lessoncheck to finish {what}"));
        lock.lock()?;
    }
    Ok(lock)
}

/// Runs an installer with the caller's own variables, which say where packages come from.
pub fn run(mut command: Command, progress: &Progress) -> Result<()> {
    const SHOWN: [&str; 6] =
        ["Collecting", "Installing", "Resolved", "Prepared", "Installed", "Bytecode"];
    let (output, output_end) = std::io::pipe()?;
    let mut child = platform::isolate(&mut command)
        .stdin(Stdio::null())
        .stdout(output_end.try_clone()?)
        .stderr(output_end)
        .spawn()?;
    let _group = Group::new(child.id());
    drop(command);
    let mut last_lines = VecDeque::new();
    for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
        let line = crate::text::clip(String::from_utf8_lossy(&line).trim_end(), 300);
        if SHOWN.iter().any(|start| line.starts_with(start)) && !line.contains("(from ") {
            progress.say(&format!("  {}", line.split(':').next().unwrap_or(&line)));
        }
        last_lines.push_back(line);
        last_lines.drain(..last_lines.len().saturating_sub(8));
    }
    ensure!(
        child.wait()?.success(),
        "the installer said:\n  {}",
        Vec::from(last_lines).join("\n  ")
    );
    Ok(())
}
