//! `init` and `acknowledge`, which take a folder of pages to a green gate by writing `course.toml`.

mod acknowledge;
mod drafts;
mod init;
mod inline_list;
mod settings_file;

pub use acknowledge::{Acknowledging, acknowledge};
pub use init::init;
