//! Decides what a part is for, from its kind, its text and what stands around it, and says why.
//!
//! Where these do not tell, it is not judged: only what is surely an illustration is let off.

pub mod context;
mod data;
mod decide;
mod in_a_sentence;
mod printing;
mod tagged;
mod untagged;

pub use self::decide::of;
pub use self::in_a_sentence::states_a_result;
