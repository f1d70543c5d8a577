//! Reads a lesson page into its promises: code, output, facts and claims.
//!
//! Whatever looks like code or output ends up on one of three lists: `steps`, `unjudged` or
//! `not_run`. Nothing here may depend on what a run printed.

mod document;
mod format;
mod import;
mod markup;
mod phrase;
mod promise;
mod reading;
mod source;
mod student_copy;

#[cfg(test)]
mod tests;

pub use document::{Origin, Page};
pub use format::markdown::fenced;
pub use format::{extensions, is_recorded};
pub use markup::format::{Change, Printed, Tab};
pub use promise::exercise::{Exercise, Test, bare_lines};
pub use promise::hidden::{HiddenClaim, HiddenFacts};
pub use promise::kernel::Kernel;
pub use promise::language::Language;
pub use promise::leftover::{Looks, NotRun, Omission, Unjudged};
pub use promise::marks::Marks;
pub use promise::span::Span;
pub use promise::step::{Block, CommentValue, Copied, Says, Step};
pub use reading::adaptation::{Adaptation, Replacements};
pub use reading::comments::leading_value;
pub use reading::words::Announcers;
pub use source::encoding::{Charset, Encoding, Undecodable};
pub use source::limit::MOST_BYTES;
