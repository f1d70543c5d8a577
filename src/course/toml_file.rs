//! Reads TOML with errors that name the line and suggest the key that was meant.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

use crate::text::{regex, unknown};

/// TOML text, and where it starts in the file `name`.
#[derive(Clone, Copy)]
pub struct TomlSource<'a> {
    pub name: &'a str,
    pub first_line: usize,
    pub text: &'a str,
}

impl TomlSource<'_> {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            self.error(offset, with_suggestion(error.message()))
        })
    }

    pub fn line(&self, offset: usize) -> usize {
        self.first_line + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    pub fn error(&self, offset: usize, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}:{}: {cause}", self.name, self.line(offset))
    }
}

fn with_suggestion(message: &str) -> String {
    let quoted: Vec<&str> =
        regex!("`[^`]*`").find_iter(message).map(|word| word.as_str().trim_matches('`')).collect();
    match quoted.split_first() {
        Some((word, known)) if message.starts_with("unknown field") => unknown("key", word, known),
        Some((word, known)) if message.starts_with("unknown variant") => {
            unknown("value", word, known)
        }
        _ => message.trim().to_string(),
    }
}
