//! A hash that stands for many lines of a long output.

use std::borrow::Cow;
use std::fmt;

use crate::expect::varying::{ValueType, find};
use crate::text::{count, regex};

#[derive(Clone, Debug, PartialEq)]
pub struct Digest {
    pub lines: usize,
    hash: String,
    /// Every value that has the shape of one of these types was masked before hashing.
    pub without: Vec<ValueType>,
}

impl Digest {
    pub fn of(lines: &[&str], without: &[ValueType]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for line in lines {
            hasher.update(masked_by_shape(line, without).as_bytes()).update(b"\n");
        }
        let hash = hasher.finalize().to_hex()[..16].into();
        Self { lines: lines.len(), hash, without: without.into() }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let form = regex!(r"^<([0-9]+) lines?, digest ([0-9a-f]{16})(?:, without ([a-z_ ]+))?>$");
        let found = form.captures(text)?;
        let names = found.get(3).map_or("", |names| names.as_str()).split_whitespace();
        let without = names.map(ValueType::named).collect::<Option<_>>()?;
        Some(Self { lines: found[1].parse().ok()?, hash: found[2].into(), without })
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<&str> = self.without.iter().map(|kind| kind.name()).collect();
        let without = if names.is_empty() { "" } else { ", without " };
        write!(
            out,
            "<{}, digest {}{without}{}>",
            count(self.lines, "line"),
            self.hash,
            names.join(" ")
        )
    }
}

pub fn short_hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].into()
}

/// `line` with a mask for each value that has the shape of one of `types`, whether or not it varies.
pub fn masked_by_shape<'a>(line: &'a str, types: &[ValueType]) -> Cow<'a, str> {
    if types.is_empty() {
        return line.into();
    }
    let (mut masked, mut done) = (String::new(), 0);
    for found in find(line, &[]) {
        let kind = found.shape.value_type();
        if types.contains(&kind) {
            masked.extend([&line[done..found.range.start], &kind.placeholder()]);
            done = found.range.end;
        }
    }
    masked.push_str(&line[done..]);
    if types.contains(&ValueType::Number) {
        let number = regex!(&format!(r"-?(?-u:\b){}", ValueType::Number.pattern()));
        masked = number.replace_all(&masked, ValueType::Number.placeholder()).into_owned();
    }
    masked.into()
}
