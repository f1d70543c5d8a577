//! Decides what each node is for. All that depends on a page's wording is here.

pub mod adaptation;
pub mod assemble;
pub mod backstop;
pub mod commented;
pub mod comments;
pub mod continuation;
pub mod copies;
pub mod directive;
pub mod finishing;
pub mod installs;
pub mod launchers;
pub mod magics;
pub mod omissions;
pub mod pairing;
pub mod part;
pub mod prompts;
pub mod recognize;
pub mod results;
pub mod role;
pub mod session;
pub mod sorting;
pub mod sybil;
pub mod titles;
pub mod typed;
pub mod unmarked;
pub mod words;
