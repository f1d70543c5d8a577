//! The languages that steps are written in: one row for each.

use std::fmt;

use crate::syntax::{shell, sql};
use crate::text::is_among;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Language {
    Python,
    Shell,
    Sql,
    /// Any other language, which the step's Jupyter kernel runs. Such code is not parsed.
    Other,
}

struct LanguageRow {
    language: Language,
    name: &'static str,
    /// The fence tags that mean this language, separated by spaces.
    tags: &'static str,
    /// The file extension of a prelude or a student's file. Empty if the language has no such files.
    extension: &'static str,
    /// Whether some code visibly prints, judging by its text alone.
    prints: fn(&str) -> bool,
}

/// One row for each variant of [`Language`], in the same order, because the variant is the index.
const ROWS: [LanguageRow; 4] = [
    LanguageRow {
        language: Language::Python,
        name: "python",
        tags: "python py python3 py3 pycon ipython ipython3 pyodide doctest testcode testsetup testcleanup jupyter-execute",
        extension: "py",
        prints: |code| {
            ["print", "show(", "display(", "stdout"].iter().any(|word| code.contains(word))
        },
    },
    LanguageRow {
        language: Language::Shell,
        name: "shell",
        tags: "sh bash shell zsh shellscript shell-script",
        extension: "sh",
        prints: |code| !shell::is_silent(code),
    },
    LanguageRow {
        language: Language::Sql,
        name: "sql",
        tags: "sql duckdb sqlite sqlite3 sparksql spark-sql",
        extension: "sql",
        prints: sql::has_query,
    },
    LanguageRow {
        language: Language::Other,
        name: "other",
        tags: "",
        extension: "",
        prints: |_| true,
    },
];

impl Language {
    /// The language of a file, judging by its extension.
    pub fn of_file(name: &str) -> Option<Self> {
        let (_, extension) = name.rsplit_once('.')?;
        Self::all().find(|language| language.extension() == Some(extension))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ROWS.iter().map(|row| row.language)
    }

    pub fn tagged(tag: &str) -> Option<Self> {
        Self::all().find(|language| is_among(tag, language.row().tags))
    }

    pub fn tags(self) -> impl Iterator<Item = &'static str> {
        self.row().tags.split(' ')
    }

    pub fn extension(self) -> Option<&'static str> {
        Some(self.row().extension).filter(|extension| !extension.is_empty())
    }

    pub fn prints(self, code: &str) -> bool {
        (self.row().prints)(code)
    }

    fn row(self) -> &'static LanguageRow {
        &ROWS[self as usize]
    }
}

impl fmt::Display for Language {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.row().name)
    }
}
