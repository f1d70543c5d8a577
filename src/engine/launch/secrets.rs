//! Stars out the course's secrets, in every spelling that a program is likely to print.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Result, anyhow};
use regex::bytes::{Regex, RegexBuilder};

/// A shorter secret would also be found by chance, in output that is true.
const SHORTEST: usize = 6;
/// Any run of this many consecutive characters of a secret is starred out, wherever it occurs.
const PIECE: usize = 12;

#[derive(Clone, Default)]
pub struct Secrets {
    /// Each secret with the pattern of its spellings, the longest secret first.
    all: Vec<(String, Regex)>,
}

impl Secrets {
    pub fn new(secrets: &[String]) -> Result<Self> {
        let mut all = Vec::new();
        for secret in secrets.iter().map(|it| it.trim()).filter(|it| Self::can_hide(it)) {
            let pattern: String = secret.chars().map(spellings).collect();
            // The library's own error would quote the secret.
            let pattern = RegexBuilder::new(&pattern).size_limit(1 << 30).build();
            let pattern = pattern.map_err(|_| anyhow!("a secret is too long to be starred out"))?;
            all.push((secret.to_string(), pattern));
        }
        all.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        Ok(Self { all })
    }

    /// Whether a secret is long enough to be told apart from other text.
    pub fn can_hide(secret: &str) -> bool {
        secret.trim().len() >= SHORTEST
    }

    /// A pattern for Python's `re` that matches every secret, so that a step's process can star them
    /// out of a value before it clips the value.
    pub fn pattern(&self) -> String {
        self.all.iter().map(|(_, pattern)| pattern.as_str()).collect::<Vec<_>>().join("|")
    }

    pub fn hide(&self, bytes: &mut [u8]) {
        // All are found before any is overwritten, since one secret may hold part of another.
        let mut places = Vec::new();
        for (secret, pattern) in &self.all {
            places.extend(pattern.find_iter(bytes).map(|found| found.range()));
            places.extend(abridged(secret.as_bytes(), bytes));
            places.extend(pieces(secret.as_bytes(), bytes));
        }
        for place in places {
            bytes[place].fill(b'*');
        }
    }

    pub fn hidden(&self, text: &str) -> String {
        let mut bytes = text.as_bytes().to_vec();
        self.hide(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// The ways to write one character: as it is, or escaped for Python, JSON, a shell, a URL or HTML.
///
/// Each escape may have been escaped again, as in a dict that holds JSON.
fn spellings(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.into();
    }
    let text = character.to_string();
    let bytes = |start: &str| text.bytes().map(|it| format!("{start}(?i:{it:02x})")).collect();
    let units = character.encode_utf16(&mut [0; 2]).to_vec();
    let mut ways: Vec<String> = vec![
        bytes("%(?:25)*"),
        bytes(r"\\+x"),
        units.iter().map(|unit| format!(r"\\+u(?i:{unit:04x})")).collect(),
        format!(r"\\+(?:x|U0*)(?i:{:x})", u32::from(character)),
        format!("&#(?:0*{0}|x(?i:{0:x}));", u32::from(character)),
    ];
    match character {
        '\n' => ways.push(r"\\+n| ".into()),
        '\r' => ways.push(r"\\+r".into()),
        '\t' => ways.push(r"\\+t| ".into()),
        ' ' => ways.push(r"\+".into()),
        '\'' => ways.push(r#"'\\''|'"'"'|''|&apos;"#.into()),
        '"' => ways.push(r#"""|&quot;"#.into()),
        '&' | '<' | '>' => ways.push("&(?:amp|lt|gt);".into()),
        _ => {}
    }
    format!(r"(?:{}|\\*{})", ways.join("|"), regex::escape(&text))
}

/// The ranges of `bytes` where a library such as pandas has printed the start of `secret`, followed by dots.
fn abridged(secret: &[u8], bytes: &[u8]) -> Vec<Range<usize>> {
    let starts = memchr::memmem::find_iter(bytes, &secret[..SHORTEST]);
    let places = starts.filter_map(|start| {
        let shared = bytes[start..].iter().zip(secret).take_while(|(a, b)| a == b).count();
        let has_dots = |end: &usize| {
            ["...", "…"].iter().any(|dots| bytes[*end..].starts_with(dots.as_bytes()))
        };
        Some(start..(start + SHORTEST..=start + shared).find(has_dots)?)
    });
    places.collect()
}

/// The ranges of `bytes` that hold a piece of `secret` too long to be there by chance, as when the
/// secret was wrapped or cut.
fn pieces(secret: &[u8], bytes: &[u8]) -> Vec<Range<usize>> {
    let is_telling =
        |piece: &&[u8]| piece.iter().filter(|it| it.is_ascii_alphanumeric()).count() + 1 >= PIECE;
    let pieces: HashSet<&[u8]> = secret.windows(PIECE).filter(is_telling).collect();
    let mut places: Vec<Range<usize>> = Vec::new();
    for (start, _) in bytes.windows(PIECE).enumerate().filter(|(_, piece)| pieces.contains(piece)) {
        match places.last_mut() {
            Some(last) if last.end >= start => last.end = start + PIECE,
            _ => places.push(start..start + PIECE),
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(secrets: &[&str], text: &str) -> String {
        let secrets: Vec<String> = secrets.iter().map(|it| it.to_string()).collect();
        Secrets::new(&secrets).unwrap().hidden(text)
    }

    #[test]
    fn every_spelling_is_starred_out() {
        for spelling in [
            r#"ab\c'd"é f/g"#,
            r#"ab\\c\'d"é f/g"#,
            r#"ab\\c'd\"\u00e9 f\/g"#,
            r#"ab\\\\c\'d\\"\\u00e9 f/g"#,
            r#"ab\\c\'d"\xc3\xa9 f/g"#,
            "ab%5Cc%27d%22%C3%A9+f%2Fg",
            r"ab\c&#x27;d&quot;é f/g",
        ] {
            let stars = "*".repeat(spelling.len());
            assert_eq!(
                hidden(&[r#"ab\c'd"é f/g"#], &format!("<{spelling}>")),
                format!("<{stars}>")
            );
        }
    }

    #[test]
    fn secrets_that_overlap_or_are_abridged_leave_nothing() {
        assert_eq!(hidden(&["abcdef", "abcdefghi", "ghijkl"], "abcdefghijkl."), "************.");
        assert_eq!(hidden(&["abcdefg.hijkl"], "abcdefg... abcdefg.h…"), "*******... *********…");
    }

    #[test]
    fn a_secret_that_is_wrapped_is_starred_out_in_pieces() {
        let secret = "----------------\nabcdefghijklmnopqrstuvwxyz";
        assert_eq!(
            hidden(&[secret], "----------------| abcdefghijklm |\n| nopqrstuvwxyz |"),
            "----------------| ************* |\n| ************* |"
        );
    }

    #[test]
    fn other_text_stays() {
        let text = "abcdefg abc-defgh abc... short";
        assert_eq!(hidden(&["abcdefgh", "short"], text), text);
    }
}
