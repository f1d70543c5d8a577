//! Adds and removes entries of a `course.toml`, and keeps its comments, line ends and encoding.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use crate::files::write_atomically;
use crate::page::Encoding;

pub struct SettingsFile {
    path: PathBuf,
    /// `None` if there was no file.
    bytes: Option<Vec<u8>>,
    encoding: Encoding,
    has_crlf: bool,
    document: DocumentMut,
    is_changed: bool,
}

impl SettingsFile {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = path.exists().then(|| std::fs::read(path)).transpose()?;
        let (text, encoding) = Encoding::decode(bytes.as_deref().unwrap_or(b"format = 1\n"))?;
        let document = text.replace("\r\n", "\n").replace('\r', "\n").parse();
        let document = document.with_context(|| format!("{} cannot be edited", path.display()))?;
        Ok(Self {
            path: path.into(),
            bytes,
            encoding,
            has_crlf: text.contains("\r\n"),
            document,
            is_changed: false,
        })
    }

    /// The `[[key]]` entries, also if they were written in one line.
    fn entries(&mut self, key: &str) -> Result<&mut ArrayOfTables> {
        let item = self.document.entry(key).or_insert(Item::None);
        let is_empty = item.is_none() || item.as_array().is_some_and(|list| list.is_empty());
        let list = if is_empty {
            Ok(ArrayOfTables::new())
        } else {
            std::mem::take(item).into_array_of_tables()
        };
        *item = Item::ArrayOfTables(list.map_err(|_| anyhow!("`{key}` is no list of tables"))?);
        self.is_changed = true;
        item.as_array_of_tables_mut().context("it is no list of tables")
    }

    pub fn add(&mut self, key: &str, mut entry: Table) -> Result<()> {
        // What ends the file would otherwise come to stand below the new entry.
        let ending = self.take_ending();
        entry.decor_mut().set_prefix(format!("{ending}\n"));
        entry.set_position(Some(isize::MAX));
        self.entries(key)?.push(entry);
        Ok(())
    }

    /// Removes an entry by its place. The comments above it stay, since they may be about others too.
    pub fn remove(&mut self, key: &str, place: usize) -> Result<()> {
        let entries = self.entries(key)?;
        let above = |entry: &Table| {
            entry.decor().prefix().and_then(|it| it.as_str()).unwrap_or("").to_string()
        };
        let comments = Some(above(&entries.remove(place)))
            .filter(|text| text.contains('#'))
            .unwrap_or_default();
        match entries.get_mut(place) {
            Some(next) if !comments.is_empty() => {
                let own = above(next);
                next.decor_mut().set_prefix(comments + own.trim_start());
            }
            _ => {
                let ending = self.take_ending();
                self.document.set_trailing(comments + &ending);
            }
        }
        Ok(())
    }

    fn take_ending(&mut self) -> String {
        let ending = self.document.trailing().as_str().unwrap_or("").trim_end().to_string();
        self.document.set_trailing("");
        if ending.is_empty() { ending } else { ending + "\n" }
    }

    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    pub fn save(&self) -> Result<()> {
        if !self.is_changed {
            return Ok(());
        }
        ensure!(
            std::fs::read(&self.path).ok() == self.bytes,
            "{} has changed meanwhile; run this again",
            self.path.display()
        );
        let text = self.document.to_string();
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        let bytes = self.encoding.encode(&text)?;
        crate::cleanup::uninterrupted(|| write_atomically(&self.path, &bytes))
    }
}
