//! Where some text is on its page.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    /// The line where the text starts.
    pub line: usize,
    /// The lines of the opening and the closing fence.
    pub fence: Option<(usize, usize)>,
    /// The margin that precedes each line of the text on the page: indentation and `>` quote marks.
    pub margin: String,
    /// The placeholder for an empty line, such as `<BLANKLINE>`, where a real empty line would end the text.
    pub empty_line: &'static str,
    /// Characters such as `*` are markup in this text, so a line that has any cannot be written verbatim.
    pub has_inline_markup: bool,
    /// The text comes from another file, which the page names at `line`.
    pub is_included: bool,
}
