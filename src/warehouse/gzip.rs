//! Gzip compression, which a table may use for its metadata files.

use std::io::{Read, Write};

use anyhow::Result;

const MOST_BYTES_UNPACKED: u64 = 256 << 20;

pub fn is_packed(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1f\x8b")
}

/// The content of a file, decompressed if it is gzipped.
pub fn unpacked(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if !is_packed(&bytes) {
        return Ok(bytes);
    }
    let mut content = Vec::new();
    flate2::read::GzDecoder::new(&bytes[..]).take(MOST_BYTES_UNPACKED).read_to_end(&mut content)?;
    Ok(content)
}

pub fn packed(content: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(content)?;
    Ok(encoder.finish()?)
}
