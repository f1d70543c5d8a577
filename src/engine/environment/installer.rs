//! Runs the programs that fill a folder of the cache, such as pip.

use std::collections::VecDeque;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::cleanup::ProcessGroup;
use crate::platform;
use crate::progress::Progress;
use crate::text::{clip, regex, without_passwords};

/// Locks `folder` against other runs until the returned file is dropped. `what` names the install in
/// the message that is shown while waiting.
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

/// An installer ended with an error.
#[derive(Debug)]
pub struct InstallerError {
    /// The last lines that the installer printed.
    pub log: Vec<String>,
}

/// Runs an installer with the caller's own variables, which say where packages come from.
pub fn run(mut command: Command, progress: &Progress) -> Result<()> {
    const SHOWN: [&str; 5] = ["Collecting", "Installing", "Resolved", "Prepared", "Installed"];
    let (output, output_end) = std::io::pipe()?;
    command.stdin(Stdio::null()).stdout(output_end.try_clone()?).stderr(output_end);
    let mut child = platform::spawn_group(&mut command)?;
    let _group = ProcessGroup::new(child.id());
    drop(command);
    let mut log = VecDeque::new();
    for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
        let line = without_passwords(String::from_utf8_lossy(&line).trim_end());
        if SHOWN.iter().any(|start| line.starts_with(start)) && !line.contains("(from ") {
            progress.say(&format!("  {}", clip(line.split(':').next().unwrap_or(&line), 300)));
        }
        log.push_back(line);
        log.drain(..log.len().saturating_sub(200));
    }
    if child.wait()?.success() { Ok(()) } else { Err(InstallerError { log: log.into() }.into()) }
}

/// Whether an installer failed because the index could not be reached, or listed no release of a package.
pub fn is_unanswered(error: &anyhow::Error) -> bool {
    let silence = regex!(concat!(
        r"Failed to fetch|error sending request|[Nn]etwork (?:connectivity is|was) disabled",
        r"|was not found in the|Retrying \(Retry|from versions: none",
    ));
    let words = |refusal: &InstallerError| {
        refusal.log.join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
    };
    error.downcast_ref().is_some_and(|refusal| silence.is_match(&words(refusal)))
}

impl std::fmt::Display for InstallerError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the installer said:")?;
        let last_lines = &self.log[self.log.len().saturating_sub(8)..];
        last_lines.iter().try_for_each(|line| write!(out, "\n  {}", clip(line, 400)))
    }
}

impl std::error::Error for InstallerError {}
