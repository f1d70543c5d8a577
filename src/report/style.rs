//! Colours. They are always written, and stripped on the way out where they are not wanted.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use super::Status;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

/// One line of `text` in `style`, with its own control characters made harmless.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", crate::text::inert_line(&text.to_string()))
}

pub fn of_status(status: Status) -> Style {
    match status {
        Status::Pass => GREEN,
        Status::Partial | Status::Skipped | Status::Known => YELLOW,
        Status::Fail | Status::Error | Status::Blocked => RED.bold(),
    }
}

/// The widest of `texts`, in characters.
pub fn width<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().map(|text| text.chars().count()).max().unwrap_or(0)
}
