//! How a table's rows are written in its section, and what a run needs to read back from that.

use super::{Key, Section};
use crate::text::inert_line;

pub const BETWEEN_CELLS: &str = " | ";
/// The cell of a column whose values are left out.
pub const LEFT_OUT: &str = "(varies)";

/// A line about one column. The name is quoted, so that one column's name is never a prefix of another's.
pub fn about_column(name: &str, text: &str) -> String {
    inert_line(&format!("{}: {text}", serde_json::Value::from(name)))
}

pub fn digest(value: u64) -> String {
    format!("digest {value:016x}")
}

impl Section {
    pub fn leaves_out(&self, column: &str) -> bool {
        self.line_about(Key::Varies, column).is_some()
    }

    pub fn digest_of_column(&self, column: &str) -> Option<u64> {
        digest_in(&self.line_about(Key::Values, column)?)
    }

    pub fn digest_of_rows(&self) -> Option<u64> {
        digest_in(&self.lines(Key::Rows).next()?)
    }

    fn line_about(&self, key: Key, column: &str) -> Option<String> {
        let start = super::Line::literal(&about_column(column, "")).to_string();
        self.lines(key).find(|line| line.starts_with(&start))
    }
}

fn digest_in(line: &str) -> Option<u64> {
    u64::from_str_radix(line.rsplit_once("digest ")?.1, 16).ok()
}
