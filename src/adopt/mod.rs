//! `init`, `snapshot` and `acknowledge`, which take a folder of pages to a green gate.

mod drafts;
mod entries;
mod init;
mod inline_list;
mod outcome;
mod recording;
mod settings_file;
mod snapshot;
mod snapshot_files;

pub use init::init;
pub use recording::{Recording, record};
pub use snapshot::Sampler;
