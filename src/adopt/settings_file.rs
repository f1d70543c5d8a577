//! Adds and removes entries of a `course.toml`, and keeps its comments, line ends and encoding.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table};

use super::inline_list;
use crate::files::Replacement;
use crate::page::Encoding;

pub struct SettingsFile {
    path: PathBuf,
    /// The file's bytes when it was opened. `None` if there was no file.
    bytes: Option<Vec<u8>>,
    /// What the file held, with `\n` for each line end.
    pub original_text: String,
    encoding: Encoding,
    has_crlf: bool,
    document: DocumentMut,
    is_changed: bool,
}

impl SettingsFile {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = path.exists().then(|| std::fs::read(path)).transpose()?;
        let (text, encoding) = Encoding::decode(bytes.as_deref().unwrap_or(b"format = 1\n"))?;
        let original_text = text.replace("\r\n", "\n").replace('\r', "\n");
        let document = original_text.parse();
        let document = document.with_context(|| format!("{} cannot be edited", path.display()))?;
        Ok(Self {
            path: path.into(),
            bytes,
            original_text,
            encoding,
            has_crlf: text.contains("\r\n"),
            document,
            is_changed: false,
        })
    }

    /// The list under `key`, if it is written as `key = [...]`.
    fn inline_list(&mut self, key: &str) -> Option<&mut Array> {
        self.document.as_table_mut().get_mut(key)?.as_array_mut()
    }

    /// The `[[key]]` entries.
    fn entries(&mut self, key: &str) -> Result<&mut ArrayOfTables> {
        let item = self.document.entry(key).or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        item.as_array_of_tables_mut().with_context(|| format!("`{key}` is no list of tables"))
    }

    pub fn set(&mut self, key: &str, text: &str) {
        self.is_changed = true;
        self.document.insert(key, toml_edit::value(text));
    }

    pub fn add(&mut self, key: &str, mut entry: Table) -> Result<()> {
        self.is_changed = true;
        if let Some(list) = self.inline_list(key) {
            inline_list::push(list, entry);
            return Ok(());
        }
        // Comments at the end of the file would otherwise move below the new entry.
        let ending = self.take_ending();
        entry.decor_mut().set_prefix(format!("{ending}\n"));
        entry.set_position(Some(isize::MAX));
        self.entries(key)?.push(entry);
        Ok(())
    }

    /// Removes the entry at index `place`. The comments above it stay, since they may cover other
    /// entries too.
    pub fn remove(&mut self, key: &str, place: usize) -> Result<()> {
        self.is_changed = true;
        if let Some(list) = self.inline_list(key) {
            inline_list::remove(list, place);
            return Ok(());
        }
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

    pub fn text(&self) -> String {
        self.document.to_string()
    }

    pub fn write_aside(&self) -> Result<Replacement> {
        ensure!(
            std::fs::read(&self.path).ok() == self.bytes,
            "{} has changed meanwhile; run this again",
            self.path.display()
        );
        let text = if self.has_crlf { self.text().replace('\n', "\r\n") } else { self.text() };
        Replacement::new(&self.path, &self.encoding.encode(&text)?)
    }
}
