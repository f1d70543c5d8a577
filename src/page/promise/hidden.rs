//! Promises that an author writes in comments, which readers do not see.

/// Facts declared in TOML.
#[derive(Clone, Debug)]
pub struct HiddenFacts {
    /// They hold where they stand, and not at the end of the page.
    pub is_midway: bool,
    /// The line where `toml` starts.
    pub line: usize,
    pub toml: String,
}

/// Python that tests a statement of the prose.
#[derive(Clone, Debug)]
pub struct HiddenClaim {
    /// The line where `code` starts.
    pub line: usize,
    pub anchor: String,
    pub raises: Option<String>,
    pub code: String,
}
