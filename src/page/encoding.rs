//! Bytes to text and back, in the encoding that the page was saved in.

use anyhow::{Result, ensure};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    charset: &'static encoding_rs::Encoding,
    has_bom: bool,
}

impl Default for Encoding {
    fn default() -> Self {
        Self { charset: UTF_8, has_bom: false }
    }
}

impl Encoding {
    /// Follows a byte order mark; without one, tries UTF-16, UTF-8, then Windows-1252.
    pub fn decode(bytes: &[u8]) -> Result<(String, Self)> {
        let (charset, bom) =
            encoding_rs::Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0));
        let (text, is_damaged) = charset.decode_without_bom_handling(&bytes[bom..]);
        let line_of = |bad: char| text.split(bad).next().unwrap_or("").matches('\n').count() + 1;
        ensure!(
            !is_damaged,
            "line {} is not valid {}; save the file as UTF-8",
            line_of('\u{fffd}'),
            charset.name()
        );
        ensure!(
            !text.contains('\0'),
            "line {} holds a NUL byte, so this is not a text file",
            line_of('\0')
        );
        Ok((text.into_owned(), Self { charset, has_bom: bom > 0 }))
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        let text = if self.has_bom { format!("\u{feff}{text}") } else { text.to_string() };
        // encoding_rs has no UTF-16 encoder.
        if self.charset == UTF_16LE {
            return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.charset == UTF_16BE {
            return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        let (bytes, _, is_lossy) = self.charset.encode(&text);
        ensure!(
            !is_lossy,
            "the new text does not fit in {}; save the page as UTF-8",
            self.charset.name()
        );
        Ok(bytes.into_owned())
    }
}

fn guess(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    let zeros_from =
        |start: usize| bytes.iter().skip(start).step_by(2).filter(|&&byte| byte == 0).count();
    if zeros_from(1) * 4 > bytes.len() {
        return UTF_16LE;
    }
    if zeros_from(0) * 4 > bytes.len() {
        return UTF_16BE;
    }
    // Damaged UTF-8 is reported as such: read as Windows-1252 it would turn every accent to noise.
    let (mut accents, mut damaged) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        accents += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        damaged += usize::from(!chunk.invalid().is_empty());
    }
    if damaged > accents { WINDOWS_1252 } else { UTF_8 }
}
