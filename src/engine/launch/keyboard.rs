//! The standard input of steps: an empty file, whose access time shows whether a step read it.
//!
//! The system notes the read whichever program makes it, however deep among the step's children.

use std::fs::{File, FileTimes};
use std::io::Read;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::engine::Workbench;
use crate::platform;

/// The name of the empty file in the harness's folder.
pub const KEYBOARD: &str = "keyboard";

/// What Python's `input` raises when there is nothing to read.
const END_OF_INPUT: &str = "EOFError: EOF when reading a line";

pub struct Keyboard {
    path: PathBuf,
    /// False on Windows, and on a file system that is mounted with `noatime`.
    shows_reads: bool,
}

impl Keyboard {
    /// Resets the file's access time, to detect a read by the step that runs next.
    pub fn watch(bench: &Workbench) -> Result<Self> {
        let mut keyboard = Self { path: bench.real.harness.join(KEYBOARD), shows_reads: false };
        let mut start = || -> std::io::Result<()> {
            let mut options = File::options();
            let mut file =
                options.read(true).write(true).create(true).truncate(true).open(&keyboard.path)?;
            let never = FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH);
            file.set_times(never)?;
            file.read_to_end(&mut Vec::new())?;
            keyboard.shows_reads = platform::ACCESS_TIMES_SHOW_READS && keyboard.was_accessed();
            file.set_times(never)
        };
        start().context("cannot write to the working folder")?;
        Ok(keyboard)
    }

    /// Whether the step read its standard input. Without access times, its `stderr` has to show that.
    pub fn was_read(&self, stderr: &str) -> bool {
        if self.shows_reads { self.was_accessed() } else { stderr.contains(END_OF_INPUT) }
    }

    fn was_accessed(&self) -> bool {
        let accessed = self.path.metadata().and_then(|found| found.accessed());
        accessed.is_ok_and(|time| time > SystemTime::UNIX_EPOCH)
    }
}
