//! Promises that an author writes in comments, which readers do not see.

/// Facts declared in TOML.
#[derive(Clone, Debug)]
pub struct HiddenFacts {
    /// Whether the facts hold at this point of the page (`facts here`), and not at its end.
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
