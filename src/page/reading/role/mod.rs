//! Decides what a part is for, from its kind, its text and what stands around it, and says why.
//!
//! If these do not settle the role, the part is reported as not judged. Only a part that is certainly an
//! illustration goes without a check.

pub mod context;
mod data;
mod decide;
mod in_a_sentence;
mod printing;
mod tagged;
mod untagged;

pub use self::decide::of;
pub use self::in_a_sentence::states_a_result;
