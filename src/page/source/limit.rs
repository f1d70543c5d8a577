//! Reads a file that is no larger than a page may be.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// The largest page that is read.
pub const MOST_BYTES: u64 = 10 << 20;

pub fn read_limited(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MOST_BYTES,
        "it is larger than the limit of 10 MiB; split it into lessons"
    );
    Ok(bytes)
}
