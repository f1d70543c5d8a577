//! The files that a lesson has a student write, and which of the student's files those are.

mod given;
mod lacking;
mod matching;
mod own;
mod wanted;

pub use given::helpers_of;
pub use lacking::{Lack, lacking};
pub use matching::{MatchedScript, ScriptMatches};
pub use own::{
    CodeFile, OwnCode, begun_scripts, has_scripts, is_old_copy, is_students_own, without_magics,
};
pub use wanted::{Wanted, WantedKind, wanted};
