//! Reads `words.toml`, and turns its lists into patterns.

use std::collections::HashMap;
use std::sync::LazyLock;

static LISTS: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    toml::from_str(include_str!("words.toml")).expect("words.toml holds only lists of phrases")
});

pub fn phrases(list: &str) -> &'static [String] {
    &LISTS[list]
}

/// A regular expression for any phrase of the list, as whole words.
pub fn any_of(list: &str) -> String {
    let each = phrases(list).iter().map(|phrase| {
        // Other scripts may put no spaces between words, and the fast word-boundary test knows only ASCII.
        let edge = |pattern, is_wanted| if is_wanted && phrase.is_ascii() { pattern } else { "" };
        let (start, end) =
            (edge(r"(?-u:\b)", !phrase.starts_with("{|")), edge(r"(?-u:\b{end-half})", true));
        let signs =
            [(r"\{", "(?:"), (r"\}", ")"), (r"\|", "|"), (r"\*", "[a-z]*"), (r"\.\.\.", ".*")];
        let escaped = regex::escape(phrase);
        let body = signs.iter().fold(escaped, |text, (sign, meaning)| text.replace(sign, meaning));
        format!("{start}{body}{end}")
    });
    format!("(?i:{})", Vec::from_iter(each).join("|"))
}

/// Whether a text has a phrase of the list with this name.
macro_rules! says {
    ($text:expr, $list:literal) => {
        $crate::text::regex!(&$crate::page::reading::words::lists::any_of($list)).is_match($text)
    };
}
pub(crate) use says;
