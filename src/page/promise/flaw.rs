//! The error of a page that cannot be read.

/// A mistake at one line of a page.
#[derive(Debug)]
pub struct PageFlaw {
    pub line: usize,
    pub cause: String,
}

pub type Parsed<T> = std::result::Result<T, PageFlaw>;

pub fn flaw<T>(line: usize, cause: impl Into<String>) -> Parsed<T> {
    Err(PageFlaw { line, cause: cause.into() })
}
