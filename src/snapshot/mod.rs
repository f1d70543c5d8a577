//! A lesson's snapshot: what its run showed that its page does not prove, with masks for what varies.
//!
//! This layer reads and writes the file's text, and matches its lines. `judge` compares a run with
//! a snapshot, and `adopt` makes snapshots. `docs/snapshots.md` describes the format.

mod digest;
mod field;
mod file;
mod layout;
mod line;
pub mod table;
mod text;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use digest::{Digest, masked_by_shape, short_hash};
pub use field::{Field, Item, MaskLabels};
pub use file::{Content, SnapshotFile, file_name, snapshots_in};
pub use layout::OutputLayout;
pub use line::{Line, MOST_MASKS, Piece};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LessonSnapshot {
    pub lesson: String,
    /// Steps, facts and claims in the order of the report, and then the tables by name.
    pub sections: Vec<Section>,
    /// How many blocks, facts and claims were judged. A run that judges fewer fails.
    pub judged: [usize; 3],
    /// The versions of Python and of each package. They are in the header, and a change to them
    /// fails nothing.
    pub recorded_with: BTreeMap<String, String>,
}

/// What a snapshot records of one check or one table.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub subject: Subject,
    /// A table's name, or a few words of a check's code or text. The words are for the reader, and
    /// may be out of date.
    pub title: String,
    /// The reason that was given to `acknowledge` for this check's fault.
    pub known: Option<String>,
    /// Why the check is not judged, or may be false. The text is not compared, so that a message
    /// can be reworded.
    pub reason: Option<String>,
    pub fields: Vec<Field>,
}

/// An enum whose variants each stand for one word of the file.
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$each])* $variant,)*
        }

        impl $name {
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            pub fn of_word(word: &str) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|it| it.word() == word)
            }
        }
    };
}

words! {
    /// What a section is about.
    Subject {
        Step = "step",
        /// The value in a comment.
        Comment = "comment",
        /// Text that looks like code or output, and was not run or compared.
        Text = "text",
        Fact = "fact",
        Claim = "claim",
        Table = "table",
    }
}

words! {
    /// The first word of a line. A section has its fields in this order.
    Key {
        Verdict = "verdict",
        /// What the page says, where that is false.
        Page = "page",
        Found = "found",
        Stdout = "|",
        Stderr = "!",
        Raises = "raises",
        /// How a step ended, if it neither finished nor raised. Also marks a table that was dropped.
        Ends = "ends",
        /// How many later checks the step's crash keeps from being judged.
        Blocks = "blocks",

        Format = "format",
        Column = "column",
        Partition = "partition",
        Sort = "sort",
        Property = "property",
        History = "history",
        Snapshot = "snapshot",
        /// A branch or a tag.
        Ref = "ref",
        Files = "files",
        /// Why the table, or the rest of it, was not read.
        Unread = "unread",
        /// A column whose values are left out.
        Varies = "varies",
        /// One column's digest.
        Values = "values",
        Rows = "rows",
        Row = "row",
    }
}

words! {
    /// How a check came out, if it did not pass.
    Verdict {
        False = "false",
        Crash = "crash",
        SyntaxError = "syntax error",
        Blocked = "blocked",
        NotJudged = "not judged",
        PartlyJudged = "partly judged",
    }
}

impl LessonSnapshot {
    pub fn has_known_crash(&self) -> bool {
        self.sections.iter().any(Section::is_known_crash)
    }

    /// The reason with which a false check was acknowledged, found only by the text that its page `said`.
    pub fn reason_for(&self, said: &str) -> Option<&str> {
        let says_it = |section: &&Section| section.field(Key::Page).is_some_and(|it| it.fits(said));
        self.sections.iter().filter(says_it).find_map(|section| section.known.as_deref())
    }

    pub fn table(&self, name: &str) -> Option<&Section> {
        let tables = || self.sections.iter().filter(|it| it.subject == Subject::Table);
        tables().find(|it| it.title == name).or_else(|| tables().find(|it| it.is_table(name)))
    }
}

impl Section {
    pub fn field(&self, key: Key) -> Option<&Field> {
        self.fields.iter().find(|field| field.key == key)
    }

    /// The lines of a field, as the file has them.
    pub fn lines(&self, key: Key) -> impl Iterator<Item = String> {
        self.field(key).into_iter().flat_map(|field| &field.items).map(ToString::to_string)
    }

    /// `None` if the check passed, or if its verdict varies.
    pub fn verdict(&self) -> Option<Verdict> {
        Verdict::of_word(&self.lines(Key::Verdict).next()?)
    }

    pub fn is_known_crash(&self) -> bool {
        self.known.is_some() && self.verdict() != Some(Verdict::False)
    }

    /// Whether the title matches the table `name`. The title may have a mask, as for a date in the name.
    pub fn is_table(&self, name: &str) -> bool {
        Line::parse(&self.title).fits(&crate::text::inert_line(name))
    }

    pub fn has_masks(&self) -> bool {
        self.fields.iter().any(Field::has_masks)
    }
}
