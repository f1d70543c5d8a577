//! Tells a heading of plain text by its shape.

use crate::page::reading::part::{Kind, Part};
use crate::page::reading::recognize::{self, is_sentence};
use crate::text::regex;

/// Whether the text is one short line that starts with a capital, has no closing punctuation such as a full
/// stop, and is not code.
pub fn has_the_shape(text: &str) -> bool {
    let text = text.trim_end();
    text.starts_with(char::is_uppercase)
        && !text.contains(['\n', '=', '[', '{', '<', '\t'])
        && !text.contains("  ")
        && !["And ", "But ", "Or "].iter().any(|word| text.starts_with(word))
        && !text.ends_with(['.', ':', ',', ';', '!'])
        && text.split(' ').count() <= 16
        && (recognize::language(text).is_none() || numbering(text).is_some())
}

/// The title after "Step 2 —", which may be empty.
pub fn numbering(text: &str) -> Option<&str> {
    let number =
        regex!(r"\A\p{Lu}\p{Ll}+ [0-9]+(?:\.[0-9]+)*(?: ?[-—–.:] |\z)").find(text.trim_end())?;
    Some(&text[number.end()..])
}

/// The kind of a line that has the shape of a heading and is right under output. `code` is the code above.
pub fn under_output(text: &str, next: Option<&Part>, code: &str) -> Kind {
    let has_figures = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let two_words = text.match_indices(' ').nth(1).map_or(text, |(end, _)| &text[..end]);
    let opening: String = two_words.chars().take_while(|c| !c.is_ascii_digit()).take(12).collect();
    let is_printed = ['"', '\''].iter().any(|quote| {
        code.contains(&format!("{quote}{opening}")) || code.contains(&format!("\\n{opening}"))
    });
    let introduces = next.is_some_and(|next| {
        is_sentence(&next.text, 6)
            || recognize::language(&next.text).is_some()
            || has_the_shape(&next.text)
    });
    match numbering(text) {
        _ if is_printed => Kind::Output,
        Some(title) if introduces && (text.contains(['—', '–']) || !has_figures(title)) => {
            Kind::Heading(3)
        }
        _ if next.is_some_and(|next| recognize::is_mermaid(&next.text)) => Kind::Heading(2),
        None if has_figures(text) || !introduces => Kind::Output,
        _ => Kind::OutputOrHeading,
    }
}
