//! Tests whether text on a page resembles an output. Outdated output still does, and an author's
//! own text does not.

use std::collections::HashSet;

use crate::text::regex;

/// Whether at least half of the words of `written` are printed, or both texts have digits and no letters.
pub fn is_alike(written: &str, printed: &str) -> bool {
    resembles(written, printed) || [written, printed].into_iter().all(is_numeric)
}

/// Whether at least half of the words of `written` are printed.
pub fn resembles(written: &str, printed: &str) -> bool {
    let (shared, all) = shared_words(written, printed);
    shared * 2 >= all
}

/// How many words of `written` are in `printed`, and how many words `written` has in all.
pub fn shared_words(written: &str, printed: &str) -> (usize, usize) {
    let words = |text| regex!(r"\w+").find_iter(text).map(|word| word.as_str());
    let printed: HashSet<&str> = words(printed).collect();
    (words(written).filter(|word| printed.contains(word)).count(), words(written).count())
}

fn is_numeric(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && !text.contains(char::is_alphabetic)
}
