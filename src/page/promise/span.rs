//! Where some text is on its page.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    /// The line where the text starts.
    pub line: usize,
    /// The lines of the opening and the closing fence.
    pub fence: Option<(usize, usize)>,
    /// What precedes each line of the text: indent and quote marks.
    pub margin: String,
    /// What stands for an empty line of the text, where a real one would end it.
    pub empty_line: &'static str,
    /// Signs such as `*` are markup in it, so a line that has one cannot be written as it is.
    pub has_inline_markup: bool,
    /// The text comes from another file, which the page names at `line`.
    pub is_included: bool,
}
