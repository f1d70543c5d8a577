//! Pairs code with the blocks that follow it, and puts everything else on one of the page's lists.

mod code;
mod leaving;
mod state;
mod text;
mod verbatim;

pub use self::state::{NO_FENCE, Pairing};
