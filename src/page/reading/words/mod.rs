//! The words of a page's prose, as data, and what they say about the fences near them.

mod announcers;
pub mod lists;
pub mod sentences;

pub use self::announcers::Announcers;
