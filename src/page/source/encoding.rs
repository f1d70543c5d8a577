//! Bytes to text and back, in the encoding that the page was saved in.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use serde::Deserialize;

use super::lines::lines_with_ends;

/// The encoding of files that have no byte order mark: the `encoding` key of `course.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Charset(&'static encoding_rs::Encoding);

/// How one file was saved.
#[derive(Clone, Debug, Default)]
pub struct Encoding {
    charset: Charset,
    has_bom: bool,
    /// The file's original bytes, kept only for encodings other than Unicode. Shift-JIS and others can encode
    /// a character in two ways, so encoding the text again could alter unchanged lines.
    saved: Option<Arc<[u8]>>,
}

/// The error for bytes that are not valid text in the encoding that they were read in.
#[derive(Debug)]
pub struct Undecodable {
    file: Option<String>,
    line: usize,
    charset: Charset,
    /// Whether the `encoding` key could help. A byte order mark wins over the key.
    has_a_choice: bool,
}

impl Default for Charset {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl TryFrom<String> for Charset {
    type Error = anyhow::Error;

    fn try_from(label: String) -> Result<Self> {
        match encoding_rs::Encoding::for_label(label.as_bytes()).map(Self) {
            Some(charset) if charset.is_unicode() || charset.0.is_ascii_compatible() => Ok(charset),
            _ => bail!(
                "unknown `encoding` {label:?}; give a name such as \"windows-1252\", \"shift_jis\" or \"utf-16le\""
            ),
        }
    }
}

impl Charset {
    fn is_unicode(self) -> bool {
        [UTF_8, UTF_16LE, UTF_16BE].contains(&self.0)
    }

    /// Decodes `bytes`. A byte order mark overrides this charset.
    pub fn decode(self, bytes: &[u8]) -> Result<(String, Encoding), Undecodable> {
        let (text, used, is_damaged) = self.0.decode(bytes);
        let (charset, has_bom) = (Self(used), encoding_rs::Encoding::for_bom(bytes).is_some());
        let bad = if is_damaged { char::REPLACEMENT_CHARACTER } else { '\0' };
        if let Some(offset) = text.find(bad) {
            return Err(Undecodable {
                line: lines_with_ends(&text[..offset + bad.len_utf8()]).count(),
                file: None,
                charset,
                has_a_choice: !has_bom,
            });
        }
        let saved = if charset.is_unicode() { None } else { Some(bytes.into()) };
        Ok((text.into_owned(), Encoding { charset, has_bom, saved }))
    }

    fn encode(self, text: &str) -> Result<Vec<u8>> {
        // encoding_rs has no UTF-16 encoder.
        if self.0 == UTF_16LE {
            return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.0 == UTF_16BE {
            return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        // The encoder silently substitutes some characters, such as `\` for `¥`, so check the round trip.
        let bytes = self.0.encode(text).0;
        ensure!(
            self.0.decode_without_bom_handling(&bytes).0 == text,
            "the new text {:?} does not fit in {}; save the page as UTF-8 with a byte order mark",
            crate::text::clip(text.trim(), 60),
            self.0.name()
        );
        Ok(bytes.into_owned())
    }
}

impl Encoding {
    /// Decodes a file that the `encoding` key does not apply to: by its byte order mark, or else as UTF-8.
    pub fn decode(bytes: &[u8]) -> Result<(String, Self), Undecodable> {
        Charset::default().decode(bytes)
    }

    /// The file's new bytes. Each line that has not changed keeps the bytes that it had.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>> {
        let Some(saved) = &self.saved else {
            let bom = if self.has_bom { "\u{feff}" } else { "" };
            return self.charset.encode(&format!("{bom}{text}"));
        };
        ensure!(
            saved.is_ascii() || str::from_utf8(saved).is_err(),
            "the page may be in UTF-8, and course.toml says {}; if it is, save it with a byte order mark",
            self.charset.0.name()
        );
        let old_text = self.charset.0.decode_without_bom_handling(saved).0;
        let [old, new] =
            [&*old_text, text].map(|text| Vec::from_iter(text.split_inclusive(['\n', '\r'])));
        let old_bytes = Vec::from_iter(saved.split_inclusive(|byte| b"\n\r".contains(byte)));
        let mut bytes = Vec::new();
        for change in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
            if change.tag() == similar::DiffTag::Equal {
                bytes.extend(old_bytes[change.old_range()].concat());
            } else {
                bytes.extend(self.charset.encode(&new[change.new_range()].concat())?);
            }
        }
        Ok(bytes)
    }
}

impl Undecodable {
    /// The error for a file that the `encoding` key does not apply to.
    pub fn in_file(self, name: &str) -> anyhow::Error {
        Self { has_a_choice: false, ..self }.in_page(name)
    }

    /// The error for a page or an included file.
    pub fn in_page(self, name: &str) -> anyhow::Error {
        Self { file: Some(name.into()), ..self }.into()
    }
}

impl std::fmt::Display for Undecodable {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.file {
            Some(file) => write!(out, "{file}:{}: this line", self.line)?,
            None => write!(out, "line {}", self.line)?,
        }
        write!(out, " is not text in {}; save the file as UTF-8", self.charset.0.name())?;
        if self.has_a_choice && self.file.is_some() {
            write!(
                out,
                ", or name its encoding in course.toml: `encoding = \"windows-1252\"`, for example"
            )?;
        }
        Ok(())
    }
}

impl std::error::Error for Undecodable {}
